"""The Observational Information Quantity (OIQ): outcomes, estimators and dominance counts."""
