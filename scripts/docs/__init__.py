"""Writes the generated pages and the demo's runs."""
