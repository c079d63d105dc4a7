"""One query's hits, fused with as little in the way as possible: no store, no threads and no pandas."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from orf_ir.arrays import to_texts
from orf_ir.fusion.candidates import build_pool
from orf_ir.fusion.driver import best_documents, ready_method
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import as_method
from orf_ir.io.parsing.rows import listed_ids, listed_numbers
from orf_ir.io.runs.loading import default_names
from orf_ir.io.runs.store import Batch
from orf_ir.messages import InputError
from orf_ir.ordering import strictly_falling
from orf_ir.parameters import depth_limit

_QID = to_texts(["query"])
_unnamed = lru_cache(64)(default_names)


@lru_cache(64)
def _parsed(method: str, names: tuple[str, ...]) -> Method:
    return ready_method(method, names)


def fuse_hits(runs: Any, method: str | Method, depth: int | None) -> list[tuple[Any, float]]:
    depth = depth_limit(depth)
    hits = list(
        runs.values()
        if (named := not isinstance(runs, list) and isinstance(runs, Mapping))
        else runs
    )
    if not hits:
        raise InputError("no runs were given")
    unnamed = _unnamed(len(hits))
    if named:
        names: Sequence[str] = list(map(str, runs))
    else:  # a list follows the order of a model's runs
        names = (
            model_runs if len(model_runs := getattr(method, "runs", ())) == len(hits) else unnamed
        )
    bound = (
        _parsed(method, tuple(names))
        if isinstance(method, str)
        else ready_method(as_method(method), names)
    )

    docnos, given, depths = _columns(hits, names)
    if not docnos:
        return []
    scores = listed_numbers(given)
    ranking = np.arange(len(hits)).repeat(depths)
    if np.count_nonzero(bad := scores != scores):
        row = int(bad.argmax())
        raise InputError(
            f"{names[ranking[row]]}: the score {given[row]!r} of document {docnos[row]!r} is not a number"
        )
    no_ranks, no_distances = np.zeros(len(scores)), np.zeros(len(hits), np.bool_)
    pool = build_pool(
        Batch(
            _QID,
            np.array(depths)[:, None],
            ranking,
            listed_ids(docnos),
            scores,
            no_ranks,
            no_distances,
        )
    )
    if isinstance(method, Method) and not named:
        method.check(unnamed, lambda: pool)
    order, values = best_documents(pool, bound, depth)
    best = np.fromiter(docnos, object, len(docnos))[pool.rows[order]]
    return list(
        zip(best.tolist(), strictly_falling(pool.query[: len(order)], values).data, strict=True)
    )


def _columns(hits: list[Any], names: Sequence[str]) -> tuple[list[Any], list[Any], list[int]]:
    docnos: list[Any] = []
    values: list[Any] = []
    depths = []
    for name, run in zip(names, hits, strict=True):
        before = len(docnos)
        if isinstance(run, dict) or isinstance(run, Mapping):  # noqa: SIM101 - the first is far faster
            docnos += run
            values += run.values()
        else:
            try:
                pairs = list(run)
                if pairs and isinstance(pairs[0], str | Mapping):
                    raise TypeError
                docnos += [docno for docno, _ in pairs]
                values += [score for _, score in pairs]
            except (TypeError, ValueError):
                raise InputError(
                    f"{name} must be {{docno: score}} or [(docno, score), ...], not {run!r:.60}"
                ) from None
        depths.append(len(docnos) - before)
    return docnos, values, depths
