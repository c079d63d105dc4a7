"""Topics in SGML or XML, as TREC, CLEF and NTCIR write them."""

import html
import re
from html.parser import HTMLParser
from typing import NamedTuple

from orf_ir.messages import InputError

_TOPIC_TAGS = ("top", "topic", "query", "question")
_ID_NAMES = ("num", "number", "qid", "id", "identifier", "q")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
# TREC's SGML leaves < and & unescaped in running text, where they start no tag and no entity.
_BARE = re.compile(r"<(?![!?]|/?[A-Za-z][\w.:-]*(?:\s+[\w.:-]+\s*=[^<>]*)?\s*/?>)|&(?!#?\w+;)")
_CAPTION = re.compile(r"\s*(?:Number|Topic|Description|Narrative)\s*:", re.IGNORECASE)
_LANGUAGE = re.compile(r"^[a-z]{1,2}-(?=title|desc|narr)")


class _Tag(NamedTuple):
    name: str  # with a leading / if it closes
    attributes: dict[str, str]
    text: list[str]  # up to the next tag
    line: int


class _Tags(HTMLParser):
    CDATA_CONTENT_ELEMENTS = RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]  # <title> is no special element here

    def __init__(self) -> None:
        super().__init__()
        self.tags: list[_Tag] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(
            _Tag(tag, {name: value or "" for name, value in attrs}, [], self.getpos()[0])
        )

    def handle_endtag(self, tag: str) -> None:
        self.tags.append(_Tag(f"/{tag}", {}, [], self.getpos()[0]))

    def handle_data(self, data: str) -> None:
        if self.tags:
            self.tags[-1].text.append(data)


def markup_records(text: str) -> list[tuple[int, dict[str, str]]]:
    """Each topic's line, and its fields by tag, with the id under "qid"."""
    parser = _Tags()
    try:
        parser.feed(
            _BARE.sub(
                lambda bare: html.escape(bare[0]),
                _CDATA.sub(lambda data: html.escape(data[1]), text),
            )
        )
        parser.close()
    except AssertionError as error:  # html.parser's word for a declaration that it does not know
        raise InputError(f"its markup cannot be read: {error}") from None
    names = dict.fromkeys(tag.name for tag in parser.tags)
    if (topic_tag := next((name for name in _TOPIC_TAGS if name in names), None)) is None:
        found = ", ".join(f"<{name}>" for name in names if name[0] != "/")[:100] or "none"
        raise InputError(f"its XML has no <top>, <topic> or <query> tag; its tags are {found}")
    topics: list[list[_Tag]] = []
    inside = False
    for tag in parser.tags:
        if tag.name == topic_tag:  # this also ends a topic that was never closed
            topics.append([])
        inside = tag.name == topic_tag or (inside and tag.name != f"/{topic_tag}")
        if inside:
            topics[-1].append(tag)
        elif topics and tag.name in _ID_NAMES:
            raise InputError(f"line {tag.line}: <{tag.name}> is outside any <{topic_tag}>")
    return [(tags[0].line, _fields(tags)) for tags in topics]


def _fields(tags: list[_Tag]) -> dict[str, str]:
    topic, *inner = tags
    fields = {
        "qid" if name in _ID_NAMES else name: value for name, value in topic.attributes.items()
    }
    loose, at = list(topic.text), 0
    last_end = {tag.name[1:]: place for place, tag in enumerate(inner) if tag.name[0] == "/"}
    while at < len(inner):
        tag, end = inner[at], at + 1
        if tag.name[0] == "/":
            loose += tag.text
        else:
            if (
                last_end.get(tag.name, 0) > at
            ):  # closed, so the tags before its end are part of its text
                end = next(
                    place for place in range(at, len(inner)) if inner[place].name == f"/{tag.name}"
                )
            _add(fields, tag, " ".join("".join(part.text) for part in inner[at:end]))
        at = end
    if "field" in fields:  # the Clinical Trials track's questionnaires
        loose += [" ", fields.get("template", ""), " ", fields.pop("field")]
    if own := " ".join("".join(loose).split()):
        fields.setdefault("text", own)
    return fields


def _add(fields: dict[str, str], tag: _Tag, text: str) -> None:
    name = "qid" if tag.name in _ID_NAMES else _LANGUAGE.sub("", tag.name)
    text = " ".join((text[caption.end() :] if (caption := _CAPTION.match(text)) else text).split())
    if name == "field" and text:
        text = f"{tag.attributes.get('name', '')}: {text}"
    if name == "qid" and fields.get(name, text) != text:
        raise InputError(
            f"line {tag.line}: a second <{tag.name}> in one topic; is a topic's first tag missing?"
        )
    fields[name] = f"{fields[name]} {text}".strip() if name in fields and name != "qid" else text
