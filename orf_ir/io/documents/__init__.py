"""Reading a collection's documents from files, folders, ir_datasets, frames or dicts."""

from orf_ir.io.documents.collection import Documents, read_documents
from orf_ir.io.documents.fields import Document, Fields, field_weights

__all__ = ["Document", "Documents", "Fields", "field_weights", "read_documents"]
