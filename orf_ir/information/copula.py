"""The Observational Information Quantity (OIQ) under a Gumbel copula.

With information I_j from each run and weights w_j, the estimate is (Σ w_j · I_j²)^½. An exponent
of 1 in place of 2 would mean independent runs, and a large one perfectly dependent runs.
docs/copula.md has the formulas, whose symbols the docstrings here use.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Bools, Floats
from orf_ir.information.rankings import Rankings, ordered_sum
from orf_ir.information.run_similarity import RunSimilarity, uniqueness, without_copies
from orf_ir.threads import cached

_NOMINAL_COLLECTION = 2000
_RANK_OFFSET = 2
_SCORE_SHARE_FOR_TWO_RUNS = 0.65
_SHORT_LIST = 20
_LEAST_AGREEMENT = 0.03  # A run that agrees with no other still counts.
_NEAR_COPY_SHARPNESS = 9
# Adding this and taking it away again rounds a score in [0, 1] to 34 binary places.
_ROUNDING = 2.0**18


def gumbel(rankings: Rankings, terms: Floats) -> Floats:
    """Each document's information, from w_j · I_j² for each entry."""
    return np.sqrt(rankings.sum(terms))


class CopulaConstants(NamedTuple):
    """The constants that scripts/effectiveness/fusion.py chooses.

    Attributes:
        score_share: the scores' share of a run's information; the ranks have the rest.
        sharpness: the power of two runs' similarity at which they share their vote.
        agreement_power: the power of a run's agreement in its weight.
        independent_runs: with this many independent runs, agreement gets half of that power.
    """

    score_share: float = 0.4
    sharpness: float = 3
    agreement_power: float = 1.5
    independent_runs: float = 5


@dataclass(frozen=True, eq=False)
class Adaptive:
    """The estimate for truncated rankings. It takes all that it needs from the query at hand.

    Attributes:
        rankings: the queries' rankings.
        priors: the user's weight for each run.
        constants: other values for experiments.
    """

    rankings: Rankings
    priors: Floats
    constants: CopulaConstants = CopulaConstants()

    def information(self) -> Floats:
        """Each document's information, from 0 to 1."""
        return gumbel(self.rankings, self.rankings.spread(self.weights) * self.squares)

    @cached
    def rank_information(self) -> Floats:
        """R for each entry: log(collection size / rank), softened at the top, from 0 to 1."""
        rankings = self.rankings
        collection_sizes = np.maximum(_NOMINAL_COLLECTION, 2 * rankings.depths)
        scales = 1 / np.log((collection_sizes + _RANK_OFFSET) / (1 + _RANK_OFFSET))
        below_first = rankings.of_ranks(_log_rank)
        below_first *= rankings.spread(scales)
        return np.subtract(1, below_first, out=below_first)

    @cached
    def _score_information(self) -> Floats:
        """S for each entry. If scores have an exponential tail, information is linear in them."""
        rankings = self.rankings
        # Rounding makes a rescaled copy of a run equal to the run, to the last bit.
        scores = rankings.min_max + _ROUNDING
        scores -= _ROUNDING
        is_constant = rankings.highest == rankings.lowest
        if not np.count_nonzero(is_constant):
            return scores
        # Constant scores say nothing, so the ranks stand in for them.
        return np.where(rankings.spread(is_constant), self.rank_information, scores)

    @cached
    def squares(self) -> Floats:
        """I² for each entry, where I is a weighted mean of R and S."""
        depths = self.rankings.depths
        # A short list's lowest score is no low score, so there the ranks count for more.
        score_shares = self._full_score_share() * depths / (depths + _SHORT_LIST)
        information = self._score_information - self.rank_information
        information *= self.rankings.spread(score_shares)
        information += self.rank_information
        return np.square(information, out=information)

    def _full_score_share(self) -> Floats | float:
        if self._is_pair:
            return _SCORE_SHARE_FOR_TWO_RUNS
        distinct_runs = self._counted.sum(axis=0)
        return np.where(distinct_runs > 2, self.constants.score_share, _SCORE_SHARE_FOR_TWO_RUNS)

    @cached
    def weights(self) -> Floats:
        """w, as runs × queries that sum to 1. The first of several copies holds their weight."""
        if self._is_pair:
            weights = self._present * self.priors[:, None]
            return weights / np.maximum(weights.sum(axis=0), 1e-300)
        votes = self._votes()
        votes = votes / np.maximum(votes.max(axis=0), 1e-300)
        largest_prior_among_copies = (self._copies * self.priors[:, None]).max(axis=1)
        weights = largest_prior_among_copies * votes
        return weights / np.maximum(ordered_sum(weights), 1e-300)

    @cached
    def shares(self) -> Floats:
        """The weights, with each group of copies sharing its weight evenly."""
        if self._is_pair:
            return self.weights
        group_weights = (self._copies * self.weights).max(axis=1)
        group_sizes = self._copies.sum(axis=1)
        return group_weights / np.maximum(group_sizes, 1)

    def _votes(self) -> Floats:
        """Each run's uniqueness, times a power of its agreement with runs that are unlike it."""
        similarity = self._rank_similarity()
        overlap = similarity**self.constants.sharpness
        unique = self._uniqueness(similarity, overlap)
        agreement = self._agreement(independence=(1 - overlap) * unique)
        return unique * (agreement + _LEAST_AGREEMENT) ** self._agreement_power(unique)

    def _rank_similarity(self) -> Floats:
        """K, as runs × runs × queries."""
        rankings = self.rankings
        # Shared documents make runs similar, unless every run lists nearly all the documents, as
        # re-rankers of one list do. Then the vectors are centred, so that only order counts.
        shortest = np.where(self._present, rankings.depths, rankings.sizes).min(axis=0)
        centring = (shortest / rankings.sizes) ** 8
        return self._similarity.correlations(np.sqrt(self.rank_information), centring)

    def _uniqueness(self, similarity: Floats, overlap: Floats) -> Floats:
        """u, as runs × queries."""
        # Near copies first shrink to one run, or they would make every other run look less unique.
        share_of_group = uniqueness(similarity, self._counted, _NEAR_COPY_SHARPNESS)
        similar_runs = ordered_sum(overlap * share_of_group, axis=1)
        return share_of_group / np.maximum(similar_runs, 1e-100)

    def _agreement(self, independence: Floats) -> Floats:
        """a: each run's mean cosine with the others, weighted by their independence of it."""
        total = ordered_sum(independence * self._top_cosines, axis=1)
        return total / np.maximum(ordered_sum(independence, axis=1), 1e-100)

    def _agreement_power(self, unique: Floats) -> Floats:
        """For each query. Agreement counts only among enough independent runs to judge by."""
        found = ordered_sum(unique) ** 4
        needed = self.constants.independent_runs**4
        return self.constants.agreement_power * found / (found + needed)

    @property
    def _is_pair(self) -> bool:
        """Two runs are equally unique and agree equally, so they need not be compared."""
        return self.rankings.n_runs <= 2

    @cached
    def _present(self) -> Bools:
        """Runs × queries: the run answers the query, and has a weight."""
        return (self.rankings.depths > 0) & (self.priors > 0)[:, None]

    @cached
    def _similarity(self) -> RunSimilarity:
        return RunSimilarity(self.rankings)

    @cached
    def _top_cosines(self) -> Floats:
        """The runs' cosines, in which the tops of the rankings count most."""
        return self._similarity.cosines(np.square(self.rank_information + self._score_information))

    @cached
    def _counted(self) -> Bools:
        """Runs × queries: the run is present, and is the first of its copies."""
        return without_copies(self._top_cosines, self._present)

    @cached
    def _copies(self) -> Bools:
        """Runs × runs × queries: both runs are present, and they are equal."""
        return (self._top_cosines == 1) & self._present & self._present[:, None]


def _log_rank(ranks: Floats) -> Floats:
    return np.log((ranks + _RANK_OFFSET) * (1 / (1 + _RANK_OFFSET)))
