"""Choosing what to judge, estimating from few judgements, and checking qrels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from orf_ir.io.filters import Filters, Reading
from orf_ir.messages import InputError
from orf_ir.parameters import depth_limit, whole_number
from orf_ir.type_aliases import DocumentsLike, FilePath, MeasureLike, QrelsLike, RunsLike

if TYPE_CHECKING:
    from ir_measures import Measure
    from pandas import DataFrame
    from typing_extensions import Unpack

    from orf_ir.reports.agreement import Agreement
    from orf_ir.reports.audit import PoolAudit
    from orf_ir.reports.estimates import Estimates


def pool(
    runs: RunsLike,
    depth: int | None = None,
    *,
    budget: int | None = None,
    goal: Literal["compare", "relevant"] | None = None,
    documents: DocumentsLike | None = None,
    fields: Sequence[str] | None = None,
    id_field: str | None = None,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> DataFrame:
    """Choose the documents to judge next.

    Args:
        runs: as for `fuse`.
        depth: take each run's first documents for each topic, this many.
        budget: take this many documents in all, over all the topics.
        goal: "compare" puts first the documents that best tell the runs apart, and "relevant"
            those most likely to be relevant. The default is "compare" if there is a budget.
        documents: the collection, in any form that `TermIndex` reads. With it, and with `topics`
            that hold the queries, the result is a list of tasks.
        fields: the documents' fields to show; by default the title and the text.
        id_field: the documents' field of ids, if it has an unusual name.
        seed: for the choice among nearly equal documents, and for the order of tasks.
        reading: the keywords of `Reading`. `exclude` leaves out what is judged already, and does
            not deepen the pool.

    Returns:
        A frame of qid and docno, the most useful first. Tasks have query, text and an empty label
        too, and come topic by topic in a random order. With labels filled in, the frame is qrels.
    """
    import pandas as pd

    from orf_ir.evaluation.tasks import pool_columns

    filters = Filters.from_keywords("pool", reading)
    columns = pool_columns(
        runs,
        filters,
        depth=depth,
        budget=budget,
        goal=goal,
        seed=seed,
        documents=documents,
        fields=fields,
        id_field=id_field,
    )
    types = {name: float if name == "label" else str for name in columns}
    return pd.DataFrame(columns).astype(types)


def estimate(
    runs: RunsLike,
    qrels: QrelsLike,
    measure: MeasureLike = "nDCG@10",
    *,
    model_qrels: QrelsLike | None = None,
    depth: int | None = None,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> Estimates:
    """Estimate each run's measure as it would be if the whole pool were judged.

    Args:
        runs: as for `evaluate`.
        qrels: the judgements so far, including those that say "not relevant".
        measure: nDCG, DCG, P, R, RBP, AP, RR or Success, with any cutoff and `rel`.
        model_qrels: a model's labels. They count as far as they match the qrels on the documents
            that have both.
        depth: the depth of the pool; by default the measure's cutoff, or 10 if it has none. An
            unjudged document outside the pool counts as not relevant.
        seed: for the random draws of the unjudged labels.
        reading: the keywords of `Reading`. Topics that `topics` names are estimated even if they
            have no judgement.

    Returns:
        The estimates of the runs, and of the difference within each pair.
    """
    from orf_ir.evaluation.estimation.drawn_measures import require_estimable
    from orf_ir.evaluation.estimation.estimates import estimate_runs
    from orf_ir.reports.estimates import estimates_report

    filters = Filters.from_keywords("estimate", reading)
    parsed = _one_measure(measure)
    require_estimable(parsed)
    depth = depth_limit(depth)
    seed = whole_number(seed, "the seed", 0)
    human_labels = filters.qrels(qrels)
    model_labels = None if model_qrels is None else filters.qrels(model_qrels)
    estimated = estimate_runs(
        filters.runs(runs),
        human_labels,
        parsed,
        depth=depth,
        model_qrels=model_labels,
        every_topic=filters.topics is not None,
        seed=seed,
    )
    return estimates_report(estimated)


def agreement(
    qrels: Iterable[QrelsLike] | Mapping[str, QrelsLike],
    runs: RunsLike | None = None,
    measure: MeasureLike = "nDCG@10",
    **reading: Unpack[Reading],
) -> Agreement:
    """Compare two or more qrels: their labels, and the rankings that they give to runs.

    Args:
        qrels: a list of qrels, or {name: qrels}.
        runs: as for `evaluate`. Without them, only the labels are compared.
        measure: what ranks the runs. Its `rel` also says which labels count as relevant.
        reading: the keywords of `Reading`.

    Returns:
        The agreement of each pair of qrels.
    """
    from orf_ir.evaluation.agreement import compare_qrels
    from orf_ir.io.named_qrels import named_qrels
    from orf_ir.reports.agreement import agreement_report

    filters = Filters.from_keywords("agreement", reading)
    parsed = _one_measure(measure)
    judgements = {name: filters.qrels(source) for name, source in named_qrels(qrels).items()}
    loaded = None if runs is None else filters.runs(runs)
    pairs = compare_qrels(judgements, parsed, loaded)
    return agreement_report(pairs, [] if loaded is None else loaded.names, parsed)


def audit_pool(
    runs: RunsLike,
    qrels: QrelsLike,
    depth: int = 10,
    *,
    teams: Mapping[str, str] | FilePath | None = None,
    measure: MeasureLike = "AP",
    **reading: Unpack[Reading],
) -> PoolAudit:
    """Count each run's and team's unique relevant documents, and leave each team out in turn.

    Args:
        runs, qrels: as for `evaluate`.
        depth: the depth to which the runs were pooled.
        teams: {run: team}, or a file of "run team" lines. By default each run is its own team.
        measure: what ranks the runs. Labels count as relevant from its `rel`.
        reading: the keywords of `Reading`.

    Returns:
        The audit.
    """
    from orf_ir.evaluation.audit import audit
    from orf_ir.io.runs.coverage import judged_part
    from orf_ir.io.teams import read_teams
    from orf_ir.reports.audit import audit_report

    filters = Filters.from_keywords("audit_pool", reading)
    depth = whole_number(depth, "the depth")
    parsed = _one_measure(measure)
    if teams is not None and not isinstance(teams, Mapping):
        teams = read_teams(teams)
    judgements = filters.qrels(qrels)
    loaded = judged_part(filters.runs(runs), judgements)
    return audit_report(audit(loaded, judgements, depth, teams, parsed))


def _one_measure(measure: MeasureLike) -> Measure:
    from orf_ir.evaluation.measures import parse_measures

    parsed = parse_measures(measure)
    if len(parsed) > 1:
        raise InputError(f"give one measure, but {measure!r} stands for {len(parsed)}")
    return parsed[0]
