"""Measuring rankings, testing differences, and showing the results."""
