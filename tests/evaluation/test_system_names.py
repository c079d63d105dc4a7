"""Runs' short names, and finding a run by a name that a user typed."""

import json

import orf_ir
from orf_ir.evaluation.systems import System, display_names, match_names


def test_names_are_short_tags_or_given(cli, demo, tmp_path):
    for name in ("one", "two"):
        orf_ir.write_run(demo / "runs/lsa.trec", tmp_path / f"input.{name}.gz", tag=f"tag-{name}")
    command = ["evaluate", tmp_path, f"mine={demo}/runs/bm25.trec", "--qrels", demo / "qrels.txt"]

    def names(*options):
        return [line.split()[0] for line in cli(*command, *options).out.splitlines()[1:]]

    assert names() == ["one", "two", "mine"]
    assert names("--names", "tag") == ["tag-one", "tag-two", "mine"]
    assert list(json.loads(cli(*command, "--format", "json").out)) == [
        "input.one.gz",
        "input.two.gz",
        "mine",
    ]


def files(*names):
    return [System(name, from_file_name=True) for name in names]


def test_extensions_are_dropped_even_where_they_differ():
    systems = files("one.trec", "two.run", "three", "four.trec.gz")
    assert display_names(systems) == ["one", "two", "three", "four"]
    assert display_names(files("a.trec", "a.run")) == ["trec", "run"]


def test_a_run_answers_to_its_name_short_name_tag_and_path():
    first = System("input.bm25.gz", from_file_name=True, tag="lexical")
    second = System("input.dense.gz", from_file_name=True, tag="bm25")
    typed = ["input.bm25.gz", "bm25", "lexical", "runs/input.dense.gz", "splade"]
    found = match_names(typed, [first, second])
    assert [found.get(name) for name in typed] == [first, first, first, second, None]
