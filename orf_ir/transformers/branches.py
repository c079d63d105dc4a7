"""A transformer that runs several others on its input and joins their results."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pyterrier as pt

from orf_ir.arrays import Ints, Texts, to_numpy, to_texts
from orf_ir.fusion.output import frame_of
from orf_ir.messages import InputError
from orf_ir.transformers.results import HELP_URL, RANKING_COLUMNS
from orf_ir.trec.direction import note_distances
from orf_ir.trec.rows import frame_ids
from orf_ir.trec.runs import load_runs
from orf_ir.trec.store import RunSet

# A docid belongs to one index and features to one branch: passed on, they would mislead the next stage.
_BRANCH_ONLY = {"docid", "features"}


class Branches(pt.Transformer):
    transformers: Sequence[pt.Transformer]

    def __init__(self, transformers: Sequence[pt.Transformer]) -> None:
        if not transformers:
            raise InputError(f"{type(self).__name__} needs at least one transformer")
        for branch in transformers:
            if not isinstance(branch, pt.Transformer):
                raise InputError(
                    f"{type(self).__name__} takes transformers, not {type(branch).__name__};"
                    " wrap a stored run in pt.Transformer.from_df"
                )
        self.transformers = transformers

    def _run_branches(self, inp: pd.DataFrame) -> list[pd.DataFrame]:
        # Some transformers write into their input.
        return [branch.transform(inp.copy()) for branch in self.transformers]

    def _carried_columns(self, input_columns: list[str]) -> list[str]:
        pt.validate.columns(input_columns, includes=["qid"], context=self)
        outputs = [pt.inspect.transformer_outputs(branch, input_columns, strict=False) for branch in self.transformers]
        return carried_columns(input_columns, [columns or [] for columns in outputs])

    def transform_inputs(self) -> list[list[str]]:
        modes = [pt.inspect.transformer_inputs(branch, strict=False) or [[]] for branch in self.transformers]
        unions = {frozenset({"qid"})}
        for options in modes:
            unions = {union.union(option) for union in unions for option in options}
        return sorted(map(sorted, unions), key=lambda mode: (len(mode), mode))

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, Any]:
        return {"label": type(self).__name__, "inner_pipelines_mode": "combine", "help_url": HELP_URL}


def as_runs(inp: pd.DataFrame, results: Sequence[pd.DataFrame], names: Sequence[str]) -> RunSet:
    runs = load_runs(dict(zip(names, results, strict=True)))
    if any(run.distances for run in runs.runs):
        pairs = zip(runs.runs, results, strict=True)
        runs = RunSet(
            [replace(run, distances=run.distances and not _stale_ranks(inp, result)) for run, result in pairs]
        )
    note_distances(runs.runs)
    return runs


def _stale_ranks(inp: pd.DataFrame, result: pd.DataFrame) -> bool:
    """New scores beside the input's ranks: a scorer that happens to reverse a short list has not given distances."""
    if not all({"docno", "score", "rank"} <= set(frame.columns) for frame in (inp, result)):
        return False
    ours, theirs = ((frame_ids(frame, "qid"), frame_ids(frame, "docno")) for frame in (result, inp))
    rows = Join(*ours).rows_among(*theirs)
    ranks, scores = (inp[name].to_numpy()[rows] == result[name].to_numpy() for name in ("rank", "score"))
    return bool((rows >= 0).all() and ranks.all() and not scores.all())


def _is_query_column(name: Any) -> bool:
    return name == "query" or str(name).startswith(("query_", "stashed_results_"))


def carried_columns(input_columns: Sequence[str], branch_columns: Sequence[Sequence[str]]) -> list[str]:
    """The input's columns, and the document columns that branches add. A branch's rewritten query stays behind."""
    added = [name for names in branch_columns for name in names if not _is_query_column(name)]
    kept = dict.fromkeys([*input_columns, *(name for name in added if name not in _BRANCH_ONLY)])
    return [name for name in kept if name not in ("qid", "docno", *RANKING_COLUMNS)]


class Join:
    """Finds the rows of other frames that speak of the same query, or the same query and document."""

    def __init__(self, qids: Texts, docnos: Texts) -> None:
        self._qids, self._docnos = qids, docnos

    @cached_property
    def _pairs(self) -> Texts:
        return _pair_keys(self._qids, self._docnos)

    def rows_among(self, qids: Texts, docnos: Texts | None = None) -> Ints:
        """For each of our rows, the first match, or -1."""
        ours, theirs = (self._qids, qids) if docnos is None else (self._pairs, _pair_keys(qids, docnos))
        return to_numpy(pc.index_in(ours, value_set=theirs).fill_null(-1))

    def carry(self, inp: pd.DataFrame, results: Sequence[pd.DataFrame]) -> dict[str, Any]:
        """Each carried column: from the input where it has the row, or else from the first branch that has."""
        frames = [inp, *results]
        found: dict[int, Ints] = {}
        by_query = self.rows_among(frame_ids(inp, "qid"))
        columns = {}
        for name in carried_columns(list(inp.columns), [list(result.columns) for result in results]):
            if name in inp.columns and ("docno" not in inp.columns or _is_query_column(name)):
                columns[name] = _take(inp[name], by_query)
                continue
            sources = frames[:1] if name in _BRANCH_ONLY else frames
            rows, parts = np.full(len(by_query), -1), list[pd.Series]()
            for place, frame in enumerate(sources):
                if name in frame.columns and len(frame) and (rows < 0).any():
                    if place not in found:
                        found[place] = self.rows_among(frame_ids(frame, "qid"), frame_ids(frame, "docno"))
                    usable = (rows < 0) & (found[place] >= 0) & frame[name].notna().to_numpy()[found[place]]
                    rows[usable] = found[place][usable] + sum(map(len, parts))
                    parts.append(frame[name])
            columns[name] = _take(pd.concat(parts) if parts else pd.Series([], dtype=object), rows)
        return columns


def with_carried(fused: dict[str, Any], inp: pd.DataFrame, results: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The fused columns as a frame, with the carried ones after the ids."""
    ids = {name: fused[name] for name in ("qid", "docno")}
    return frame_of(ids | Join(*ids.values()).carry(inp, results) | fused)


def _pair_keys(qids: Texts, docnos: Texts) -> Texts:
    return pc.binary_join_element_wise(qids, docnos, to_texts(["\0"])[0])


def _take(column: pd.Series, rows: Ints) -> Any:
    return column.array.take(rows, allow_fill=True)
