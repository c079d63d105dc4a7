"""Methods that users define."""

from dataclasses import dataclass

import pyterrier as pt
import pytest
from samples import as_frame, campaign, ranking

import orf_ir
from orf_ir.fusion.method import METHODS
from orf_ir.fusion.registry import all_methods


@pytest.fixture(autouse=True)
def restored_registry():
    before = all_methods()
    yield
    METHODS.clear()
    METHODS.update(before)


def define(name, sign=1):
    @dataclass(frozen=True)
    class Power(orf_ir.Weighted, name=name):
        power: float = orf_ir.parameter(1, low=0, high=4, grid=(0.1, 1, 3))
        top: "int" = orf_ir.parameter(1000, low=1)

        def terms(self, pool):
            return sign * self.weigh(pool, (pool.ranks <= self.top) / pool.ranks**self.power)

    return Power


def test_a_class_that_is_defined_again_takes_effect_everywhere():
    run = ranking("a", "b")
    define("mine")
    fusion = orf_ir.Fusion(pt.Transformer.identity(), method="mine")
    for sign, best in ((1, "a"), (-1, "b")):
        define("mine", sign)
        assert orf_ir.fuse([run], "mine")["docno"][0] == best
        assert orf_ir.fuse_query([run["1"]], "mine")[0][0] == best
        assert fusion(as_frame(run))["docno"][0] == best


@pytest.mark.parametrize("name", ["MyRRF", "my-rrf", "rrf2.0"])
def test_any_name_can_be_found_in_any_case(name):
    kind = define(name)
    for spelling in (name, name.lower(), name.upper()):
        assert orf_ir.method(spelling) == kind()
        assert orf_ir.fuse_query([["a", "b"]], f"{spelling}(power=2)") == [("a", 1), ("b", 0.25)]


def test_names_that_differ_only_in_case_stay_apart():
    assert type(orf_ir.method("RRF")) is type(orf_ir.method("rrf"))
    kind = define("RRF")
    assert type(orf_ir.method("RRF")) is kind
    assert type(orf_ir.method("rrf")) is not kind


def test_a_declared_parameter_is_checked_tuned_and_saved(tmp_path):
    kind = define("MyRRF")
    with pytest.raises(orf_ir.InputError, match=r"power must be .* from 0 to 4"):
        kind(power=5)
    with pytest.raises(orf_ir.InputError, match="top must be a whole number"):
        kind(top=2.5)
    runs, qrels = campaign(0, noises=(1, 1, 1))
    model = orf_ir.fit(runs, qrels, "MyRRF")
    assert model.method.power == 0.1
    model.save(tmp_path / "model.json")
    assert orf_ir.load_model(tmp_path / "model.json") == model
