"""Measuring rankings, and testing their differences."""
