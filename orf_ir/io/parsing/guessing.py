"""Which column holds what in a file with no header, as far as the values in its first rows tell."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import TypeAlias

# The position of each role: "qid", "docno", "score", "rank", "label" or "subtopic".
Columns: TypeAlias = dict[str, int]
# The cells of a file's first rows.
Sample: TypeAlias = list[list[str]]

TREC_RUN: Columns = {"qid": 0, "docno": 2, "rank": 3, "score": 4}
TREC_QRELS: Columns = {"qid": 0, "subtopic": 1, "docno": 2, "label": 3}

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class AmbiguousError(Exception):
    """Two readings fit, and they rank differently. The text gives a header for each."""


class _Column:
    """What one column of a sample does within each query. The first column is the query's id.

    Attributes:
        is_filler: every cell is "0" or "Q0".
        is_varied: most of a query's cells differ, as docnos and ranks do but labels do not.
        is_digits: nearly every cell is written with digits alone.
        is_numeric: at least half of the cells are numbers.
        is_whole: those numbers are whole, and not negative.
        steps: the differences between one number of a query and the next.
        starts_low: the numbers are whole, and the lowest is 0 or 1.
        counts_up: they also rise by 1 from row to row.
    """

    def __init__(self, rows: Sample, at: int) -> None:
        cells = [row[at] for row in rows]
        distinct_in_query = {(row[0], row[at]) for row in rows}
        self.is_filler = all(cell in ("0", "Q0") for cell in cells)
        self.is_varied = len(distinct_in_query) > 0.6 * len(rows)
        self.is_digits = len([cell for cell in cells if cell.isdecimal()]) > 0.9 * len(rows)

        by_query: dict[str, list[float]] = defaultdict(list)
        for row in rows:
            if _NUMBER.fullmatch(row[at]):
                by_query[row[0]].append(float(row[at]))
        numbers: list[float] = []
        self.steps: set[float] = set()
        for values in by_query.values():
            numbers += values
            self.steps.update(later - earlier for earlier, later in pairwise(values))

        self.is_numeric = len(numbers) >= len(rows) / 2
        self.is_whole = self.is_numeric and all(n >= 0 and n.is_integer() for n in numbers)
        self.starts_low = self.is_whole and min(numbers) <= 1
        self.counts_up = self.starts_low and self.steps == {1}

    @property
    def could_be_ranks(self) -> bool:
        return self.is_whole and self.is_varied

    @property
    def signs_of_ranks(self) -> tuple[bool, ...]:
        """The strongest sign comes first, so the greater of two tuples is the likelier ranks."""
        if not self.could_be_ranks:
            return ()
        return self.counts_up, self.is_digits, self.starts_low


def guess_run_columns(rows: Sample) -> Columns | None:
    """The columns of rows of one width, or None if they are not a run's."""
    width = len(rows[0])
    if width < 3:
        return None
    if width >= 5:
        _refuse_lookalikes_of_trec(rows)
        return TREC_RUN
    docnos = _Column(rows, 1)
    third = _Column(rows, 2)
    if docnos.is_filler or not docnos.is_varied or not third.is_numeric:
        return None
    if width == 4:
        return _with_rank_and_score(third, _Column(rows, 3))
    role = _role_of_lone_number(third)
    return None if role is None else {"qid": 0, "docno": 1, role: 2}


def _refuse_lookalikes_of_trec(rows: Sample) -> None:
    if rows[0][1] != "Q0" and _Column(rows, 1).is_varied and _Column(rows, 2).counts_up:
        raise AmbiguousError("'qid docno rank score ...' or 'qid Q0 docno rank score ...'")
    if rows[0][4] in ("0", "1") and _Column(rows, 4).counts_up and not _Column(rows, 3).starts_low:
        raise AmbiguousError("'qid Q0 docno score rank ...' or 'qid Q0 docno rank score ...'")


def _with_rank_and_score(third: _Column, fourth: _Column) -> Columns | None:
    """ColBERT writes the rank before the score, and some other tools write it after."""
    if not fourth.is_numeric or not (third.could_be_ranks or fourth.could_be_ranks):
        return None
    if third.signs_of_ranks == fourth.signs_of_ranks and third.steps and not third.counts_up:
        raise AmbiguousError("'qid docno rank score' or 'qid docno score rank'")
    if third.signs_of_ranks >= fourth.signs_of_ranks:
        return {"qid": 0, "docno": 1, "rank": 2, "score": 3}
    return {"qid": 0, "docno": 1, "rank": 3, "score": 2}


def _role_of_lone_number(column: _Column) -> str | None:
    """MS MARCO's third column is a rank, Tevatron's is a score, and that of qrels is a label."""
    if not column.is_whole:
        return "score"
    if not column.is_varied:
        return None
    counts_down = column.steps == {-1}
    if (counts_down and column.is_digits) or (column.counts_up and not column.is_digits):
        raise AmbiguousError("'qid docno score' or 'qid docno rank'")
    never_rises = bool(column.steps) and max(column.steps) <= 0
    return "rank" if column.is_digits and not never_rises else "score"


def guess_qrels_columns(rows: Sample) -> Columns | None:
    """The columns of rows of one width, or None if they are not qrels'."""
    width = len(rows[0])
    if width not in (3, 4):
        return None
    second = _Column(rows, 1)
    third = _Column(rows, 2)
    if width == 3:
        rows_per_query = len(rows) / len({row[0] for row in rows})
        is_ms_marco_run = third.counts_up and rows_per_query > 10
        return None if second.is_filler or is_ms_marco_run else {"qid": 0, "docno": 1, "label": 2}
    if second.is_filler:
        return TREC_QRELS
    # SMART's qrels are "qid docno 0 0", and ColBERT's runs are "qid docno rank score".
    is_smart = third.is_filler
    is_colbert_run = second.is_varied and third.counts_up
    return None if is_smart or is_colbert_run else TREC_QRELS
