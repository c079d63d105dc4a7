"""The audit of a pool."""

import json

import pandas as pd
import pytest
from samples import campaign, ranking
from scipy import stats

import orf_ir

TWO_TEAMS = {
    "a1": ranking("x", "y", "n"),
    "a2": ranking("y", "s", "x"),
    "b": ranking("n", "s", "x"),
}
THEIR_QRELS = {"1": {"x": 1, "y": 1, "s": 1, "n": 0}}


@pytest.mark.parametrize("teams", ["a1 A\na2 A\nb B\n", '# teams\na1,"A 1"\na2,A 1\n,\nb\tB'])
def test_it_counts_unique_documents_and_leaves_each_team_out(save, teams):
    audit = orf_ir.audit_pool(TWO_TEAMS, THEIR_QRELS, 2, teams=save(teams))
    table = audit.table
    assert table[["unique", "team_unique"]].to_numpy().tolist() == [[1, 2], [0, 2], [0, 0]]
    assert list(table["AP"]) == pytest.approx([2 / 3, 1, (1 / 2 + 2 / 3) / 3])
    assert list(table["left_out"]) == pytest.approx([0, 1 / 2, (1 / 2 + 2 / 3) / 3])
    assert audit.tau == pytest.approx(stats.kendalltau(table["AP"], table["left_out"]).statistic)
    assert audit.unjudged == 0


def test_it_takes_out_only_what_one_team_brought():
    runs = {"a": ranking("x", "s", "y"), "b": ranking("y", "s", "x"), "c": ranking("n", "s", "z")}
    audit = orf_ir.audit_pool(runs, {"1": {"x": 1, "y": 1, "s": 1, "z": 1, "n": 0}}, 2)
    assert list(audit.table["team_unique"]) == [1, 1, 0]
    precisions = 1 / 2 + 2 / 3
    expected = [precisions / 3, precisions / 3, precisions / 4]
    assert list(audit.table["left_out"]) == pytest.approx(expected)


@pytest.mark.parametrize("measure", ["Judged@3", "infAP", "Bpref", "nDCG(judged_only=True)@3"])
def test_left_out_judgements_are_removed_and_not_just_marked(measure):
    runs = {"a": ranking("x", "y", "s"), "b": ranking("s", "z", "n")}
    qrels = {"1": {"x": 1, "y": 0, "s": 1, "z": 1, "n": 0}}
    left_out = orf_ir.audit_pool(runs, qrels, 3, measure=measure).table["left_out"]["a"]
    without = orf_ir.evaluate(runs, {"1": {"s": 1, "z": 1, "n": 0}}, measure)
    assert left_out == pytest.approx(without.loc["a"].item())
    if measure == "Judged@3":
        assert left_out == pytest.approx(1 / 3)


def test_a_topic_that_loses_every_judgement_stays_in_the_mean():
    runs = {
        "a": {"1": {"x": 1.0}, "2": {"s": 1.0}},
        "b": {"1": {"y": 1.0}, "2": {"s": 1.0}},
    }
    audit = orf_ir.audit_pool(runs, {"1": {"x": 1}, "2": {"s": 1}}, 1)
    assert list(audit.table["left_out"]) == [0.5, 0.5]


def test_it_says_how_much_of_the_pool_is_unjudged():
    runs, qrels = campaign(0)
    pool = orf_ir.pool(runs, 50)
    thin = {qid: {"d0": labels["d0"]} for qid, labels in qrels.items()}
    unjudged = (pool["docno"] != "d0").mean()
    with pytest.warns(orf_ir.Note, match=f"{unjudged:.0%} of the depth-50 pool is unjudged"):
        audit = orf_ir.audit_pool(runs, thin, 50)
    assert audit.unjudged == pytest.approx(unjudged)
    assert (audit.table["judged"] <= 1 / 50).all()
    assert f"{unjudged:.0%} is unjudged" in audit.render()
    assert json.loads(audit.render("json"))["unjudged"] == audit.unjudged


@pytest.mark.parametrize(
    ("teams", "cause"),
    [
        ("a1 A\na2 A\n", "do not include the run b"),
        ("a1 A\na1 B\n", "line 2: a1 is in two teams"),
        ("a1\n", "line 1: expected a run and its team"),
    ],
)
def test_a_faulty_list_of_teams_is_refused(save, teams, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.audit_pool(TWO_TEAMS, THEIR_QRELS, teams=save(teams))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--depth", 10, "-o", "unwritten"], "-o is for choosing"),
        (["--depth", 10, "--budget", 5], "--budget is for choosing"),
        (["--depth", 10, "--goal", "compare"], "--goal is for choosing"),
        ([], "give the --depth"),
    ],
)
def test_the_command_blames_the_option_that_is_at_fault(cli, demo, options, cause):
    error = cli("pool", demo / "runs", "--qrels", demo / "qrels.txt", *options, status=2).err
    assert cause in error
    assert ("--depth" in error) == (not options)


def test_it_says_when_it_reads_distances_upside_down():
    frame = pd.DataFrame({"qid": "1", "rank": range(1, 30)})
    frame = frame.assign(docno="d" + frame["rank"].astype(str), score=frame["rank"] / 10)
    with pytest.warns(orf_ir.Note, match="puts the highest score first"):
        orf_ir.audit_pool([frame], {"1": {"d29": 1}}, 1)
