"""A block of text lines as the rows of a run or of qrels."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import Bools, Ints, is_among, to_numpy, to_texts
from orf_ir.io.parsing.cells import Cells, Selection, cut_plain
from orf_ir.io.parsing.layout import JOINED_ROWS_WIDTH, SPREADSHEET_ERRORS, TAG_COLUMN, Layout
from orf_ir.io.parsing.rows import BLANK_LABELS, NUMBER_ROLES, Rows
from orf_ir.messages import BadRowError, count


def parse_block(
    block: bytes | Cells, layout: Layout, first_line: int = 1, skip_bad_rows: bool = False
) -> Rows:
    """Parse whole lines of valid UTF-8, each of which ends with a line feed."""
    cells = block if isinstance(block, Cells) else cut_plain(block, layout)
    widths = cells.widths
    in_preamble = cells.lines <= layout.preamble - first_line
    is_data = ~(in_preamble | _is_comment_or_header(cells, layout, widths))
    is_whole = _has_all_fields(cells, layout, widths)
    lacks_label = is_data & _label_is_cut(cells, layout, widths)
    misshapen = np.flatnonzero(is_data & ~is_whole & ~lacks_label)

    kept = is_data & is_whole
    if len(misshapen) and not skip_bad_rows:
        # A bad value on an earlier line is the one to report.
        kept[misshapen[0] :] = False
        _rows_of(cells, kept, layout, first_line, skip_bad_rows)
        raise _misshapen_error(cells, int(misshapen[0]), layout, first_line)

    rows = _rows_of(cells, kept, layout, first_line, skip_bad_rows)
    return replace(
        rows,
        skipped=rows.skipped + len(misshapen),
        unlabelled=rows.unlabelled + int(np.count_nonzero(lacks_label)),
        tag=layout.tag,
        guessed_ranks=layout.guessed_ranks,
    )


def _rows_of(
    cells: Cells, kept: Bools, layout: Layout, first_line: int, skip_bad_rows: bool
) -> Rows:
    columns = _column_cells(cells, kept, layout)
    numbers = {role: cells.numbers(columns[role], role) for role in NUMBER_ROLES if role in columns}
    subtopics = cells.texts(columns["subtopic"]) if "subtopic" in columns else None
    rows = Rows(cells.texts(columns["qid"]), cells.texts(columns["docno"]), numbers, subtopics)

    unlabelled = None
    if "label" in numbers and np.isnan(numbers["label"]).any():
        labels = pc.ascii_lower(pc.utf8_trim_whitespace(cells.texts(columns["label"])))
        unlabelled = is_among(labels, to_texts(BLANK_LABELS))

    def locate(kept_row: int, role: str) -> tuple[str, str]:
        row = int(np.flatnonzero(kept)[kept_row])
        value = cells.row(row)[layout.columns[role]]
        return f"line {first_line + cells.lines[row]}", value[:80]

    return rows.checked(skip_bad_rows, locate=locate, unlabelled=unlabelled)


def _column_cells(cells: Cells, kept: Bools, layout: Layout) -> dict[str, Selection]:
    """For each role, its cell in each of the kept rows."""
    if kept.all() and len(cells.starts) == len(kept) * layout.width:
        return {role: slice(at, None, layout.width) for role, at in layout.columns.items()}
    first_cells = cells.bounds[:-1][kept]
    return {role: first_cells + at for role, at in layout.columns.items()}


def _is_comment_or_header(cells: Cells, layout: Layout, widths: Ints) -> Bools:
    """Which rows are comments, repeated headers or rows of empty cells."""
    may_have_empty_rows = layout.delimiter in (",", ";") or cells.padded
    if not (layout.header or may_have_empty_rows or b"#" in cells.data):
        return np.zeros(len(widths), np.bool_)

    first_cells = pc.ascii_trim_whitespace(cells.texts(cells.bounds[:-1]))
    found = to_numpy(pc.starts_with(first_cells, "#")).copy()
    if found.any():
        found &= ~is_among(first_cells, to_texts(SPREADSHEET_ERRORS))
    if layout.header:
        # Under a header, a row that has all its fields is data even if it starts with a hashtag.
        is_comment = widths != layout.width
        if layout.delimiter is None:
            is_comment |= is_among(first_cells, to_texts(["#"]))
        found &= is_comment

    suspects = is_among(first_cells, to_texts(["", *layout.header[:1]]))
    for row in np.flatnonzero(suspects).tolist():
        texts = cells.row(row)
        found[row] = texts == layout.header or not any(texts)
    return found


def _has_all_fields(cells: Cells, layout: Layout, widths: Ints) -> Bools:
    is_whole = widths == layout.width
    if layout.remarks:
        longer = np.flatnonzero((widths > layout.width) & (widths < JOINED_ROWS_WIDTH))
        tags = cells.texts(cells.bounds[longer] + TAG_COLUMN)
        is_whole[longer] = is_among(tags, to_texts([layout.tag]))
    return is_whole


def _label_is_cut(cells: Cells, layout: Layout, widths: Ints) -> Bools:
    """Which rows of a file of judging tasks end before their empty label."""
    is_cut = np.zeros(len(widths), np.bool_)
    if layout.label_may_be_cut:
        short = np.flatnonzero(widths == layout.width - 1)
        # A row that ends with a number has its label, and lacks something else.
        is_cut[short] = np.isnan(cells.numbers(cells.bounds[short + 1] - 1, "label"))
    return is_cut


def _misshapen_error(cells: Cells, row: int, layout: Layout, first_line: int) -> BadRowError:
    line = first_line + cells.lines[row]
    fields = count(int(cells.widths[row]), "field")
    shown = (layout.delimiter or " ").join(cells.row(row))[:80]
    return BadRowError(f"line {line}: {fields} where {layout.width} belong, in {shown!r}")
