"""Text analysis, the term index, vectors, and their storage."""
