"""Experiments, benchmarks and generated pages. Run one as `python -m scripts.NAME`."""
