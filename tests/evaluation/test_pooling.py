"""Which documents `pool` chooses."""

import math
import statistics

import pytest
from samples import as_frame, campaign, random_runs, ranking

import orf_ir

RUNS, QRELS = campaign(0)


def pairs(frame):
    return list(zip(frame["qid"], frame["docno"], strict=True))


def top(run, depth):
    return {
        (qid, docno)
        for qid, scores in run.items()
        for docno in sorted(scores, key=scores.get)[-depth:]
    }


def depth_pool(depth):
    return set.union(*(top(run, depth) for run in RUNS.values()))


def naive_stake(qid, docno):
    discounts = []
    for run in RUNS.values():
        best = sorted(run[qid], key=run[qid].get, reverse=True)[:10]
        discounts.append(1 / math.log2(best.index(docno) + 2) if docno in best else 0)
    return max(discounts) * math.sqrt(statistics.pvariance(discounts) + 1e-4)


def test_a_depth_pool_is_the_union_of_the_tops_less_what_is_judged():
    assert sorted(pairs(orf_ir.pool(RUNS, 5))) == sorted(depth_pool(5))
    judged = orf_ir.pool(RUNS, 2)
    assert set(pairs(orf_ir.pool(RUNS, 5, exclude=judged))) == depth_pool(5) - depth_pool(2)


def test_a_budget_follows_the_documented_priority_up_to_its_jitter():
    stakes = [naive_stake(*pair) for pair in pairs(orf_ir.pool(RUNS, 10, goal="compare"))]
    assert stakes != sorted(stakes, reverse=True)
    assert all(1.35 * stake >= max(stakes[place:]) for place, stake in enumerate(stakes))


def test_the_goals_differ_on_a_document_that_every_run_puts_first():
    runs = [ranking("agreed", "x"), ranking("agreed", "y")]
    assert list(orf_ir.pool(runs, budget=3)["docno"])[-1] == "agreed"
    assert list(orf_ir.pool(runs, budget=1, goal="relevant")["docno"]) == ["agreed"]
    assert next(iter(orf_ir.pool(runs, 2)["docno"])) == "agreed"


def test_the_goal_relevant_takes_the_best_of_the_default_fusion():
    best = orf_ir.fuse(RUNS).nlargest(100, "raw_score")
    assert set(pairs(orf_ir.pool(RUNS, budget=100, goal="relevant"))) == set(pairs(best))


@pytest.mark.parametrize("goal", ["compare", "relevant"])
def test_a_budget_spent_in_two_rounds_buys_the_same(goal):
    first = orf_ir.pool(RUNS, budget=100, goal=goal)
    second = orf_ir.pool(RUNS, budget=200, goal=goal, exclude=first)
    assert pairs(first) + pairs(second) == pairs(orf_ir.pool(RUNS, budget=300, goal=goal))


def test_a_large_budget_goes_deeper_only_after_the_top_ten():
    size = len(depth_pool(10))
    chosen = pairs(orf_ir.pool(RUNS, budget=size + 50))
    assert set(chosen[:size]) == depth_pool(10)
    assert len(set(chosen[size:]) & depth_pool(30)) == 50


@pytest.mark.parametrize("n_runs", [2, 60])
def test_the_order_of_runs_and_rows_changes_nothing(n_runs):
    runs = random_runs(1, n_runs, n_queries=6, n_docs=30, ties=True)
    shuffled = [as_frame(run).sample(frac=1, random_state=0) for run in reversed(runs)]
    assert pairs(orf_ir.pool(shuffled, budget=40)) == pairs(orf_ir.pool(runs, budget=40))


def test_the_seed_changes_the_choice_and_every_run_gets_its_share():
    chosen = set(pairs(orf_ir.pool(RUNS, budget=30)))
    assert chosen != set(pairs(orf_ir.pool(RUNS, budget=30, seed=1)))
    assert min(len(chosen & top(run, 1)) for run in RUNS.values()) >= 5


def test_one_run_is_judged_from_its_top():
    assert set(pairs(orf_ir.pool([RUNS["system0"]], budget=20))) == top(RUNS["system0"], 1)


def test_a_budget_that_cannot_be_spent_is_said():
    with pytest.warns(orf_ir.Note, match="only 2 documents"):
        assert len(orf_ir.pool([ranking("a", "b")], budget=3)) == 2


def test_a_pool_that_is_all_judged_is_an_empty_frame():
    left = orf_ir.pool([ranking("a", "b")], 2, exclude={"1": {"a": 1, "b": 0}}, goal="compare")
    assert (list(left), len(left)) == (["qid", "docno"], 0)


def test_an_unknown_goal_is_refused():
    with pytest.raises(orf_ir.InputError, match="compare, relevant"):
        orf_ir.pool(RUNS, budget=3, goal="best")


def test_from_a_budget_through_judging_to_a_better_fusion(cli, tmp_path):
    (tmp_path / "runs").mkdir()
    for name, run in RUNS.items():
        orf_ir.write_run(run, tmp_path / "runs" / name)
    printed = cli("pool", tmp_path / "runs", "--budget", 300).out
    lines = [line.split() for line in printed.splitlines()]
    assert len(lines) == 300
    judged = "".join(f"{qid} {docno} {QRELS[qid][docno]}\n" for qid, docno in lines)
    (tmp_path / "qrels").write_text(judged)
    cli("fit", tmp_path / "runs", "--qrels", tmp_path / "qrels", "-o", tmp_path / "model")

    runs, qrels = campaign(1)
    fused = [orf_ir.fuse(runs, orf_ir.load_model(tmp_path / "model")), orf_ir.fuse(runs)]
    learned, default = orf_ir.evaluate(fused, qrels)["AP"]
    assert learned > default + 0.1
