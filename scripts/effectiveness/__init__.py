"""The experiments behind the pages in docs/results/."""
