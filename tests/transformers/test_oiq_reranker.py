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
