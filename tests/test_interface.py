"""The public names, as a type checker and a reader see them."""

import ast
import inspect
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from samples import orders, ranking

import orf_ir
from orf_ir.fusion.method import METHODS

ROOT = Path(__file__).parents[1]
SCRIPT = """\
import orf_ir
fused = orf_ir.fuse(["a.trec", {"1": {"d": 0.5}}], "rrf", topics=["1"])
hits: list[tuple[str, float]] = orf_ir.fuse_query([{"d": 1.0}, [("e", 2)]], orf_ir.fit("r", "q"))
orf_ir.leaderboard({"a": fused}, "qrels", ["AP"], test="tukey").render("latex")
orf_ir.fuze(1)
orf_ir.fuse("runs", dept=5)
orf_ir.fuse("runs", depth="5")
orf_ir.evaluate(3, "qrels")
orf_ir.leaderboard("runs", "qrels", test="z")
orf_ir.ICMFeedback("terms", smoothing="high")
"""


def test_mypy_reports_a_users_mistakes_and_nothing_else(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "user.py").write_text(SCRIPT)
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--cache-dir",
        tmp_path / "cache",
        tmp_path / "user.py",
    ]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert sorted(set(map(int, re.findall(r"user.py:(\d+): error", report)))) == [
        5,
        6,
        7,
        8,
        9,
        10,
    ], report


def test_a_type_checker_sees_every_name():
    imports = [
        node
        for node in ast.walk(ast.parse(inspect.getsource(orf_ir)))
        if isinstance(node, ast.ImportFrom)
    ]
    typed = {alias.asname: node.module for node in imports for alias in node.names if alias.asname}
    assert typed.pop("similarity")
    assert typed == {name: getattr(orf_ir, name).__module__ for name in orf_ir.__all__}


def documented_parameters(value):
    """The names before the colons in a docstring's Args or Attributes."""
    names = re.findall(r"^    ([\w, ]+):", inspect.getdoc(value), re.MULTILINE)
    return {name for group in names for name in group.split(", ")}


def test_a_parameter_is_not_documented_by_a_chance_word():
    def function(k, depth):
        """Rank by k.

        Args:
            depth: the k that is kept.
        """

    assert documented_parameters(function) == {"depth"}


@pytest.mark.parametrize("module", [orf_ir, orf_ir.similarity])
def test_every_parameter_and_result_is_documented(module):
    lacking = {}
    for name in module.__all__:
        value = getattr(module, name)
        if not callable(value):
            continue
        assert value.__doc__, name
        # Users never construct these, and so their fields are not all theirs to know.
        if name in ("Pool", "Method", "Weighted"):
            continue
        if inspect.isfunction(value) or "__init__" in vars(value):
            signature = inspect.signature(value)
            public = {word for word in signature.parameters if not word.startswith("_")}
            lacking[name] = public - documented_parameters(value)
            has_result = signature.return_annotation not in ("None", None)
            if inspect.isfunction(value) and has_result and "Returns:" not in value.__doc__:
                lacking[name].add("its result")
    assert {name: words for name, words in lacking.items() if words} == {}


def test_a_method_of_ones_own_works_everywhere():
    @dataclass(frozen=True)
    class Listed(orf_ir.Weighted, name="listed"):
        def terms(self, pool: orf_ir.Pool):
            return self.weigh(pool, pool.ranks**0)

    try:
        runs = [ranking("a", "b"), ranking("c", "b")]
        assert orders(orf_ir.fuse(runs, "listed(weights=[1, 2])")) == {"1": ["b", "c", "a"]}
        assert orf_ir.fuse_query([run["1"] for run in runs], Listed())[0] == ("b", 2)
    finally:
        del METHODS["listed"]
