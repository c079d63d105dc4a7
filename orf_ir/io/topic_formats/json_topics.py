"""Topics in JSON and JSON Lines."""

from orf_ir.io.parsing.layout import plain_name
from orf_ir.io.parsing.records import Record, as_record, is_object, json_values, records_in
from orf_ir.io.parsing.rows import id_text
from orf_ir.io.topic_formats.topic import ID_NAMES, QUERY_NAMES, Topic
from orf_ir.messages import InputError


def json_topics(data: bytes) -> list[Topic]:
    topics = []
    for values in json_values(iter([(1, data)])):
        for line, value in values:
            for fields in _records_of(value):
                topics += _turns_of(Topic(line, fields))
    return topics


def _records_of(value: object) -> list[Record]:
    """The fields of each topic in one JSON value."""
    listed = records_in(value)
    if listed is not None:
        # An array holds topics, or ids alone.
        return [as_record(item) if is_object(item) else {"qid": item} for item in listed]
    if not is_object(value):
        raise InputError(f"expected a JSON object or array, not {value!r:.60}")

    match value:
        case [(_, list(wrapped))]:
            # This is {"topics": [...]}, under any key.
            return [as_record(item) for item in wrapped]
    if any(plain_name(key) in ID_NAMES + QUERY_NAMES for key, _ in value):
        return [as_record(value)]

    # What remains is {qid: query} or {qid: {field: text}}.
    records = []
    for qid, content in value:
        fields = as_record(content) if is_object(content) else {"query": content}
        records.append(fields | {"qid": qid})
    return records


def _turns_of(topic: Topic) -> list[Topic]:
    """In TREC's conversational tracks each turn is a topic, with an id such as 31_2."""
    turns = topic.fields.get("turn", topic.fields.get("turns"))
    if not isinstance(turns, list):
        return [topic]
    topics = []
    for turn in map(as_record, turns):
        turn_id = turn.pop("turn_id", None)
        number = turn.pop("number", turn_id)
        if number is None:
            raise InputError(
                f"line {topic.line}: a turn of conversation {topic.qid()} has no number"
            )
        topics.append(Topic(topic.line, {"qid": f"{topic.qid()}_{id_text(number)}", **turn}))
    return topics
