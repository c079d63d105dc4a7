"""The thesis's experiments on similarity, as the scripts repeat them."""

from orf_ir import TermIndex


def test_topics_and_clusters_tell_news_stories_apart(script, data):
    experiments = script("effectiveness.thesis_similarity")
    titles = experiments.read_titles()
    precision = experiments.precisions(titles, TermIndex.from_documents(titles), seed=99)["Jaccard"]
    assert precision["words + topics + clusters", "P@500"] >= 0.92 > precision["tf·idf", "P@500"]


def test_the_case_study_holds_but_for_the_counterexample_to_dominance(script):
    holds = script("effectiveness.thesis_similarity").case_study()["holds"]
    assert list(holds.index[holds == "no"]) == [
        "Sim(disney mouse, game mickey) > Sim(disney mouse, game mouse)"
    ]
