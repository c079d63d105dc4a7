"""Official TREC and CLEF runs, and the floors under the published figures."""

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
from ir_measures import AP

import orf_ir
from orf_ir.cli import main

SETS = [
    "clef-ehealth2016-t2",
    "codec-document",
    "dl19-firststage",
    "dl19-neural",
    "dlhard-doc",
    "trec-covid-r1",
    "trec-dl19-official",
    "trec-robust03",
    "trec2-adhoc",
]


@pytest.mark.parametrize("name", ["trec-robust03", "trec-covid-r1", "trec-dl19-official"])
def test_evaluate_gives_nists_figures(data, name):
    folder = data / "runs" / name
    nist = pd.read_csv(folder / "nist_scores.tsv", sep="\t")
    ours = orf_ir.evaluate(folder / "runs", folder / "qrels.txt", list(nist["measure"].unique()))
    assert [ours.loc[row.file, row.measure] for row in nist.itertuples()] == pytest.approx(
        list(nist["value"]), abs=1e-4
    )


def test_rrf_on_robust03(data):
    folder = data / "runs" / "trec-robust03"
    table = orf_ir.evaluate(orf_ir.fuse(folder / "runs", "rrf"), folder / "qrels.txt")
    assert round(table["AP"].item(), 4) == 0.2904


@pytest.mark.parametrize("name", SETS)
def test_every_set_fuses_into_a_valid_submission(data, tmp_path, capfd, name):
    runs = data / "runs" / name / "runs"
    command = ["fuse", str(runs), "-m", "copeland", "-o", str(tmp_path / "fused")]
    if name == "trec2-adhoc":
        assert main(command) == 2
        assert "input.UREKA3.gz, line 13134" in capfd.readouterr().err
        command.append("--skip-bad-rows")
    assert main(command) == 0
    assert orf_ir.check(tmp_path / "fused") == []


def test_floors_under_the_default_and_the_learned_method(data, script):
    fusion, learning = script("effectiveness.fusion"), script("effectiveness.learning")
    ten_topics = learning.Judging(topics=10, budget=None)
    changes = {"default": [], "ten topics": [], "300 judgements": [], "copies": []}
    for one in script("common.run_sets").run_sets([*SETS, "dl21-firststage", "beir-scifact"]):
        changes["default"].append(one.change("oiq_copula")[0])
        changes["ten topics"].append(learning.shipped_change(one, ten_topics)[0])
        changes["300 judgements"].append(learning.shipped_change(one, learning.RECIPE)[0])
        changes["copies"].extend(fusion.cost_of_copies(one, ["oiq_copula"], 0.25))
    least_means = {"default": 0.03, "ten topics": 0.07, "300 judgements": 0.07, "copies": -0.01}
    for name, floor in least_means.items():
        assert np.mean(changes[name]) >= floor, name
    for name, floor in {"default": -0.02, "ten topics": 0, "300 judgements": -0.01}.items():
        assert min(changes[name]) >= floor, name
    assert fusion.short_lists(["oiq_copula"])[0, 0, 0] > -0.02


def test_floors_under_the_weights_with_no_labels(data, script):
    protocol, experiment = script("common.hybrids"), script("effectiveness.hybrids")
    pairs = protocol.pairs()
    measured = np.array([experiment.fitted(pair, experiment.BOTH) for pair in pairs])
    assert (protocol.change_against_rrf(pairs, measured) >= [0.155, 0.08]).all()
    assert (measured[:, 1] >= [0.99 * pair.best_input[1] for pair in pairs]).all()


def test_a_budget_finds_more_than_a_depth_pool(data, script):
    pooling = script("effectiveness.pools")
    campaigns = script("common.run_sets").run_sets(pooling.OFFICIAL)
    assert np.mean([pooling.yields(one)["gain"] for one in campaigns]) > 0.2


def test_compare_agrees_with_pt_experiment(data):
    folder = data / "runs" / "trec-dl19-official"
    runs = {path.name: orf_ir.read_run(path) for path in sorted((folder / "runs").iterdir())}
    qrels = orf_ir.read_qrels(folder / "qrels.txt")
    ours = orf_ir.compare(runs, qrels, ["rrf"], ["AP"], depth=1000).table.loc[list(runs)]
    topics = qrels[["qid"]].drop_duplicates().assign(query="")
    systems = [orf_ir.fuse(runs, "rrf"), *runs.values()]
    theirs = pt.Experiment(
        systems, topics, qrels, [AP], names=["rrf", *runs], baseline=0, correction="holm"
    )[1:]
    assert list(ours["AP p_t"]) == pytest.approx(list(theirs["AP p-value"]), rel=1e-6)
    assert list(ours["AP p_t_holm"]) == pytest.approx(
        list(theirs["AP p-value corrected"]), rel=1e-6
    )


def test_shuffled_qrels_give_no_gain(data):
    """Each topic's labels are dealt at random over its pool, so that nothing can be learned."""
    folder = data / "runs" / "dl19-neural" / "runs"
    pool = orf_ir.fuse(folder, depth=None)[["qid", "docno"]]
    qrels = pool.assign(label=(np.random.default_rng(0).random(len(pool)) < 0.1).astype(int))
    table = orf_ir.compare(folder, qrels, ["rrf", "oiq_learned", "posfuse"], ["AP"]).table
    assert (table[table["kind"] == "cross-validated"]["AP ci_low"] <= 0).all()


def test_table_7_2_copies_move_copeland_and_not_the_oiq_estimates(data, script, monkeypatch):
    experiments = script("effectiveness.thesis_fusion")
    monkeypatch.setattr(experiments, "DRAWS", 3)
    _, two, copied = dict(experiments.summaries().settings()).values()
    assert all(two[method] == copied[method] for method in ("uir", "oiq", "oiq_copula"))
    assert copied["copeland"] < two["copeland"] == two["uir"]
