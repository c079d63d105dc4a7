"""What a researcher does round fusion: fit, compare, inspect, explain and check."""
