"""Learning from judgements: fitting, cross-validation and models."""
