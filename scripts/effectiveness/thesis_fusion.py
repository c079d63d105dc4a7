"""The thesis's Table 7.2 on public data in ORF_IR_DATA: how often a fusion orders two items as people did."""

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
]
METHODS += ["rrf", "oiq", "oiq_copula"]
PAIRS, DRAWS, COPIES, DEPTH = 10_000, 40, 5, 100


@dataclass
class Task:
    signals: dict[str, pd.DataFrame]
    gold: pd.DataFrame  # qid, docno, label

    def __post_init__(self) -> None:
        """Draw pairs of items of one query that people told apart."""
        self.items = pd.MultiIndex.from_frame(self.gold[["qid", "docno"]])
        rng, labels = np.random.default_rng(0), self.gold["label"].to_numpy()
        rows = list(self.gold.groupby("qid").indices.values())
        first, second = np.hstack(
            [rng.choice(group, (2, 20 * PAIRS // len(rows))) for group in rows]
        )
        drawn = rng.permutation(np.flatnonzero(labels[first] > labels[second]))[:PAIRS]
        self.better, self.worse = first[drawn], second[drawn]

    def effectiveness(self, runs: list[pd.DataFrame], method: str) -> float:
        """On the method's own values, so a tie counts half. Items that no run lists tie last."""
        fused = orf_ir.fuse(runs, method, depth=None).set_index(["qid", "docno"])
        values = fused["raw_score"].reindex(self.items, fill_value=-1e300).to_numpy()
        return float(np.sign(values[self.better] - values[self.worse]).mean() + 1) / 2

    def settings(self) -> Iterator[tuple[str, dict[str, float]]]:
        runs = list(self.signals.values())
        alone = np.array([self.effectiveness([run], "rrf") for run in runs])

        def row(chosen: list[int]) -> dict[str, float]:
            fusions = {
                method: self.effectiveness([runs[run] for run in chosen], method)
                for method in METHODS
            }
            return {
                "best signal": alone[chosen].max(),
                "worst signal": alone[chosen].min(),
                **fusions,
            }

        yield "All signals", row(list(range(len(runs))))
        rng = np.random.default_rng(0)
        pairs = [
            sorted(rng.choice(len(runs), 2, replace=False), key=lambda run: alone[run])
            for _ in range(DRAWS)
        ]
        for name, copies in (("Two signals", 0), ("Two, plus five copies of the weaker", COPIES)):
            yield name, dict(pd.DataFrame([row(pair + pair[:1] * copies) for pair in pairs]).mean())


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
    lines = (
        (data_folder() / "similarity" / "realsumm" / "scores.jsonl").read_text("utf-8").splitlines()
    )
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
        pairs = similarity.from_features(
            *(index.represent(side, words=words) for side in (left, right)), paired=True
        )
        columns |= {
            f"{name}, {words}, {language}": measure(pairs) for name, measure in measures.items()
        }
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
    pairs = ElementTree.parse(data_folder() / "similarity" / "rte" / "rte2_test.xml").findall(
        "pair"
    )
    texts, hypotheses = ([pair.findtext(tag, "") for pair in pairs] for tag in "th")
    return from_table(
        text_signals(texts, hypotheses), [float(pair.get("entailment") == "YES") for pair in pairs]
    )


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
