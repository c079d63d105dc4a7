"""Topics in SGML or XML, as TREC, CLEF and NTCIR write them."""

import re

from orf_ir.io.markup import Tag, read_tags
from orf_ir.io.topic_formats.topic import Topic
from orf_ir.messages import InputError

# The first of these that the file has is the element of a whole topic.
_TOPIC_TAGS = ("top", "topic", "query", "question")
_ID_TAGS = ("num", "number", "qid", "id", "identifier", "q")
_CAPTION = re.compile(r"^\s*(?:Number|Topic|Description|Narrative)\s*:", re.IGNORECASE)
# CLEF writes <EN-title>, and NTCIR writes <C-desc>.
_LANGUAGE_PREFIX = re.compile(r"^[a-z]{1,2}-(?=title|desc|narr)")


def markup_topics(text: str) -> list[Topic]:
    """Each topic's fields by their tags' names, with the id under "qid"."""
    tags = read_tags(text)
    topics = _group_by_topic(tags, _topic_tag(tags))
    return [Topic(own[0].line, dict(_fields(own[0], own[1:]))) for own in topics]


def _topic_tag(tags: list[Tag]) -> str:
    names = dict.fromkeys(tag.name for tag in tags if not tag.closes)
    for name in _TOPIC_TAGS:
        if name in names:
            return name
    found = ", ".join(f"<{name}>" for name in names)[:100] or "none"
    raise InputError(f"its XML has no <top>, <topic> or <query> tag; its tags are {found}")


def _group_by_topic(tags: list[Tag], topic_tag: str) -> list[list[Tag]]:
    """Each topic's opening tag and the tags inside it. One left open ends at the next."""
    topics: list[list[Tag]] = []
    inside = False
    for tag in tags:
        if tag.name == topic_tag:
            topics.append([tag])
            inside = True
        elif tag.name == f"/{topic_tag}":
            inside = False
        elif inside:
            topics[-1].append(tag)
        elif topics and tag.name in _ID_TAGS:
            raise InputError(f"line {tag.line}: <{tag.name}> is outside any <{topic_tag}>")
    return topics


def _fields(opening: Tag, inner: list[Tag]) -> dict[str, str]:
    """A field for each attribute and each element, and "text" for what lies outside them."""
    fields = {}
    for name, value in opening.attributes.items():
        fields["qid" if name in _ID_TAGS else name] = value

    names = [tag.name for tag in inner]
    last_place = {name: place for place, name in enumerate(names)}
    loose_text = opening.text
    place = 0
    while place < len(inner):
        tag = inner[place]
        end = place + 1
        if tag.closes:
            loose_text += tag.text
        else:
            # A closed element includes the tags before its end. An open one ends at the next tag.
            if last_place.get(f"/{tag.name}", 0) > place:
                end = names.index(f"/{tag.name}", place)
            _add_field(fields, tag, " ".join(part.text for part in inner[place:end]))
        place = end

    if "field" in fields:
        # A topic of the Clinical Trials track is a questionnaire, whose answers make the query.
        loose_text = " ".join([loose_text, fields.get("template", ""), fields.pop("field")])
    if loose_text.strip():
        fields.setdefault("text", _single_spaced(loose_text))
    return fields


def _add_field(fields: dict[str, str], tag: Tag, raw_text: str) -> None:
    text = _single_spaced(_CAPTION.sub("", raw_text))
    if tag.name in _ID_TAGS:
        if fields.get("qid", text) != text:
            raise InputError(
                f"line {tag.line}: a second <{tag.name}> in one topic;"
                " is a topic's first tag missing?"
            )
        fields["qid"] = text
        return
    name = _LANGUAGE_PREFIX.sub("", tag.name)
    if name == "field" and text:
        text = f"{tag.attributes.get('name', '')}: {text}"
    # The texts of a repeated element are joined.
    fields[name] = f"{fields.get(name, '')} {text}".strip()


def _single_spaced(text: str) -> str:
    return " ".join(text.split())
