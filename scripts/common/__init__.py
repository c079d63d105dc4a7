"""Data and tables that several scripts share."""
