"""The base of transformers that run several others on their input, and join the results."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Texts, is_among, take
from orf_ir.fusion.candidates import build_pool
from orf_ir.fusion.in_memory import BatchedRuns, runs_of_results
from orf_ir.io.parsing.rows import frame_ids
from orf_ir.io.runs.coverage import note_lacking_queries, refuse_unshared_runs
from orf_ir.io.runs.frames import joined
from orf_ir.io.runs.names import default_names
from orf_ir.io.runs.store import Batch
from orf_ir.messages import InputError
from orf_ir.transformers.carrying import carried_columns, with_carried
from orf_ir.transformers.pipelines import StartsPipeline
from orf_ir.transformers.steps import HELP_URL

BranchesLike: TypeAlias = pt.Transformer | Sequence[pt.Transformer] | Mapping[str, pt.Transformer]
Fill: TypeAlias = Sequence[pt.Transformer | None] | Mapping[str, pt.Transformer | None]


class Branches(StartsPipeline):
    """Runs each of its transformers, the *branches*, on the same input."""

    def __init__(
        self, given: Sequence[BranchesLike], names: Sequence[str] | None, fill: Fill | None
    ) -> None:
        if len(given) == 1 and isinstance(given[0], Mapping):
            if names is not None:
                raise InputError("the dict names the transformers already, so leave out names")
            names = list(given[0])
            given = list(given[0].values())
        elif len(given) == 1 and isinstance(given[0], list | tuple):
            given = given[0]
        self.transformers: tuple[pt.Transformer, ...] = tuple(given)
        self.names = names
        self.fill = fill
        self._check_transformers()

    def _check_transformers(self) -> None:
        kind = type(self).__name__
        if not self.transformers:
            raise InputError(f"{kind} needs at least one transformer")
        for one in (*self.transformers, *self._fillers().values()):
            if not isinstance(one, pt.Transformer):
                raise InputError(
                    f"{kind} takes transformers, not {type(one).__name__};"
                    " wrap a stored run in pt.Transformer.from_df"
                )

    def run_names(self) -> list[str]:
        """Return the branches' names, which are run1, run2 and so on unless the user chose them."""
        n_branches = len(self.transformers)
        if self.names is None:
            return default_names(n_branches)
        names = [str(name) for name in self.names]
        if len(names) != n_branches or len(set(names)) != n_branches:
            raise InputError(
                f"names must hold a different name for each of the {n_branches} transformers"
            )
        return names

    def _fillers(self) -> dict[str, pt.Transformer]:
        """Return the re-rankers of `fill`, by the name of the branch that each stands in for."""
        names = self.run_names()
        if self.fill is None:
            return {}
        if isinstance(self.fill, Mapping) and set(map(str, self.fill)) <= set(names):
            by_name = {str(name): scorer for name, scorer in self.fill.items()}
        elif isinstance(self.fill, list | tuple) and len(self.fill) == len(names):
            by_name = dict(zip(names, self.fill, strict=True))
        else:
            raise InputError(
                f"fill needs a re-ranker or None for each of {', '.join(names)}:"
                " a list, or a dict by name"
            )
        return {name: scorer for name, scorer in by_name.items() if scorer is not None}

    def branch_results(self, inp: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Run the branches and then the re-rankers of `fill`, and return the results by name."""
        results = {}
        for name, branch in zip(self.run_names(), self.transformers, strict=True):
            results[name] = branch.transform(inp.copy())  # some write into their input
        if self.fill is None or not any(len(result) for result in results.values()):
            return results

        # A re-ranker scores all the candidates, since its scale may differ from its branch's.
        ids = joined(map(_candidate_ids, runs_of_results(results).batches()))
        candidates = with_carried(ids, inp, list(results.values()))
        for name, scorer in self._fillers().items():
            results[name] = scorer.transform(candidates.copy())
        return results

    def _carried_columns(self, input_columns: list[str]) -> list[str]:
        pt.validate.columns(input_columns, includes=["qid"], context=self)
        outputs = []
        for branch in self.transformers:
            columns = pt.inspect.transformer_outputs(branch, input_columns, strict=False)
            outputs.append(columns or [])
        return carried_columns(input_columns, outputs)

    def transform_inputs(self) -> list[list[str]]:
        """Tell PyTerrier the sets of columns that satisfy every branch, the smallest first."""
        column_sets = {frozenset({"qid"})}
        for branch in self.transformers:
            accepted = pt.inspect.transformer_inputs(branch, strict=False) or [[]]
            column_sets = {so_far.union(own) for so_far in column_sets for own in accepted}
        return sorted(map(sorted, column_sets), key=lambda columns: (len(columns), columns))

    def subtransformers(self) -> dict[str, list[pt.Transformer]]:
        return {"transformers": list(self.transformers)}

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, str]:
        return {
            "label": type(self).__name__,
            "inner_pipelines_mode": "combine",
            "help_url": HELP_URL,
        }

    def _shown_arguments(self) -> str:
        if self.names:
            shown = repr(dict(zip(self.names, self.transformers, strict=True)))
        else:
            shown = ", ".join(map(repr, self.transformers))
        return f"{shown}, fill={self.fill!r}" if self.fill else shown


def checked_runs(inp: pd.DataFrame, results: Mapping[str, pd.DataFrame]) -> BatchedRuns:
    """Read the branches' results as runs, and check their queries as `fuse` does."""
    runs = runs_of_results(results)
    all_answered = np.count_nonzero(runs.depths) == runs.depths.size
    if all_answered:
        return runs
    answered = runs.depths > 0
    # Branches may answer different queries of the input. Only a qid from elsewhere suggests that
    # one of them spells its qids differently.
    qids_are_the_inputs = is_among(runs.qids, frame_ids(inp, "qid")).all()
    if not qids_are_the_inputs:
        refuse_unshared_runs(runs.names, runs.qids, answered)
    note_lacking_queries(runs.names, runs.qids, answered)
    return runs


def _candidate_ids(batch: Batch) -> dict[str, Texts]:
    pool = build_pool(batch)
    return {
        "qid": take(pool.qids, pool.query),
        "docno": pool.docnos_at(np.arange(pool.n_documents)),
    }
