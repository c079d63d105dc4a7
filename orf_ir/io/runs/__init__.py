"""Runs: loading them, storing them by query, and writing them."""
