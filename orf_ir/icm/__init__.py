"""The Information Contrast Model in search: scoring, retrieval and feedback."""
