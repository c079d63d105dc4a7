"""The search for counterexamples finds what the theory predicts."""

import numpy as np
import pytest

from orf_ir import InputError, Note
from orf_ir import similarity as sim


def broken(similarity, **options):
    return {
        name for name, example in sim.check_constraints(similarity, **options).items() if example
    }


@pytest.mark.parametrize(
    ("similarity", "expected"),
    [
        (lambda x, y, s: sim.icm(s.joint(x, y), 1.2, 1, 1.5), set()),
        (lambda x, y, s: sim.icm(s.joint(x, y), 1, 1.2, 1.5), {"asymmetry"}),
        (lambda x, y, s: sim.icm(s.joint(x, y), beta=2), {"identity_specificity"}),
        (lambda x, y, s: sim.pmi(s.joint(x, y)), {"identity", "unexpectedness"}),
        (
            lambda x, y, s: len(x & y) / len(x | y),
            {"identity_specificity", "unexpectedness", "dependency"},
        ),
        (lambda x, y, s: 0, set(sim.CONSTRAINTS) - {"asymmetry"}),
    ],
)
def test_each_measure_breaks_what_theory_says(similarity, expected):
    assert broken(similarity) == expected


def test_a_counterexample_can_be_replayed():
    def overlap(x, y, sample):
        return len(x & y) - len(x ^ y)

    example = sim.check_constraints(overlap, seed=3)["dependency"]
    xz, yz = example.higher
    x, y = example.lower
    count = example.sample.count
    assert x < xz and y < yz
    assert count(xz | yz) / count(yz) > count(x | y) / count(y)
    assert count(xz | yz) / count(xz) > count(x | y) / count(x)
    assert example.higher_value == overlap(xz, yz, None)
    assert example.lower_value == overlap(x, y, None)
    assert example.higher_value <= example.lower_value
    assert "is not above" in str(example)


def test_constraints_that_a_sample_cannot_test_are_named():
    samples = [sim.Sample(["a", "b", "ab"])]
    with pytest.warns(Note, match="no case of unexpectedness"):
        assert broken(lambda x, y, s: sim.pmi(s.joint(x, y)), samples=samples) == {"identity"}


def test_bad_similarities_and_samples_are_refused():
    with pytest.raises(InputError, match="finite"):
        sim.check_constraints(lambda x, y, s: np.nan)
    with pytest.raises(InputError, match="6 features"):
        sim.check_constraints(lambda x, y, s: 0, [sim.Sample(["abcdefg"])])


@pytest.mark.parametrize(
    ("similarity", "holds"),
    [
        (lambda x, y, s: sim.icm(s.joint(x, y), 1.2, 1, 1.5), True),
        (lambda x, y, s: sim.icm(s.joint(x, y), beta=1.01), True),
        (lambda x, y, s: sim.pmi(s.joint(x, y)), False),
        (lambda x, y, s: sim.icm(s.joint(x, y), beta=2), False),
        (lambda x, y, s: sim.conditional(s.joint(x, y)), False),
        (lambda x, y, s: sim.icm(s.additive(x, y)), False),
        (lambda x, y, s: 0, False),
    ],
)
def test_information_monotonicity_holds_for_icm_strictly_inside_its_range(similarity, holds):
    example = sim.check_monotonicity(similarity)
    assert (example is None) == holds
    if example:
        higher, lower = (example.sample.joint(*pair) for pair in (example.higher, example.lower))
        for measure in (sim.pmi, sim.conditional, lambda pairs: sim.conditional(pairs.swapped())):
            assert measure(higher) >= measure(lower) - 1e-9
        assert example.higher_value <= example.lower_value + 1e-9
