"""Our feedback beside Terrier's query expansion and pyterrier-dr's vector feedback.

The section `terms` needs Java and the `terrier` extra, and `vectors` also needs pyterrier-dr.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyterrier as pt
from scipy import stats

import orf_ir
from scripts.common.collections import Collection, collections
from scripts.common.reporting import print_rows

MEASURES = ["AP", "nDCG@10"]
OUR_RETRIEVER = "index.retriever(feedback=10)"
OUR_HYBRID = "Fusion(BM25, dense) >> ICMFeedback(index, vectors)"

Runs = Iterator[tuple[str, pd.DataFrame]]


def terrier_index(collection: Collection, scratch: Path) -> pt.terrier.TerrierIndex:
    """An index with Terrier's default analysis."""
    folder = str(scratch / "terrier")
    pt.IterDictIndexer(folder, meta={"docno": 64}).index(collection.documents())
    return pt.terrier.TerrierIndex(folder)


def terrier_run(
    collection: Collection, terrier: pt.terrier.TerrierIndex, model: str
) -> pd.DataFrame:
    # The topics are tokenised first, so that Terrier takes no colon or quote for an operator.
    retriever = pt.terrier.Retriever(terrier, wmodel=model)
    return (pt.rewrite.tokenise() >> retriever)(collection.topics)


def term_runs(collection: Collection, scratch: Path) -> Runs:
    terrier = terrier_index(collection, scratch)
    bm25 = terrier_run(collection, terrier, "BM25")
    dph = terrier_run(collection, terrier, "DPH")
    search_again = pt.terrier.Retriever(terrier, wmodel="BM25")
    rm3 = pt.rewrite.RM3
    bo1 = pt.rewrite.Bo1QueryExpansion
    as_many_as_ours = {"fb_docs": 10, "fb_terms": 100}

    yield "BM25", bm25
    yield "BM25, RM3", (rm3(terrier) >> search_again)(bm25)
    yield "BM25, Bo1", (bo1(terrier) >> search_again)(bm25)
    yield "DPH, Bo1", (bo1(terrier) >> pt.terrier.Retriever(terrier, wmodel="DPH"))(dph)
    yield "BM25, larger RM3", (rm3(terrier, **as_many_as_ours) >> search_again)(bm25)
    yield "BM25, larger Bo1", (bo1(terrier, **as_many_as_ours) >> search_again)(bm25)
    yield "BM25 >> ICMFeedback(terrier)", orf_ir.ICMFeedback(terrier)(bm25)

    same_terms = orf_ir.TermIndex.from_terrier(terrier)
    yield "index.retriever()", collection.index.retriever()(collection.topics)
    yield OUR_RETRIEVER, collection.index.retriever(feedback=10)(collection.topics)
    yield "the same on Terrier's terms", same_terms.retriever(feedback=10)(collection.topics)


def vector_runs(collection: Collection, scratch: Path) -> Runs:
    from pyterrier_dr import AveragePrf, FlexIndex, VectorPrf

    flex = FlexIndex(str(scratch / "flex"), verbose=False)
    vectors = collection.vectors
    rows = zip(vectors.docnos, vectors.matrix.astype(np.float32), strict=True)
    flex.index({"docno": docno, "doc_vec": vector} for docno, vector in rows)
    topics = collection.topics.assign(query_vec=list(collection.topic_vectors))

    terrier = terrier_index(collection, scratch)
    bm25 = terrier_run(collection, terrier, "BM25")
    expand = pt.rewrite.Bo1QueryExpansion(terrier)
    bo1 = (expand >> pt.terrier.Retriever(terrier, wmodel="BM25"))(bm25)
    dense = flex.retriever()(topics)
    hybrid = orf_ir.Fusion(
        pt.Transformer.from_df(bm25[["qid", "docno", "score"]]), flex.retriever()
    )
    fused = hybrid(topics)

    def searched_again(results: pd.DataFrame, feedback: pt.Transformer) -> pd.DataFrame:
        best = results[results["rank"] < feedback.k]
        return (flex.vec_loader() >> feedback >> flex.retriever())(best)

    rocchio = searched_again(dense, VectorPrf())
    average = searched_again(dense, AveragePrf())
    yield "dense", dense
    yield "dense, VectorPrf", rocchio
    yield "dense, AveragePrf", average
    yield "Fusion(BM25, dense)", fused
    yield "Fusion(BM25, VectorPrf)", orf_ir.fuse([bm25, rocchio])
    yield "Fusion(BM25, AveragePrf)", orf_ir.fuse([bm25, average])
    from_hybrid = searched_again(fused, AveragePrf())
    yield "Fusion(BM25, AveragePrf from the hybrid's best)", orf_ir.fuse([bm25, from_hybrid])
    yield "Fusion(Bo1, VectorPrf)", orf_ir.fuse([bo1, rocchio])
    yield "Fusion(Bo1, AveragePrf)", orf_ir.fuse([bo1, average])
    yield (
        "Fusion(BM25, dense) >> ICMFeedback(vectors=vectors)",
        orf_ir.ICMFeedback(None, flex)(fused),
    )
    yield OUR_HYBRID, orf_ir.ICMFeedback(terrier, flex)(fused)


def measured(make_runs: Callable[[Collection, Path], Runs]) -> dict[str, pd.DataFrame]:
    """For each collection, a table of systems × measures. Every run is cut at 1000 documents."""
    tables = {}
    for collection in collections():
        with TemporaryDirectory() as scratch:
            values = {
                name: collection.measure(run.loc[run["rank"] < 1000, ["qid", "docno", "score"]])
                for name, run in make_runs(collection, Path(scratch))
            }
        tables[collection.name] = pd.DataFrame(values, index=MEASURES).T
    return tables


def print_comparison(tables: dict[str, pd.DataFrame], ours: str) -> None:
    """Print each measure's table. The test is a paired t-test over the collections."""
    for measure in MEASURES:
        values = pd.DataFrame({name: table[measure] for name, table in tables.items()})
        rows = []
        for system, own in values.iterrows():
            row = {measure: system, **own.to_dict(), "mean": own.mean(), "below ours": "", "p": ""}
            if system != ours:
                row["below ours"] = f"{(own < values.loc[ours]).sum()} of {len(own)}"
                p_value = stats.ttest_rel(own, values.loc[ours]).pvalue
                row["p"] = "< 0.001" if p_value < 0.0005 else f"{p_value:.3f}"
            rows.append(row)
        print_rows(rows)


SECTIONS = {"terms": (term_runs, OUR_RETRIEVER), "vectors": (vector_runs, OUR_HYBRID)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=SECTIONS)
    make_runs, ours = SECTIONS[parser.parse_args().section]
    warnings.simplefilter("ignore")
    pt.java.set_log_level("ERROR")  # Terrier would print its warnings among the tables.
    print_comparison(measured(make_runs), ours)


if __name__ == "__main__":
    main()
