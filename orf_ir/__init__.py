"""Rank fusion, reranking and similarity by observational information."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

if TYPE_CHECKING:
    from orf_ir import similarity as similarity
    from orf_ir.api.evaluating import compare as compare
    from orf_ir.api.evaluating import evaluate as evaluate
    from orf_ir.api.evaluating import leaderboard as leaderboard
    from orf_ir.api.explaining import explain as explain
    from orf_ir.api.files import check as check
    from orf_ir.api.files import read_qrels as read_qrels
    from orf_ir.api.files import read_run as read_run
    from orf_ir.api.files import read_topics as read_topics
    from orf_ir.api.files import write_run as write_run
    from orf_ir.api.fitting import fit as fit
    from orf_ir.api.fusing import fuse as fuse
    from orf_ir.api.fusing import fuse_query as fuse_query
    from orf_ir.api.inspecting import inspect as inspect
    from orf_ir.api.judging import agreement as agreement
    from orf_ir.api.judging import audit_pool as audit_pool
    from orf_ir.api.judging import estimate as estimate
    from orf_ir.api.judging import pool as pool
    from orf_ir.fusion.candidates import Pool as Pool
    from orf_ir.fusion.method import Method as Method
    from orf_ir.fusion.method import Property as Property
    from orf_ir.fusion.method import Weighted as Weighted
    from orf_ir.fusion.method import parameter as parameter
    from orf_ir.fusion.registry import method as method
    from orf_ir.index.vectors import Vectors as Vectors
    from orf_ir.information.estimator import OIQ as OIQ
    from orf_ir.information.estimator import oiq as oiq
    from orf_ir.io.filters import Reading as Reading
    from orf_ir.io.submission import Breach as Breach
    from orf_ir.learning.model import Model as Model
    from orf_ir.learning.model import load_model as load_model
    from orf_ir.messages import InputError as InputError
    from orf_ir.messages import Note as Note
    from orf_ir.reports.agreement import Agreement as Agreement
    from orf_ir.reports.audit import PoolAudit as PoolAudit
    from orf_ir.reports.comparison import Comparison as Comparison
    from orf_ir.reports.estimates import Estimates as Estimates
    from orf_ir.reports.explanation import Explanation as Explanation
    from orf_ir.reports.feedback_explanation import FeedbackExplanation as FeedbackExplanation
    from orf_ir.reports.inspection import Inspection as Inspection
    from orf_ir.reports.leaderboard import Leaderboard as Leaderboard
    from orf_ir.reports.report import Report as Report
    from orf_ir.transformers.budget_reranker import BudgetReranker as BudgetReranker
    from orf_ir.transformers.features import Features as Features
    from orf_ir.transformers.fusion import Fusion as Fusion
    from orf_ir.transformers.icm_feedback import ICMFeedback as ICMFeedback
    from orf_ir.transformers.icm_retriever import ICMRetriever as ICMRetriever
    from orf_ir.transformers.icm_scorer import ICMScorer as ICMScorer
    from orf_ir.transformers.oiq_reranker import OIQReranker as OIQReranker
    from orf_ir.transformers.pipelines import Pipeline as Pipeline
    from orf_ir.transformers.pyserini_retriever import PyseriniRetriever as PyseriniRetriever
    from orf_ir.transformers.term_index import TermIndex as TermIndex
else:
    # Each name loads on first use, because pandas, Numba and PyTerrier are slow to import.
    _MODULE_OF = {
        "compare": "orf_ir.api.evaluating",
        "evaluate": "orf_ir.api.evaluating",
        "leaderboard": "orf_ir.api.evaluating",
        "explain": "orf_ir.api.explaining",
        "check": "orf_ir.api.files",
        "read_qrels": "orf_ir.api.files",
        "read_run": "orf_ir.api.files",
        "read_topics": "orf_ir.api.files",
        "write_run": "orf_ir.api.files",
        "fit": "orf_ir.api.fitting",
        "fuse": "orf_ir.api.fusing",
        "fuse_query": "orf_ir.api.fusing",
        "inspect": "orf_ir.api.inspecting",
        "agreement": "orf_ir.api.judging",
        "audit_pool": "orf_ir.api.judging",
        "estimate": "orf_ir.api.judging",
        "pool": "orf_ir.api.judging",
        "Pool": "orf_ir.fusion.candidates",
        "Method": "orf_ir.fusion.method",
        "Property": "orf_ir.fusion.method",
        "Weighted": "orf_ir.fusion.method",
        "parameter": "orf_ir.fusion.method",
        "method": "orf_ir.fusion.registry",
        "Vectors": "orf_ir.index.vectors",
        "OIQ": "orf_ir.information.estimator",
        "oiq": "orf_ir.information.estimator",
        "Reading": "orf_ir.io.filters",
        "Breach": "orf_ir.io.submission",
        "Model": "orf_ir.learning.model",
        "load_model": "orf_ir.learning.model",
        "InputError": "orf_ir.messages",
        "Note": "orf_ir.messages",
        "Agreement": "orf_ir.reports.agreement",
        "PoolAudit": "orf_ir.reports.audit",
        "Comparison": "orf_ir.reports.comparison",
        "Estimates": "orf_ir.reports.estimates",
        "Explanation": "orf_ir.reports.explanation",
        "FeedbackExplanation": "orf_ir.reports.feedback_explanation",
        "Inspection": "orf_ir.reports.inspection",
        "Leaderboard": "orf_ir.reports.leaderboard",
        "Report": "orf_ir.reports.report",
        "BudgetReranker": "orf_ir.transformers.budget_reranker",
        "Features": "orf_ir.transformers.features",
        "Fusion": "orf_ir.transformers.fusion",
        "ICMFeedback": "orf_ir.transformers.icm_feedback",
        "ICMRetriever": "orf_ir.transformers.icm_retriever",
        "ICMScorer": "orf_ir.transformers.icm_scorer",
        "OIQReranker": "orf_ir.transformers.oiq_reranker",
        "Pipeline": "orf_ir.transformers.pipelines",
        "PyseriniRetriever": "orf_ir.transformers.pyserini_retriever",
        "TermIndex": "orf_ir.transformers.term_index",
    }
    __all__ = list(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name == "similarity":
            return import_module("orf_ir.similarity")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'orf_ir' has no attribute {name!r}")
        value = getattr(import_module(_MODULE_OF[name]), name)
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULE_OF})
