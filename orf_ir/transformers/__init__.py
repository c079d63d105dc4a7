"""PyTerrier adapters: the only place that imports PyTerrier."""
