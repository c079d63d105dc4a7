"""What `evaluate` does when runs and qrels do not match row for row."""

import numpy as np
import pandas as pd
import pytest
from samples import as_frame, campaign, ranking

import orf_ir


def test_a_missing_query_counts_zero_and_is_reported():
    with pytest.warns(orf_ir.Note, match="mine lacks 1 of 2 judged queries"):
        table = orf_ir.evaluate(
            {"mine": ranking("a")}, {"1": {"a": 1}, "2": {"a": 1}}, "map", per_query=True
        )
    assert table["AP"].to_dict() == {("mine", "1"): 1, ("mine", "2"): 0}


def test_no_overlap_with_the_qrels_is_an_error():
    with pytest.raises(orf_ir.InputError, match=r"'1'.*'001'"):
        orf_ir.evaluate(ranking("a"), {"001": {"a": 1}})


def test_distances_are_read_as_trec_eval_does_with_a_warning():
    run = pd.DataFrame(
        {"qid": "1", "docno": ["a", "b"], "score": np.float32([0.1, 0.9]), "rank": [1, 2]}
    )
    with pytest.warns(orf_ir.Note, match="like trec_eval"):
        assert orf_ir.evaluate(run, {"1": {"a": 1}}, "RR")["RR"].item() == 0.5


def test_a_repeated_document_counts_once():
    run = pd.DataFrame({"qid": "1", "docno": ["a", "a", "b"], "score": [3, 2, 1]})
    with pytest.warns(orf_ir.Note, match="1 repeated document"):
        assert orf_ir.evaluate(run, {"1": {"b": 1}}, "RR@2")["RR@2"].item() == 0.5


def test_qrels_from_ir_datasets(demo, tmp_path, monkeypatch):
    monkeypatch.setenv("IR_DATASETS_HOME", str(tmp_path))
    ir_datasets = pytest.importorskip("ir_datasets")
    ir_datasets.registry.register(
        "orf-demo", ir_datasets.create_dataset(qrels_trec=str(demo / "qrels.txt"))
    )
    assert orf_ir.evaluate(demo / "runs", "irds:orf-demo").equals(
        orf_ir.evaluate(demo / "runs", demo / "qrels.txt")
    )


def test_several_qrels_are_merged(cli, save):
    qrels = ["--qrels", save("1 0 a 1\n", "one"), "--qrels", save("1 0 c 1\n2 0 a 1\n", "two")]
    printed = cli(
        "evaluate", save("1 Q0 a 1 1 t\n"), *qrels, "-M", "AP", "num_q", "num_rel", "--per-query"
    ).out
    assert [line.split()[1:] for line in printed.splitlines()[1:]] == [
        ["1", "0.5000", "1", "2"],
        ["2", "0.0000", "1", "1"],
        ["all", "0.2500", "2", "3"],
    ]


@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [("12.0", "12", "floating point"), ("D1", "d1", "case"), ("doc#3", "doc", "--passages")],
)
def test_docnos_that_join_nothing_are_reported_with_the_cause(ours, theirs, cause):
    with pytest.warns(orf_ir.Note, match=f"'{ours}'.*'{theirs}'.*{cause}"):
        orf_ir.evaluate([ranking(ours)], {"1": {theirs: 1}})
    with pytest.warns(orf_ir.Note, match=f"'{ours}'.*'{theirs}'.*{cause}"):
        orf_ir.fuse([ranking(theirs), ranking(ours)])


@pytest.mark.parametrize(("ours", "cause"), [("051", "padded"), ("MB051", "prefix")])
def test_qids_that_join_nothing_are_refused_with_the_cause(ours, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.evaluate([{ours: {"a": 1}}], {"51": {"a": 1}})


def test_a_dask_frame_gives_the_values_of_a_pandas_frame():
    dask_frames = pytest.importorskip("dask.dataframe")
    runs, qrels = campaign(0)
    frame = as_frame(runs["system1"]).sample(frac=1, random_state=0)
    lazy = dask_frames.from_pandas(frame.reset_index(drop=True), npartitions=3)
    options = {"qrels": qrels, "measures": ["AP", "Bpref", "NumRel"], "per_query": True}
    assert orf_ir.evaluate(lazy, **options).equals(orf_ir.evaluate(frame, **options))
