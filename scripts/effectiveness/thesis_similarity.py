"""Tables 5.1, 5.2 and 6.1 of the thesis: constraints, a case study and heterogeneous features."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import entropy

import orf_ir
from orf_ir import similarity as sim
from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.similarity.constraints import Features, Similarity
from scripts.common.collections import data_folder
from scripts.common.reporting import print_frame

CASE_STUDY_ICM = partial(sim.icm, alpha1=1.2, alpha2=1, beta=1.5)
SMOOTHING = 0.2  # This is the collection's share in a text's distribution of words.


def single_words(sample: sim.Sample) -> list[Features]:
    return [frozenset([feature]) for feature in sample.features]


def embedding_cosine(x: Features, y: Features, sample: sim.Sample) -> float:
    """A text is the sum of its words' skip-gram vectors, whose dot product is PMI, cut at 0."""
    words = single_words(sample)
    pmi = np.array([[sim.pmi(sample.joint(one, other)) for other in words] for one in words])
    products = np.maximum(pmi, 0)
    u = sample.vector(x)
    v = sample.vector(y)
    return u @ products @ v / np.sqrt((u @ products @ u) * (v @ products @ v))


def information(features: Features, sample: sim.Sample) -> float:
    return np.log2(sample.size / sample.count(features))


def general_lin(x: Features, y: Features, sample: sim.Sample) -> float:
    """Lin's (1998) ratio of what is common to what describes both, with dependence counted."""
    return information(x & y, sample) / information(x | y, sample)


def residual_entropy(x: Features, y: Features, sample: sim.Sample) -> float:
    """The measure of Cazzanti and Gupta (2006).

    A set's salience is the entropy that it removes from the choice of a document.
    """
    differences = information(x - y, sample) + information(y - x, sample)
    return information(x & y, sample) - differences / 2


def word_distribution(features: Features, sample: sim.Sample) -> Floats:
    counts = np.array([sample.count(word) for word in single_words(sample)])
    from_text = (1 - SMOOTHING) * sample.vector(features) / len(features)
    from_collection = SMOOTHING * counts / counts.sum()
    return from_text + from_collection


def kullback_leibler(x: Features, y: Features, sample: sim.Sample) -> float:
    return -entropy(word_distribution(x, sample), word_distribution(y, sample))


def query_likelihood(x: Features, y: Features, sample: sim.Sample) -> float:
    """The log probability that X's distribution produces Y's words."""
    return float(sample.vector(y) @ np.log(word_distribution(x, sample)))


MEASURES: dict[str, Similarity] = {
    "Euclidean distance": lambda x, y, s: -np.linalg.norm(s.vector(x) - s.vector(y)),
    "Cosine": lambda x, y, s: sim.cosine(sim.from_vectors(s.vector(x), s.vector(y))),
    "Cosine of word embeddings": embedding_cosine,
    "Jaccard": lambda x, y, s: sim.jaccard(s.additive(x, y)),
    "Tversky, linear (0.3, 0.7)": lambda x, y, s: sim.tversky_linear(
        s.additive(x, y), only_x=0.3, only_y=0.7
    ),
    "Tversky, ratio (0.3, 0.7)": lambda x, y, s: sim.tversky_ratio(
        s.additive(x, y), only_x=0.3, only_y=0.7
    ),
    "Lin, joint counts": general_lin,
    "Lin, independent words": lambda x, y, s: sim.lin(s.additive(x, y)),
    "Residual entropy": residual_entropy,
    "Kullback-Leibler divergence": kullback_leibler,
    "Language model": query_likelihood,
    "P(X given Y)": lambda x, y, s: sim.conditional(s.joint(x, y)),
    "P(Y given X)": lambda x, y, s: sim.conditional(s.joint(y, x)),
    "PMI": lambda x, y, s: sim.pmi(s.joint(x, y)),
    "Product of conditionals (ICM, β=2)": lambda x, y, s: sim.icm(s.joint(x, y), beta=2),
    "ICM (1.2, 1, 1.5), joint counts": lambda x, y, s: CASE_STUDY_ICM(s.joint(x, y)),
    "ICM (1.2, 1, 1.5), additive": lambda x, y, s: CASE_STUDY_ICM(s.additive(x, y)),
}

# A model invented this photo site. Each theme has a share of the photos, and a chance for each tag.
THEMES = [
    (0.03, {"disney": 0.8, "mickey": 0.5, "mouse": 0.4, "game": 0.1}),
    (
        0.03,
        {
            "computer": 0.7,
            "hardware": 0.4,
            "desktop": 0.4,
            "apple": 0.3,
            "mouse": 0.3,
            "wireless": 0.3,
        },
    ),
    (0.06, {"game": 0.8, "computer": 0.2, "mouse": 0.05}),
    (0.08, {"apple": 0.6, "fruit": 0.8}),
    (0.04, {"mouse": 0.5, "animal": 0.9}),
    (0.10, {"china": 0.8, "north": 0.05}),
    (0.01, {"korea": 0.9, "north": 0.5, "china": 0.2}),
    (0.65, {"north": 0.02}),
]
STRAY_TAG = 0.002  # This is the chance of a tag that does not belong to the theme.
# The thesis expects the first pair of each line to be more similar than the second.
INEQUALITIES = [
    (("apple computer", "apple computer"), ("apple", "apple")),
    (("north korea", "china"), ("china", "north korea")),
    (("disney mouse", "game mickey"), ("disney mouse", "game mouse")),
    (("mouse disney", "mickey disney"), ("mouse disney", "hardware disney")),
    (("mouse wireless", "hardware wireless"), ("mouse wireless", "mickey wireless")),
    (("apple desktop", "mouse computer"), ("apple", "mouse")),
    (("apple mouse", "apple mouse"), ("apple mouse", "mouse")),
    (("mickey", "mickey mouse"), ("mickey", "mickey apple")),
]
SCHEMES = {"Jaccard": sim.jaccard, "Lin": sim.lin, "ICM β=1.5": sim.icm, "PMI": sim.pmi}
DEPTHS = (200, 500, 800)
PAIRS_OF_EACH_KIND = 500


def yes_or_no(holds: bool) -> str:
    return "yes" if holds else "no"


def constraints() -> pd.DataFrame:
    """Table 5.1: which measure meets which constraint."""
    rows = {}
    for name, measure in MEASURES.items():
        counterexamples = sim.check_constraints(measure)
        counterexamples["monotonicity"] = sim.check_monotonicity(measure)
        rows[name] = {
            constraint: yes_or_no(found is None) for constraint, found in counterexamples.items()
        }
    return pd.DataFrame(rows).T


def photos(size: int = 100_000) -> Iterator[dict[str, str]]:
    """Random captions from the invented photo site."""
    random = np.random.default_rng(0)
    tags = np.array(sorted({tag for _, chances in THEMES for tag in chances}))
    chances = np.array([[theme.get(tag, STRAY_TAG) for tag in tags] for _, theme in THEMES])
    themes = random.choice(len(THEMES), size, p=[share for share, _ in THEMES])
    has_tag = random.random((size, len(tags))) < chances[themes]
    for number in range(size):
        yield {"docno": str(number), "text": " ".join(tags[has_tag[number]])}


def case_study() -> pd.DataFrame:
    """Table 5.2: the thesis's inequalities on those captions."""
    index = orf_ir.TermIndex.from_documents(photos())
    rows = {}
    for higher, lower in INEQUALITIES:
        pairs = index.joint(x=[higher[0], lower[0]], y=[higher[1], lower[1]])
        left, right = CASE_STUDY_ICM(pairs)
        name = f"Sim({', '.join(higher)}) > Sim({', '.join(lower)})"
        holds = yes_or_no(left > right)
        rows[name] = {"left": f"{left:.2f}", "right": f"{right:.2f}", "holds": holds}
    return pd.DataFrame(rows).T


def read_titles() -> pd.DataFrame:
    path = data_folder() / "similarity/shorttext-clustering/google-news-titles.tsv"
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
    titles = pd.DataFrame(rows, columns=["story", "text"])
    return titles.assign(docno=titles.index.astype(str))


def sample_pairs(stories: Ints, random: np.random.Generator) -> tuple[Ints, Ints, Bools]:
    """The rows of pairs of titles, and whether each pair is from one story, as half of them are."""
    rows = np.arange(len(stories))
    related = np.repeat([True, False], PAIRS_OF_EACH_KIND)
    story_sizes = np.bincount(stories)
    firsts = random.choice(rows[story_sizes[stories] > 1], len(related))
    seconds = []
    for first, is_related in zip(firsts, related, strict=True):
        same_story = stories == stories[first]
        allowed = same_story & (rows != first) if is_related else ~same_story
        seconds.append(random.choice(rows[allowed]))
    return firsts, np.array(seconds), related


def representations(
    index: orf_ir.TermIndex, labelled: pd.DataFrame, texts: pd.Series, seed: int
) -> dict[str, sparse.csr_array]:
    """The texts under each set of features. Topics are learned from the labelled titles."""
    topics = index.project(labelled["text"], labelled["story"])
    clusters = index.cluster(seed=seed)
    cut_topics = index.project(labelled["text"], labelled["story"], threshold=11)
    cut_clusters = index.cluster(seed=seed, threshold=11)
    return {
        "tf": index.represent(texts, words="tf"),
        "tf·idf": index.represent(texts),
        "tf·idf cut at 5 bits": index.represent(texts, threshold=5),
        "words + topics + clusters, cut at 5 and 11 bits": index.represent(
            texts, [cut_topics, cut_clusters], threshold=5
        ),
        "words + topics": index.represent(texts, [topics]),
        "words + clusters": index.represent(texts, [clusters]),
        "words + topics + clusters": index.represent(texts, [topics, clusters]),
    }


def precisions(
    titles: pd.DataFrame, index: orf_ir.TermIndex, seed: int, new_stories: bool = False
) -> pd.Series:
    """Learn topics on half of the titles, or of the stories, and score pairs from the rest."""
    random = np.random.default_rng(seed)
    stories, _ = pd.factorize(titles["story"])
    coins = random.random(len(titles)) < 0.5
    is_labelled = coins[stories] if new_stories else coins
    firsts, seconds, related = sample_pairs(stories[~is_labelled], random)
    features = representations(index, titles[is_labelled], titles["text"][~is_labelled], seed)
    results = {}
    for name, rows in features.items():
        pairs = sim.from_features(rows[firsts], rows[seconds], paired=True)
        for scheme, measure in SCHEMES.items():
            for depth in DEPTHS:
                precision = sim.precision_at(measure(pairs), related, depth)
                results[scheme, name, f"P@{depth}"] = precision
    return pd.Series(results)


def heterogeneous_features(new_stories: bool, seeds: int = 10) -> pd.DataFrame:
    """Table 6.1: how well each set of features tells news stories apart."""
    titles = read_titles()
    index = orf_ir.TermIndex.from_documents(titles)
    by_seed = [precisions(titles, index, seed, new_stories) for seed in range(seeds)]
    trials = pd.concat(by_seed, axis=1)
    columns = {f"P@{depth}": trials.xs(f"P@{depth}", level=2).mean(axis=1) for depth in DEPTHS}
    columns["lowest P@500"] = trials.xs("P@500", level=2).min(axis=1)
    table = pd.DataFrame(columns).loc[list(SCHEMES)]
    table.index = [f"{scheme}: {features}" for scheme, features in table.index]
    return table.map("{:.3f}".format)


def main() -> None:
    numbers = ["5.1", "5.2", "6.1"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--table", action="append", choices=numbers, help="by default all; 6.1 reads ORF_IR_DATA"
    )
    parser.add_argument(
        "--new-stories",
        action="store_true",
        help="in 6.1, score stories that no topic was learned on",
    )
    arguments = parser.parse_args()
    makers: dict[str, Callable[[], pd.DataFrame]] = {
        "5.1": constraints,
        "5.2": case_study,
        "6.1": partial(heterogeneous_features, arguments.new_stories),
    }
    for number in arguments.table or numbers:
        print_frame(f"Table {number}", makers[number]())


if __name__ == "__main__":
    main()
