import pandas as pd
import pytest
from samples import orders, ranking

import orf_ir

RUN = {"1": {"a": 3, "1": 2, "b": 1}, "2": {"a": 2, "c": 1}}


def test_topics_from_a_list_a_frame_or_any_file(save):
    for topics in (
        ["2"],
        [2],
        pd.DataFrame({"qid": ["2"]}),
        save("2\n", "ids"),
        save("2\tx\n", "t"),
        save("2 0 z 1", "q"),
    ):
        assert orders(orf_ir.fuse([RUN], topics=topics)) == {"2": ["a", "c"]}
    assert (
        orf_ir.evaluate([RUN], {"1": {"z": 1}, "2": {"a": 1}}, "AP", topics=["2"])["AP"].item() == 1
    )
    with pytest.raises(orf_ir.InputError, match=r"'02'.*'2'.*padded"):
        orf_ir.fuse([RUN], topics=["02"])


def test_qrels_exclude_from_their_own_topic_and_a_list_from_all(save):
    for judged in ({"1": {"a": 0}}, save("1 0 a 0\n", "qrels"), save("1 a\n", "pool")):
        assert orders(orf_ir.fuse([RUN], exclude=judged)) == {"1": ["1", "b"], "2": ["a", "c"]}
    for listed in (["a"], save("a\n", "docnos")):
        assert orders(orf_ir.fuse([RUN], exclude=listed)) == {"1": ["1", "b"], "2": ["c"]}
    assert orders(orf_ir.fuse([RUN], drop_self=True))["1"] == ["a", "b"]


def test_excluded_documents_go_before_fusing_and_leave_the_qrels():
    assert orf_ir.fuse([RUN], "rrf(k=0)", exclude=["a", "1"])["raw_score"].tolist() == [1, 1]
    assert orf_ir.evaluate([RUN], {"2": {"a": 1, "c": 1}}, "AP", exclude=["a"])["AP"].item() == 1
    with pytest.warns(orf_ir.Note, match="holds no excluded document.*upper and lower case"):
        orf_ir.fuse([RUN], exclude=["A"])


@pytest.mark.parametrize(
    ("aggregate", "scores"), [("max", [5, 4]), ("first", [1, 4]), ("sum", [6, 7])]
)
def test_passages_become_documents(aggregate, scores):
    run = orf_ir.read_run(
        {"1": {"a#b#10": 5, "a#b#2": 1, "c#0": 4, "c#1": 3}}, passages="#", aggregate=aggregate
    )
    assert dict(zip(run["docno"], run["score"], strict=True)) == dict(
        zip(["a#b", "c"], scores, strict=True)
    )


def test_variants_fuse_as_runs_would():
    first, second = ranking("a", "b", "c"), ranking("c", "d", "a")
    run = {"1_x": first["1"], "1_y": second["1"], "2_x": {"e": 1}}
    expected = orf_ir.fuse([first | {"2": {"e": 1}}, second])
    pd.testing.assert_frame_equal(orf_ir.fuse([run], variants="_"), expected)


def test_every_command_filters(cli, demo, save):
    runs, excluded = (
        demo / "runs",
        ["--exclude", save("d01\n", "docnos"), "--topics", save("1\n2\n3\n4\n5\n", "ids")],
    )
    for command in (["fuse"], ["pool", "--depth", 9], ["explain", "--qid", 1]):
        assert "d01" in cli(*command, runs).out
        assert "d01" not in cli(*command, runs, *excluded).out
    for command in ("evaluate", "compare", "leaderboard"):
        assert (
            "on 5 topics"
            in cli(command, runs, "--qrels", demo / "qrels.txt", *excluded, "--format", "html").out
        )
    report = cli("check", runs, *excluded[:2], status=1).out
    assert report.count("lists the excluded d01") == 4
