"""The thesis's Table 7.2 on public data: how often a fusion orders two items as people did."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pandas as pd

import orf_ir
from orf_ir import similarity
from scripts.common.collections import data_folder
from scripts.common.reporting import print_rows

METHODS = [
    "uir",
    "copeland",
    "borda",
    "oiq_ind",
    "minrank",
    "mean",
    "geometric",
    "harmonic",
    "max",
    "min",
    "rrf",
    "oiq",
    "oiq_copula",
]
PAIRS = 10_000
DRAWS = 40
COPIES = 5
DEPTH = 100


@dataclass
class Task:
    """Signals that score some items, and the labels that people gave: qid, docno and label."""

    signals: dict[str, pd.DataFrame]
    gold: pd.DataFrame

    def __post_init__(self) -> None:
        """Draw pairs of items of one query that people told apart."""
        self.items = pd.MultiIndex.from_frame(self.gold[["qid", "docno"]])
        random = np.random.default_rng(0)
        labels = self.gold["label"].to_numpy()
        rows_by_query = list(self.gold.groupby("qid").indices.values())
        pairs_per_query = 20 * PAIRS // len(rows_by_query)
        pairs = [random.choice(rows, (2, pairs_per_query)) for rows in rows_by_query]
        first, second = np.hstack(pairs)
        drawn = random.permutation(np.flatnonzero(labels[first] > labels[second]))[:PAIRS]
        self.better = first[drawn]
        self.worse = second[drawn]

    def effectiveness(self, runs: list[pd.DataFrame], method: str) -> float:
        """The share of pairs that the method's own values order rightly. A tie counts half."""
        fused = orf_ir.fuse(runs, method, depth=None).set_index(["qid", "docno"])
        # Items that no run lists tie in the last place.
        values = fused["raw_score"].reindex(self.items, fill_value=-1e300).to_numpy()
        return float(np.sign(values[self.better] - values[self.worse]).mean() + 1) / 2

    def settings(self) -> Iterator[tuple[str, dict[str, float]]]:
        """Each of the table's three settings, with every method's effectiveness."""
        runs = list(self.signals.values())
        alone = np.array([self.effectiveness([run], "rrf") for run in runs])

        def fusing(chosen: list[int]) -> dict[str, float]:
            signals = [runs[run] for run in chosen]
            row = {"best signal": alone[chosen].max(), "worst signal": alone[chosen].min()}
            return row | {method: self.effectiveness(signals, method) for method in METHODS}

        yield "All signals", fusing(list(range(len(runs))))
        random = np.random.default_rng(0)
        drawn = [random.choice(len(runs), 2, replace=False) for _ in range(DRAWS)]
        pairs = [sorted(pair, key=lambda run: alone[run]) for pair in drawn]
        for name, copies in (("Two signals", 0), ("Two, plus five copies of the weaker", COPIES)):
            rows = [fusing([weaker, stronger, *[weaker] * copies]) for weaker, stronger in pairs]
            yield name, dict(pd.DataFrame(rows).mean())


def from_table(scores: pd.DataFrame, labels: list[float]) -> Task:
    items = pd.DataFrame({"qid": "all", "docno": scores.index.astype(str)})
    return Task(
        {name: items.assign(score=scores[name]) for name in scores}, items.assign(label=labels)
    )


def retrieval() -> Task:
    folder = data_folder() / "runs" / "trec-robust03"
    runs = {
        path.name: orf_ir.read_run(path).query(f"rank < {DEPTH}")
        for path in sorted((folder / "runs").iterdir())
    }
    listed = pd.concat(runs.values())[["qid", "docno"]].drop_duplicates()
    return Task(runs, listed.merge(orf_ir.read_qrels(folder / "qrels.txt")))


def summaries() -> Task:
    path = data_folder() / "similarity" / "realsumm" / "scores.jsonl"
    lines = path.read_text("utf-8").splitlines()
    table = pd.json_normalize(list(map(json.loads, lines))).select_dtypes(float)
    (human,) = table.filter(like="litepyramid")
    return from_table(table.drop(columns=human), table[human].tolist())


def text_signals(left: list[str], right: list[str]) -> pd.DataFrame:
    """Twenty measures of our own, since the campaigns' submissions are not in the data."""
    documents = [{"docno": str(number), "text": text} for number, text in enumerate(left + right)]
    measures = {
        "jaccard": similarity.jaccard,
        "pmi": similarity.pmi,
        "icm": similarity.icm,
        "left covered": lambda pairs: similarity.tversky_ratio(pairs, 1, 0),
        "right covered": lambda pairs: similarity.tversky_ratio(pairs, 0, 1),
    }
    columns = {}
    for language, words in product(("english", None), ("tf", "tf.idf")):
        index = orf_ir.TermIndex.from_documents(documents, language=language)
        left_features = index.represent(left, words=words)
        right_features = index.represent(right, words=words)
        pairs = similarity.from_features(left_features, right_features, paired=True)
        for name, measure in measures.items():
            columns[f"{name}, {words}, {language}"] = measure(pairs)
    return pd.DataFrame(columns)


def sentences() -> Task:
    left, right, labels = [], [], []
    for path in sorted((data_folder() / "similarity" / "sts-semeval2012").glob("STS.input.*")):
        pairs = [line.split("\t") for line in path.read_text("utf-8").strip("\n").split("\n")]
        left += [pair[0] for pair in pairs]
        right += [pair[1] for pair in pairs]
        labels += map(float, path.with_name(path.name.replace("input", "gs")).read_text().split())
    return from_table(text_signals(left, right), labels)


def entailment() -> Task:
    path = data_folder() / "similarity" / "rte" / "rte2_test.xml"
    pairs = ElementTree.parse(path).findall("pair")
    texts = [pair.findtext("t", "") for pair in pairs]
    hypotheses = [pair.findtext("h", "") for pair in pairs]
    labels = [float(pair.get("entailment") == "YES") for pair in pairs]
    return from_table(text_signals(texts, hypotheses), labels)


def main() -> None:
    warnings.simplefilter("ignore", orf_ir.Note)
    tasks = {
        "Robust03": retrieval,
        "REALSumm": summaries,
        "STS 2012": sentences,
        "RTE-2": entailment,
    }
    results = {name: dict(task().settings()) for name, task in tasks.items()}
    for setting, rows in results["Robust03"].items():
        cells = [
            {setting: row} | {task: f"{results[task][setting][row]:.3f}" for task in tasks}
            for row in rows
        ]
        print_rows(cells)


if __name__ == "__main__":
    main()
