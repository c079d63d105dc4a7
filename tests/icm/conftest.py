from feedback_fixtures import ranked, theme_vectors  # noqa: F401
