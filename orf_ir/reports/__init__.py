"""What the commands report, and its tables and plots."""
