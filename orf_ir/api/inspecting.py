"""Describing runs without qrels."""

from __future__ import annotations

from typing import TYPE_CHECKING

from orf_ir.io.filters import Filters, Reading
from orf_ir.type_aliases import (
    RunsLike,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from orf_ir.reports.inspection import Inspection


def inspect(runs: RunsLike, **reading: Unpack[Reading]) -> Inspection:
    """Describe runs without qrels: their depths, ties and oddities, and their near copies.

    Args:
        runs: as for `fuse`.
        reading: the keywords of `Reading`. Bad rows are counted as an oddity, not refused.

    Returns:
        The inspection.
    """
    from orf_ir.evaluation.run_profiles import profile_runs
    from orf_ir.evaluation.systems import System
    from orf_ir.reports.inspection import inspection_of

    reading["skip_bad_rows"] = True
    loaded = Filters.from_keywords("inspect", reading).runs(runs)
    return inspection_of(profile_runs(loaded), [System.of(run) for run in loaded.runs])
