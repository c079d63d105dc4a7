"""Checking a submission before it is sent."""

from collections.abc import Iterable
from typing import Any

from orf_ir.trec.files import FilePath
from orf_ir.trec.sources import is_frame, is_path
from orf_ir.trec.submission import Breach, find_breaches
from orf_ir.trec.topics import load_topics


def check(path: FilePath, topics: Any = None, depth: int = 1000) -> list[Breach]:
    """Each breach of the TREC submission rules as (line, rule, message); none if the file is valid.

    `topics` is a topics or qrels file, a frame with a qid column, or the ids themselves.
    """
    if topics is None:
        return find_breaches(path, None, depth)
    qids: Iterable[Any] = load_topics(topics) if is_path(topics) else topics["qid"] if is_frame(topics) else topics
    return find_breaches(path, dict.fromkeys(map(str, qids)), depth)
