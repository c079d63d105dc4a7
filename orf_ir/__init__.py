"""Rank fusion, reranking and similarity by observational information."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from orf_ir import similarity as similarity
    from orf_ir.api import audit_pool as audit_pool
    from orf_ir.api import check as check
    from orf_ir.api import compare as compare
    from orf_ir.api import evaluate as evaluate
    from orf_ir.api import explain as explain
    from orf_ir.api import fit as fit
    from orf_ir.api import fuse as fuse
    from orf_ir.api import fuse_query as fuse_query
    from orf_ir.api import inspect as inspect
    from orf_ir.api import leaderboard as leaderboard
    from orf_ir.api import pool as pool
    from orf_ir.api import read_qrels as read_qrels
    from orf_ir.api import read_run as read_run
    from orf_ir.api import read_topics as read_topics
    from orf_ir.api import write_run as write_run
    from orf_ir.fusion.method import Method as Method
    from orf_ir.fusion.method import Property as Property
    from orf_ir.fusion.method import Weighted as Weighted
    from orf_ir.fusion.pool import Pool as Pool
    from orf_ir.fusion.registry import method as method
    from orf_ir.information.estimator import OIQ as OIQ
    from orf_ir.information.estimator import oiq as oiq
    from orf_ir.learning.model import Model as Model
    from orf_ir.learning.model import load_model as load_model
    from orf_ir.messages import InputError as InputError
    from orf_ir.messages import Note as Note
    from orf_ir.reports.audit import PoolAudit as PoolAudit
    from orf_ir.reports.comparison import Comparison as Comparison
    from orf_ir.reports.explanation import Explanation as Explanation
    from orf_ir.reports.inspection import Inspection as Inspection
    from orf_ir.reports.leaderboard import Leaderboard as Leaderboard
    from orf_ir.reports.report import Report as Report
    from orf_ir.text.vectors import Vectors as Vectors
    from orf_ir.transformers.features import Features as Features
    from orf_ir.transformers.fusion import Fusion as Fusion
    from orf_ir.transformers.icm_feedback import ICMFeedback as ICMFeedback
    from orf_ir.transformers.icm_retriever import ICMRetriever as ICMRetriever
    from orf_ir.transformers.icm_scorer import ICMScorer as ICMScorer
    from orf_ir.transformers.oiq_reranker import OIQReranker as OIQReranker
    from orf_ir.transformers.pyserini_retriever import PyseriniRetriever as PyseriniRetriever
    from orf_ir.transformers.term_index import TermIndex as TermIndex
    from orf_ir.trec.filters import Reading as Reading
    from orf_ir.trec.submission import Breach as Breach
else:
    # Each name loads on first use: pandas, Numba and PyTerrier take about a second each to import.
    _NAMES = {
        "api": "fuse fuse_query fit evaluate compare leaderboard pool audit_pool inspect explain check"
        " read_run read_qrels read_topics write_run",
        "trec.filters": "Reading",
        "transformers.fusion": "Fusion",
        "transformers.icm_feedback": "ICMFeedback",
        "transformers.icm_scorer": "ICMScorer",
        "transformers.icm_retriever": "ICMRetriever",
        "transformers.features": "Features",
        "transformers.oiq_reranker": "OIQReranker",
        "transformers.pyserini_retriever": "PyseriniRetriever",
        "transformers.term_index": "TermIndex",
        "text.vectors": "Vectors",
        "learning.model": "Model load_model",
        "fusion.registry": "method",
        "fusion.method": "Method Weighted Property",
        "fusion.pool": "Pool",
        "information.estimator": "OIQ oiq",
        "reports.report": "Report",
        "reports.comparison": "Comparison",
        "reports.leaderboard": "Leaderboard",
        "reports.audit": "PoolAudit",
        "reports.inspection": "Inspection",
        "reports.explanation": "Explanation",
        "trec.submission": "Breach",
        "messages": "InputError Note",
    }
    _HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name == "similarity":
            return import_module("orf_ir.similarity")
        if name not in _HOMES:
            raise AttributeError(f"module 'orf_ir' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"orf_ir.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
