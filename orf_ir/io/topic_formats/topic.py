"""A topic's fields, and which of them are its id and its query."""

from collections.abc import Sequence
from typing import NamedTuple

from orf_ir.io.parsing.layout import DOCNO_NAMES, QID_NAMES, plain_name
from orf_ir.io.parsing.records import Record, name_in
from orf_ir.io.parsing.rows import id_text
from orf_ir.messages import InputError

# Both lists are in order of preference. A field named "topic" may be either, so it comes last.
ID_NAMES = (
    *(name for name in QID_NAMES if name != "topic"),
    "id",
    "number",
    "num",
    "topicnumber",
    "requestid",
    "topic",
)
QUERY_NAMES = (
    "query",
    "querytext",
    "text",
    "title",
    "topictitle",
    "question",
    "content",
    "contents",
    "topic",
)
_SYNONYMS = {
    "description": "desc",
    "desc": "description",
    "narrative": "narr",
    "narr": "narrative",
    "title": "query",
    "query": "title",
}


class Topic(NamedTuple):
    """One topic as its file gives it: the line on which it starts, and its fields by name."""

    line: int
    fields: Record

    def qid(self) -> str:
        name = name_in(self.fields, ID_NAMES)
        value = None if name is None else self.fields[name]
        if value is None or not id_text(value).strip():
            names = ", ".join(self.fields)[:100]
            raise InputError(f"line {self.line}: a topic has no id; its fields are {names}")
        return id_text(value)

    def usual_query(self) -> str:
        """The field that is named as queries usually are, or else the only one beside the id."""
        fields = self._without_id()
        name = name_in(fields, QUERY_NAMES)
        if name is not None:
            return self._text_of(name)
        if name_in(fields, DOCNO_NAMES) is not None:
            raise InputError(
                "it names documents and has no query text, so it looks like qrels or a run"
            )
        if len(fields) != 1:
            raise self._lacks("query or title")
        [name] = fields
        return self._text_of(name)

    def joined_fields(self, wanted: Sequence[str]) -> str:
        """The texts of the fields that the user named, with spaces between them."""
        fields = self._without_id()
        texts = []
        for field in wanted:
            plain = plain_name(field)
            name = name_in(fields, [plain, _SYNONYMS.get(plain, plain)])
            if name is None:
                raise self._lacks(field)
            texts.append(self._text_of(name))
        return " ".join(texts)

    def _without_id(self) -> Record:
        id_name = name_in(self.fields, ID_NAMES)
        return {name: value for name, value in self.fields.items() if name != id_name}

    def _text_of(self, name: str) -> str:
        value = self.fields[name]
        if type(value) not in (str, int) or not str(value).strip():
            raise InputError(
                f"line {self.line}: topic {self.qid()} has no text in {name!r}, but {value!r:.40}"
            )
        return str(value)

    def _lacks(self, field: str) -> InputError:
        names = ", ".join(self._without_id())[:200] or "none"
        return InputError(
            f"line {self.line}: topic {self.qid()} has no {field};"
            f" choose with field= among its fields: {names}"
        )
