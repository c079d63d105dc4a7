"""Reading and measuring the runs of a collection or of a suite, for `evaluate`."""

from collections.abc import Sequence

from ir_measures import Measure

from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measuring import measure_runs
from orf_ir.evaluation.results import Results
from orf_ir.io.cluster import has_dask_frame
from orf_ir.io.filters import Filters
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.runs.names import named_sources
from orf_ir.io.suites import Collection, Suite


def evaluate_runs(
    given: Collection | Suite, measures: Sequence[Measure], filters: Filters, on_cluster: bool
) -> Results:
    """The runs' values on each topic of a collection, or on each collection of a suite.

    Dask does the work if a run is a Dask frame, and also for files if `on_cluster`.
    """
    if isinstance(given, Collection):
        return _evaluate_collection(given, measures, filters, on_cluster)
    collections = {
        name: _evaluate_collection(collection, measures, filters, on_cluster)
        for name, collection in given.with_progress()
    }
    return Results.across(collections)


def _evaluate_collection(
    collection: Collection, measures: Sequence[Measure], shared: Filters, on_cluster: bool
) -> Results:
    filters = collection.filters(shared)
    evaluator = Evaluator(measures, filters.qrels(collection.qrels))
    sources = named_sources(collection.runs)
    if on_cluster or has_dask_frame(sources.values()):
        from orf_ir.evaluation.distributed import measure_on_dask

        return measure_on_dask(sources, evaluator, filters)
    runs = judged_part(filters.runs(sources), evaluator.qrels)
    return measure_runs(runs, evaluator)
