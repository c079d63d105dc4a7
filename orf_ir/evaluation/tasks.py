"""Turning chosen documents into tasks that a person or a model can judge."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from orf_ir.arrays import take, to_texts
from orf_ir.evaluation.pooling import Chosen, Goal, choose, lots
from orf_ir.io import mismatch
from orf_ir.io.files import is_path
from orf_ir.io.filters import Filters
from orf_ir.io.parsing.rows import frame_ids, is_frame
from orf_ir.io.query_order import number_queries
from orf_ir.io.task_files import Columns
from orf_ir.io.topics import load_topics
from orf_ir.messages import InputError, count, note, progress
from orf_ir.type_aliases import DocumentsLike, RunsLike, TopicsLike

_EXAMPLE_IDS = 1000  # This many are enough to explain why the ids do not match.


def pool_columns(
    runs: RunsLike,
    filters: Filters,
    *,
    depth: int | None,
    budget: int | None,
    goal: Goal | None,
    seed: int,
    documents: DocumentsLike | None,
    fields: Sequence[str] | None,
    id_field: str | None,
) -> Columns:
    """The ids of the documents to judge or, given the documents, whole tasks."""
    if documents is None:
        if fields is not None or id_field is not None:
            raise InputError("the fields and the id field belong to the documents; give those too")
        chosen = choose(runs, filters, depth, budget, goal, seed)
        return {"qid": chosen.qids.to_pylist(), "docno": chosen.docnos.to_pylist()}

    # The readers of documents are slow to import, and a plain pool needs none of them.
    from orf_ir.io.documents import read_documents

    queries = _queries_of(filters.topics)
    chosen = _shuffled(choose(runs, filters, depth, budget, goal, seed), seed)
    qids = chosen.qids.to_pylist()
    docnos = chosen.docnos.to_pylist()
    texts = _texts_of(set(docnos), read_documents(documents, fields, id_field))
    return {
        "qid": qids,
        "docno": docnos,
        "query": [queries[qid] for qid in qids],
        "text": [texts.get(docno, "") for docno in docnos],
        "label": [None] * len(qids),
    }


def _queries_of(topics: TopicsLike | None) -> dict[str, str]:
    """{qid: query}, from a file of topics, a frame or a dict."""
    if isinstance(topics, Mapping):
        return {str(qid): str(query) for qid, query in topics.items()}
    if is_path(topics):
        return load_topics(topics)
    if is_frame(topics) and {"qid", "query"} <= set(topics.columns):
        qids = frame_ids(topics, "qid").to_pylist()
        return dict(zip(qids, topics["query"].fillna("").astype(str), strict=True))
    raise InputError(
        "a task shows its query, so with the documents give the topics too (--topics),"
        " as a file of topics, a frame of qid and query, or {qid: query}"
    )


def _shuffled(chosen: Chosen, seed: int) -> Chosen:
    """The documents grouped by topic, in an order that says nothing about the runs."""
    _, topic = number_queries(chosen.qids)
    # These lots must differ from those that helped to choose the documents.
    order = np.lexsort((lots(chosen.qids, chosen.docnos, f"order {seed}"), topic))
    return Chosen(take(chosen.qids, order), take(chosen.docnos, order))


def _texts_of(wanted: set[str], documents: Iterable[dict[str, str]]) -> dict[str, str]:
    """{docno: text} for the wanted documents. The collection is read once, and is not kept."""
    texts: dict[str, str] = {}
    example_ids: list[str] = []
    for document in progress(documents, "finding texts"):
        docno, text = document["docno"], document["text"]
        if len(example_ids) < _EXAMPLE_IDS:
            example_ids.append(docno)
        if docno in wanted and texts.setdefault(docno, text) != text:
            raise InputError(f"the documents have two different texts for the docno {docno!r}")

    missing = sorted(wanted - texts.keys())
    if missing and not texts:
        sides = mismatch.describe(to_texts(missing), to_texts(example_ids), "the documents have")
        raise InputError(f"the pool shares no docno with the documents: {sides}")
    if missing:
        note(
            f"the documents lack {count(len(missing), 'docno')} of the pool, such as"
            f" {missing[0]!r}; those tasks have no text, so leave their labels blank"
        )
    return texts
