"""Fitting `Fusion >> ICMFeedback`, and the one file that holds the result."""

import json
import pickle

import pandas as pd
import pyterrier as pt
import pytest
from samples import as_frame, orders
from themed import COLLECTION, RUNS, qrels, topics_frame

import orf_ir
from orf_ir.transformers.pipelines import Pipeline

TOPICS = topics_frame()
INDEX = COLLECTION.index
# What the fusion puts first is relevant, so feedback can only do harm.
AGAINST_FEEDBACK = orf_ir.fuse(RUNS, "oiq_copula(weights=[9, 1])", 3)[["qid", "docno"]].assign(
    label=1
)


class Stored(pt.Transformer):
    def __init__(self, name, path="/somewhere/private"):
        self.name = name
        self.path = path
        self.calls = 0

    def transform(self, inp):
        self.calls += 1
        return inp.merge(as_frame(RUNS[self.name]), on="qid")

    def __repr__(self):
        return f"Stored({self.path}/{self.name})"


def hybrid(**options):
    return orf_ir.Fusion({name: Stored(name) for name in RUNS}, **options)


def with_column(name, cells):
    return pt.apply.generic(lambda results: results.assign(**{name: results["docno"].map(cells)}))


@pytest.fixture(scope="module")
def tuned():
    return orf_ir.fit(RUNS, AGAINST_FEEDBACK, index=INDEX)


@pytest.mark.parametrize("kind", ["index", "vectors"])
def test_with_no_qrels_a_pipeline_gets_the_model_that_runs_get(kind):
    source = COLLECTION.source(kind)
    fusion = hybrid()
    pipeline = (fusion >> orf_ir.ICMFeedback(**source)).fit(TOPICS)
    assert [branch.calls for branch in fusion.transformers] == [1, 1]
    assert fusion.method == orf_ir.fit(RUNS, **source)
    assert fusion.method == orf_ir.fit(
        {name: Stored(name) for name in RUNS}, topics=TOPICS, **source
    )
    assert orders(pipeline(TOPICS)) == orders(orf_ir.fuse(RUNS, fusion.method, **source))


def test_texts_or_vectors_in_columns_serve_too_whatever_is_cut_off():
    vectors = dict(zip(COLLECTION.texts, COLLECTION.matrix, strict=True))
    by_vectors = hybrid(num_results=5) >> with_column("doc_vec", vectors) >> orf_ir.ICMFeedback()
    by_texts = hybrid() % 5 >> with_column("text", COLLECTION.texts) >> orf_ir.ICMFeedback()
    expected = orf_ir.fit(RUNS, vectors=COLLECTION.vectors).method.weights
    assert by_vectors.fit(TOPICS)[0].method.method.weights == pytest.approx(expected, abs=1e-4)
    assert by_texts.fit(TOPICS)[0].method.method.weights[0] > 0.8


def test_with_qrels_the_feedback_is_tuned_as_it_is_for_runs(tuned):
    feedback = orf_ir.ICMFeedback(INDEX)
    pipeline = (hybrid() >> feedback).fit(TOPICS, AGAINST_FEEDBACK)
    assert pipeline[0].method == tuned
    assert feedback.feedback_weight == tuned.feedback["feedback_weight"] < 0.45


def test_refitting_keeps_what_was_given_and_forgets_what_was_tuned():
    pipeline = hybrid() >> orf_ir.ICMFeedback(INDEX, smoothing=0.9)
    pipeline.fit(TOPICS, AGAINST_FEEDBACK)
    assert (pipeline[1].smoothing, pipeline[1].feedback_weight < 0.45) == (0.9, True)
    model = pipeline.fit(TOPICS)[0].method
    assert (model.feedback["smoothing"], model.feedback["feedback_weight"]) == (0.9, 0.45)
    assert pipeline[1].feedback_weight == 0.45


def test_one_file_with_no_paths_ranks_the_same_through_every_interface(tmp_path):
    fitted = hybrid() >> orf_ir.ICMFeedback(INDEX, feedback=4)
    fitted.fit(TOPICS, AGAINST_FEEDBACK).save(tmp_path / "model.json")
    assert "somewhere" not in (tmp_path / "model.json").read_text()
    model, expected = orf_ir.load_model(tmp_path / "model.json"), orders(fitted(TOPICS))
    assert model == fitted[0].method

    branches = {name: Stored(name, "/elsewhere") for name in reversed(RUNS)}
    feedback = orf_ir.ICMFeedback(INDEX)
    loaded = orf_ir.Fusion(branches, method=model) >> feedback
    plain = pt.Transformer.identity() >> loaded
    for pipeline in (loaded, plain, loaded.compile(), pickle.loads(pickle.dumps(loaded))):
        assert orders(pipeline(TOPICS)) == expected
    assert orders(pd.DataFrame(loaded(TOPICS.to_dict("records")))) == expected
    assert orders(orf_ir.fuse(RUNS, model, index=INDEX)) == expected
    live = orf_ir.fuse_query({name: run["0"] for name, run in RUNS.items()}, model, index=INDEX)
    assert [docno for docno, _ in live] == expected["0"]
    assert feedback.feedback == 10, "the user's own stage may be part of other pipelines"


def test_a_models_feedback_is_never_dropped_in_silence(tuned):
    fusion = hybrid(method=tuned)
    assert len((fusion >> orf_ir.ICMFeedback(INDEX))(TOPICS))
    hits = {name: run["0"] for name, run in RUNS.items()}
    for rank in (
        lambda: fusion(TOPICS),
        lambda: (fusion % 5)(TOPICS),
        lambda: orf_ir.fuse(RUNS, tuned),
        lambda: orf_ir.fuse_query(hits, tuned),
    ):
        with pytest.raises(orf_ir.InputError, match="without_feedback"):
            rank()
    alone = tuned.without_feedback()
    assert orders(hybrid(method=alone)(TOPICS)) == orders(orf_ir.fuse(RUNS, tuned.method))
    with pytest.warns(orf_ir.Note, match="new one has no feedback"):
        orf_ir.fit(RUNS, qrels(), tuned)
    with pytest.warns(orf_ir.Note, match="new one has no feedback"):
        fusion.fit(TOPICS, qrels())


def test_a_model_that_is_set_later_brings_its_feedback(tuned):
    pipeline = hybrid() >> orf_ir.ICMFeedback(INDEX)
    pipeline[0].method = tuned
    assert orders(pipeline(TOPICS)) == orders(orf_ir.fuse(RUNS, tuned, index=INDEX))


def test_a_pipeline_that_starts_with_another_stage_is_built_by_name():
    pipeline = Pipeline(pt.Transformer.identity(), hybrid(), orf_ir.ICMFeedback(INDEX))
    assert pipeline.fit(TOPICS)[1].method == orf_ir.fit(RUNS, index=INDEX)


def test_with_no_qrels_other_learners_stay_as_they_are():
    reranker = orf_ir.OIQReranker("score")
    assert (hybrid() >> orf_ir.ICMFeedback(INDEX) >> reranker).fit(TOPICS)[0].method.feedback
    assert reranker.learned is None
    for learner in (hybrid(), hybrid() >> reranker):
        with pytest.raises(orf_ir.InputError, match="ICMFeedback"):
            learner.fit(TOPICS)


def test_a_compiled_pipeline_fits_both_its_learners():
    def two_learners():
        return hybrid() >> orf_ir.OIQReranker(["score", "raw_score"]) % 20

    plain, compiled = two_learners(), two_learners().compile()
    for pipeline in (plain, compiled):
        pipeline.fit(TOPICS, qrels())
    assert compiled[1].learned == plain[1].learned is not None
    assert orders(compiled(TOPICS)) == orders(plain(TOPICS))


def test_only_one_fitted_fusion_goes_into_a_file(tmp_path):
    pipeline = hybrid() >> orf_ir.OIQReranker("score")
    with pytest.raises(orf_ir.InputError, match="call fit first"):
        pipeline.save(tmp_path / "model.json")
    with pytest.raises(orf_ir.InputError, match="one by one"):
        pipeline.fit(TOPICS, qrels()).save(tmp_path / "model.json")


def test_version_2_descriptions_still_catch_a_swap_and_are_not_written_again(tmp_path):
    branches = [Stored(name) for name in RUNS]
    orf_ir.Fusion(branches).fit(TOPICS, qrels()).method.save(tmp_path / "model.json")
    stored = json.loads((tmp_path / "model.json").read_text())
    old = stored | {"version": 2, "sources": list(map(repr, branches))}
    (tmp_path / "old.json").write_text(json.dumps(old))
    model = orf_ir.load_model(tmp_path / "old.json")
    with pytest.raises(orf_ir.InputError, match="changed places"):
        orf_ir.Fusion(branches[::-1], method=model)
    model.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == stored


def test_an_index_of_other_documents_is_refused_through_both_interfaces():
    other = orf_ir.TermIndex.from_documents([{"docno": "x", "text": "ocean tides"}])
    with pytest.raises(orf_ir.InputError, match="holds none of the documents"):
        orf_ir.fit(RUNS, index=other)
    with pytest.raises(orf_ir.InputError, match="holds none of the documents"):
        (hybrid() >> orf_ir.ICMFeedback(other)).fit(TOPICS)


def test_judging_only_the_first_documents_does_not_turn_the_feedback_off():
    shallow = AGAINST_FEEDBACK.assign(label=[1, 1, 0] * len(TOPICS))
    with pytest.warns(orf_ir.Note, match="feedback is not tuned"):
        model = orf_ir.fit(RUNS, shallow, index=INDEX)
    assert model.feedback == orf_ir.fit(RUNS, index=INDEX).feedback
    assert (hybrid() >> orf_ir.ICMFeedback(INDEX)).fit(TOPICS, shallow)[0].method == model


def test_a_passed_value_beats_the_models_even_if_it_is_the_default(tuned):
    assert tuned.feedback["feedback_weight"] != 0.45
    passed = orf_ir.ICMFeedback(INDEX, feedback_weight=0.45, smoothing=0.7)
    expected = hybrid(method=tuned.without_feedback()) >> orf_ir.ICMFeedback(INDEX)
    assert (hybrid(method=tuned) >> passed)(TOPICS).equals(expected(TOPICS))


def test_after_fitting_no_feedback_documents_still_means_no_smoothing():
    pipeline = (hybrid() >> orf_ir.ICMFeedback(INDEX)).fit(TOPICS)
    fused = orders(pipeline[0](TOPICS))
    assert orders(pipeline(TOPICS)) != fused
    pipeline[1].set_parameter("feedback", 0)
    assert orders(pipeline(TOPICS)) == fused


def test_a_model_brings_the_language_of_its_texts(tmp_path):
    # Only German takes a word with either ending for one term.
    texts = {
        docno: " ".join(word + ("jed", "jedem")[len(text) % 2] for word in text.split())
        for docno, text in COLLECTION.texts.items()
    }
    add_text = with_column("text", texts)
    fitted = (hybrid() >> add_text >> orf_ir.ICMFeedback(language="de")).fit(TOPICS)
    fitted.save(tmp_path / "model.json")
    model = orf_ir.load_model(tmp_path / "model.json")

    def ranking(**options):
        return orders((hybrid(method=model) >> add_text >> orf_ir.ICMFeedback(**options))(TOPICS))

    assert ranking() == orders(fitted(TOPICS)) != ranking(language="en")
    qid = TOPICS["qid"][0]
    hits = {name: run[qid] for name, run in RUNS.items()}
    assert [docno for docno, _ in orf_ir.fuse_query(hits, model, texts=texts)] == ranking()[qid]


def test_weighing_the_runs_spends_no_calls_of_a_reranker():
    calls = []
    reranker = pt.apply.generic(lambda results: calls.append(len(results)) or results)
    (hybrid() >> orf_ir.BudgetReranker(reranker) >> orf_ir.ICMFeedback(INDEX)).fit(TOPICS)
    assert calls == []
