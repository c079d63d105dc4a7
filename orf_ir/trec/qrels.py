"""Relevance judgements."""

from typing import Any, TypeAlias

from orf_ir.messages import BadRowError, InputError
from orf_ir.trec.files import naming
from orf_ir.trec.runs import is_path, source_pieces

Qrels: TypeAlias = dict[str, dict[str, int]]


def load_qrels(source: Any) -> Qrels:
    """Qrels from a path, "irds:NAME", a DataFrame or a {qid: {docno: label}} dict."""
    label = source if is_path(source) else "qrels"
    if isinstance(source, str) and source.startswith("irds:"):
        source = _dataset_qrels(source.removeprefix("irds:"))
    qrels: Qrels = {}
    for piece in source_pieces(source, "qrels"):
        try:
            with naming(label):
                rows = piece()
        except BadRowError as error:
            raise InputError(str(error)) from None  # dropping a judgement would change every figure
        grades = rows.numbers["label"].astype(int).tolist()
        for qid, docno, grade in zip(rows.qids.to_pylist(), rows.docnos.to_pylist(), grades, strict=True):
            if (earlier := qrels.setdefault(qid, {}).setdefault(docno, grade)) != grade:
                raise InputError(f"{label}: query {qid} gives document {docno} two labels, {earlier} and {grade}")
    if not qrels:
        raise InputError(f"{label}: it holds no judgements")
    return qrels


def _dataset_qrels(name: str) -> Any:
    try:
        import ir_datasets
    except ImportError:
        raise InputError("irds: qrels need the ir_datasets package; install orf-ir with its datasets extra") from None
    import pandas as pd

    try:
        dataset = ir_datasets.load(name)
    except KeyError:
        raise InputError(f"ir_datasets has no data set named {name!r}") from None
    if not dataset.has_qrels():
        raise InputError(f"the data set {name!r} has no qrels; one of its subsets may")
    try:
        return pd.DataFrame(dataset.qrels_iter())
    except (OSError, RuntimeError) as error:
        raise InputError(f"ir_datasets could not fetch the qrels of {name!r}: {error}") from None
