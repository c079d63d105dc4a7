"""Rank fusion: the pool, the registry of methods, and the one driver."""
