"""SGML and XML as TREC writes them, where tags are often left open and text is not escaped."""

import html
import re
from html.entities import html5
from html.parser import HTMLParser
from typing import NamedTuple

from orf_ir.messages import InputError

_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
# Other attributes need a value, or else "a <b and c> d" would hold a tag.
_LONE_ATTRIBUTES = (
    "allowfullscreen|async|border|checked|compact|controls|defer|disabled|hidden|ismap|multiple"
    "|nohref|noresize|noshade|nowrap|readonly|required|selected"
)
_BARE_CHARACTER = re.compile(
    rf"""
      < (?! !-- | !\[ | !DOCTYPE | \?[a-z]        # a < that starts no comment or declaration,
          | [!?] [^<>]* >
          | /? [a-z][\w.:-]*                      # and no tag
            (?: \s+ (?:{_LONE_ATTRIBUTES}) )*
            (?: \s+ [\w.:-]+ \s* = [^<>]* )?      # with or without attributes
            \s* /? >
        )
    | & (?! \#? \w+ ; )                           # or an & that starts no entity
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NAMED_ENTITY = re.compile(r"&(\w+;)")
_TAG_WITH_OPEN_QUOTE = re.compile(
    r"""
    ( <[A-Za-z] [^<>"]* (?: "[^<>"]*" [^<>"]* )*  # a tag, in which
      (?<==) "[^<>"]* )                           # a value's quotation mark is open
    > (?! [^<"]* " )                              # and does not close before the next tag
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
    text = _NAMED_ENTITY.sub(_escaped_if_unknown, text)
    text = _TAG_WITH_OPEN_QUOTE.sub(r'\1">', text)
    parser = _TagParser()
    try:
        parser.feed(text)
        parser.close()
    except AssertionError as error:
        # html.parser raises this for a declaration that it does not know.
        raise InputError(f"its markup cannot be read: {error}") from None
    return parser.tags


def _escaped_if_unknown(entity: re.Match[str]) -> str:
    """html.parser would read "&notice;" as the entity "&not" and the text "ice;"."""
    return entity[0] if entity[1] in html5 else html.escape(entity[0])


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
