"""A transformer that runs several others on its input and pools their results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import take
from orf_ir.fusion.candidates import Pool, build_pool
from orf_ir.fusion.driver import note_repeats, over_pools
from orf_ir.io.files import naming
from orf_ir.io.parsing.rows import rows_from_table
from orf_ir.io.runs.frames import joined
from orf_ir.io.runs.loading import default_names, load_runs
from orf_ir.io.runs.store import BATCH_ROWS, Batch
from orf_ir.messages import InputError
from orf_ir.transformers.carrying import carried_columns, with_carried
from orf_ir.transformers.pipelines import StartsPipeline
from orf_ir.transformers.result_frames import HELP_URL

R = TypeVar("R")
BranchesLike: TypeAlias = pt.Transformer | Sequence[pt.Transformer] | Mapping[str, pt.Transformer]
Fill: TypeAlias = Sequence[pt.Transformer | None] | Mapping[str, pt.Transformer | None]


class Branches(StartsPipeline):
    def __init__(
        self, given: Sequence[Any], names: Sequence[str] | None, fill: Fill | None
    ) -> None:
        if len(given) == 1 and isinstance(given[0], Mapping):
            if names is not None:
                raise InputError("the dict names the transformers already, so leave out names")
            names, given = list(given[0]), list(given[0].values())
        elif len(given) == 1 and isinstance(given[0], list | tuple):
            given = given[0]
        self.transformers, self.names, self.fill = tuple(given), names, fill
        if not given:
            raise InputError(f"{type(self).__name__} needs at least one transformer")
        for branch in (*given, *(scorer for scorer in self._scorers() if scorer is not None)):
            if not isinstance(branch, pt.Transformer):
                raise InputError(
                    f"{type(self).__name__} takes transformers, not {type(branch).__name__};"
                    " wrap a stored run in pt.Transformer.from_df"
                )

    def _run_names(self) -> list[str]:
        if self.names is None:
            return default_names(len(self.transformers))
        if len(set(self.names)) != len(self.transformers) or len(self.names) != len(
            self.transformers
        ):
            raise InputError(
                f"names must hold a different name for each of the {len(self.transformers)} transformers"
            )
        return list(self.names)

    def _scorers(self) -> list[Any]:
        names, fill = self._run_names(), {} if self.fill is None else self.fill
        if isinstance(fill, Mapping) and fill.keys() <= set(names):
            return [fill.get(name) for name in names]
        if isinstance(fill, list | tuple) and len(fill) == len(names):
            return list(fill)
        raise InputError(
            f"fill needs a re-ranker or None for each of {', '.join(names)}: a list, or a dict by name"
        )

    def _run_branches(self, inp: pd.DataFrame) -> list[pd.DataFrame]:
        # Some transformers write into their input.
        results = [branch.transform(inp.copy()) for branch in self.transformers]
        if self.fill is None or not any(map(len, results)):
            return results
        # The whole pool is scored, not only the gaps, since a scorer's scale may differ from its branch's.
        pool = with_carried(joined(self._over_pools(results, _documents)), inp, results)
        pairs = zip(self._scorers(), results, strict=True)
        return [
            result if scorer is None else scorer.transform(pool.copy()) for scorer, result in pairs
        ]

    def _over_pools(
        self, results: Sequence[pd.DataFrame], work: Callable[[Pool], R]
    ) -> Iterable[R]:
        """The score is the truth here: ranks may be stale, and one query's result must not depend on another's."""
        names = self._run_names()
        if not 0 < sum(map(len, results)) <= BATCH_ROWS:
            return over_pools(
                load_runs(dict(zip(names, results, strict=True)), find_distances=False),
                work,
                "fusing",
            )
        runs = []
        for name, result in zip(names, results, strict=True):
            with naming(f"run {name!r}"):
                runs.append(
                    rows_from_table(
                        result if len(result) else {"qid": [], "docno": [], "score": []}, "run"
                    )
                )
        pool = build_pool(Batch.of(runs))
        note_repeats(names, pool.repeats)
        return [work(pool)]

    def _carried_columns(self, input_columns: list[str]) -> list[str]:
        pt.validate.columns(input_columns, includes=["qid"], context=self)
        outputs = [
            pt.inspect.transformer_outputs(branch, input_columns, strict=False)
            for branch in self.transformers
        ]
        return carried_columns(input_columns, [columns or [] for columns in outputs])

    def transform_inputs(self) -> list[list[str]]:
        modes = [
            pt.inspect.transformer_inputs(branch, strict=False) or [[]]
            for branch in self.transformers
        ]
        unions = {frozenset({"qid"})}
        for options in modes:
            unions = {union.union(option) for union in unions for option in options}
        return sorted(map(sorted, unions), key=lambda mode: (len(mode), mode))

    def subtransformers(self) -> dict[str, Any]:
        return {"transformers": list(self.transformers)}

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, Any]:
        return {
            "label": type(self).__name__,
            "inner_pipelines_mode": "combine",
            "help_url": HELP_URL,
        }

    def _shown(self) -> list[str]:
        branches = (
            [repr(dict(zip(self.names, self.transformers, strict=True)))]
            if self.names
            else self.transformers
        )
        return [
            *(one if isinstance(one, str) else repr(one) for one in branches),
            *([f"fill={self.fill!r}"] if self.fill else []),
        ]


def _documents(pool: Pool) -> dict[str, Any]:
    return {
        "qid": take(pool.qids, pool.query),
        "docno": pool.docnos_at(np.arange(pool.n_documents)),
    }
