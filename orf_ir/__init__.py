"""Rank fusion, reranking and similarity by observational information."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name loads on first use: pandas, Numba and PyTerrier take about a second each to import.
_HOMES = {
    "InputError": "messages",
    "Note": "messages",
    "read_run": "api",
    "read_qrels": "api",
    "read_topics": "api",
    "write_run": "api",
    "fuse": "api",
    "method": "fusion.registry",
    "Model": "learning.model",
    "load_model": "learning.model",
    "OIQ": "information.estimator",
    "oiq": "information.estimator",
    "evaluate": "api",
    "fit": "learning.fitting",
    "compare": "reports.comparison",
    "inspect": "reports.inspection",
    "explain": "reports.explanation",
    "check": "api",
    "Fusion": "transformers.fusion",
    "Features": "transformers.features",
    "OIQReranker": "transformers.oiq_reranker",
    "ICMScorer": "transformers.icm_scorer",
    "PyseriniRetriever": "transformers.pyserini_retriever",
    "TermIndex": "transformers.term_index",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "similarity":
        return import_module("orf_ir.similarity")
    if name not in _HOMES:
        raise AttributeError(f"module 'orf_ir' has no attribute {name!r}")
    return getattr(import_module(f"orf_ir.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
