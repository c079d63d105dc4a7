"""The language in which feedback reads texts when there is no index to say."""

DEFAULT_LANGUAGE = "english"
# A `language` with this value is that of the model in use, or else the default.
AUTO = "auto"


def chosen_language(language: str | None, of_model: str | None = DEFAULT_LANGUAGE) -> str | None:
    return of_model if language == AUTO else language
