"""What a set of runs is like without any qrels: depths, ties, oddities and near copies."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from orf_ir.arrays import Floats, Ints, starts_group
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import over_pools
from orf_ir.information.copula import Adaptive
from orf_ir.information.run_similarity import RunSimilarity, uniqueness
from orf_ir.io.runs.direction import score_steps
from orf_ir.io.runs.store import Run, RunSet
from orf_ir.messages import InputError, count

NEAR_COPY = 0.95


@dataclass(frozen=True)
class RunProfiles:
    """Each array or list has a value for each run.

    Attributes:
        topics: how many topics the run answers.
        min_depth, max_depth: the lengths of its shortest and its longest ranking.
        tied: the share of its rows whose score ties with another's.
        vote_share: its mean weight in the default fusion.
        oddities: a description of each unusual thing about it.
        similarity: runs × runs, the mean over the topics that both runs answer.
    """

    topics: Ints
    min_depth: Ints
    max_depth: Ints
    tied: Floats
    vote_share: Floats
    oddities: list[list[str]]
    similarity: Floats

    @property
    def effective_runs(self) -> float:
        """How many independent runs these are worth."""
        has_rows = (self.topics > 0)[:, None]
        return float(uniqueness(self.similarity[:, :, None], has_rows).sum())

    @property
    def near_copies(self) -> list[list[int]]:
        """Groups of two or more runs whose mean similarity is at least `NEAR_COPY`."""
        tree = cluster_runs(self.similarity)
        if tree is None:
            return []
        clusters = hierarchy.fcluster(tree, 1 - NEAR_COPY, "distance")
        groups = [np.flatnonzero(clusters == cluster).tolist() for cluster in set(clusters)]
        return sorted(group for group in groups if len(group) > 1)


@dataclass(frozen=True)
class _Totals:
    """Sums over some queries. The first two are runs × runs, and the others are by run."""

    similarity: Floats
    shared_topics: Floats
    vote_share: Floats
    tied_rows: Ints
    infinite_scores: Ints
    constant_topics: Ints
    repeats: Ints

    def __add__(self, other: "_Totals") -> "_Totals":
        names = [field.name for field in fields(self)]
        return _Totals(*(getattr(self, name) + getattr(other, name) for name in names))


def profile_runs(runs: RunSet) -> RunProfiles:
    if not len(runs.qids):
        raise InputError("the runs hold no rows")
    batches = over_pools(runs, lambda pool: (pool.depths, _totals_of(pool)), "inspecting")
    first_depths, totals = next(batches)
    depths_by_batch = [first_depths]
    for batch_depths, batch_totals in batches:
        depths_by_batch.append(batch_depths)
        totals += batch_totals

    depths = np.concatenate(depths_by_batch, axis=1)
    topics = (depths > 0).sum(axis=1)
    max_depth = depths.max(axis=1)
    similarity = totals.similarity / np.maximum(totals.shared_topics, 1)
    np.fill_diagonal(similarity, 1)
    lacking = len(runs.qids) - topics
    return RunProfiles(
        topics=topics,
        min_depth=np.where(depths > 0, depths, max_depth[:, None]).min(axis=1),
        max_depth=max_depth,
        tied=totals.tied_rows / np.maximum(depths.sum(axis=1), 1),
        vote_share=totals.vote_share / len(runs.qids),
        oddities=[_oddities(run, at, lacking[at], totals) for at, run in enumerate(runs.runs)],
        similarity=similarity,
    )


def cluster_runs(similarity: Floats) -> Floats | None:
    """SciPy's linkage matrix, or None for a single run."""
    if len(similarity) < 2:
        return None
    distances = squareform(1 - similarity, checks=False)
    return hierarchy.linkage(distances, "average", optimal_ordering=True)


def _totals_of(pool: Pool) -> _Totals:
    adaptive = Adaptive(pool, np.ones(pool.n_runs))
    # The top ranks count most, since re-rankers of one list are related but are not copies.
    similarity = RunSimilarity(pool).pairwise_correlations(adaptive.rank_information**4)
    answers = (pool.depths > 0).astype(np.float64)
    differs_from_previous = starts_group(pool.run, pool.query[pool.document], pool.scores)
    differs_from_next = np.append(differs_from_previous[1:], True)
    is_tied = ~(differs_from_previous & differs_from_next)
    is_constant = (pool.highest == pool.lowest) & (pool.depths > 1)
    return _Totals(
        similarity=similarity.sum(axis=2),
        shared_topics=answers @ answers.T,
        vote_share=adaptive.shares.sum(axis=1),
        tied_rows=np.bincount(pool.run[is_tied], minlength=pool.n_runs),
        infinite_scores=np.bincount(pool.run[np.isinf(pool.scores)], minlength=pool.n_runs),
        constant_topics=is_constant.sum(axis=1),
        repeats=pool.repeats,
    )


def _oddities(run: Run, place: int, lacking_topics: int, totals: _Totals) -> list[str]:
    repeats = totals.repeats[place]
    constant_topics = totals.constant_topics[place]
    infinite_scores = totals.infinite_scores[place]
    rises = 0 if run.distances else _rises(run)

    found = []
    if lacking_topics:
        found.append(f"lacks {count(lacking_topics, 'topic')}")
    if run.skipped:
        found.append(count(run.skipped, "bad row"))
    if repeats:
        found.append(count(repeats, "repeated document"))
    if run.distances:
        found.append("scores are distances")
    if rises:
        found.append(f"ranks and scores disagree in {count(rises, 'place')}")
    if constant_topics:
        found.append(f"constant scores in {count(constant_topics, 'topic')}")
    if infinite_scores:
        found.append(count(infinite_scores, "infinite score"))
    return found


def _rises(run: Run) -> int:
    """How often the score rises from one rank to the next."""
    return sum(score_steps(batch)[0] for batch in RunSet([run]).batches())
