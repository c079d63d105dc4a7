"""Weights from the documents that each run lists."""

import numpy as np
import pyterrier as pt
import pytest
from samples import as_frame, orders, values
from themed import COLLECTION, N_DOCUMENTS, RUNS, Themed, noisy_run, qrels, run_of, topics_frame

import orf_ir
from orf_ir.learning.label_free import RunEvidence

SOURCES = ["index", "vectors"]
GRADED = {"good": noisy_run(0.55, 1), "fair": noisy_run(0.7, 2), "poor": noisy_run(1.2, 3)}


def weights(runs, kind="index", collection=COLLECTION):
    model = orf_ir.fit(runs, **collection.source(kind))
    return dict(zip(model.runs, model.method.weights, strict=True))


def by_length(docnos, texts):
    return {docno: float(len(texts[docno].split())) for docno in docnos}


@pytest.mark.parametrize("kind", [*SOURCES, "both"])
def test_the_better_run_gets_more_and_the_ranking_gains_on_other_topics(kind):
    source = COLLECTION.source(kind)
    model = orf_ir.fit(RUNS, **source)
    assert model.method.weights[0] > 0.8
    unseen = range(20, 40)
    runs = {"strong": noisy_run(0.35, 3, unseen), "weak": noisy_run(1.2, 4, unseen)}
    rankings = [orf_ir.fuse(runs, model, **source), orf_ir.fuse(runs, **source)]
    weighted, equal = orf_ir.evaluate(rankings, qrels(unseen), "AP")["AP"]
    assert weighted > equal + 0.03


def test_any_number_of_runs_is_weighed_the_same_in_any_order():
    found = weights(GRADED)
    assert found["good"] > found["fair"] > found["poor"]
    assert sum(found.values()) == pytest.approx(1, abs=1e-5)
    assert weights(dict(reversed(GRADED.items()))) == found


@pytest.mark.parametrize("kind", SOURCES)
def test_a_run_and_its_copy_get_equal_weights(kind):
    assert weights({"a": RUNS["weak"], "b": RUNS["weak"]}, kind) == {"a": 0.5, "b": 0.5}


def junk_runs():
    random = np.random.default_rng(0)
    lengths = np.array([len(text.split()) for text in COLLECTION.texts.values()])
    return {
        "random": run_of(lambda topic: random.random(N_DOCUMENTS)),
        # Its documents are as coherent as any good run's, but are those of another topic.
        "constant": dict.fromkeys(RUNS["strong"], noisy_run(0.1, 0, [30])["30"]),
        "longest": run_of(lambda topic: lengths),
        "longest of the candidates": {
            qid: by_length(docs, COLLECTION.texts) for qid, docs in RUNS["strong"].items()
        },
    }


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("junk", junk_runs())
def test_a_junk_run_gets_little(junk, kind):
    assert weights({"good": RUNS["strong"], "junk": junk_runs()[junk]}, kind)["junk"] < 0.1


@pytest.mark.parametrize(
    ("junk", "habit"),
    [("constant", "lists the same documents"), ("longest of the candidates", "the longest first")],
)
def test_a_run_that_ignores_the_query_is_named(junk, habit):
    with pytest.warns(orf_ir.Note, match=f"junk .*{habit}"):
        weights(RUNS | {"junk": junk_runs()[junk]})


@pytest.mark.parametrize("kind", SOURCES)
def test_near_duplicates_at_the_top_do_not_make_a_run_coherent(kind):
    random = np.random.default_rng(0)
    texts, rows, weak = dict(COLLECTION.texts), list(COLLECTION.matrix), {}
    for qid, docs in RUNS["weak"].items():
        best = max(docs, key=docs.get)
        copies = [f"{qid}-copy{number}" for number in range(9)]
        weak[qid] = docs | dict.fromkeys(copies, docs[best])
        for docno in copies:
            texts[docno] = f"{texts[best]} g{random.integers(2000)}"
            rows.append(rows[int(best[1:])] + 0.05 * random.normal(size=32))
    found = weights(RUNS | {"weak": weak}, kind, Themed(texts, np.array(rows)))
    assert found["weak"] == pytest.approx(weights(RUNS, kind)["weak"], abs=0.05)


def test_very_long_documents_at_the_top_do_not_make_a_run_coherent():
    random = np.random.default_rng(0)
    long_texts = {
        f"long{number}": " ".join(f"g{word}" for word in random.integers(0, 20000, 3000))
        for number in range(60)
    }
    weak = {
        qid: docs | dict.fromkeys(random.permutation(list(long_texts))[:4], 100.0)
        for qid, docs in RUNS["weak"].items()
    }
    collection = Themed(COLLECTION.texts | long_texts, np.ones((N_DOCUMENTS + 60, 1)))
    assert weights(RUNS | {"weak": weak}, "index", collection)["weak"] < 0.2


def test_too_few_topics_keep_equal_weights_with_a_note():
    runs = {name: dict(list(run.items())[:9]) for name, run in RUNS.items()}
    with pytest.warns(orf_ir.Note, match="too few topics.*equal weights.*there are 9"):
        model = orf_ir.fit(runs, index=COLLECTION.index)
    fused = [orf_ir.fuse(runs, one, index=COLLECTION.index) for one in (model, "oiq_copula")]
    assert orders(fused[0]) == orders(fused[1])


def test_with_qrels_too_few_topics_are_noted_too():
    runs = {name: dict(list(run.items())[:9]) for name, run in RUNS.items()}
    with pytest.warns(orf_ir.Note, match="too few topics to weigh"):
        orf_ir.fit(runs, qrels(range(9)), index=COLLECTION.index)


@pytest.mark.parametrize(
    ("repetition", "expected"),
    [
        ((0.78, 0.81), [0.5, 0.5]),
        ((0.70, 0.79), [0.5, 0.5]),
        ((1, 1), [0.5, 0.5]),
        ((0.5, 0.8), [2 / 3, 1 / 3]),
        ((0.7, 1), [100 / 101, 1 / 101]),
    ],
)
def test_queries_that_a_log_repeats_count_against_no_run(repetition, expected):
    took_part = np.ones((20, 2), bool)
    no_figures, no_length_order = np.zeros((20, 2, 4)), np.zeros((20, 2))
    repeats = took_part * np.array(repetition)
    evidence = RunEvidence(took_part, took_part[:, 0], no_figures, no_length_order, repeats)
    assert evidence.weights() == pytest.approx(expected, abs=1e-6)


def test_a_run_with_too_few_hits_counts_as_average():
    short = {qid: dict(list(docs.items())[:3]) for qid, docs in RUNS["strong"].items()}
    with pytest.warns(orf_ir.Note, match="short has too few known documents"):
        found = weights(GRADED | {"short": short})
    assert found["good"] > found["short"] > found["poor"]


def test_missing_topics_and_unknown_documents_are_passed_over():
    strong = {qid: docs | {"unknown": 100.0} for qid, docs in list(RUNS["strong"].items())[3:]}
    with pytest.warns(orf_ir.Note, match="lacks"):
        assert weights(RUNS | {"strong": strong})["strong"] > 0.8


def test_a_query_ranks_the_same_alone_in_a_batch_and_live(tmp_path):
    source = COLLECTION.source("both")
    orf_ir.fit(RUNS, **source).save(tmp_path / "model.json")
    model = orf_ir.load_model(tmp_path / "model.json")
    batch = orders(orf_ir.fuse(RUNS, model, **source))["3"]
    alone = {name: {"3": run["3"]} for name, run in RUNS.items()}
    live = orf_ir.fuse_query({name: run["3"] for name, run in RUNS.items()}, model, **source)
    assert orders(orf_ir.fuse(alone, model, **source))["3"] == batch == [hit[0] for hit in live]


def test_the_command_needs_no_qrels(cli, tmp_path):
    COLLECTION.index.save(tmp_path / "terms")
    (tmp_path / "runs").mkdir()
    for name, run in RUNS.items():
        orf_ir.write_run(as_frame(run), tmp_path / "runs" / name)
    command = ["fit", tmp_path / "runs", "-o", tmp_path / "model.json"]
    assert "--qrels, --index or --vectors" in cli(*command, status=2).err
    assert "weighted strong 0.9" in cli(*command, "--index", tmp_path / "terms").err
    model = orf_ir.load_model(tmp_path / "model.json")
    assert model == orf_ir.fit(RUNS, index=COLLECTION.index)


def test_other_methods_take_the_weights_or_say_why_not():
    expected = tuple(weights(RUNS).values())
    assert orf_ir.fit(RUNS, method="rrf(k=5)", index=COLLECTION.index).method == orf_ir.method(
        "rrf", k=5, weights=expected
    )
    with pytest.warns(orf_ir.Note, match="no open weights"):
        given = orf_ir.fit(RUNS, method="rrf(weights=[1, 2])", index=COLLECTION.index)
    assert given.method.weights == (1, 2)
    with pytest.raises(orf_ir.InputError, match="posfuse learns from qrels"):
        orf_ir.fit(RUNS, method="posfuse", index=COLLECTION.index)
    with pytest.raises(orf_ir.InputError, match="needs qrels, or else the documents"):
        orf_ir.fit(RUNS)


def share_of_first(model):
    """The first run's share of the squared score, for documents that only one run lists."""
    scores = values({name: {"1": {name: 1.0}} for name in model.runs}, model.without_feedback())
    squares = [scores["1", name] ** 2 for name in model.runs]
    return squares[0] / sum(squares)


@pytest.mark.parametrize("method", ["oiq_learned", "oiq_copula"])
def test_one_judged_topic_leaves_the_weights_near_those_from_all_the_documents(method):
    """The one label favours neither run, since both list the document first."""
    runs = {name: run | {"0": run["0"] | {"d0": 9.0}} for name, run in RUNS.items()}
    refined = orf_ir.fit(runs, {"0": {"d0": 1}}, method, index=COLLECTION.index)
    assert share_of_first(refined) == pytest.approx(weights(runs)["strong"], abs=0.03)
    assert share_of_first(orf_ir.fit(runs, {"0": {"d0": 1}}, method)) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("method", ["oiq_learned", "oiq_copula"])
def test_enough_labels_overrule_the_documents(method):
    contrary = {qid: dict.fromkeys(list(docs)[:10], 1) for qid, docs in RUNS["weak"].items()}
    assert share_of_first(orf_ir.fit(RUNS, contrary, method, index=COLLECTION.index)) < 0.3


def test_each_collection_of_a_suite_is_read_from_its_own_index():
    def renamed(mapping):
        return {qid: {f"x{d}": value for d, value in docs.items()} for qid, docs in mapping.items()}

    other = Themed({f"x{d}": text for d, text in COLLECTION.texts.items()}, COLLECTION.matrix)
    labels = qrels(range(4))
    first = {"runs": RUNS, "qrels": labels, "index": COLLECTION.index}
    runs = {name: renamed(run) for name, run in RUNS.items()}
    second = {"runs": runs, "qrels": renamed(labels), "index": other.index}
    model = orf_ir.fit(suite={"first": first, "second": second})
    assert model.feedback is not None
    assert share_of_first(model) > 0.8
    with pytest.raises(orf_ir.InputError, match="holds none of the documents"):
        orf_ir.fit(suite={"first": first, "second": second | {"index": COLLECTION.index}})


def test_of_very_many_topics_runs_and_pipelines_read_the_same_sample(monkeypatch):
    everything = orf_ir.fit(GRADED, index=COLLECTION.index)
    monkeypatch.setattr("orf_ir.learning.label_free._MOST_TOPICS", 11)
    branches = {name: pt.Transformer.from_df(as_frame(run)) for name, run in GRADED.items()}
    pipeline = orf_ir.Fusion(branches) >> orf_ir.ICMFeedback(COLLECTION.index)
    from_sample = pipeline.fit(topics_frame()[::-1])[0].method
    assert from_sample == orf_ir.fit(GRADED, index=COLLECTION.index) != everything
