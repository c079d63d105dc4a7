"""A block of text lines as rows."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import Bools, to_numpy, to_texts
from orf_ir.messages import BadRowError, count
from orf_ir.trec.fields import Fields, split_fields
from orf_ir.trec.layout import Layout
from orf_ir.trec.rows import Rows


def parse_block(block: bytes, layout: Layout, first_line: int = 1, skip_bad_rows: bool = False) -> Rows:
    """Parse whole lines of valid UTF-8, each ended by a line feed."""
    fields = split_fields(block, layout, first_line)
    widths = np.diff(fields.bounds)
    ignored = _not_data(fields, layout)
    misshapen = ~ignored & (widths != layout.width if layout.delimiter else widths < layout.width)
    kept = ~(ignored | misshapen)
    if misshapen.any() and not skip_bad_rows:
        kept[misshapen.argmax() :] = False  # an earlier bad value is reported first

    regular = kept.all() and (widths == layout.width).all()
    places = {
        role: slice(at, None, layout.width) if regular else fields.bounds[:-1][kept] + at
        for role, at in layout.columns.items()
    }
    qids, docnos = (fields.texts(places.pop(role)) for role in ("qid", "docno"))
    if layout.delimiter:
        qids, docnos = pc.ascii_trim_whitespace(qids), pc.ascii_trim_whitespace(docnos)

    def describe(row: int, role: str) -> tuple[str, str]:
        row = int(np.flatnonzero(kept)[row])
        return f"line {first_line + fields.lines[row]}", fields.row(row)[layout.columns[role]]

    numbers = {role: fields.numbers(place, role != "score") for role, place in places.items()}
    rows = Rows(qids, docnos, numbers).checked(skip_bad_rows, describe)
    if misshapen.any() and not skip_bad_rows:
        row = int(misshapen.argmax())
        shown = (layout.delimiter or " ").join(fields.row(row))[:80]
        found = count(widths[row], "field")
        raise BadRowError(f"line {first_line + fields.lines[row]}: {found} where {layout.width} belong, in {shown!r}")
    return replace(rows, skipped=rows.skipped + int(misshapen.sum()))


def _not_data(fields: Fields, layout: Layout) -> Bools:
    """Comments, headers, and rows of empty cells."""
    firsts = fields.bounds[:-1]
    if not (layout.delimiter or layout.header or b"#" in fields.data):
        return np.zeros(len(firsts), np.bool_)
    first = pc.ascii_trim_whitespace(fields.texts(firsts))
    ignored = to_numpy(pc.starts_with(first, "#")).copy()
    for row in np.flatnonzero(to_numpy(pc.is_in(first, value_set=to_texts(["", *layout.header[:1]])))).tolist():
        cells = fields.row(row)
        ignored[row] = cells == layout.header or not any(cells)
    return ignored
