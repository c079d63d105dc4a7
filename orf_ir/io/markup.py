"""SGML and XML as TREC writes them, where tags are often left open and text is not escaped."""

import html
import re
from html.parser import HTMLParser
from typing import NamedTuple

from orf_ir.messages import InputError

_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_BARE_CHARACTER = re.compile(
    r"""
      < (?! [!?]                                  # a < that starts no declaration,
          | /? [A-Za-z][\w.:-]*                   # and no tag
            (?: \s+ [\w.:-]+ \s* = [^<>]* )?      # with or without attributes
            \s* /? >
        )
    | & (?! \#? \w+ ; )                           # or an & that starts no entity
    """,
    re.VERBOSE,
)


class Tag(NamedTuple):
    """An opening or closing tag, with the text that follows it.

    Attributes:
        name: its name in lower case, with a leading "/" if it closes an element.
        attributes: its attributes' values, by their names in lower case.
        text: the text between it and the next tag.
        line: its line, from 1.
    """

    name: str
    attributes: dict[str, str]
    text: str
    line: int

    @property
    def closes(self) -> bool:
        return self.name.startswith("/")


def read_tags(text: str) -> list[Tag]:
    """Every tag in order. Whatever comes before the first is dropped."""
    text = _CDATA.sub(lambda section: html.escape(section[1]), text)
    text = _BARE_CHARACTER.sub(lambda character: html.escape(character[0]), text)
    parser = _TagParser()
    try:
        parser.feed(text)
        parser.close()
    except AssertionError as error:
        # html.parser raises this for a declaration that it does not know.
        raise InputError(f"its markup cannot be read: {error}") from None
    return parser.tags


class _TagParser(HTMLParser):
    # Unlike in HTML, <title> and <script> are ordinary elements.
    CDATA_CONTENT_ELEMENTS = RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]

    def __init__(self) -> None:
        super().__init__()
        self.tags: list[Tag] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        self._add(tag, attributes)

    def handle_endtag(self, tag: str) -> None:
        self._add(f"/{tag}", {})

    def handle_data(self, data: str) -> None:
        if self.tags:
            last = self.tags[-1]
            self.tags[-1] = last._replace(text=last.text + data)

    def _add(self, name: str, attributes: dict[str, str]) -> None:
        line, _ = self.getpos()
        self.tags.append(Tag(name, attributes, "", line))
