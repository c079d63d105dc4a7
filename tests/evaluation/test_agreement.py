"""`agreement`, against scikit-learn and `evaluate`."""

import json

import numpy as np
import pandas as pd
import pytest
from samples import campaign
from scipy import stats
from sklearn.metrics import cohen_kappa_score, confusion_matrix

import orf_ir

RUNS, _ = campaign(0, noises=np.linspace(0.5, 3, 14), n_queries=6, n_docs=40, depth=20)


def judge(seed):
    """Grades 0 to 3, from a merit that all the judges share and noise of this judge's own."""
    merit = np.random.default_rng(0).normal(size=240) + np.random.default_rng(seed).normal(size=240)
    pairs = pd.MultiIndex.from_product(
        [map(str, range(6)), [f"d{number}" for number in range(40)]], names=["qid", "docno"]
    )
    return pd.DataFrame({"label": np.digitize(merit, [0, 1, 2])}, pairs).reset_index()


FIRST, SECOND, THIRD = judge(1), judge(2), judge(3)


def test_labels_are_compared_on_the_documents_that_both_judge():
    first, second = FIRST[:200], SECOND[30:].sample(frac=1, random_state=0)
    with pytest.warns(orf_ir.Note, match="the 170 that they share"):
        found = orf_ir.agreement({"x": first, "y": second}, measure="P(rel=2)@5")
    ours, theirs = FIRST["label"][30:200], SECOND["label"][30:200]
    assert found.table.iloc[0].to_dict() == pytest.approx(
        {
            "a": "x",
            "b": "y",
            "topics": 5,
            "documents": 170,
            "equal": (ours == theirs).mean(),
            "kappa": cohen_kappa_score(ours, theirs),
            "kappa_weighted": cohen_kappa_score(ours, theirs, weights="linear"),
            "kappa_binary": cohen_kappa_score(ours >= 2, theirs >= 2),
        }
    )
    assert (found.confusion["x", "y"].to_numpy() == confusion_matrix(ours, theirs)).all()


def test_weights_follow_the_labels_and_not_their_places():
    first, second = (one.replace({"label": {3: 9}}) for one in (FIRST, SECOND))
    expected = cohen_kappa_score(
        first["label"], second["label"], labels=range(10), weights="linear"
    )
    assert orf_ir.agreement([first, second]).table["kappa_weighted"][0] == pytest.approx(expected)


def test_runs_are_ranked_on_the_shared_topics():
    shared = FIRST["qid"] != "0"
    found = orf_ir.agreement([FIRST, SECOND[shared]], RUNS)
    ours, theirs = (orf_ir.evaluate(RUNS, one[shared])["nDCG@10"] for one in (FIRST, SECOND))
    best = ours.nlargest(10).index
    assert list(found.scores["score_a"]) == pytest.approx(list(ours))
    assert list(found.scores["score_b"]) == pytest.approx(list(theirs))
    assert found.table["tau"][0] == pytest.approx(stats.kendalltau(ours, theirs)[0])
    top_tau = stats.kendalltau(ours[best], theirs[best])[0]
    assert found.table["tau_top10"][0] == pytest.approx(top_tau)


def test_a_third_qrels_adds_pairs_and_changes_none():
    two = orf_ir.agreement([FIRST, SECOND], RUNS).table
    three = orf_ir.agreement([FIRST, SECOND, THIRD[:80]], RUNS).table
    assert list(three["a"] + three["b"]) == ["qrels1qrels2", "qrels1qrels3", "qrels2qrels3"]
    assert three[:1].equals(two)


def test_binary_labels_are_compared_with_the_grades_from_rel():
    binary = FIRST.assign(label=(FIRST["label"] >= 2).astype(int))
    with pytest.warns(orf_ir.Note, match="its label 1 counts as relevant"):
        row = orf_ir.agreement([FIRST, binary], RUNS, "AP(rel=2)").table.iloc[0]
    assert (row["kappa_binary"], row["tau"]) == (1, 1)
    assert row["kappa"] < 0.5


def test_with_one_label_kappa_is_undefined():
    found = orf_ir.agreement([{"1": {"a": 1, "b": 1}}] * 2)
    (pair,) = json.loads(found.render("json"))["pairs"]
    assert (pair["equal"], pair["kappa"]) == (1, None)


def test_negative_and_fractional_labels_become_grades():
    with pytest.warns(orf_ir.Note, match="round its labels"):
        found = orf_ir.agreement([{"1": {"a": -2, "b": 1}}, {"1": {"a": 0.1, "b": 0.8}}])
    assert found.table["kappa"][0] == 1


@pytest.mark.parametrize(
    ("qrels", "cause"),
    [
        ([FIRST], "two or more"),
        (FIRST, "two or more"),
        ([FIRST, FIRST.assign(docno=FIRST["docno"].str.upper())], r"in common.*'d0'.*'D0'"),
        ([FIRST, FIRST.assign(qid="Q" + FIRST["qid"])], r"in common.*'Q0'"),
    ],
)
def test_qrels_that_cannot_be_compared_are_refused(qrels, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.agreement(qrels)


def test_the_command_tells_files_of_one_name_apart_and_plots(cli, demo, save, tmp_path):
    other = save((demo / "qrels.txt").read_text(), "qrels.txt")
    command = ["agreement", "--qrels", demo / "qrels.txt", "--qrels", other]
    (pair,) = json.loads(cli(*command, demo / "runs", "--format", "json").out)["pairs"]
    assert (pair["b"], pair["kappa"], pair["tau"]) == (str(other), 1, 1)
    assert np.trace(pair["confusion"]["counts"]) == pair["documents"]

    assert "label_a" in cli(*command).out
    assert cli(*command, "--confusion", "--format", "tsv").out.startswith("a\tb\tlabel_a\t")
    plot = tmp_path / "plot.png"
    assert "give runs too" in cli(*command, "--plot", plot, status=2).err
    cli(*command, demo / "runs", "--plot", plot)
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_a_note_says_why_some_topics_are_not_shared():
    padded = SECOND.replace({"qid": {"4": "04"}})
    with pytest.warns(orf_ir.Note, match="'4' and not '04'"):
        assert orf_ir.agreement([FIRST, padded]).table["topics"].item() == 5


def test_the_caption_says_which_labels_are_relevant():
    assert "a label of 2 or more" in str(orf_ir.agreement([FIRST, SECOND], measure="AP(rel=2)"))
