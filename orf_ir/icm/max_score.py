"""The exact top k of a weighted query, by MaxScore (Turtle and Flood, 1995).

A document's score is the sum, over the query's terms, of the term's weight times the document's
membership of it, which is at most 1. The *floor* is a score that k documents are known to reach.
The lightest terms, whose weights together stay below the floor, cannot lift a document to it. So
only the other terms bring candidates, and the lightest are looked up for those candidates alone.

The collection is searched one block of documents at a time, so that their scores stay in the
processor's cache. Positions are made unsigned, which spares Numba its test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from orf_ir.arrays import Floats, Ints
from orf_ir.compiled import kernel
from orf_ir.icm.term_weights import held
from orf_ir.index.postings import Postings

_BLOCK = 1 << 15
_PLACE_MASK = unsigned(_BLOCK - 1)  # A document's low bits are its place in its block.
_POSTINGS_PER_SEARCH = 32  # One binary search costs about as much as reading this many postings.
_SMALLEST_SCORE = np.nextafter(0.0, 1.0)
_ROUNDING_MARGIN = 1 + 1e-9


class Hits(NamedTuple):
    """Documents, by their rows in the index, and their scores. They are in no special order."""

    rows: Ints
    scores: Floats


class _Block(NamedTuple):
    """Working space for one block. A document's score is 0 unless it is a candidate."""

    scores: Floats
    candidates: Ints
    matches: Ints


@kernel
def top_documents_of_each(
    postings: Postings, half: Floats, starts: Ints, terms: Ints, weights: Floats, depth: int
) -> tuple[Ints, Ints, Floats]:
    """Search for several queries, whose terms begin at `starts`, without returning to Python.

    Returns the number of hits of each query, and the rows and the scores of them all.
    """
    sizes = np.empty(len(starts) - 1, np.int64)
    hits = Hits(np.empty(0, np.int64), np.empty(0))
    n_hits = 0
    # A search leaves the block clear, so all the queries can use the same one.
    size = min(_BLOCK, len(half)) + 1
    block = _Block(np.zeros(size), np.empty(size, np.uint16), np.empty(size, np.uint64))
    for query in range(len(sizes)):
        own = slice(starts[query], starts[query + 1])
        rows, scores = _top_documents(postings, half, terms[own], weights[own], depth, block)
        hits = _with_room(hits, n_hits, len(rows))
        hits.rows[n_hits : n_hits + len(rows)] = rows
        hits.scores[n_hits : n_hits + len(rows)] = scores
        sizes[query] = len(rows)
        n_hits += len(rows)
    return sizes, hits.rows[:n_hits], hits.scores[:n_hits]


@kernel
def _top_documents(
    postings: Postings, half: Floats, terms: Ints, weights: Floats, depth: int, block: _Block
) -> Hits:
    """The `depth` best documents with a score above 0, and all that tie with the last of them."""
    heaviest_first = np.argsort(-weights, kind="mergesort")
    terms = terms[heaviest_first]
    weights = weights[heaviest_first]
    # This is the most that each term and all the lighter ones can add to a score.
    reach = np.cumsum(weights[::-1])[::-1] * _ROUNDING_MARGIN
    cursors = postings.starts[terms]

    hits = Hits(np.empty(0, np.int64), np.empty(0))
    n_hits = 0
    hits_at_last_cut = depth
    floor = _first_floor(postings, half, terms, weights, depth)
    for first in range(0, len(half), _BLOCK):
        n_candidates = 0
        for place in range(len(terms)):
            term, weight, cursor = terms[place], weights[place], cursors[place]
            if reach[place] >= floor:
                cursors[place], n_candidates = _add_postings(
                    postings, half, term, weight, cursor, first, block, n_candidates
                )
                continue
            n_candidates = _drop_candidates(floor - reach[place], block, n_candidates)
            if n_candidates == 0:
                break
            cursors[place] = _add_to_candidates(
                postings, half, term, weight, cursor, first, block, n_candidates
            )
        hits = _with_room(hits, n_hits, n_candidates)
        n_hits = _collect(floor, first, block, n_candidates, hits, n_hits)
        if n_hits > 2 * hits_at_last_cut:
            floor = _kth_largest(hits.scores[:n_hits].copy(), depth)
            n_hits = hits_at_last_cut = _drop_hits(floor, hits, n_hits)
    if n_hits > depth:
        n_hits = _drop_hits(_kth_largest(hits.scores[:n_hits].copy(), depth), hits, n_hits)
    return Hits(hits.rows[:n_hits].copy(), hits.scores[:n_hits].copy())


@kernel
def _first_floor(
    postings: Postings, half: Floats, terms: Ints, weights: Floats, depth: int
) -> float:
    """A score that `depth` documents reach on one term alone, from its first few postings."""
    for place in range(len(terms)):
        start = postings.starts[terms[place]]
        size = min(postings.starts[terms[place] + 1] - start, 4 * depth + 200)
        if size >= depth:
            scores = np.empty(size)
            for step in range(size):
                scores[step] = weights[place] * _membership(postings, half, unsigned(start + step))
            return max(_kth_largest(scores, depth), _SMALLEST_SCORE)
    return _SMALLEST_SCORE


@kernel
def _membership(postings: Postings, half: Floats, posting: unsigned) -> float:
    return held(postings.counts[posting], half[unsigned(postings.documents[posting])])


@kernel
def _add_postings(
    postings: Postings,
    half: Floats,
    term: int,
    weight: float,
    cursor: int,
    first: int,
    block: _Block,
    n_candidates: int,
) -> tuple[unsigned, int]:
    """Score all of a term's documents in the block. Returns the new cursor and `n_candidates`."""
    posting = unsigned(cursor)
    end = unsigned(postings.starts[term + 1])
    while posting < end and postings.documents[posting] < first + _BLOCK:
        place = unsigned(postings.documents[posting]) & _PLACE_MASK
        before = block.scores[place]
        after = before + weight * _membership(postings, half, posting)
        block.scores[place] = after
        # Here and below, always writing and sometimes counting is much faster than an `if`.
        block.candidates[unsigned(n_candidates)] = place
        n_candidates += (before == 0) & (after > 0)
        posting += unsigned(1)
    return posting, n_candidates


@kernel
def _add_to_candidates(
    postings: Postings,
    half: Floats,
    term: int,
    weight: float,
    cursor: int,
    first: int,
    block: _Block,
    n_candidates: int,
) -> unsigned:
    """Score only those of a term's documents that are candidates. Returns the new cursor."""
    documents = postings.documents
    end = unsigned(postings.starts[term + 1])
    start = _gallop(documents, unsigned(cursor), end, first)
    stop = _gallop(documents, start, end, first + _BLOCK)
    n_matches = 0
    if n_candidates * _POSTINGS_PER_SEARCH < stop - start:
        for candidate in block.candidates[:n_candidates]:
            nearest = _bisect(documents, start, stop - unsigned(1), first + candidate)
            block.matches[unsigned(n_matches)] = nearest
            n_matches += documents[nearest] == first + candidate
    else:
        for posting in range(start, stop):
            block.matches[unsigned(n_matches)] = posting
            n_matches += block.scores[unsigned(documents[posting]) & _PLACE_MASK] > 0
    for match in block.matches[:n_matches]:
        place = unsigned(documents[match]) & _PLACE_MASK
        block.scores[place] += weight * _membership(postings, half, match)
    return stop


@kernel
def _drop_candidates(least: float, block: _Block, n_candidates: int) -> int:
    """Keep the candidates whose score so far is at least `least`, and return their number."""
    kept = 0
    for position in range(n_candidates):
        place = block.candidates[position]
        stays = block.scores[place] >= least
        block.scores[place] *= stays
        block.candidates[unsigned(kept)] = place
        kept += stays
    return kept


@kernel
def _collect(
    floor: float, first: int, block: _Block, n_candidates: int, hits: Hits, n_hits: int
) -> int:
    """Move the candidates that reach the floor to the hits, and clear the block."""
    for place in block.candidates[:n_candidates]:
        hits.rows[unsigned(n_hits)] = first + place
        hits.scores[unsigned(n_hits)] = block.scores[place]
        n_hits += block.scores[place] >= floor
        block.scores[place] = 0
    return n_hits


@kernel
def _drop_hits(floor: float, hits: Hits, n_hits: int) -> int:
    """Keep the hits that reach the floor, and return their number."""
    kept = 0
    for hit in range(n_hits):
        score = hits.scores[hit]
        hits.rows[unsigned(kept)] = hits.rows[hit]
        hits.scores[unsigned(kept)] = score
        kept += score >= floor
    return kept


@kernel
def _with_room(hits: Hits, n_hits: int, n_more: int) -> Hits:
    if n_hits + n_more <= len(hits.rows):
        return hits
    room = n_hits + 2 * n_more
    rows = np.append(hits.rows[:n_hits], np.empty(room, np.int64))
    return Hits(rows, np.append(hits.scores[:n_hits], np.empty(room)))


@kernel
def _gallop(values: Ints, low: unsigned, high: unsigned, wanted: int) -> unsigned:
    """The same as `_bisect`, but faster if the answer is near `low`."""
    step = unsigned(1)
    while low + step < high and values[low + step] < wanted:
        low += step
        step += step
    return _bisect(values, low, min(low + step, high), wanted)


@kernel
def _bisect(values: Ints, low: unsigned, high: unsigned, wanted: int) -> unsigned:
    """The first position from `low` whose value is at least `wanted`; or else `high`."""
    size = high - low
    while size > 0:
        step = (size + unsigned(1)) >> unsigned(1)
        low += step * unsigned(values[low + step - unsigned(1)] < wanted)
        size -= step
    return low


@kernel
def _kth_largest(values: Floats, k: int) -> float:
    """Quickselect, which overwrites the values. Numba's own is slow where many are equal."""
    size = len(values)
    while True:
        pivot = values[size // 2]
        above = 0
        equal = 0
        for position in range(size):
            above += values[position] > pivot
            equal += values[position] == pivot
        if above < k <= above + equal:
            return pivot
        look_above = k <= above
        kept = 0
        for position in range(size):
            value = values[position]
            values[unsigned(kept)] = value
            kept += value > pivot if look_above else value < pivot
        size = kept
        if not look_above:
            k -= above + equal
