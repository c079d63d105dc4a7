"""Hybrids of BM25 and a dense retriever, against their RRF and against the better of the two."""

import argparse
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import pyterrier as pt

import orf_ir
from orf_ir.arrays import Floats
from orf_ir.icm.content import Content
from orf_ir.io.runs.loading import load_runs
from orf_ir.learning.evidence import Evidence
from orf_ir.learning.label_free import evidence_of, sampled_pools
from scripts.common.hybrids import (
    DEPTH,
    Hybrid,
    collection_means,
    pairs,
    summary,
    with_every_run,
)
from scripts.common.reporting import chosen_on_the_others, grid, percent, print_rows

Row = dict[str, str]
Sources = tuple[str, ...]

BOTH: Sources = ("index", "vectors")
# Each pair is measured once at these logarithms of the dense run's weight over BM25's.
LOG_RATIOS = (-3, -2, -1.25, -0.6, 0, 0.6, 1.25, 2, 3, 4.5)
TERM_SETTINGS = grid(term_coherence=(4, 8, 12, 16, 20), term_support=(8, 16, 24, 32, 40))
VECTOR_SETTINGS = grid(vector_coherence=(2.5, 5, 7.5, 10), vector_support=(4, 8, 12, 16))


def documents(hybrid: Hybrid, sources: Sources) -> dict[str, object]:
    """The keywords that give `fit` and `fuse` the hybrid's index, its vectors or both."""
    return {name: getattr(hybrid, name) for name in sources}


@cache
def weighted(hybrid: Hybrid, sources: Sources, weights: tuple[float, ...] | None = None) -> Floats:
    """AP and nDCG@10 of the default fusion with these weights, followed by feedback."""
    method = orf_ir.method("oiq_copula", weights=weights)
    return hybrid.measure(orf_ir.fuse(hybrid.runs, method, **documents(hybrid, sources)))


@cache
def fitted_weights(hybrid: Hybrid, sources: Sources) -> tuple[float, ...]:
    return orf_ir.fit(hybrid.runs, **documents(hybrid, sources)).method.weights


def fitted(hybrid: Hybrid, sources: Sources) -> Floats:
    return weighted(hybrid, sources, fitted_weights(hybrid, sources))


def alone(hybrid: Hybrid, method: str) -> Floats:
    return hybrid.measure(orf_ir.fuse(hybrid.runs, method))


def from_texts(hybrid: Hybrid, *, fit: bool) -> Floats:
    """A pipeline with no index and no vectors, whose feedback reads a `text` column."""
    branches = {name: pt.Transformer.from_df(run) for name, run in hybrid.runs.items()}
    add_text = pt.apply.generic(lambda hits: hits.assign(text=hits["docno"].map(hybrid.texts)))
    pipeline = orf_ir.Fusion(branches) >> add_text >> orf_ir.ICMFeedback()
    if fit:
        pipeline.fit(hybrid.topics)
    return hybrid.measure(pipeline(hybrid.topics))


def on_the_grid(pair: Hybrid, sources: Sources) -> Floats:
    """`LOG_RATIOS` × measures."""
    return np.array([weighted(pair, sources, (1, float(np.exp(log)))) for log in LOG_RATIOS])


def with_hindsight(pair: Hybrid) -> Floats:
    """The point of the grid that is best on the pair's own qrels."""
    values = on_the_grid(pair, BOTH)
    return values[(values / pair.rrf).sum(axis=1).argmax()]


def with_each_collection_left_out(hybrids: Sequence[Hybrid], sources: Sources) -> list[Floats]:
    """Measure each pair under the coefficients that do best on the other collections."""
    settings = TERM_SETTINGS if "index" in sources else VECTOR_SETTINGS
    weights, changes = [], []
    for pair in hybrids:
        given = documents(pair, sources)
        content = Content.of(given.get("index"), given.get("vectors"))
        evidence = evidence_of(sampled_pools(load_runs(pair.runs)), content)
        own = np.array([evidence.weights(Evidence(**setting)) for setting in settings])
        log_ratios = np.log(own[:, 1] / own[:, 0])
        curves = (on_the_grid(pair, sources) / pair.rrf - 1).T
        changes.append(np.transpose([np.interp(log_ratios, LOG_RATIOS, one) for one in curves]))
        weights.append(own)

    by_setting = collection_means(hybrids, np.array(changes)).transpose(1, 0, 2)
    names = sorted({pair.collection for pair in hybrids})
    chosen = dict(zip(names, chosen_on_the_others(by_setting), strict=True))
    return [
        weighted(pair, sources, tuple(own[chosen[pair.collection]]))
        for pair, own in zip(hybrids, weights, strict=True)
    ]


def row(name: str, hybrids: Sequence[Hybrid], measure: Callable[[Hybrid], Floats]) -> Row:
    return {"system": name, **summary(hybrids, [measure(hybrid) for hybrid in hybrids])}


def left_out_row(name: str, hybrids: Sequence[Hybrid], sources: Sources) -> Row:
    return {"system": name, **summary(hybrids, with_each_collection_left_out(hybrids, sources))}


def headline(hybrids: Sequence[Hybrid]) -> Iterator[Row]:
    yield row("RRF", hybrids, lambda pair: pair.rrf)
    yield row("the best single input", hybrids, lambda pair: pair.best_input)
    yield row("CombSUM", hybrids, partial(alone, method="combsum"))
    yield row("the default fusion, from runs alone", hybrids, partial(alone, method="oiq_copula"))
    yield row("feedback from the hits' own texts", hybrids, partial(from_texts, fit=False))
    yield row("equal weights, then feedback", hybrids, partial(weighted, sources=BOTH))
    yield left_out_row("weights with no labels, then feedback", hybrids, BOTH)
    yield row("the same with the shipped coefficients", hybrids, partial(fitted, sources=BOTH))
    yield row("the best weights with hindsight, then feedback", hybrids, with_hindsight)


def sources(hybrids: Sequence[Hybrid]) -> Iterator[Row]:
    for source in BOTH:
        yield row(f"{source}: equal weights", hybrids, partial(weighted, sources=(source,)))
        yield left_out_row(f"{source}: weights with no labels", hybrids, (source,))
    yield row("texts: weights with no labels", hybrids, partial(from_texts, fit=True))

    crossed = [
        replace(pair, vectors_file=other.vectors_file)
        for pair in hybrids
        for other in hybrids
        if other.collection == pair.collection and other.vectors_file != pair.vectors_file
    ]
    name = "another encoder's vectors"
    yield row(f"{name}: equal weights", crossed, partial(weighted, sources=("vectors",)))
    yield row(f"{name}: weights with no labels", crossed, partial(fitted, sources=("vectors",)))


def both_measures(values: Floats, baseline: Floats) -> str:
    return " / ".join(map(percent, values / baseline - 1))


def many_runs(_: Sequence[Hybrid]) -> Iterator[Row]:
    """The change against equal weights. Both sides have the same feedback."""
    hybrids = with_every_run()
    cases = {"index and vectors": BOTH, "vectors alone": ("vectors",)}
    ratios: dict[str, list[Floats]] = {name: [] for name in cases}
    for hybrid in hybrids:
        weights = zip(hybrid.run_names, fitted_weights(hybrid, BOTH), strict=True)
        shown = ", ".join(f"{name} {weight:.2f}" for name, weight in weights)
        for name, given in cases.items():
            ratios[name].append(fitted(hybrid, given) / weighted(hybrid, given))
        cells = {name: both_measures(own[-1], np.ones(2)) for name, own in ratios.items()}
        yield {"collection": hybrid.collection, "weights": shown, **cells}
    means = {name: both_measures(np.mean(own, axis=0), np.ones(2)) for name, own in ratios.items()}
    yield {"collection": "mean", "weights": "", **means}


def junk_runs(pair: Hybrid) -> dict[str, pd.DataFrame]:
    lengths = pd.Series(pair.texts).str.len()
    qids = pair.topics["qid"]
    dense = pair.runs[pair.run_names[1]][["qid", "docno", "score"]]
    random = np.random.default_rng(0)

    def listing(docnos_of_topic: Callable[[], Sequence[str]]) -> pd.DataFrame:
        scores = -np.arange(DEPTH)
        lists = [{"qid": qid, "docno": docnos_of_topic(), "score": scores} for qid in qids]
        return pd.concat(map(pd.DataFrame, lists))

    longest = lengths.nlargest(DEPTH).index
    first_topics_hits = dense["docno"].iloc[:DEPTH].to_numpy()
    return {
        "random documents": listing(lambda: random.choice(lengths.index, DEPTH, replace=False)),
        "one topic's hits for every topic": listing(lambda: first_topics_hits),
        "the collection's longest documents": listing(lambda: longest),
        "the dense run's hits, longest first": dense.assign(score=dense["docno"].map(lengths)),
        "the dense run's hits, shuffled": dense.assign(score=random.random(len(dense))),
    }


def junk(hybrids: Sequence[Hybrid]) -> Iterator[Row]:
    """The weight of a junk run beside BM25, on one pair of each collection."""
    weights: dict[str, dict[str, list[float]]] = {}
    for pair in {pair.collection: pair for pair in hybrids}.values():
        for name, run in junk_runs(pair).items():
            for source in BOTH:
                model = orf_ir.fit([pair.runs["bm25"], run], **documents(pair, (source,)))
                weights.setdefault(name, {}).setdefault(source, []).append(model.method.weights[1])
    for name, by_source in weights.items():
        cells = {
            f"from the {source}: mean, largest": f"{np.mean(own):.2f}, {max(own):.2f}"
            for source, own in by_source.items()
        }
        yield {"junk run": name, **cells}


def pooled_labels(pair: Hybrid, topics: pd.DataFrame) -> pd.DataFrame:
    chosen = orf_ir.pool(pair.runs, budget=300, topics=topics)[["qid", "docno"]]
    return chosen.merge(pair.qrels[["qid", "docno", "label"]], how="left").fillna({"label": 0})


def labels(hybrids: Sequence[Hybrid]) -> Iterator[Row]:
    """Half of the topics have labels, and the other half are measured; then they change places."""
    trainings = {
        "no labels": lambda pair, topics: None,
        "300 judgements from pool": pooled_labels,
        "all their judgements": lambda pair, topics: pair.qrels.merge(topics[["qid"]]),
    }

    def cross_validated(pair: Hybrid, training: str) -> Floats:
        halves = [pair.topics[0::2], pair.topics[1::2]]
        given = documents(pair, BOTH)
        rankings = []
        for seen, unseen in (halves, halves[::-1]):
            qrels = trainings[training](pair, seen)
            model = orf_ir.fit(pair.runs, qrels, measure=pair.measures[0], topics=seen, **given)
            rankings.append(orf_ir.fuse(pair.runs, model, topics=unseen, **given))
        return pair.measure(pd.concat(rankings))

    for training in trainings:
        yield row(training, hybrids, partial(cross_validated, training=training))


def main() -> None:
    tables = {table.__name__: table for table in (headline, sources, many_runs, junk, labels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(tables)} (default: all)"
    )
    warnings.simplefilter("ignore", orf_ir.Note)
    hybrids = pairs()
    for name in parser.parse_args().tables or tables:
        print_rows(tables[name](hybrids), name)


if __name__ == "__main__":
    main()
