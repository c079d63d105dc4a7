"""Reading topics, or just their ids, from any of the formats in `topic_formats`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from orf_ir.io.datasets import dataset_name, dataset_records
from orf_ir.io.files import is_json, is_parquet, is_path, naming, open_bytes, text_blocks
from orf_ir.io.parsing.formats import START_BYTES
from orf_ir.io.parsing.layout import preamble_end
from orf_ir.io.parsing.rows import frame_ids, id_text, is_frame
from orf_ir.io.topic_formats.json_topics import json_topics
from orf_ir.io.topic_formats.text_topics import line_topics, table_topics
from orf_ir.io.topic_formats.topic import Topic
from orf_ir.messages import InputError
from orf_ir.type_aliases import FilePath

if TYPE_CHECKING:
    from pandas import DataFrame

# Markup starts with a tag. An id in angle brackets, as DBpedia's are, has a tab after it.
_MARKUP_START = re.compile(r"(?!<[^\s>]*>\t)\s*<[!?A-Za-z]")


def load_topics(path: FilePath, field: str | Sequence[str] | None = None) -> dict[str, str]:
    """Each topic's query by its id. `field` names the query's field, or several to join."""
    fields = [field] if isinstance(field, str) else field
    topics = _read_topics(path, ids_only=False)
    queries: dict[str, str] = {}
    with naming(path):
        for topic in topics:
            qid = topic.qid()
            query = topic.usual_query() if fields is None else topic.joined_fields(fields)
            if qid in queries and queries[qid] != query:
                raise InputError(
                    f"line {topic.line}: the id {qid!r} belongs to two different topics"
                )
            queries[qid] = query
    return queries


def topics_frame(path: FilePath, field: str | Sequence[str] | None = None) -> DataFrame:
    import pandas as pd

    return pd.DataFrame(load_topics(path, field).items(), columns=["qid", "query"])


def load_topic_ids(topics: object) -> list[str]:
    """The distinct ids in a frame, in a list, or in a file of topics, qrels or ids alone."""
    if is_frame(topics):
        if "qid" not in topics.columns:
            raise InputError(f"the topics need a qid column, but have {list(topics.columns)}")
        return frame_ids(topics, "qid").unique().to_pylist()
    if is_path(topics):
        listed = _read_topics(topics, ids_only=True)
        with naming(topics):
            qids = [topic.qid() for topic in listed]
    elif isinstance(topics, Iterable):
        qids = [id_text(qid) for qid in topics]
    else:
        raise InputError(f"the topics must be a file, a frame or a list of ids, not {topics!r:.60}")
    return list(dict.fromkeys(qids))


def _read_topics(path: FilePath, *, ids_only: bool) -> list[Topic]:
    dataset = dataset_name(path)
    if dataset is not None:
        queries = dataset_records(dataset, "queries")
        return [Topic(place, query._asdict()) for place, query in enumerate(queries, 1)]
    with naming(path):
        topics = _file_topics(path, ids_only)
        if not topics:
            raise InputError("it holds no topics")
    return topics


def _file_topics(path: FilePath, ids_only: bool) -> list[Topic]:
    with open_bytes(path) as stream:
        start = stream.read(START_BYTES)
        if is_parquet(start):
            return _parquet_topics(start + stream.read())
        data = b"".join(block for _, block in text_blocks(stream, start))
    if is_json(data):
        return json_topics(data)

    skipped = preamble_end(data)
    body = data[skipped:].decode()
    if _MARKUP_START.match(body):
        # Python's parser of markup is slow to import, and most commands never need it.
        from orf_ir.io.topic_formats.markup_topics import markup_topics

        return markup_topics(data.decode())
    first_line = data.count(b"\n", 0, skipped) + 1
    under_header = table_topics(body, first_line)
    if under_header is not None:
        return under_header
    return line_topics(data.decode(), first_line, ids_only=ids_only)


def _parquet_topics(data: bytes) -> list[Topic]:
    from pyarrow import BufferReader, parquet

    rows = parquet.ParquetFile(BufferReader(data)).read().to_pylist()
    return [Topic(place, row) for place, row in enumerate(rows, 1)]
