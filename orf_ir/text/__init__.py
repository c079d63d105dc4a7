"""Texts as outcomes: analysis, term statistics, information per feature and query-document scores."""
