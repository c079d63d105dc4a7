"""`estimate`, on made-up campaigns whose whole pool has labels."""

import json
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from samples import as_frame, ranking

import orf_ir
from orf_ir.evaluation.estimation.intervals import Draws


@cache
def graded_campaign(seed, noises=(0.7, 1.0, 1.4, 2.0), n_topics=15):
    """Runs that see each document's merit through noise, and the labels of their depth-10 pool."""
    rng = np.random.default_rng(seed)
    merit = rng.normal(size=(n_topics, 80)) + rng.normal(0, 0.4, (n_topics, 1))
    grades = np.digitize(merit + rng.normal(0, 0.5, merit.shape), [0.8, 1.4, 2.0])
    runs = {}
    for number, noise in enumerate(noises):
        scores = merit + rng.normal(0, noise, merit.shape)
        runs[f"system{number}"] = {
            str(topic): {str(docno): float(row[docno]) for docno in np.argsort(-row)[:40]}
            for topic, row in enumerate(scores)
        }
    pool = orf_ir.pool(runs, 10, goal="compare")
    return runs, pool.assign(label=grades[pool["qid"].astype(int), pool["docno"].astype(int)])


def one_answer_campaign(seed, n_topics=200):
    """Each topic has one relevant document, which stands out in some topics and not in others."""
    rng = np.random.default_rng(seed)
    merit = rng.normal(size=(n_topics, 80))
    merit[:, 0] = rng.normal(4, 2, n_topics)
    runs = {}
    for number, noise in enumerate((0.7, 0.9, 1.1, 1.3)):
        scores = merit + rng.normal(0, noise, merit.shape)
        runs[f"system{number}"] = {
            str(topic): {str(docno): float(score) for docno, score in enumerate(row)}
            for topic, row in enumerate(scores)
        }
    pool = orf_ir.pool(runs, 10, goal="compare")
    return runs, pool.assign(label=(pool["docno"] == "0").astype(int))


def truth_of(runs, qrels, measure="nDCG@10"):
    return orf_ir.evaluate(runs, qrels, measure).iloc[:, 0]


def widths(frame):
    return (frame["high"] - frame["low"]).mean()


RUNS, WHOLE = graded_campaign(0)
THIN = WHOLE[:80]


@pytest.mark.parametrize(
    "measure",
    [
        "nDCG@10",
        "nDCG@3",
        "nDCG",
        "nDCG(dcg='exp-log2')@10",
        "nDCG(gains={1: 0, 2: 5, 3: 6})@10",
        "DCG@5",
        "P@10",
        "P(rel=2)@5",
        "R@10",
        "RBP",
        "RBP(p=0.95, rel=2)",
        "rbp.80",
        "AP",
        "AP(rel=2)@10",
        "RR(rel=3)",
        "Success(rel=3)@2",
    ],
)
def test_with_complete_qrels_it_equals_evaluate(measure):
    # One run lacks a topic, one is all ties, and the qrels know of more than the runs do.
    runs = RUNS | {"short": {qid: RUNS["system0"][qid] for qid in ("1", "2")}}
    runs["tied"] = {qid: dict.fromkeys(hits, 1.0) for qid, hits in RUNS["system1"].items()}
    qrels = orf_ir.pool(runs, 10)
    qrels["label"] = np.random.default_rng(0).integers(-1, 4, len(qrels))
    unretrieved = pd.DataFrame({"qid": ["1", "unanswered"], "docno": "other", "label": 3})
    qrels = pd.concat([qrels, unretrieved])

    board = orf_ir.estimate(runs, qrels, measure)
    table = board.table
    expected = truth_of(runs, qrels, measure).to_dict()
    for column in ("estimate", "low", "high"):
        assert table[column].to_dict() == pytest.approx(expected, abs=1e-12)
    assert (table["judged"] == 1).all()
    assert table["p_best"].sum() == pytest.approx(1)
    assert widths(board.pairs) == 0


def test_intervals_hold_the_truth_and_still_decide_pairs():
    runs_held, pairs_held, decided = [], [], []
    for seed, measure in product(range(8), ["nDCG@10", "P(rel=2)@10", "RBP"]):
        runs, whole = graded_campaign(seed)
        truth = truth_of(runs, whole, measure)
        board = orf_ir.estimate(runs, whole[:80], measure)
        table, pairs = board.table, board.pairs
        runs_held += list(truth[table.index].between(table["low"], table["high"]))
        leads = pairs["a"].map(truth) - pairs["b"].map(truth)
        pairs_held += list(leads.between(pairs["low"], pairs["high"]))
        decided += list(pairs["low"] > 0)
    assert min(np.mean(runs_held), np.mean(pairs_held)) >= 0.9
    assert np.mean(decided) > 0.3


@pytest.mark.parametrize("measure", ["nDCG@10", "AP"])
@pytest.mark.parametrize("share", [0.1, 0.4])
def test_a_runs_interval_holds_where_each_topic_has_one_answer(measure, share):
    runs, whole = one_answer_campaign(0)
    thin = whole[: round(share * len(whole))]
    table = orf_ir.estimate(runs, thin, measure, topics=range(200)).table
    truth = truth_of(runs, whole, measure)[table.index]
    assert truth.between(table["low"], table["high"]).all()
    assert list(table["estimate"]) == pytest.approx(list(truth), abs=0.1)
    assert widths(table) < 0.3


def test_the_common_error_does_not_cancel_over_topics():
    rng = np.random.default_rng(0)
    intervals = Draws.of(rng.normal(0.5, 0.1, (1000, 1, 200))).intervals(common_error=0.3)
    assert intervals.high - intervals.mean == pytest.approx(1.96 * 0.3 * 0.1, rel=0.02)


def test_an_interval_stays_within_the_measures_range():
    nearly_perfect = [[1.0] * 99 + [0.0]]
    intervals = Draws.of(np.array([nearly_perfect] * 3)).intervals()
    assert intervals.low < intervals.mean < intervals.high == 1


def test_a_run_whose_own_documents_are_all_judged_has_a_certain_precision():
    own = orf_ir.pool([RUNS["system0"]], 10).merge(WHOLE)
    table = orf_ir.estimate(RUNS, own, "P@10").table
    assert widths(table.loc[["system0"]]) == 0
    assert widths(table.loc[["system1"]]) > 0


def test_the_tables_agree_with_each_other_and_with_the_judged_share():
    board = orf_ir.estimate(RUNS, THIN)
    table, pairs = board.table, board.pairs
    assert list(table) == ["estimate", "low", "high", "p_best", "judged"]
    assert list(pairs) == ["a", "b", "delta", "low", "high"]
    assert table["estimate"].is_monotonic_decreasing
    assert table["p_best"].sum() == pytest.approx(1)
    leads = pairs["a"].map(table["estimate"]) - pairs["b"].map(table["estimate"])
    assert list(pairs["delta"]) == pytest.approx(list(leads))
    assert table["judged"].to_dict() == pytest.approx(truth_of(RUNS, THIN, "Judged@10").to_dict())
    assert (board.pool_size, board.n_judged) == (len(WHOLE), len(THIN))


def test_more_judgements_narrow_the_intervals():
    found = [widths(orf_ir.estimate(RUNS, WHOLE[:size]).pairs) for size in (40, 150, 300)]
    assert found[0] > found[1] > found[2] > 0


def test_a_lone_good_run_is_not_outvoted_by_poor_ones_that_agree():
    runs, whole = graded_campaign(1, noises=(0.3, 3.0))
    runs = runs | {f"copy{number}": runs["system1"] for number in range(4)}
    thin = orf_ir.pool(runs, budget=60).merge(whole)
    board = orf_ir.estimate(runs, thin)
    assert board.table["p_best"]["system0"] > 0.95
    among_copies = board.pairs[board.pairs["a"] != "system0"]
    assert (among_copies[["delta", "low", "high"]] == 0).all(axis=None)


def test_the_order_of_runs_and_rows_changes_nothing():
    shuffled = {
        name: as_frame(RUNS[name]).sample(frac=1, random_state=0) for name in reversed(RUNS)
    }
    other = orf_ir.estimate(shuffled, THIN.sample(frac=1, random_state=0)).table
    pd.testing.assert_frame_equal(other, orf_ir.estimate(RUNS, THIN).table, rtol=1e-9)


def test_the_seed_matters_little():
    first, second = (orf_ir.estimate(RUNS, THIN, seed=seed).table["estimate"] for seed in (0, 1))
    assert 0 < (first - second).abs().max() < 0.003


def test_a_topic_that_thin_judging_missed_is_estimated():
    with pytest.warns(orf_ir.Note, match="include 1 topic with no judgement, such as '3'"):
        assert orf_ir.estimate(RUNS, THIN[THIN["qid"] != "3"]).n_topics == 15


def test_a_topic_that_a_complete_campaign_left_out_counts_only_if_it_is_named():
    qrels = WHOLE[WHOLE["qid"] != "3"]
    with pytest.warns(orf_ir.Note, match="leave out 1 topic"):
        estimates = orf_ir.estimate(RUNS, qrels).table["estimate"]
    assert estimates.to_dict() == pytest.approx(truth_of(RUNS, qrels).to_dict())
    named = orf_ir.estimate(RUNS, qrels, topics=range(15))
    assert named.n_topics == 15
    assert widths(named.table) > 0


def test_a_deeper_pool_has_more_to_estimate():
    assert widths(orf_ir.estimate(RUNS, WHOLE, "RBP").table) == 0
    deeper = orf_ir.estimate(RUNS, WHOLE, "RBP", depth=30).table["estimate"]
    assert (deeper > truth_of(RUNS, WHOLE, "RBP")[deeper.index]).all()


def test_labels_on_a_fine_scale_are_grouped():
    fine = WHOLE.assign(label=WHOLE["label"] * np.random.default_rng(0).uniform(20, 30, len(WHOLE)))
    table = orf_ir.estimate(RUNS, fine[:120]).table
    assert table["estimate"].to_dict() == pytest.approx(truth_of(RUNS, fine).to_dict(), abs=0.08)


@pytest.mark.parametrize("n_runs", [1, 2])
def test_the_smallest_campaigns_work(n_runs):
    board = orf_ir.estimate([ranking("a", "b", "c")] * n_runs, {"1": {"a": 1, "b": 0}}, "P@3")
    assert board.table["estimate"].between(1 / 3, 2 / 3, inclusive="neither").all()
    assert list(board.table["p_best"]) == [1 / n_runs] * n_runs
    assert len(board.pairs) == n_runs - 1
    assert "run1" in board.render()


def test_one_run_has_no_table_of_pairs():
    with pytest.raises(orf_ir.InputError, match="two or more runs"):
        orf_ir.estimate([RUNS["system0"]], THIN).pairs_report()


@pytest.mark.parametrize("form", ["graded", "probabilities", "only relevant", "half"])
def test_a_good_models_labels_help(form):
    errors = {"with": [], "without": []}
    for seed in range(4):
        runs, whole = graded_campaign(seed)
        noise = np.random.default_rng(seed).normal(0, 0.3, len(whole))
        model = {
            "graded": whole,
            "probabilities": whole.assign(label=1 / (1 + np.exp(1 - whole["label"] - noise))),
            "only relevant": whole[whole["label"] > 0].assign(label=1),
            "half": whole[::2],
        }[form]
        for name, labels in (("with", model), ("without", None)):
            table = orf_ir.estimate(runs, whole[:80], model_qrels=labels).table
            errors[name].append((table["estimate"] - truth_of(runs, whole)).std())
    assert np.mean(errors["with"]) < 0.9 * np.mean(errors["without"])


def test_shuffled_labels_change_little():
    plain = orf_ir.estimate(RUNS, THIN).table["estimate"]
    for seed in range(4):
        junk = WHOLE.assign(label=np.random.default_rng(seed).permutation(WHOLE["label"]))
        with_junk = orf_ir.estimate(RUNS, THIN, model_qrels=junk).table["estimate"]
        assert (with_junk - plain).abs().max() < 0.02


@pytest.mark.parametrize(
    ("model", "cause"),
    [(WHOLE[80:], "share 0 documents"), (WHOLE.assign(label=3 - WHOLE["label"]), "do not rise")],
)
def test_a_models_labels_that_cannot_be_trusted_are_set_aside(model, cause):
    with pytest.warns(orf_ir.Note, match=cause):
        table = orf_ir.estimate(RUNS, THIN, model_qrels=model).table
    assert table.equals(orf_ir.estimate(RUNS, THIN).table)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"qrels": THIN[THIN["label"] > 0]}, "list only relevant documents"),
        ({"qrels": THIN.assign(label=0)}, "no judged document is relevant"),
        ({"measure": "P(rel=4)@10"}, "no judged document is relevant"),
        ({"qrels": THIN.assign(docno="D" + THIN["docno"])}, "top 10 is judged"),
        ({"qrels": THIN.assign(qid="Q" + THIN["qid"])}, "shares no query"),
        ({"model_qrels": WHOLE.assign(qid="Q" + WHOLE["qid"])}, "model's qrels"),
        ({"measure": "Bpref"}, "cannot be estimated"),
        ({"measure": "nDCG(judged_only=True)@10"}, "cannot be estimated"),
        ({"measure": "P.5,10"}, "give one measure"),
        ({"depth": 0}, "the depth"),
    ],
)
def test_what_cannot_be_estimated_is_refused_with_the_cause(options, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.estimate(RUNS, **{"qrels": THIN} | options)


def test_a_run_whose_docnos_match_nothing_is_pointed_out():
    odd = as_frame(RUNS["system0"])
    with pytest.warns(orf_ir.Note, match="odd has no judged document"):
        orf_ir.estimate(RUNS | {"odd": odd.assign(docno="D" + odd["docno"])}, THIN)


def test_the_command_gives_what_the_function_does_in_every_format(cli, tmp_path):
    (tmp_path / "runs").mkdir()
    for name, run in RUNS.items():
        orf_ir.write_run(run, tmp_path / "runs" / name)
    THIN.to_csv(tmp_path / "qrels.csv", index=False)
    command = ["estimate", tmp_path / "runs", "--qrels", tmp_path / "qrels.csv"]
    board = orf_ir.estimate(RUNS, THIN)

    assert json.loads(cli(*command, "--format", "json").out) == json.loads(board.render("json"))
    for style in ("table", "markdown", "html"):
        assert f"{board.pairs['delta'][0]:.4f}" in cli(*command, "--format", style).out
    assert cli(*command, "--format", "latex").out.count(r"\begin{tabular}") == 1
    assert cli(*command, "--pairs", "--format", "tsv").out.startswith("a\tb\tdelta\tlow\thigh\n")
    cli(*command, "--plot", tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "one measure" in cli(*command, "-M", "P@5", "-M", "AP", status=2).err


def test_on_a_real_campaign_a_tenth_of_the_pool_finds_the_best_run(data, script):
    (campaign,) = script("common.thin_judging").campaigns(["dl21-firststage"])
    accuracy = script("effectiveness.estimates").estimated(campaign, seeds=[0, 1])
    assert accuracy.regret == 0
    assert accuracy.decided > 0.6


def test_on_a_real_collection_with_one_answer_the_runs_intervals_hold(data, script):
    (campaign,) = script("common.thin_judging").campaigns(["beir-scifact"])
    accuracy = script("effectiveness.estimates").estimated(campaign, seeds=[0])
    assert accuracy.runs_held == 1
    assert abs(accuracy.bias) < 0.1
