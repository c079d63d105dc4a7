"""PyTerrier adapters. Elsewhere, only the reader of Terrier's indexes imports PyTerrier."""
