"""Deleted once its users import from orf_ir.index."""

from orf_ir.index.pisa import read_pisa
from orf_ir.index.terrier import read_terrier

__all__ = ["read_pisa", "read_terrier"]
