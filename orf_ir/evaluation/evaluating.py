"""Reading and measuring the runs of a collection or of a suite, for `evaluate`."""

from collections.abc import Sequence

from ir_measures import Measure

from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measuring import measure_runs
from orf_ir.evaluation.results import Results
from orf_ir.io.filters import Filters
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.suites import Collection, Suite


def evaluate_runs(
    given: Collection | Suite, measures: Sequence[Measure], filters: Filters
) -> Results:
    """The runs' values on each topic of a collection, or on each collection of a suite."""
    if isinstance(given, Collection):
        return _evaluate_collection(given, measures, filters)
    collections = {
        name: _evaluate_collection(collection, measures, filters)
        for name, collection in given.collections.items()
    }
    return Results.across(collections)


def _evaluate_collection(
    collection: Collection, measures: Sequence[Measure], shared: Filters
) -> Results:
    filters = collection.filters(shared)
    evaluator = Evaluator(measures, filters.qrels(collection.qrels))
    runs = judged_part(filters.runs(collection.runs), evaluator.qrels)
    return measure_runs(runs, evaluator)
