import json
import pickle

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
from samples import as_frame, campaign, orders

import orf_ir

RESULTS = pd.DataFrame(
    {
        "qid": ["1", "1", "2", "1", "1"],
        "docno": ["old", "best", "only", "undated", "dear"],
        "score": [9.0, 9.5, 1.0, 9.0, 9.0],
        "recency": pd.to_datetime(["2001-01-01", "2024-01-01", "2010-01-01", None, "2001-01-01"]),
        "price": [1, 1, 1, 1, 50],
    },
    index=[7, 7, 3, 2, 1],
)


@pytest.mark.parametrize("estimator", [None, "joint", "independent", "copula"])
def test_named_columns_with_dates_directions_and_gaps(estimator):
    before = RESULTS.copy()
    reranker = orf_ir.OIQReranker(
        ["score", "recency", "price"], lower_is_better=["price"], estimator=estimator
    )
    result = pickle.loads(pickle.dumps(reranker))(RESULTS)
    assert orders(result)["1"][:2] == ["best", "old"]
    assert list(result["rank"]) == [0, 1, 2, 3, 0]
    assert dict(zip(result["docno"], result["price"], strict=True))["dear"] == 50
    assert RESULTS.equals(before)


@pytest.mark.parametrize(
    ("estimator", "method"), [(None, "oiq_copula"), ("joint", "oiq"), ("independent", "oiq_ind")]
)
def test_features_then_reranker_is_fusion(estimator, method):
    runs, qrels = campaign(0)
    retrievers = [pt.Transformer.from_df(as_frame(run)) for run in runs.values()]
    result = (orf_ir.Features(*retrievers) >> orf_ir.OIQReranker(estimator=estimator))(
        pd.DataFrame({"qid": list(qrels)})
    )
    expected = orf_ir.fuse(runs, method)
    assert list(result["raw_score"]) == pytest.approx(list(expected["raw_score"]))
    assert method == "oiq_ind" or orders(result) == orders(expected)


def test_a_reference_replaces_the_candidates():
    result = orf_ir.OIQReranker("score", reference=pd.DataFrame({"score": [0, 5, 9.2, 10]}))(
        RESULTS
    )
    assert list(result["raw_score"]) == pytest.approx([2, 1, 1, 1, np.log2(4 / 3)])


def test_a_lower_rank_is_better():
    assert orders(orf_ir.OIQReranker(["rank"])(RESULTS.assign(rank=[1, 3, 0, 0, 2])))["1"][:2] == [
        "undated",
        "old",
    ]


def test_bad_features_are_explained():
    with pytest.raises(pt.validate.InputValidationError):
        orf_ir.OIQReranker()(RESULTS)
    with pytest.raises(orf_ir.InputError, match="all of one length"):
        orf_ir.OIQReranker()(RESULTS.assign(features=[np.ones(size) for size in (2, 2, 2, 2, 3)]))


def test_fitted_it_never_loses_to_its_best_feature_and_mixes_good_ones():
    def candidates(seed):
        runs, qrels = campaign(seed, noises=(0.7, 0.7, 100), n_queries=30, depth=120)
        columns = [as_frame(run).set_index(["qid", "docno"])["score"] for run in runs.values()]
        return pd.concat(columns, axis=1, keys=["score", "other", "recency"]).reset_index(), qrels

    (training, labels), (results, qrels) = candidates(0), candidates(1)
    weak, both = (
        orf_ir.OIQReranker(["score", "recency"]),
        orf_ir.OIQReranker(["score", "other", "recency"]),
    )
    runs = [
        results,
        weak(results),
        weak.fit(training, labels)(results),
        both.fit(training, labels)(results),
    ]
    alone, equal, fitted, mixed = orf_ir.evaluate(runs, qrels)["AP"]
    assert equal < alone <= fitted < mixed - 0.1
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(both))(results), runs[-1])
    assert "learned={'score'" in repr(both)
    assert "weights={'score': 3}" in repr(
        orf_ir.OIQReranker(["score", "other"], weights={"score": 3})
    )


RUNS, QRELS = campaign(0, noises=(0.5, 0.8, 5), depth=120)
TOPICS = pd.DataFrame({"qid": list(QRELS)})
GOOD, FAIR, POOR = (pt.Transformer.from_df(as_frame(run)) for run in RUNS.values())
UPSIDE_DOWN = pt.Transformer.from_df(as_frame(RUNS["system1"]).eval("score = -score"))


@pytest.mark.parametrize("lower_is_better", [[1], ["cost"]])
def test_named_features_are_matched_by_name_also_after_saving(tmp_path, lower_is_better):
    named = {"good": GOOD, "cost": UPSIDE_DOWN, "poor": POOR}
    results = orf_ir.Features(named)(TOPICS)
    reranker = orf_ir.OIQReranker(lower_is_better=lower_is_better).fit(results, QRELS)
    assert sum(reranker.learned["cost"]) > sum(reranker.learned["poor"])
    reranker.save(tmp_path / "reranker.json")
    rotated = orf_ir.Features({name: named[name] for name in ("poor", "good", "cost")})(TOPICS)
    for fitted in (reranker, orf_ir.OIQReranker.load(tmp_path / "reranker.json")):
        assert orders(fitted(rotated)) == orders(reranker(results))


def test_other_names_or_none_are_refused_once_it_has_learned_names():
    reranker = orf_ir.OIQReranker().fit(orf_ir.Features({"a": GOOD, "b": POOR})(TOPICS), QRELS)
    for features in (orf_ir.Features({"a": GOOD, "c": POOR}), orf_ir.Features(GOOD, POOR)):
        with pytest.raises(orf_ir.InputError, match=r"fitted on \['a', 'b'\]"):
            reranker(features(TOPICS))


def test_a_reference_with_named_features_is_matched_by_name():
    results = orf_ir.Features({"a": GOOD, "b": UPSIDE_DOWN})(TOPICS)
    swapped = orf_ir.Features({"b": UPSIDE_DOWN, "a": GOOD})(TOPICS)
    reranker = orf_ir.OIQReranker(reference=results, lower_is_better=["b"])
    assert orders(reranker(swapped)) == orders(reranker(results))


def test_weights_of_unnamed_features_survive_json():
    results = orf_ir.Features(GOOD, FAIR, POOR)(TOPICS)
    reranker = orf_ir.OIQReranker().fit(results, QRELS)
    again = orf_ir.OIQReranker(learned=json.loads(json.dumps(reranker.learned)))
    pd.testing.assert_frame_equal(again(results), reranker(results))


def test_an_unfitted_reranker_is_not_saved_and_a_damaged_file_is_refused(tmp_path):
    path = tmp_path / "reranker.json"
    with pytest.raises(orf_ir.InputError, match="call fit first"):
        orf_ir.OIQReranker().save(path)
    orf_ir.OIQReranker("score", learned={"score": (1, 0)}).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"learned": {"score": [1]}}))
    with pytest.raises(orf_ir.InputError, match="two weights"):
        orf_ir.OIQReranker.load(path)
