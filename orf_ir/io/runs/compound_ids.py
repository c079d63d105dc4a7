"""Ids in two parts: a document and its passage, or a topic and its query variant."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import Floats, Ints, Texts, places_among, starts_group, take, to_numpy, to_texts
from orf_ir.io.parsing.rows import Rows
from orf_ir.io.runs.store import Run, RunSet
from orf_ir.messages import InputError, note
from orf_ir.type_aliases import Aggregate

_LONGEST_PASSAGE_NUMBER = 20


def split_ids(ids: Texts, separator: str) -> tuple[Texts, Texts]:
    """Each id before and after its last separator. An id with no separator is all first part."""
    escaped = "".join(f"\\x{{{ord(character):x}}}" for character in separator)
    first_part = f"(?s)^(.+){escaped}.*$"
    second_part = f"(?s)^(?:.+{escaped}(.*)|.*)$"
    before = pc.replace_substring_regex(ids, first_part, r"\1", max_replacements=1)
    after = pc.replace_substring_regex(ids, second_part, r"\1", max_replacements=1)
    return before, after


# Passages


def aggregate_passages(
    rows: Rows, query: Ints, passages: Texts, aggregate: Aggregate, distances: bool
) -> Rows:
    """One row for each document of a query.

    Args:
        rows: a row for each passage, under its document's docno.
        query: a number for each row's query.
        passages: each row's passage within its document.
        aggregate: how the passages' scores make the document's.
        distances: whether lower scores are better.
    """
    if distances and aggregate == "sum":
        raise InputError(
            "a run's scores are distances, whose sum over passages means nothing; use max or first"
        )
    document = to_numpy(rows.docnos.dictionary_encode().indices)
    passage = _natural_ranks(passages)
    badness = rows.scores if distances else -rows.scores

    by_passage = np.lexsort((rows.ranks, badness, passage, document, query))
    # A passage that is listed twice counts once, at its best place.
    is_new = starts_group(query[by_passage], document[by_passage], passage[by_passage])
    by_passage = by_passage[is_new]
    starts = np.flatnonzero(starts_group(query[by_passage], document[by_passage]))
    if aggregate == "first":
        return rows.at(by_passage[starts])

    keys = [key[by_passage] for key in (rows.ranks, badness, document, query)]
    best_passages = rows.at(by_passage[np.lexsort(keys)][starts])
    if aggregate == "max":
        return best_passages

    sums = np.add.reduceat(_from_zero(rows.scores, query)[by_passage], starts)
    sums[np.isneginf(best_passages.scores)] = -np.inf
    return replace(best_passages, numbers={"score": sums, "rank": best_passages.ranks})


def _natural_ranks(passages: Texts) -> Ints:
    """Integers in the passages' natural order, in which 2 comes before 10."""
    padded = pc.utf8_lpad(passages, _LONGEST_PASSAGE_NUMBER, "0")
    return to_numpy(pc.rank(padded, tiebreaker="dense"))


def _from_zero(scores: Floats, query: Ints) -> Floats:
    """The scores, with those of a query that has negative ones raised until its lowest is 0.

    In a sum of negative scores, such as log-probabilities, every further passage would be a loss.
    """
    is_negative = np.isfinite(scores) & (scores < 0)
    lowest = np.zeros(query.max() + 1)
    np.minimum.at(lowest, query[is_negative], scores[is_negative])
    return np.maximum(scores - lowest[query], 0)


# Query variants


def split_variants(run: Run, separator: str) -> list[Run]:
    """A run for each query variant, with the topics' ids as its qids."""
    qids = RunSet([run]).qids
    topics, labels = split_ids(qids, separator)
    if topics.equals(qids):
        note(f"{run.name}: no qid holds {separator!r}, so the run has no variants")
        return [run]

    variant_of_query = _variant_names(topics.to_pylist(), labels.to_pylist())
    variants = sorted(set(variant_of_query), key=lambda name: (len(name), name))
    variant_number = places_among(to_texts(variant_of_query), to_texts(variants))

    segments = []
    variants_in_segment = []
    for segment in run.segments:
        query = places_among(segment.qids, qids)
        segments.append(replace(segment, qids=take(topics, query)))
        variants_in_segment.append(variant_number[query])

    runs = []
    for number, variant in enumerate(variants):
        own_segments = tuple(
            segment.at(np.flatnonzero(numbers == number))
            for segment, numbers in zip(segments, variants_in_segment, strict=True)
        )
        name = f"{run.name}{separator}{variant}" if variant else run.name
        runs.append(replace(run, name=name, segments=own_segments))
    return runs


def _variant_names(topics: list[str], labels: list[str]) -> list[str]:
    """Each query's variant: its label, or its place in its topic if the topics share few labels."""
    most_variants = max(Counter(topics).values())
    if len(set(labels)) <= 2 * most_variants:
        return labels
    seen: Counter[str] = Counter()
    places = []
    for topic in topics:
        seen[topic] += 1
        places.append(str(seen[topic]))
    return places
