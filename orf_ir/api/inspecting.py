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
    """Describe runs without qrels: their depths, ties and oddities, and which are near copies.

    Args:
        runs: as for `fuse`.
        reading: the keywords of `Reading`. Bad rows are listed as an oddity, and do not stop it.

    Returns:
        The inspection.
    """
    from orf_ir.reports.inspection import inspect_runs

    reading["skip_bad_rows"] = True
    return inspect_runs(Filters(**reading).runs(runs))
