"""What holds for every method."""

import numpy as np
import pandas as pd
import pytest
from samples import UNTRAINED, as_frame, orders, random_runs, ranking, usable, values

import orf_ir
from orf_ir.fusion.methods.voting import Copeland
from orf_ir.fusion.normalisation import NORMALISATIONS
from orf_ir.fusion.registry import all_methods
from orf_ir.io import files
from orf_ir.io.runs import store


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("name", all_methods())
def test_output_ignores_the_order_of_rows_and_runs_and_the_batching(monkeypatch, name, ties):
    runs = dict(
        zip("abcde", random_runs(5, n_runs=5, n_queries=6, n_docs=30, ties=ties), strict=True)
    )
    del runs["b"]["2"]
    method = usable(name, runs)
    expected = orf_ir.fuse(runs, method)
    shuffled = {key: as_frame(runs[key]).sample(frac=1, random_state=1) for key in "dbeac"}
    pd.testing.assert_frame_equal(orf_ir.fuse(shuffled, method), expected, check_exact=True)
    monkeypatch.setattr(store, "BATCH_ROWS", 1)
    pd.testing.assert_frame_equal(orf_ir.fuse(shuffled, method), expected, check_exact=True)


@pytest.mark.parametrize("name", all_methods())
def test_scores_fall_in_float32_and_a_shallow_ranking_is_a_prefix(name):
    runs = random_runs(2, ties=True, n_docs=30)
    method = usable(name, runs)
    deep = orf_ir.fuse(runs, method, depth=None)
    for qid, rows in deep.groupby("qid"):
        assert set(rows["docno"]) == {doc for run in runs for doc in run[qid]}
        assert (np.diff(rows["score"].astype(np.float32)) < 0).all()
        assert list(rows["rank"]) == list(range(len(rows)))
    pd.testing.assert_frame_equal(
        orf_ir.fuse(runs, method, depth=4), deep[deep["rank"] < 4].reset_index(drop=True)
    )


@pytest.mark.parametrize("name", UNTRAINED)
def test_one_run_keeps_its_order_even_with_rounded_or_infinite_scores(name):
    scores = [np.inf, 1e300, 5, 5, 5, -2, -np.inf, -np.inf]
    run = pd.DataFrame({"qid": "1", "docno": list("abcdefgh"), "score": scores, "rank": range(8)})
    for runs in ([run], [run, run], [run[2:5]], [run[:1]]):
        fused = orf_ir.fuse(runs, name)
        assert list(fused["docno"]) == list(runs[0]["docno"])
        assert np.isfinite(fused["raw_score"]).all()


@pytest.mark.parametrize("norm", [norm for norm in NORMALISATIONS if norm != "min-max-inverted"])
@pytest.mark.parametrize(
    "name", ["combsum", "combmnz", "combgmnz", "mean", "geometric", "harmonic", "max", "min"]
)
def test_absence_never_beats_presence(name, norm):
    first = {"1": {"top": -1.0, "listed": -5.0, "unlisted": -5.0, "last": -9.0}}
    second = {"1": {"top": -1.0, "other": -2.0, "listed": -30.0}}
    order = orders(orf_ir.fuse([first, second], f"{name}(norm='{norm}')"))["1"]
    assert order.index("listed") < order.index("unlisted")


@pytest.mark.parametrize("norm", ["min-max", "min-max-inverted", "max", "sum", "zmuv"])
def test_a_lone_hit_and_a_constant_list_normalise_to_one(norm):
    run = {"1": {"a": -3.0}, "2": {"a": 0.0, "b": 0.0}}
    assert set(values([run], f"combsum(norm='{norm}')").values()) == {1}


@pytest.mark.parametrize("extra", [[], ["1" * 17], ["9" * 30], ["0x7", "-7"]])
def test_ids_made_of_digits_stay_apart(extra):
    ids = ["7", "07", "007", "107", "0", "00", "10", *extra]
    assert orders(orf_ir.fuse([ranking(*ids), ranking(*ids[:3])], "rrf")) == {"1": ids}


@pytest.mark.parametrize("memory", ["0", "512"])
def test_deep_queries_in_any_order_and_across_blocks(monkeypatch, tmp_path, memory):
    runs = random_runs(0, n_queries=7, n_docs=900, ties=True, full=True)
    for seed, run in enumerate(runs):
        shuffled = {qid: run[qid] for qid in np.random.default_rng(seed).permutation(list(run))}
        as_frame(shuffled).to_csv(tmp_path / str(seed), sep=" ", index=False)
    expected = pd.concat(
        [orf_ir.fuse([{qid: run[qid]} for run in runs]) for qid in runs[0]], ignore_index=True
    )
    monkeypatch.setenv("ORF_IR_MEMORY_MB", memory)
    monkeypatch.setattr(files, "BLOCK_BYTES", 25_000)
    monkeypatch.setattr(store, "BATCH_ROWS", 7000)
    pd.testing.assert_frame_equal(orf_ir.fuse(tmp_path), expected, check_exact=True)


def test_queries_are_the_union_in_natural_order():
    runs = [{"q10": {"a": 1}, "q9": {"a": 1}}, {"q9": {"b": 1}, "q1": {"c": 1}}, as_frame({})]
    with pytest.warns(orf_ir.Note, match="run[123] lacks [13] of 3 queries"):
        assert list(orders(orf_ir.fuse(runs)).items()) == [
            ("q1", ["c"]),
            ("q9", ["b", "a"]),
            ("q10", ["a"]),
        ]


def test_a_run_that_shares_no_query_is_refused():
    with pytest.raises(orf_ir.InputError, match=r"run3 shares no query.*'01'.*'1'"):
        orf_ir.fuse([ranking("a"), ranking("b"), {"01": {"a": 1}}])


def test_only_empty_runs_give_an_empty_frame():
    fused = orf_ir.fuse([as_frame({}), as_frame({})])
    assert (len(fused), list(fused.columns)) == (0, ["qid", "docno", "score", "rank", "raw_score"])


def test_inputs_are_left_alone_and_the_result_can_be_edited():
    frames = [as_frame(run) for run in random_runs(0)]
    copies = [frame.copy(deep=True) for frame in frames]
    for result in (orf_ir.fuse(frames), orf_ir.read_run(frames[0])):
        result.loc[0, ["docno", "score", "rank"]] = ["new", 1.0, 2]
    assert all(frame.equals(copy) for frame, copy in zip(frames, copies, strict=True))


def test_runs_spilled_to_disk_give_the_same_result(monkeypatch, tmp_path):
    for seed, run in enumerate(random_runs(0, n_queries=30, n_docs=40, ties=True)):
        as_frame(run).sample(frac=1, random_state=seed).to_csv(
            tmp_path / f"{seed}.csv", index=False
        )
    (tmp_path / "distances").write_text(
        "".join(f"{q} Q0 d{r} {r} {r} t\n" for r in range(9) for q in range(1, 31))
    )
    expected = orf_ir.fuse(tmp_path)
    monkeypatch.setenv("ORF_IR_MEMORY_MB", "0")
    monkeypatch.setattr(files, "BLOCK_BYTES", 500)
    monkeypatch.setattr(store, "BATCH_ROWS", 200)
    pd.testing.assert_frame_equal(orf_ir.fuse(tmp_path), expected, check_exact=True)


@pytest.mark.parametrize("first", [0.5, 2**23 - 1.5, 2**24, 2**40])
def test_spilled_ranks_still_order_equal_scores(monkeypatch, tmp_path, first):
    (tmp_path / "run").write_text(
        "".join(f"1 Q0 {docno} {first + at / 2} 7 t\n" for at, docno in enumerate("abc"))
    )
    monkeypatch.setenv("ORF_IR_MEMORY_MB", "0")
    assert list(orf_ir.read_run(tmp_path / "run")["docno"]) == ["a", "b", "c"]


def test_a_query_past_the_quadratic_limit_is_refused(monkeypatch):
    monkeypatch.setattr(Copeland, "most_documents", 12)
    assert len(orf_ir.fuse(random_runs(0, n_docs=12, full=True), "copeland")) == 36
    with pytest.raises(orf_ir.InputError, match=r"13 documents.*oiq_copula"):
        orf_ir.fuse(random_runs(0, n_docs=13, full=True), "copeland")


@pytest.mark.parametrize("depth", [0, -1, 2.5, "10"])
def test_a_bad_depth_is_refused(depth):
    with pytest.raises(orf_ir.InputError, match="depth"):
        orf_ir.fuse(random_runs(0), depth=depth)
