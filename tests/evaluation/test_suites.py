"""Many collections at once."""

import json
import shutil

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
from samples import as_frame, campaign

import orf_ir


@pytest.fixture
def suite(tmp_path):
    for seed, name in enumerate(("news", "web", "law")):
        runs, qrels = campaign(seed, n_queries=6 + seed)
        (tmp_path / name / "runs").mkdir(parents=True)
        orf_ir.read_qrels(qrels).to_csv(
            tmp_path / name / "qrels.txt", sep=" ", index=False, header=False
        )
        for system, run in runs.items():
            orf_ir.write_run(run, tmp_path / name / "runs" / f"{system}.{name}.gz")
    return sorted(tmp_path.iterdir())


def test_a_suite_has_each_collection_and_their_mean(cli, suite):
    alone = np.array(
        [orf_ir.evaluate(folder / "runs", folder / "qrels.txt", "AP")["AP"] for folder in suite]
    ).T
    expected = np.column_stack([alone, alone.mean(axis=1)])
    table = orf_ir.evaluate(suite=suite, measures="AP")["AP"]
    assert list(table) == ["law", "news", "web", "mean"]
    assert table.to_numpy() == pytest.approx(expected)
    assert orf_ir.leaderboard(suite=suite, measures="AP").by_collection.to_numpy() == pytest.approx(
        expected
    )
    compared = orf_ir.compare(suite=suite[0].parent, methods=["rrf"], measures="AP").by_collection[
        "AP"
    ]
    assert compared[:3].to_numpy() == pytest.approx(expected)
    printed = json.loads(cli("evaluate", "--suite", *suite, "-M", "AP", "--format", "json").out)
    assert printed["system0.gz"]["AP"]["mean"] == pytest.approx(expected[0, -1])


def test_one_model_is_fitted_across_a_suite(cli, suite, tmp_path):
    cli("fit", "--suite", *suite, "-o", tmp_path / "model.json")
    named = [f"system{run}.gz={suite[0]}/runs/system{run}.law.gz" for run in range(3)]
    (tmp_path / "fused").write_text(cli("fuse", *named, "--model", tmp_path / "model.json").out)
    learned, default = orf_ir.evaluate(
        [tmp_path / "fused", orf_ir.fuse(suite[0] / "runs")], suite[0] / "qrels.txt"
    )["AP"]
    assert learned > default + 0.05


@pytest.fixture
def halves(demo, tmp_path):
    """The demo as two collections: each has its own topics, one has an index and one vectors."""
    topics = (demo / "topics.tsv").read_text("utf-8").splitlines(keepends=True)
    for name, lines in {"first": topics[:6], "second": topics[6:]}.items():
        shutil.copytree(demo / "runs", tmp_path / name / "runs")
        shutil.copy(demo / "qrels.txt", tmp_path / name)
        (tmp_path / name / "topics.tsv").write_text("".join(lines), "utf-8")
    shutil.copy(demo / "doc_vectors.npy", tmp_path / "second/vectors.npy")
    shutil.copy(demo / "docs.jsonl", tmp_path / "second/docnos.jsonl")
    orf_ir.TermIndex.from_documents(demo / "docs.jsonl").save(tmp_path / "first/index")
    return tmp_path


def test_each_collection_has_its_own_topics_index_and_vectors(halves, demo):
    shared = {"runs": demo / "runs", "qrels": demo / "qrels.txt"}
    vectors = orf_ir.Vectors(demo / "docs.jsonl", demo / "doc_vectors.npy")
    collections = {
        "first": shared | {"topics": halves / "first/topics.tsv", "index": halves / "first/index"},
        "second": shared | {"topics": halves / "second/topics.tsv", "vectors": vectors},
    }
    for suite in (halves, collections):
        table = orf_ir.compare(suite=suite, methods="rrf", measures="AP", folds=3).by_collection
        for name, collection in collections.items():
            alone = orf_ir.compare(**collection, methods="rrf", measures="AP", folds=3).table["AP"]
            assert table["AP", name].to_dict() == alone.to_dict()
            assert alone["rrf + feedback"] != alone["rrf"]


def test_feedback_needs_documents_in_every_collection(halves):
    shutil.rmtree(halves / "first/index")
    with pytest.raises(orf_ir.InputError, match="second has an index or vectors, and first has"):
        orf_ir.compare(suite=halves)
    assert len(orf_ir.compare(suite=halves, fuse=False).table) == 4


def test_transformers_run_on_each_collections_own_topics():
    suite = {}
    for seed, name in enumerate(["news", "web"]):
        runs, qrels = campaign(seed, n_queries=6)
        branches = {key: pt.Transformer.from_df(as_frame(run)) for key, run in runs.items()}
        topics = pd.DataFrame({"qid": list(qrels), "query": ""})
        suite[name] = {"runs": branches, "qrels": qrels, "topics": topics}
    expected = orf_ir.evaluate(runs, qrels)["AP"]
    assert list(orf_ir.evaluate(suite=suite)["AP", "web"]) == list(expected)


def test_a_misspelt_part_of_a_collection_is_refused():
    runs, qrels = campaign(0)
    with pytest.raises(orf_ir.InputError, match=r"news must be.*may have topics, index, vectors"):
        orf_ir.evaluate(suite={"news": {"runs": runs, "qrels": qrels, "indx": "terms"}})


def test_a_regression_on_one_collection_is_found_though_the_mean_hides_it():
    runs, qrels = campaign(0, noises=(0.5, 1))
    good, poor = runs.values()
    suite = {"a": ({"old": good, "new": poor}, qrels), "b": ({"old": poor, "new": good}, qrels)}
    comparison = orf_ir.compare(suite=suite, baseline="old", max_drop=0.01)
    assert set(comparison.regressions["collection"]) == {"a"}


def test_the_change_in_a_suites_gmap_is_that_of_its_mean():
    suite = {name: campaign(seed, noises=(0.5, 2)) for seed, name in enumerate("abc")}
    table = orf_ir.compare(suite=suite, measures="GMAP", fuse=False).table
    assert table["GMAP delta"].iloc[1] == pytest.approx(table["GMAP"].diff().iloc[1])


def test_one_file_cannot_be_the_baseline_of_every_collection(suite):
    with pytest.raises(orf_ir.InputError, match="cannot serve every collection"):
        orf_ir.compare(suite=suite, baseline=str(suite[0] / "runs/system0.law.gz"))


@pytest.mark.parametrize("name", ["run", "system", "#", "Judged@10"])
def test_a_collection_does_not_replace_the_column_whose_name_it_has(name):
    suite = {name: campaign(0), "other": campaign(1)}
    for report in (
        orf_ir.leaderboard(suite=suite, measures="AP"),
        orf_ir.compare(suite=suite, measures="AP", fuse=False),
    ):
        header, *rows = str(report).splitlines()
        assert f"AP {name}" in header
        assert "system" in rows[0]
