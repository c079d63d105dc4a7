import io
import pickle

import naive_text
import numpy as np
import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest
from samples import orders
from scipy import stats

import orf_ir
from orf_ir import ICMFeedback, InputError, Note, TermIndex, Vectors
from orf_ir.icm.standardising import best


@pytest.fixture(scope="module")
def vectors(corpus):
    """Each of the four themes has a centre of its own."""
    random = np.random.default_rng(0)
    matrix = random.normal(size=(4, 16))[np.arange(240) % 4] + random.normal(size=(240, 16))
    return Vectors([document["docno"] for document in corpus], matrix.astype(np.float16))


@pytest.fixture
def ranked(candidates):
    rows = candidates[candidates["docno"] != "d239"].drop(columns=["query", "rank"])
    return rows.assign(score=np.random.default_rng(2).exponential(size=len(rows))).reset_index(
        drop=True
    )


def scores(results, like):
    return like[["qid", "docno"]].merge(results)["raw_score"].to_numpy()


@pytest.mark.parametrize("sources", ["terms", "vectors", "both"])
@pytest.mark.parametrize("given", [(), (4, 9, 0.6, 0.3, 0.2)])
def test_scores_follow_the_formulas(corpus, term_index, vectors, ranked, sources, given):
    results = ranked[ranked["qid"] == "1"]
    terms = None if sources == "vectors" else naive_text.Naive(corpus).matrix(results["docno"])
    rows = (
        None
        if sources == "terms"
        else vectors.matrix[results["docno"].str[1:].astype(int)].astype(float)
    )
    names = ("feedback", "feedback_terms", "feedback_weight", "vector_share", "smoothing")
    step = ICMFeedback(
        (terms is not None and term_index) or None, (rows is not None and vectors) or None
    )
    for name, value in zip(names, given, strict=False):
        step.set_parameter(name, value)
    errors = np.abs(
        scores(step(results), results)
        - naive_text.feedback(results["score"].to_numpy(), terms, rows, *given)
    )
    # Vectors are rounded to 11 bits for the neighbours, which can swap a tenth neighbour with the eleventh.
    assert np.percentile(errors, 100 if rows is None else 95) < (1e-5 if rows is None else 2e-3)


def test_batching_and_row_order_change_no_bit(term_index, vectors, ranked):
    step, tied = ICMFeedback(term_index, vectors), ranked.assign(score=ranked["score"].round(1))
    alone = pd.concat(
        [step(rows.sample(frac=1, random_state=0)) for _, rows in tied.groupby("qid", sort=False)]
    )
    pd.testing.assert_frame_equal(alone.reset_index(drop=True), step(tied), check_exact=True)


def test_documents_on_the_best_ones_theme_rise(term_index, vectors, ranked):
    results = ranked[ranked["qid"] == "1"].sort_values("score", ascending=False)
    on_theme = results["docno"].str[1:].astype(int) % 4 == 0
    results.loc[results.index[on_theme][:5], "score"] += 3
    top = ICMFeedback(term_index, vectors)(results)["docno"][:30].str[1:].astype(int)
    assert (top % 4 == 0).mean() > 0.7


def test_a_document_with_no_content_keeps_its_rank(term_index, vectors, ranked):
    results = ranked[ranked["qid"] == "1"].sort_values("score", ascending=False, ignore_index=True)
    results.loc[[0, 7, 219], "docno"] = ["new0", "new7", "new219"]
    with pytest.warns(Note, match="lacks 3 of 220 documents, such as 'new0'"):
        order = orders(ICMFeedback(term_index, vectors)(results))["1"]
    assert [order.index(f"new{rank}") for rank in (0, 7, 219)] == [0, 7, 219]
    assert order != results["docno"].tolist()


def test_the_others_score_as_if_a_document_with_no_content_were_absent(term_index, vectors, ranked):
    results, step = ranked[ranked["qid"] == "1"], ICMFeedback(term_index, vectors)
    stranger = pd.DataFrame({"qid": ["1"], "docno": "new", "score": 9.0})
    np.testing.assert_array_equal(
        scores(step(pd.concat([results, stranger])), results), scores(step(results), results)
    )
    in_column = results.merge(
        pd.DataFrame({"docno": vectors.docnos, "doc_vec": list(vectors.matrix)})
    )
    found = ICMFeedback(term_index)(pd.concat([in_column, stranger]))
    np.testing.assert_array_equal(scores(found, results), scores(step(results), results))


def test_a_document_that_one_source_lacks_is_as_good_there_as_it_stood(term_index, vectors, ranked):
    results = ranked[ranked["qid"] == "1"]
    rows, known = results["docno"].str[1:].astype(int).to_numpy(), np.arange(len(results)) >= 30
    partial = Vectors(results["docno"][known], vectors.matrix[rows[known]])
    step = ICMFeedback(term_index, partial, feedback_weight=1, vector_share=1, smoothing=0)
    found = scores(step(results), results)
    line = stats.linregress(stats.zscore(results["score"])[~known], found[~known])
    assert (line.rvalue, line.intercept, line.slope) == pytest.approx(
        (1, found[known].mean(), found[known].std())
    )


def test_a_term_that_one_document_holds_lifts_nothing():
    texts = {"best": "common unique", "alike": "common", "other": "apart", "last": "apart"}
    index = TermIndex.from_documents(
        {"docno": docno, "text": text} for docno, text in texts.items()
    )
    results = pd.DataFrame({"qid": "1", "docno": list(texts), "score": [9, 1, 1, 0]})
    assert orders(ICMFeedback(index, feedback=1, feedback_weight=1)(results))["1"][:2] == [
        "alike",
        "best",
    ]


def test_candidates_past_the_first_thousand_do_not_move_those():
    random = np.random.default_rng(0)
    results = pd.DataFrame(
        {"qid": "1", "docno": list(map(str, range(1500))), "score": -np.log(np.arange(1, 1501))}
    )
    step = ICMFeedback(
        vectors=Vectors(
            results["docno"], random.normal(size=(1500, 8)) + results[["score"]].to_numpy()
        ),
        smoothing=0,
    )
    assert scores(step(results), results[:1000]) == pytest.approx(
        scores(step(results[:1000]), results[:1000]), abs=1e-4
    )


@pytest.mark.parametrize("filled", [5, 5000])
def test_the_best_of_a_whole_collection_are_those_of_a_sort(filled):
    values = np.random.default_rng(0).permutation(
        np.append(np.arange(filled) // 3 + 1.0, np.zeros(30_000))
    )
    assert list(best(values, 10, with_ties=True)) == list(
        np.flatnonzero(stats.rankdata(-values, "min") <= 10)
    )
    assert list(best(values, 10, with_ties=False)) == list(
        np.flatnonzero(stats.rankdata(-values, "max") <= 10)
    )


def test_no_match_at_all_is_an_error(term_index, vectors, ranked):
    for step in (ICMFeedback(term_index), ICMFeedback(vectors=vectors)):
        with pytest.raises(InputError, match=r"none of the documents.*upper and lower case"):
            step(ranked.assign(docno=ranked["docno"].str.upper()))
    with pytest.raises(InputError, match="not a number"):
        ICMFeedback(term_index)(ranked.assign(score=np.nan))


@pytest.mark.parametrize("given", [[1.0], [2, 2, 2], [1, -np.inf, 0], [1e300, 0, -1e300]])
def test_odd_scores_give_finite_ones(term_index, vectors, given):
    results = pd.DataFrame({"qid": "1", "docno": ["d1", "d2", "d3"][: len(given)], "score": given})
    assert np.isfinite(ICMFeedback(term_index, vectors)(results)["raw_score"]).all()


def test_vectors_in_every_form_score_alike(vectors, ranked, tmp_path):
    expected, docnos, matrix = ICMFeedback(vectors=vectors)(ranked), vectors.docnos, vectors.matrix
    np.save(tmp_path / "matrix.npy", matrix)
    np.savez(tmp_path / "both.npz", docnos=docnos, vectors=matrix)
    (tmp_path / "docnos").write_text("\n".join(docnos))
    mapped, table = (
        Vectors(tmp_path / "docnos", tmp_path / "matrix.npy"),
        pd.DataFrame({"docno": docnos, "doc_vec": list(matrix)}),
    )
    assert not mapped.matrix.flags.writeable
    saved = vectors.save(tmp_path / "folder")
    assert (saved.matrix.dtype, len(pickle.dumps(saved)) < 500) == (np.float16, True)
    for source in (
        mapped,
        saved,
        tmp_path / "folder",
        tmp_path / "both.npz",
        table,
        Vectors(docnos, matrix.astype(float)),
    ):
        pd.testing.assert_frame_equal(
            pickle.loads(pickle.dumps(ICMFeedback(vectors=source)))(ranked), expected
        )
    pd.testing.assert_frame_equal(
        ICMFeedback()(ranked.merge(table)).drop(columns="doc_vec"), expected
    )


def test_a_flex_index_stands_in_for_vectors(vectors, ranked, tmp_path):
    flex = pytest.importorskip("pyterrier_dr").FlexIndex(str(tmp_path / "flex"), verbose=False)
    flex.index(
        {"docno": docno, "doc_vec": row}
        for docno, row in zip(vectors.docnos, np.float32(vectors.matrix), strict=True)
    )
    for source in (flex, tmp_path / "flex"):
        pd.testing.assert_frame_equal(
            ICMFeedback(vectors=source)(ranked), ICMFeedback(vectors=vectors)(ranked)
        )


def test_bad_vectors_are_named_and_no_pickle_is_loaded(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[1.0], None], object))
    for docnos, matrix, cause in [
        (["a"], np.eye(2), "1 docnos for 2 vectors"),
        (["a", "a"], np.eye(2), "more than one vector"),
        (["a", "b"], [1, 2], "a row for each document"),
        (["a", "b"], tmp_path / "objects.npy", "cannot use"),
    ]:
        with pytest.raises(InputError, match=cause):
            Vectors(docnos, matrix)
    np.savez(tmp_path / "objects.npz", docnos=np.array(["a", "b"], object), vectors=np.eye(2))
    (tmp_path / "pickled.npy").write_bytes(pickle.dumps(np.eye(2)))
    for load in (
        lambda: Vectors.load(tmp_path / "objects.npz"),
        lambda: Vectors(["a", "b"], tmp_path / "pickled.npy"),
    ):
        with pytest.raises(InputError, match="pickle"):
            load()


def test_every_interface_gives_one_ranking(cli, demo, tmp_path):
    cli("index", demo / "docs.jsonl", "-o", tmp_path / "terms")
    content = {
        "index": tmp_path / "terms",
        "vectors": Vectors(demo / "docs.jsonl", demo / "doc_vectors.npy"),
    }
    flags = [
        "--index",
        tmp_path / "terms",
        "--vectors",
        demo / "doc_vectors.npy",
        "--docnos",
        demo / "docs.jsonl",
    ]
    expected = orders(orf_ir.fuse(demo / "runs", **content))
    assert expected != orders(orf_ir.fuse(demo / "runs"))
    branches = [pt.Transformer.from_df(orf_ir.read_run(path)) for path in (demo / "runs").iterdir()]
    assert (
        orders(
            (orf_ir.Fusion(branches) >> ICMFeedback(**content))(
                orf_ir.read_topics(demo / "topics.tsv")
            )
        )
        == expected
    )
    printed = pd.read_csv(
        io.StringIO(cli("fuse", demo / "runs", *flags).out), sep=" ", header=None, dtype=str
    )
    assert orders(printed.rename(columns={0: "qid", 2: "docno"})) == expected
    assert orders(orf_ir.fuse(demo / "runs", depth=3, **content)) == {
        qid: docs[:3] for qid, docs in expected.items()
    }
    assert list(orf_ir.explain(demo / "runs", "1", **content).documents.index) == expected["1"][:10]
    plain, explained = (
        orders(orf_ir.fuse(demo / "runs"))["1"],
        orf_ir.explain(demo / "runs", "1", **content).documents,
    )
    assert list(explained["rank_before_feedback"]) == [
        plain.index(docno) + 1 for docno in explained.index
    ]
    table = orf_ir.compare(
        demo / "runs", demo / "qrels.txt", ["oiq_copula"], depth=None, **content
    ).table
    fused = orf_ir.evaluate(orf_ir.fuse(demo / "runs", **content), demo / "qrels.txt")
    assert table.loc["oiq_copula + feedback", "AP"] == fused["AP"].item()


def test_compare_adds_feedback_to_the_two_defaults(demo):
    index = TermIndex.from_documents(demo / "docs.jsonl")
    table = orf_ir.compare(demo / "runs", demo / "qrels.txt", folds=2, index=index).table
    assert list(table.filter(like="feedback", axis=0).index) == [
        "oiq_copula + feedback",
        "oiq_learned + feedback",
    ]


def test_fitting_keeps_the_feedbacks_defaults_where_gains_are_within_noise(term_index, ranked):
    """Two topics have one ranking and opposite labels, so a change that helps one harms the other."""
    one = ranked[ranked["qid"] == "1"]
    run, top = pd.concat([one, one.assign(qid="2")]), one["docno"].tolist()
    qrels = {"1": dict.fromkeys(top[::2], 1), "2": dict.fromkeys(top[1::2], 1)}
    tuned = orf_ir.fit([run], qrels, "rrf(k=60, weights=[1])", index=term_index).feedback
    assert (tuned["feedback_weight"], tuned["smoothing"]) == (0.45, 0.7)


def test_fitting_turns_down_feedback_that_misleads(term_index, ranked, tmp_path):
    run = pd.concat(
        [
            ranked.assign(
                qid=ranked["qid"] + copy,
                score=ranked["score"].sample(frac=1, random_state=ord(copy)).to_numpy(),
            )
            for copy in "abc"
        ]
    )
    qrels = orf_ir.fuse([run], depth=20)[["qid", "docno"]].assign(label=1)
    orf_ir.fit([run], qrels, "oiq_copula", index=term_index).save(tmp_path / "model")
    model = orf_ir.load_model(tmp_path / "model")
    assert (model.feedback["feedback_weight"], model.feedback["smoothing"]) == (0, 0)
    assert orders(orf_ir.fuse([run], model, 20, index=term_index)) == orders(qrels)
    with pytest.raises(InputError, match="fitted with feedback"):
        orf_ir.fuse([run], model)


@pytest.mark.filterwarnings("ignore:.*TransfomerTestCase")
class TestPyTerrierConventions(pt.testing.TransformerTestCase):
    @staticmethod
    def get_transformer():
        return ICMFeedback(TermIndex.from_documents([{"docno": "1", "text": "word"}]))
