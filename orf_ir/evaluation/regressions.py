"""Systems that fall too far below a baseline, and the topics on which they lose most."""

from typing import NamedTuple

import numpy as np

from orf_ir.evaluation.pairs import Findings, PairTests
from orf_ir.evaluation.randomisation import NOISE

_MOST_TOPICS = 10


class Loss(NamedTuple):
    """A topic on which a system is below the baseline."""

    qid: str
    baseline: float
    value: float


class Regression(NamedTuple):
    """A system whose total of a measure is too far below the baseline's.

    Attributes:
        collection: the collection's name in a suite, or else None.
        system: the system's name.
        measure: the measure's name.
        drop: the baseline's total less the system's.
        losses: the topics that lost most, worst first.
    """

    collection: str | None
    system: str
    measure: str
    drop: float
    losses: list[Loss]


def pairs_of_interest(tests: PairTests) -> list[int]:
    """The pairs that set a fusion against the baseline; or all of them, if none does."""
    systems = [tests.results.systems[row] for row in tests.pairs.first]
    fusions = [pair for pair, system in enumerate(systems) if system.kind != "run"]
    return fusions or list(range(len(systems)))


def find_regressions(findings: Findings, max_drop: float) -> list[Regression]:
    """Every drop of more than `max_drop`, in any tested measure and on any collection."""
    if not findings.collections:
        return _regressions(None, findings.overall, max_drop)
    regressions = []
    for name, tests in findings.collections.items():
        regressions.extend(_regressions(name, tests, max_drop))
    return regressions


def _regressions(collection: str | None, tests: PairTests, max_drop: float) -> list[Regression]:
    results = tests.results
    regressions = []
    for measure in range(tests.n_tested):
        drops = -tests.change(measure).delta
        for pair in pairs_of_interest(tests):
            if drops[pair] > max_drop + NOISE:
                regression = Regression(
                    collection,
                    system=results.names[tests.pairs.first[pair]],
                    measure=results.measure_names[measure],
                    drop=float(drops[pair]),
                    losses=_worst_losses(tests, measure, pair),
                )
                regressions.append(regression)
    return regressions


def _worst_losses(tests: PairTests, measure: int, pair: int) -> list[Loss]:
    differences = tests.differences(measure)[pair]
    worst = np.argsort(differences, kind="stable")[:_MOST_TOPICS]
    values = tests.results.values[tests.pairs.first[pair], measure]
    baseline = tests.results.values[tests.pairs.second[pair], measure]
    return [
        Loss(tests.results.qids[topic].as_py(), float(baseline[topic]), float(values[topic]))
        for topic in worst.tolist()
        if differences[topic] < 0
    ]
