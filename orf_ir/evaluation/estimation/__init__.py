"""Estimating measures from a partly judged pool. docs/estimates.md has the model."""
