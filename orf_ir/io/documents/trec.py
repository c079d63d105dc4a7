"""Records from TREC's markup, in which each document stands between <DOC> and </DOC>."""

import re
from collections.abc import Iterable, Iterator

from orf_ir.io.documents.names import Record
from orf_ir.io.markup import read_tags
from orf_ir.messages import InputError

_OPENING = re.compile(r"<DOC(?:\s[^<>]*)?>", re.IGNORECASE)
_CLOSING = re.compile(r"</DOC\s*>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
# The Federal Register writes these entities, which HTML does not know, between words.
_SEPARATOR = re.compile(r"&(?:hyph|blank);")
# These may hold tags of their own, so they are removed whole.
_NO_TEXT_ELEMENT = re.compile(
    r"<(dochdr|script|style)\b[^<>]*(?<!/)>.*?</\1\s*>", re.IGNORECASE | re.DOTALL
)
_STARTS_WITH_DOC = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<[^<>]*>\s*){0,4}<DOC[\s>]", re.IGNORECASE)

_TITLE_TAGS = ("title", "headline", "head", "hl", "ti")
_NO_TEXT_TAGS = ("docid", "docoldno", "dochdr", "fileid", "script", "style")


def is_trec_markup(start: bytes) -> bool:
    return _STARTS_WITH_DOC.match(start) is not None


def trec_records(blocks: Iterable[tuple[int, bytes]]) -> Iterator[Record]:
    """Each document's docno, title and text. The text is all that is not an id or the title."""
    line = 1  # where `pending` starts
    pending: list[str] = []
    for _, block in blocks:
        *finished, unfinished = _CLOSING.split(block.decode())
        for ending in finished:
            markup = "".join([*pending, ending])
            yield _record(markup, line)
            line += markup.count("\n")
            pending = []
        pending.append(unfinished)
    rest = "".join(pending)
    if _OPENING.search(rest):
        raise InputError("the last <DOC> has no </DOC>; is the file cut off?")
    _refuse_loose_text(rest, line)


def _record(markup: str, line: int) -> Record:
    """Read what lies between one </DOC> and the next."""
    openings = list(_OPENING.finditer(markup))
    if len(openings) != 1:
        raise InputError(f"after line {line}, a <DOC> or a </DOC> is missing")
    start = openings[0].start()
    _refuse_loose_text(markup[:start], line)
    document = _NO_TEXT_ELEMENT.sub(" ", markup[start:])
    tags = read_tags(_SEPARATOR.sub(" ", document))

    docnos = []
    title = [tags[0].attributes.get("title", "")]
    text = []
    in_title = False
    for tag in tags:
        content = tag.text.strip()
        if tag.name.lstrip("/") in _TITLE_TAGS:
            in_title = not tag.closes
        if tag.name == "docno":
            docnos.append(content)
        elif tag.name in _NO_TEXT_TAGS:
            continue
        elif in_title:
            title.append(content)
        else:
            text.append(content)

    if not docnos and "id" in tags[0].attributes:
        docnos.append(tags[0].attributes["id"])
    if len(docnos) != 1:
        raise InputError(f"the <DOC> after line {line} has {len(docnos)} <DOCNO> tags, not one")
    return {"docno": docnos[0], "title": _joined(title), "text": _joined(text)}


def _joined(parts: list[str]) -> str:
    return "\n".join(part for part in parts if part)


def _refuse_loose_text(markup: str, line: int) -> None:
    loose = _TAG.sub("", markup).strip()
    if loose:
        raise InputError(f"after line {line}, there is text outside any <DOC>: {loose!r:.60}")
