"""The filters between reading and fusing or scoring."""

import numpy as np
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
    with pytest.warns(orf_ir.Note, match=r"holds no excluded document.*upper and lower case"):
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


def test_a_mistyped_keyword_is_named_with_its_function():
    with pytest.raises(TypeError, match=r"read_run\(\).*'topcis'"):
        orf_ir.read_run(RUN, topcis=["1"])


def test_topics_that_match_only_in_part_do_not_pass_in_silence():
    padded = {"051": {"a": 1}, "100": {"a": 1}}
    plain = {"51": {"a": 1}, "100": {"a": 1}}
    with pytest.raises(orf_ir.InputError, match=r"'051' where the qrels have '51'.*padded"):
        orf_ir.evaluate([padded], plain, topics=list(padded))
    with pytest.raises(orf_ir.InputError, match=r"'051' where the runs have '51'.*padded"):
        orf_ir.fuse([plain], topics=list(padded))
    with pytest.raises(orf_ir.InputError, match=r"exclude.*'051' where the runs have '51'"):
        orf_ir.fuse([plain], exclude=padded)
    with pytest.warns(orf_ir.Note, match="the runs lack 1 of the 2 listed topics, such as '7'"):
        assert orders(orf_ir.fuse([plain], topics=[51, 7])) == {"51": ["a"]}


def test_several_ids_on_one_line_are_not_taken_for_one_topic(save):
    with pytest.raises(orf_ir.InputError, match="one id on each line"):
        orf_ir.fuse([RUN], topics=save("1, 2\n"))


@pytest.mark.parametrize(
    "content",
    [
        "1,a\n",
        "qid\tdocno\n1\ta\n",
        "docno,qid\na,1\n",
        'qid,docno,text\n1,a,"two\nlines"\n',
        '{"qid": "1", "docno": "a"}\n',
        "1 0 a 1\n1 0 a 0\n",
    ],
)
def test_pairs_to_exclude_need_no_labels(save, content):
    assert orders(orf_ir.fuse([RUN], exclude=save(content))) == {"1": ["1", "b"], "2": ["a", "c"]}


@pytest.mark.parametrize("content", ["docno\na\n", ",docno\n0,a\n", "docno,title\na,x\n"])
def test_a_column_of_docnos_is_excluded_from_every_topic(save, content):
    assert orders(orf_ir.fuse([RUN], exclude=save(content))) == {"1": ["1", "b"], "2": ["c"]}


def summed(run):
    documents = orf_ir.read_run(run, passages="#", aggregate="sum")
    return dict(zip(documents["docno"], documents["score"], strict=True))


def test_a_sum_of_negative_scores_counts_from_the_querys_lowest():
    scores = {"a#0": -1, "a#1": -2, "a#2": -np.inf, "b#0": -3, "c#0": -5, "d#0": -np.inf}
    with pytest.warns(orf_ir.Note, match=r"negative scores.*sum"):
        found = summed({"1": scores, "2": {"e#0": 2, "e#1": 1}})
    assert found == {"a": 7, "b": 2, "c": 0, "d": -np.inf, "e": 3}
    ranks = pd.DataFrame({"qid": "1", "docno": ["a#0", "a#1", "b#0", "c#0"], "rank": [1, 2, 3, 4]})
    assert summed(ranks) == {"a": 5, "b": 1, "c": 0}


@pytest.mark.parametrize("seed", range(10))
def test_another_good_passage_never_hurts_a_document(seed):
    rng = np.random.default_rng(seed)
    scores = {f"{docno}#{n}": rng.normal(seed - 6) for docno in "abcde" for n in range(3)}
    before = list(summed({"1": scores}))
    good = rng.uniform(min(scores.values()), max(scores.values()))
    after = list(summed({"1": scores | {"c#9": good}}))
    assert after.index("c") <= before.index("c")
