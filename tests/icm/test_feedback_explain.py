"""ICMFeedback.explain."""

import io

import naive_text
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from orf_ir import ICMFeedback, InputError, Vectors

PARTS = ["incoming", "terms", "vectors", "neighbours"]


@pytest.fixture
def results(ranked):
    return ranked[ranked["qid"] == "2"].sort_values("score", ascending=False, ignore_index=True)


@pytest.mark.parametrize(
    "settings", [{}, {"feedback": 0}, {"feedback_weight": 1}, {"smoothing": 0}]
)
@pytest.mark.parametrize("with_gaps", [False, True])
def test_the_parts_add_up_to_the_score_that_transform_gives(
    term_index, theme_vectors, ranked, settings, with_gaps
):
    if with_gaps:
        theme_vectors = Vectors(theme_vectors.docnos[::2], theme_vectors.matrix[::2])
        ranked["docno"] = ranked["docno"].str.replace("d1", "new1")
    step = ICMFeedback(term_index, theme_vectors, **settings)
    table = step.explain(ranked, 2).table
    expected = step(ranked).query("qid == '2'")
    assert list(table.index) == list(expected["docno"])
    assert list(table["rank"]) == list(expected["rank"] + 1)
    assert list(table["score"]) == list(expected["raw_score"])
    assert list(table[PARTS].sum(axis=1)) == pytest.approx(list(table["score"]), abs=1e-12)


def test_each_part_is_what_its_own_evidence_gives(term_index, theme_vectors, results):
    def explained(**settings):
        return ICMFeedback(term_index, theme_vectors, **settings).explain(results, 2).table

    table = explained().loc[results["docno"]]
    assert stats.zscore(table["incoming"]) == pytest.approx(stats.zscore(results["score"]))
    for part, share in (("terms", 0), ("vectors", 1)):
        alone = explained(feedback_weight=1, vector_share=share, smoothing=0).loc[table.index]
        assert stats.zscore(table[part]) == pytest.approx(alone["score"].to_numpy())
    unsmoothed = explained(smoothing=0).loc[table.index, "score"]
    assert list(table["neighbours"]) == pytest.approx(list(table["score"] - unsmoothed))


def test_the_documents_and_terms_are_those_of_the_formulas(corpus, term_index, results):
    why = ICMFeedback(term_index, feedback=4, feedback_terms=6).explain(results, 2)
    weights = np.exp(stats.zscore(results["score"])[:4]) / [1, 2, 3, 4]
    assert list(why.documents.index) == list(results["docno"][:4])
    assert list(why.documents["weight"]) == pytest.approx(weights / weights.sum())

    naive = naive_text.Naive(corpus)
    outcomes = pd.DataFrame(map(naive.outcome, results["docno"][:4])).fillna(0)
    expected = outcomes.mul(weights, axis=0).sum().nlargest(6)
    assert why.terms["weight"].to_dict() == pytest.approx((expected / expected.sum()).to_dict())
    assert why.terms["weight"].is_monotonic_decreasing


def test_feedback_documents_are_named_rightly_below_one_with_no_content(term_index, results):
    results.loc[0, "docno"] = "unknown"
    why = ICMFeedback(term_index, feedback=2).explain(results, 2)
    assert why.documents["rank_before"].to_dict() == {
        results["docno"][1]: 2,
        results["docno"][2]: 3,
    }


def test_labels_are_shown_in_every_format(term_index, results):
    best = results["docno"][0]
    why = ICMFeedback(term_index).explain(results, "2", {"2": {best: 3}})
    assert why.documents["label"].dropna().to_dict() == {best: 3}
    table = pd.read_csv(io.StringIO(why.render("tsv")), sep="\t", index_col="docno")
    assert (len(table), table["label"].dropna().to_dict()) == (220, {best: 3})
    for style in ("table", "markdown", "html", "latex", "json"):
        assert "label" in why.render(style)
    assert f"Feedback documents: {best} " in str(why)


def test_equal_scores_give_no_feedback_documents(term_index, results):
    why = ICMFeedback(term_index).explain(results.assign(score=1.0), 2)
    assert (len(why.documents), len(why.terms)) == (0, 0)
    assert "Feedback documents: none." in str(why)


def test_an_unknown_query_is_refused(term_index, ranked):
    with pytest.raises(InputError, match=r"do not have the query '7'.*padded with zeros"):
        ICMFeedback(term_index).explain(ranked, 7)
