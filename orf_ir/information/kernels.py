"""Compiled pairwise comparisons: the only code whose cost is quadratic in a query's size.

`levels` is runs × documents. Lower is better, and no level exceeds its query's size. `bounds`
holds where each query's documents start. Where a kernel takes `part` and `parts`, the results of
all the parts add up to the answer, so that threads can share one large query.
"""

import numpy as np

from orf_ir.arrays import Bools, Ints
from orf_ir.compiled import kernel

_WORDS = 32  # Documents are compared 2,048 at a time, which keeps memory linear.


@kernel
def _sort_by_level(level: Ints, order: Ints) -> None:
    """Fill `order` with the documents, best first, by a counting sort."""
    places = np.zeros(len(level) + 2, np.int32)
    for document in range(len(level)):
        places[level[document] + 1] += 1
    for value in range(len(level)):
        places[value + 1] += places[value]
    for document in range(len(level)):
        order[places[level[document]]] = document
        places[level[document]] += 1


@kernel
def _count_bits(word: np.uint64) -> int:
    # The compiler turns this pattern into one instruction.
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + (
        (word >> np.uint64(2)) & np.uint64(0x3333333333333333)
    )
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def above_by_bitsets(levels: Ints, bounds: Ints, counted: Bools, part: int, parts: int) -> Ints:
    """For each document, how many counted documents are at least as good in every run.

    Each document starts with a bit set for every rival. Walking down a run, `passed` collects the
    documents seen so far, and a document keeps only the rivals that are among them.
    """
    above = np.zeros(bounds[-1], np.int64)
    for query in range(len(bounds) - 1):
        start, size = bounds[query], bounds[query + 1] - bounds[query]
        orders = np.empty((len(levels), size), np.int32)
        for run in range(len(levels)):
            _sort_by_level(levels[run, start : start + size], orders[run])
        words = min(_WORDS, size // 64 + 1)
        rivals = np.empty((size, words), np.uint64)
        passed = np.empty(words, np.uint64)
        for first in range(part * 64 * words, size, parts * 64 * words):
            rivals[:] = ~np.uint64(0)
            for run in range(len(levels)):
                level, order = levels[run, start : start + size], orders[run]
                passed[:] = 0
                ahead = 0
                for place in range(size):
                    document = order[place]
                    if run and level[document] == level[order[-1]]:
                        break  # every document is at least as good as the last ones
                    while ahead < size and level[order[ahead]] == level[document]:
                        bit = order[ahead] - first
                        if 0 <= bit < 64 * words and counted[start + order[ahead]]:
                            passed[bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
                        ahead += 1
                    row = rivals[document]
                    for word in range(words):
                        row[word] &= passed[word]
            for document in range(size):
                total = 0
                for word in range(words):
                    total += _count_bits(rivals[document, word])
                above[start + document] += total
    return above


@kernel
def above_by_tree(first: Ints, second: Ints, bounds: Ints, counted: Bools) -> Ints:
    """The same for two runs, in n log n time.

    It walks down the first run, and adds each document to a Fenwick tree at its level in the
    second. The tree's total up to a document's own level is that document's count.
    """
    above = np.zeros(bounds[-1], np.int64)
    for query in range(len(bounds) - 1):
        start, size = bounds[query], bounds[query + 1] - bounds[query]
        order = np.empty(size, np.int32)
        _sort_by_level(first[start : start + size], order)
        walked = np.empty(size, np.int32)
        nodes = np.empty(size, np.int32)
        added = np.empty(size, np.int32)
        for place in range(size):
            document = start + order[place]
            walked[place] = first[document]
            nodes[place] = second[document] + 1
            added[place] = counted[document]
        tree = np.zeros(size + 2, np.int32)
        ahead = 0
        for place in range(size):
            while ahead < size and walked[ahead] == walked[place]:
                node = nodes[ahead]
                while node < len(tree):
                    tree[node] += added[ahead]
                    node += node & -node
                ahead += 1
            node, total = nodes[place], 0
            while node:
                total += tree[node]
                node &= node - 1
            above[start + order[place]] = total
    return above


@kernel
def wins_less_losses(
    levels: Ints, depths: Ints, bounds: Ints, votes: Ints, part: int, parts: int
) -> Ints:
    """Copeland's score, with whole `votes` for each run.

    Every run that lists a rival and not the document votes for the rival. So each margin starts at
    minus the rival's votes, and is corrected only on the few runs that list the document.
    """
    score = np.zeros(bounds[-1], np.int32)
    against = np.zeros(bounds[-1], np.int32)
    margins = np.empty(bounds[-1], np.int32)
    for query in range(len(bounds) - 1):
        start, stop = bounds[query], bounds[query + 1]
        for run in range(len(levels)):
            for document in range(start, stop):
                against[document] -= votes[run] * (levels[run, document] < depths[run, query])
        rival_score, rival_start = score[start:stop], against[start:stop]
        for document in range(part, stop - start, parts):
            for rival in range(document):
                margins[rival] = rival_start[rival]
            for run in range(len(levels)):
                level, depth, vote = levels[run, start:stop], depths[run, query], votes[run]
                own = level[document]
                if own < depth:
                    for rival in range(document):
                        other = level[rival]
                        margins[rival] += vote * np.int32(
                            (other > own) - (other < own) + (other < depth)
                        )
            total = np.int32(0)
            for rival in range(document):
                outcome = np.int32((margins[rival] > 0) - (margins[rival] < 0))
                total = np.int32(total + outcome)
                rival_score[rival] -= outcome
            rival_score[document] += total
    return score


@kernel
def sort_by_majority(levels: Ints, bounds: Ints, votes: Ints, order: Ints) -> Ints:
    """Merge-sort each query's documents. One passes another only on a strict majority."""
    order, merged = order.copy(), order.copy()
    for query in range(len(bounds) - 1):
        start, stop = bounds[query], bounds[query + 1]
        width = 1
        while width < stop - start:
            for low in range(start, stop, 2 * width):
                middle, high = min(low + width, stop), min(low + 2 * width, stop)
                left, right = low, middle
                for place in range(low, high):
                    margin = 1 if left == middle else 0
                    if left < middle and right < high:
                        for run in range(len(levels)):
                            earlier, later = levels[run, order[left]], levels[run, order[right]]
                            margin += votes[run] * ((later < earlier) - (later > earlier))
                    if margin > 0:
                        merged[place] = order[right]
                        right += 1
                    else:
                        merged[place] = order[left]
                        left += 1
            for place in range(start, stop):
                order[place] = merged[place]
            width *= 2
    return order
