"""Marks that the unjudged documents could reverse are withheld, and no others."""

import json

import pytest
from samples import campaign

import orf_ir

RUNS, QRELS = campaign(0, noises=(0.4, 1.5, 1.5, 1.5), n_queries=40, n_docs=300)
BEST = "system0"


def judged_from(run, depth):
    """The labels of one run's first documents."""
    return {qid: {doc: QRELS[qid][doc] for doc in list(run[qid])[:depth]} for qid in QRELS}


BIASED = judged_from(RUNS["system1"], 4)


def test_a_run_does_not_beat_the_best_one_by_having_been_judged():
    board = orf_ir.leaderboard(RUNS, BIASED, ["nDCG@10", "AP", "Rprec"])
    pairs = board.pairs.set_index(["first", "second"]).sort_index().loc["system1", BEST]
    assert (pairs["delta"] > 0).all()
    assert (pairs["p_corrected"] < 0.05).all()
    assert pairs["withheld"].all()
    assert not pairs["significant"].any()
    assert board.table.loc[BEST, "nDCG@10 loses_to"] == 0
    assert "could reverse" in board.render("latex")
    assert "orf-ir estimate" in str(board)


def test_the_values_and_the_judged_share_are_those_of_evaluate():
    expected = orf_ir.evaluate(RUNS, BIASED, ["AP", "Judged@10"])
    board = orf_ir.leaderboard(RUNS, BIASED, "AP")
    assert board.table[["AP", "Judged@10"]].sort_index().equals(expected)
    assert "Judged@10" in str(board).splitlines()[0]


def test_a_clear_difference_stays_marked_on_thin_qrels():
    tops = [judged_from(run, 3) for run in RUNS.values()]
    fair = {qid: {doc: label for top in tops for doc, label in top[qid].items()} for qid in QRELS}
    table = orf_ir.leaderboard(RUNS, fair, "nDCG@10").table
    assert table["Judged@10"].max() < 0.5
    assert table.loc[BEST, "nDCG@10 beats"] == 3


@pytest.mark.parametrize("kind", ["complete", "only relevant", "with random negatives"])
def test_other_qrels_keep_every_mark(kind):
    qrels = QRELS
    if kind != "complete":
        qrels = {qid: {doc: 1 for doc in BIASED[qid] if BIASED[qid][doc]} for qid in QRELS}
    if kind == "with random negatives":
        qrels = {qid: {"d299": 0} | labels for qid, labels in qrels.items()}
    board = orf_ir.leaderboard(RUNS, qrels)
    assert board.pairs["significant"].any()
    assert board.pairs["significant"].equals(board.pairs["p_corrected"] < 0.05)
    assert "estimate" not in str(board)


def test_compare_withholds_the_marks_of_runs_and_fusions():
    methods = ["rrf(weights=(9, 1, 1, 1))", "oiq_learned"]
    comparison = orf_ir.compare(RUNS, BIASED, methods, "nDCG@10", baseline="system1")
    rows = comparison.table.loc[[BEST, methods[0]]]
    assert (rows["nDCG@10 p_t_holm"] < 0.05).all()
    assert rows["nDCG@10 withheld"].all()
    assert "↓" not in str(comparison).splitlines()[1]
    assert "orf-ir estimate" in str(comparison)


def test_a_suite_withholds_on_its_thin_collections_and_their_mean():
    suite = {str(depth): (RUNS, judged_from(RUNS["system1"], depth)) for depth in (3, 4, 5, 6)}
    board = orf_ir.leaderboard(suite=suite, measures="nDCG@10")
    pair = board.pairs.set_index(["first", "second"]).loc["system1", BEST]
    assert pair["p_corrected"] < 0.05
    assert pair["withheld"]
    assert "↓" not in next(line for line in str(board).splitlines() if BEST in line)


def test_a_program_that_reads_json_is_told_too(cli, save, tmp_path):
    for name, run in RUNS.items():
        orf_ir.write_run(run, tmp_path / name)
    runs = [tmp_path / name for name in RUNS]
    printed = cli("leaderboard", *runs, "--qrels", save(json.dumps(BIASED)), "--format", "json")
    assert "could reverse" in " ".join(json.loads(printed.out)["notes"])
    assert "orf-ir estimate" in printed.err


def test_thin_qrels_are_pointed_out_even_if_no_mark_is_withheld():
    board = orf_ir.leaderboard(RUNS, BIASED, "nDCG@10", test="randomisation", permutations=5)
    assert not board.pairs["withheld"].any()
    assert "is judged" in board.render("latex")
    assert "orf-ir estimate" in str(board)


def test_the_plots_and_a_table_with_its_own_caption_say_what_is_unjudged(tmp_path):
    board = orf_ir.leaderboard(RUNS, BIASED, "nDCG@10")
    assert "marks are withheld" in board.render("markdown", caption="Our runs.")
    for kind, words in (("pairs", "could reverse"), ("intervals", "is judged")):
        board.plot(tmp_path / "plot.svg", kind)
        assert words in (tmp_path / "plot.svg").read_text()
