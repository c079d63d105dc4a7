"""Tables 5.1, 5.2 and 6.1 of the thesis: the constraints, the case study, and heterogeneous features."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import entropy

import orf_ir
from orf_ir import similarity as sim
from scripts.common.collections import data_folder
from scripts.common.reporting import print_frame

CASE_STUDY_ICM = partial(sim.icm, alpha1=1.2, alpha2=1, beta=1.5)
SMOOTHING = 0.2  # the collection's share in a text's distribution of words


def embedding_cosine(x: Any, y: Any, sample: sim.Sample) -> float:
    """Skip-gram vectors have PMI for their dot product, here cut at 0; a text is the sum of its words."""
    words = [frozenset([feature]) for feature in sample.features]
    products = np.array(
        [[max(sim.pmi(sample.joint(one, other)), 0) for other in words] for one in words]
    )
    u, v = sample.vector(x), sample.vector(y)
    return u @ products @ v / np.sqrt((u @ products @ u) * (v @ products @ v))


def information(features: Any, sample: sim.Sample) -> float:
    return np.log2(sample.size / sample.count(features))


def general_lin(x: Any, y: Any, sample: sim.Sample) -> float:
    """What is common, over what describes both, with the features' dependence counted (Lin, 1998)."""
    return information(x & y, sample) / information(x | y, sample)


def residual_entropy(x: Any, y: Any, sample: sim.Sample) -> float:
    """Cazzanti and Gupta (2006). A set's salience is the entropy that it removes from the choice of a document."""
    return (
        information(x & y, sample) - (information(x - y, sample) + information(y - x, sample)) / 2
    )


def word_distribution(features: Any, sample: sim.Sample) -> Any:
    counts = np.array([sample.count(frozenset([feature])) for feature in sample.features])
    return (1 - SMOOTHING) * sample.vector(features) / len(
        features
    ) + SMOOTHING * counts / counts.sum()


def kullback_leibler(x: Any, y: Any, sample: sim.Sample) -> float:
    return -entropy(word_distribution(x, sample), word_distribution(y, sample))


def query_likelihood(x: Any, y: Any, sample: sim.Sample) -> float:
    """The log probability that X's distribution produces Y's words."""
    return sample.vector(y) @ np.log(word_distribution(x, sample))


MEASURES: dict[str, Callable[..., Any]] = {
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

# An invented photo site, written by a model: each theme's share of the photos, and the chance of each tag in it.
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


def constraints() -> pd.DataFrame:
    found = {
        name: sim.check_constraints(measure) | {"monotonicity": sim.check_monotonicity(measure)}
        for name, measure in MEASURES.items()
    }
    return pd.DataFrame(found).T.map(
        lambda counterexample: "yes" if counterexample is None else "no"
    )


def photos(size: int = 100_000) -> Iterator[dict[str, str]]:
    random = np.random.default_rng(0)
    tags = np.array(sorted({tag for _, chances in THEMES for tag in chances}))
    stray = 0.002
    chances = np.array([[theme.get(tag, stray) for tag in tags] for _, theme in THEMES])
    themes = random.choice(len(THEMES), size, p=[share for share, _ in THEMES])
    for number, tagged in enumerate(random.random((size, len(tags))) < chances[themes]):
        yield {"docno": str(number), "text": " ".join(tags[tagged])}


def case_study() -> pd.DataFrame:
    index = orf_ir.TermIndex.from_documents(photos())
    rows = {}
    for higher, lower in INEQUALITIES:
        left, right = CASE_STUDY_ICM(index.joint(*zip(higher, lower, strict=True)))
        name = f"Sim({', '.join(higher)}) > Sim({', '.join(lower)})"
        rows[name] = {
            "left": f"{left:.2f}",
            "right": f"{right:.2f}",
            "holds": "yes" if left > right else "no",
        }
    return pd.DataFrame(rows).T


def read_titles() -> pd.DataFrame:
    lines = (
        (data_folder() / "similarity/shorttext-clustering/google-news-titles.tsv")
        .read_text("utf-8")
        .splitlines()
    )
    titles = pd.DataFrame([line.split("\t") for line in lines], columns=["story", "text"])
    return titles.assign(docno=titles.index.astype(str))


def sample_pairs(stories: Any, random: np.random.Generator) -> tuple[Any, Any, Any]:
    """Rows of 500 pairs of titles from one story, and of 500 pairs from two."""
    rows = np.arange(len(stories))
    related = np.arange(1000) < 500
    first = random.choice(rows[np.bincount(stories)[stories] > 1], len(related))
    second = [
        random.choice(rows[((stories == stories[row]) == same) & (rows != row)])
        for row, same in zip(first, related, strict=True)
    ]
    return first, np.array(second), related


def precisions(titles: pd.DataFrame, index: Any, seed: int, new_stories: bool = False) -> pd.Series:
    """Learn topics on half of the titles (or of the stories), and score pairs from the other half."""
    random = np.random.default_rng(seed)
    stories = pd.factorize(titles["story"])[0]
    learning = random.random(len(titles))[stories if new_stories else slice(None)] < 0.5
    learned, scored = titles[learning], titles["text"][~learning]
    first, second, related = sample_pairs(stories[~learning], random)
    topics = partial(index.project, learned["text"], learned["story"])
    clusters = partial(index.cluster, seed=seed)
    default_topics, default_clusters = topics(), clusters()
    representations = {
        "tf": index.represent(scored, words="tf"),
        "tf·idf": index.represent(scored),
        "tf·idf cut at 5 bits": index.represent(scored, threshold=5),
        "words + topics + clusters, cut at 5 and 11 bits": index.represent(
            scored, [topics(threshold=11), clusters(threshold=11)], threshold=5
        ),
        "words + topics": index.represent(scored, [default_topics]),
        "words + clusters": index.represent(scored, [default_clusters]),
        "words + topics + clusters": index.represent(scored, [default_topics, default_clusters]),
    }
    results = {}
    for name, rows in representations.items():
        pairs = sim.from_features(rows[first], rows[second], paired=True)
        for scheme, measure in SCHEMES.items():
            for depth in DEPTHS:
                results[scheme, name, f"P@{depth}"] = sim.precision_at(
                    measure(pairs), related, depth
                )
    return pd.Series(results)


def heterogeneous_features(new_stories: bool, seeds: int = 10) -> pd.DataFrame:
    titles = read_titles()
    index = orf_ir.TermIndex.from_documents(titles)
    trials = pd.concat(
        [precisions(titles, index, seed, new_stories) for seed in range(seeds)], axis=1
    )
    table = pd.DataFrame(
        {f"P@{depth}": trials.xs(f"P@{depth}", level=2).mean(axis=1) for depth in DEPTHS}
    )
    table["lowest P@500"] = trials.xs("P@500", level=2).min(axis=1)
    table = table.loc[list(SCHEMES)]
    return table.set_axis([": ".join(names) for names in table.index]).map("{:.3f}".format)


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
    tables: list[Callable[[], Any]] = [
        constraints,
        case_study,
        partial(heterogeneous_features, arguments.new_stories),
    ]
    for number in arguments.table or numbers:
        print_frame(f"Table {number}", tables[numbers.index(number)]())


if __name__ == "__main__":
    main()
