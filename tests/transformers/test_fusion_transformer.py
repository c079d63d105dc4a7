import contextlib
import json
import pickle
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest
from ir_measures import AP
from samples import as_frame, campaign, orders

import orf_ir
from orf_ir import OIQReranker
from orf_ir.icm.feedback import Feedback

RUNS, QRELS = campaign(0)
TOPICS = pd.DataFrame(
    {"qid": list(QRELS), "query": [f"query {qid}" for qid in QRELS], "narrative": "why"}
)
JUDGEMENTS = orf_ir.read_qrels(QRELS)


class Stored(pt.Transformer):
    schematic = {"label": "Stored", "help_url": "https://example.org"}  # noqa: RUF012

    def __init__(self, name, **columns):
        self.name, self.columns = name, columns

    def transform(self, inp):
        pt.validate.query_frame(inp, ["query"], context=self)
        return pt.model.add_ranks(
            inp.merge(as_frame(RUNS[self.name]), on="qid").assign(**self.columns)
        )


GOOD, FAIR, POOR = map(Stored, RUNS)
TestFusion = pt.testing.transformer_test_class(lambda: orf_ir.Fusion(GOOD, FAIR))
TestFeatures = pt.testing.transformer_test_class(lambda: orf_ir.Features(GOOD, FAIR))
TestReranker = pt.testing.transformer_test_class(lambda: orf_ir.OIQReranker())


@pytest.mark.parametrize("method", ["oiq_copula", "uir", "rrf(k=5)"])
def test_fusion_equals_fuse_whole_or_query_by_query(method):
    fusion = orf_ir.Fusion(GOOD, FAIR, POOR, method=method, num_results=30)
    result, expected = fusion(TOPICS), orf_ir.fuse(RUNS, method, 30)
    pd.testing.assert_frame_equal(result[expected.columns], expected)
    pd.testing.assert_frame_equal(
        pd.concat(fusion.transform_gen(TOPICS), ignore_index=True), result
    )
    assert (
        list(result.columns)
        == fusion.transform_outputs(list(TOPICS.columns))
        == list(fusion(TOPICS[:0]).columns)
    )


def test_columns_survive_rewritten_queries_and_empty_branches():
    rewriting = pt.apply.query(lambda row: "rewritten") >> Stored(
        "system1", title=lambda rows: rows["docno"], docid=5
    )
    nothing = pt.apply.generic(lambda inp: pd.DataFrame())
    result = orf_ir.Fusion(Stored("system0", text="some text"), rewriting, nothing)(TOPICS)
    assert not result.duplicated(["qid", "docno"]).any()
    assert (result["query"] == "query " + result["qid"]).all()
    assert set(result["narrative"]) == {"why"}
    assert set(result.columns) - {*TOPICS.columns, "docno", "score", "rank", "raw_score"} == {
        "text",
        "title",
    }
    pairs = list(zip(result["qid"], result["docno"], strict=True))
    assert list(result["text"].notna()) == [docno in RUNS["system0"][qid] for qid, docno in pairs]
    assert list(result["title"] == result["docno"]) == [
        docno in RUNS["system1"][qid] for qid, docno in pairs
    ]
    assert len(orf_ir.Fusion(nothing, nothing)(TOPICS)) == 0


def test_fusion_of_rerankers_after_a_first_stage():
    first = Stored("system0", text=lambda rows: rows["docno"] + "!", docid=3)(TOPICS)
    before = first.copy()
    by_number = pt.apply.doc_score(lambda row: -float(row["docno"][1:]))
    result = orf_ir.Fusion(pt.Transformer.identity(), by_number, method="borda", weights=[0, 1])(
        first
    )
    assert first.equals(before)
    assert (result["text"] == result["docno"] + "!").all()
    assert set(result["docid"]) == {3}
    assert orders(result)["0"] == sorted(RUNS["system0"]["0"], key=lambda docno: int(docno[1:]))


def test_a_scorer_that_leaves_stale_ranks_is_not_taken_for_distances():
    first = pd.DataFrame({"qid": "1", "docno": ["a", "b"], "score": [2.0, 1.0], "rank": [0, 1]})
    reversing = pt.apply.generic(lambda rows: rows.assign(score=-rows["score"]))
    assert orders(orf_ir.Fusion(reversing)(first)) == {"1": ["b", "a"]}
    rising = reversing(first)
    for step in (
        orf_ir.Fusion(pt.Transformer.identity()),
        orf_ir.Features(pt.Transformer.identity()) >> OIQReranker(),
    ):
        assert orders(step(rising)) == {"1": ["b", "a"]}
        assert orders(step(pd.concat([rising, first.assign(qid="2")]))) == {
            "1": ["b", "a"],
            "2": ["a", "b"],
        }


def test_cutoffs_compile_and_pickle():
    fusion = orf_ir.Fusion(GOOD, POOR)
    compiled = (fusion % 5).compile()
    assert (type(compiled), compiled.num_results, fusion.num_results) == (orf_ir.Fusion, 5, 1000)
    pd.testing.assert_frame_equal(
        pickle.loads(pickle.dumps(compiled))(TOPICS), (fusion % 5)(TOPICS)
    )
    assert "Fusion" in pt.schematic.draw(fusion)


@pytest.mark.parametrize(
    "pipeline",
    [
        [orf_ir.Fusion(GOOD, FAIR, method="rrf", weights=[1, 2], names=["a", "b"])],
        [orf_ir.Features(GOOD, FAIR, missing=0), orf_ir.OIQReranker(lower_is_better=[1])],
    ],
)
def test_pyterrier_can_rebuild_each_from_its_attributes(pipeline):
    original = rebuilt = TOPICS
    for step in pipeline:
        original, rebuilt = step(original), pt.inspect.transformer_apply_attributes(step)(rebuilt)
    assert orders(rebuilt) == orders(original)


def test_grid_search_tunes_the_method_and_the_weights():
    fusion = orf_ir.Fusion(GOOD, POOR)
    pt.GridSearch(
        fusion,
        {fusion: {"method": ["rrf", "combsum"], "weights": [(1, 9), (9, 1)]}},
        TOPICS,
        JUDGEMENTS,
        "map",
    )
    assert fusion.weights == (9, 1)


def test_fit_learns_from_the_given_topics_alone():
    fusion = orf_ir.Fusion(GOOD, FAIR, POOR, names=list(RUNS))
    assert isinstance(fusion, pt.Estimator)
    for start in (0, 10):
        expected = orf_ir.fit(RUNS, dict(list(QRELS.items())[start : start + 10]))
        assert fusion.fit(TOPICS[start : start + 10], JUDGEMENTS).method == expected
    assert orders(pickle.loads(pickle.dumps(fusion))(TOPICS)) == orders(orf_ir.fuse(RUNS, expected))
    with pytest.raises(orf_ir.InputError, match="fit it first"):
        orf_ir.Fusion(GOOD, method="oiq_learned")(TOPICS)
    with pytest.raises(orf_ir.InputError, match="do not match the model"):
        orf_ir.Fusion(GOOD, FAIR, POOR, method=expected)


def test_features_mark_absence():
    result = orf_ir.Features(GOOD, FAIR)(TOPICS)
    assert orders(result) == orders(orf_ir.fuse([RUNS["system0"], RUNS["system1"]]))
    pairs = list(zip(result["qid"], result["docno"], strict=True))
    expected = [
        [RUNS[name][qid].get(docno, np.nan) for name in ("system0", "system1")]
        for qid, docno in pairs
    ]
    np.testing.assert_array_equal(np.stack(result["features"]), expected)
    np.testing.assert_array_equal(
        np.stack(orf_ir.Features(GOOD, FAIR, missing=0)(TOPICS)["features"]),
        np.nan_to_num(expected),
    )


def test_features_after_a_first_stage_keep_its_rows():
    first = GOOD(TOPICS)
    result = orf_ir.Features(
        pt.apply.doc_score(lambda row: -row["score"]), pt.Transformer.identity() % 1
    )(first)
    pd.testing.assert_frame_equal(result.drop(columns="features"), first.reset_index(drop=True))
    expected = np.c_[-first["score"], first["score"].where(first["rank"] == 0)]
    np.testing.assert_array_equal(np.stack(result["features"]), expected)


def test_features_feed_learning_to_rank():
    ensemble = pytest.importorskip("sklearn.ensemble")
    learner = pt.ltr.apply_learned_model(
        ensemble.RandomForestRegressor(10, max_depth=3, random_state=0)
    )
    pipeline = orf_ir.Features(GOOD, POOR) >> learner
    pipeline.fit(TOPICS[:10], JUDGEMENTS)
    learned, poor = pt.Experiment([pipeline, POOR], TOPICS[10:], JUDGEMENTS, [AP])["AP"]
    assert learned > 2 * poor


def test_a_real_engine_in_an_experiment(demo, tmp_path):
    pisa = pytest.importorskip("pyterrier_pisa")
    index = pisa.PisaIndex(str(tmp_path / "index"), text_field="text", threads=1)
    index.index(map(json.loads, (demo / "docs.jsonl").read_text().splitlines()))
    bm25, lsa = index.bm25(), pt.Transformer.from_df(orf_ir.read_run(demo / "runs" / "lsa.trec"))
    topics = orf_ir.read_topics(demo / "topics.tsv")
    topics.loc[0, "query"] = "unheardof"
    fusion = orf_ir.Fusion(bm25, lsa, method="uir")
    offline = orf_ir.fuse([bm25(topics), lsa(topics)], "uir")
    assert orders(fusion(topics)) == orders(offline)
    measured = pt.Experiment([fusion], topics, orf_ir.read_qrels(demo / "qrels.txt"), [AP])[
        "AP"
    ].item()
    assert measured == pytest.approx(
        orf_ir.evaluate(offline, demo / "qrels.txt", "AP")["AP"].item()
    )


def test_grid_search_varies_a_branch_and_the_method_together():
    branch = Stored("system0")
    fusion = orf_ir.Fusion({"good": branch, "poor": POOR}, method="rrf", weights=(9, 1))
    grid = {branch: {"name": ["system1", "system0", "system2"]}, fusion: {"k": [1, 60]}}
    pt.GridSearch(fusion, grid, TOPICS, JUDGEMENTS, "map")
    assert branch.name == "system0"
    assert orders(fusion(TOPICS)) == orders(
        orf_ir.Fusion(GOOD, POOR, method=fusion.method, weights=(9, 1))(TOPICS)
    )


def test_fit_keeps_given_values_and_treats_objects_as_strings():
    fitted = (
        orf_ir.Fusion([GOOD, POOR], method="rrf(k=60)", weights=[1, 2])
        .fit(TOPICS, JUDGEMENTS)
        .method.method
    )
    assert (fitted.k, fitted.weights) == (60, (1, 2))
    assert (
        orf_ir.Fusion(GOOD, POOR, method=orf_ir.method("oiq_copula"))
        .fit(TOPICS, JUDGEMENTS)
        .method.name
        == "oiq_learned"
    )


def test_a_pipeline_that_starts_with_fusion_fits():
    for following in (
        lambda fusion: fusion % 10,
        lambda fusion: fusion >> pt.apply.doc_score(lambda row: len(row["docno"])),
    ):
        following(fusion := orf_ir.Fusion(GOOD, POOR)).fit(TOPICS, JUDGEMENTS)
        assert isinstance(fusion.method, orf_ir.Model)
    (orf_ir.Fusion(GOOD, POOR) % 30 >> (last := OIQReranker(["score"]))).fit(TOPICS, JUDGEMENTS)
    assert list(last.learned) == ["score"]


def test_a_saved_model_catches_swapped_branches(tmp_path):
    good, poor = GOOD, Stored("system2", score=lambda rows: rows["score"] / 100)
    orf_ir.Fusion(good, poor).fit(TOPICS, JUDGEMENTS).method.save(tmp_path / "model")
    assert len(orf_ir.Fusion(good, poor, method=orf_ir.load_model(tmp_path / "model"))(TOPICS))
    with pytest.raises(orf_ir.InputError, match="changed places"):
        orf_ir.Fusion(poor, good, method=orf_ir.load_model(tmp_path / "model"))(TOPICS)


def test_rerankers_fill_in_what_a_branch_missed():
    by_number = pt.apply.doc_score(lambda row: float(row["docno"][1:]) + len(row["query"]) * 0)
    features = orf_ir.Features(GOOD, FAIR, fill=[by_number, None])(TOPICS)
    assert len(features) == len(orf_ir.Fusion(GOOD, FAIR)(TOPICS))
    assert np.array_equal(
        np.stack(features["features"])[:, 0], features["docno"].str[1:].astype(float)
    )
    fused = orf_ir.Fusion({"a": GOOD, "b": FAIR}, fill={"a": by_number}, weights=[1, 0])(TOPICS)
    assert orders(fused) == {
        qid: sorted(docs, key=lambda d: -int(d[1:])) for qid, docs in orders(features).items()
    }


def test_a_branch_that_changes_between_two_settings_is_run_again():
    outside = {"run": GOOD}
    fusion = orf_ir.Fusion(pt.apply.generic(lambda inp: outside["run"](inp)), POOR, method="rrf")
    fusion.set_parameter("k", 10)
    fusion(TOPICS)
    outside["run"] = FAIR
    fusion.set_parameter("k", 20)
    assert orders(fusion(TOPICS)) == orders(orf_ir.Fusion(FAIR, POOR, method="rrf(k=20)")(TOPICS))


@pytest.mark.parametrize("method", ["rrf", "rrf(k=60)"])
def test_a_cross_validated_search_does_not_change_what_fit_tunes(method):
    searched = orf_ir.Fusion(GOOD, POOR, method=method)
    folds = [TOPICS[:10], TOPICS[10:]]
    pt.KFoldGridSearch(searched, {searched: {"k": [1, 60, 200]}}, folds, JUDGEMENTS, "map")
    fresh = orf_ir.Fusion(GOOD, POOR, method=method).fit(TOPICS, JUDGEMENTS)
    assert searched.fit(TOPICS, JUDGEMENTS).method == fresh.method
    assert (fresh.method.method.k == 60) == (method == "rrf(k=60)")


def test_fit_keeps_a_value_that_a_search_chose():
    fusion = orf_ir.Fusion(GOOD, POOR, method="rrf")
    fusion.set_parameter("k", 7)
    assert fusion.fit(TOPICS, JUDGEMENTS).method.method.k == 7


def test_docid_and_features_are_dropped_if_a_branch_adds_documents():
    first = Stored("system0", docid=3, features=1.0)(TOPICS)
    again = pt.apply.generic(lambda rows: Stored("system1", docid=4)(TOPICS))
    result = orf_ir.Fusion(pt.Transformer.identity(), again)(first)
    assert len(result) > len(first)
    assert not {"docid", "features"} & set(result.columns)


def test_branches_may_answer_different_queries_but_not_misspell_them():
    first = GOOD >> pt.apply.generic(lambda rows: rows[rows["qid"] == "0"])
    second = FAIR >> pt.apply.generic(lambda rows: rows[rows["qid"] == "1"])
    with pytest.warns(orf_ir.Note, match="lacks 1 of 2 queries"):
        assert set(orf_ir.Fusion(first, second)(TOPICS)["qid"]) == {"0", "1"}
    padded = Stored("system1", qid=lambda rows: "00" + rows["qid"])
    with pytest.raises(orf_ir.InputError, match="shares no query"):
        orf_ir.Fusion(GOOD, padded)(TOPICS)


def test_named_features_say_their_names_and_unnamed_ones_do_not():
    named = orf_ir.Features({"good": GOOD, "fair": FAIR})
    result = named(TOPICS)
    assert set(result["feature_names"]) == {("good", "fair")}
    assert list(result.columns) == named.transform_outputs(list(TOPICS.columns))
    assert "feature_names" not in orf_ir.Features(pt.Transformer.identity())(result).columns


def test_a_models_feedback_is_applied_once_or_asked_for():
    random = np.random.default_rng(0)
    vectors = orf_ir.Vectors([f"d{doc}" for doc in range(120)], random.normal(size=(120, 4)))
    model = replace(orf_ir.fit(RUNS, QRELS), feedback=asdict(Feedback()))
    branches = {name: Stored(name) for name in RUNS}
    with pytest.raises(orf_ir.InputError, match="fitted with feedback"):
        orf_ir.Fusion(branches, method=model)(TOPICS)
    pipeline = orf_ir.Fusion(branches, method=model) >> orf_ir.ICMFeedback(vectors=vectors)
    assert orders(pipeline(TOPICS)) == orders(orf_ir.fuse(RUNS, model, vectors=vectors))


@pytest.mark.parametrize(
    ("column", "value"), [("qid", ""), ("docno", ""), ("score", np.nan), ("rank", 0.3)]
)
def test_a_bad_value_in_a_branch_is_refused_with_the_branchs_name(column, value):
    good = pd.DataFrame({"qid": "1", "docno": ["a", "b"], "score": [2.0, 1.0], "rank": [0.0, 1.0]})
    bad = good.copy()
    bad.loc[1, column] = value
    branches = [pt.Transformer.from_df(frame, uniform=True) for frame in (good, bad)]
    with pytest.raises(orf_ir.InputError, match=f"run 'run2'.*the {column}"):
        orf_ir.Fusion(branches)(pd.DataFrame({"qid": ["1"]}))


def test_results_do_not_share_their_column_names():
    fusion = orf_ir.Fusion([pt.Transformer.from_df(as_frame(run)) for run in RUNS.values()])
    first = fusion(TOPICS)
    first.columns.name = "changed"
    with contextlib.suppress(ValueError):  # later releases of pandas forbid it
        first.columns.values[0] = "topic"
    second = fusion(TOPICS)
    assert (second.columns.name, second.columns[0]) == (None, "qid")
