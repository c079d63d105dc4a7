"""Records as JSON or TSV, with every digit, for programs and spreadsheets."""

import csv
import io
import json
from collections.abc import Sequence

from orf_ir.reports.tables import Record, chosen_columns, header_of, is_missing, printable

_FORMULA_STARTS = ("=", "+", "-", "@")


def to_json(value: object) -> str:
    return json.dumps(_without_nan(value), indent=2) + "\n"


def _without_nan(value: object) -> object:
    """JSON has no NaN, so it becomes null."""
    if isinstance(value, dict):
        return {key: _without_nan(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_without_nan(inner) for inner in value]
    return None if is_missing(value) else value


def to_tsv(records: Sequence[Record], columns: Sequence[str] | None = None) -> str:
    header = header_of(records)
    if columns:
        # A row of one topic is named by its run and its qid.
        n_names = 2 if "qid" in header else 1
        header = [header[place] for place in chosen_columns(header, columns, n_names)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow([_spreadsheet_cell(name) for name in header])
    for record in records:
        writer.writerow([_spreadsheet_cell(record[name]) for name in header])
    return text.getvalue()


def _spreadsheet_cell(value: object) -> object:
    if not isinstance(value, str):
        return "" if is_missing(value) else value
    # An apostrophe keeps a spreadsheet from running the text as a formula.
    prefix = "'" if value.startswith(_FORMULA_STARTS) else ""
    return prefix + printable(value)
