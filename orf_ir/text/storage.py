"""An index on disk: a folder with `pt_meta.json` and one Arrow file, which is memory-mapped."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa

from orf_ir.arrays import to_arrow, to_numpy
from orf_ir.messages import InputError
from orf_ir.text.analysis import Analysis
from orf_ir.text.counting import count_matrix
from orf_ir.text.lexicon import Lexicon
from orf_ir.text.statistics import Statistics

TYPE, FORMAT, VERSION = "term_index", "orf_ir", 1
# Everything that differs between two indexes is in the one data file, so one rename replaces an index.
_META, _DATA = "pt_meta.json", "statistics.arrow"


def _holds_index(folder: Path) -> bool:
    try:
        meta = json.loads((folder / _META).read_bytes())
        ours = (meta["type"], meta["format"]) == (TYPE, FORMAT)
    except (OSError, ValueError, KeyError, TypeError):
        return False
    if ours and meta.get("version") != VERSION:
        raise InputError(
            f"{folder} is a term index of version {meta.get('version')}, and this orf_ir knows version {VERSION}: "
            "upgrade orf-ir, or build the index again in another folder"
        )
    return ours


def check_target(folder: Path, overwrite: bool) -> None:
    if _holds_index(folder):
        if not overwrite:
            raise InputError(f"{folder} already holds a term index; pass overwrite=True to replace it")
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not a term index; choose a new or empty folder")


def save(statistics: Statistics, folder: Path, overwrite: bool) -> None:
    check_target(folder, overwrite)
    exists = folder.exists()  # it may be a mount point, which cannot be renamed onto
    draft = (folder if exists else folder.parent) / f".draft-{uuid4().hex}"
    try:
        draft.mkdir(parents=True)
        _write_data(statistics, draft / _DATA)
        meta = {"type": TYPE, "format": FORMAT, "version": VERSION, "package_hint": "orf-ir"}
        (draft / _META).write_text(json.dumps(meta))
        if exists:
            for name in (_DATA, _META):  # only the last makes the folder an index
                (draft / name).replace(folder / name)
        else:
            draft.rename(folder)
    except OSError as error:
        raise InputError(f"cannot write the index to {folder}: {error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write_data(statistics: Statistics, path: Path) -> None:
    arrays = {
        "docnos": statistics.docnos.texts,
        "docno_order": to_arrow(statistics.docnos.order),
        "terms": statistics.terms.texts,
        "term_order": to_arrow(statistics.terms.order),
        "offsets": to_arrow(statistics.counts.indptr),
        "term_numbers": to_arrow(statistics.counts.indices),
        "counts": to_arrow(statistics.counts.data),
        "document_frequency": to_arrow(statistics.document_frequency),
        "collection_frequency": to_arrow(statistics.collection_frequency),
    }
    # One row of lists lets arrays of different lengths share a file.
    row = {name: pa.LargeListArray.from_arrays([0, len(array)], array) for name, array in arrays.items()}
    settings = {"kind": statistics.analysis.kind, "analysis": json.dumps(asdict(statistics.analysis))}
    batch = pa.record_batch(row, metadata=settings)
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
        writer.write_batch(batch)


def load(folder: Path, analyses: Iterable[type[Analysis]]) -> Statistics:
    if not _holds_index(folder):
        raise InputError(f"{folder} holds no term index; build one with TermIndex(path).index(documents)")
    try:
        batch = pa.ipc.open_file(pa.memory_map(str(folder / _DATA))).get_batch(0)
        batch.validate()
        settings = batch.schema.metadata
        analysis = {kind.kind: kind for kind in analyses}[settings[b"kind"].decode()]
        arrays = {name: batch[name].values for name in batch.schema.names}
        return _checked(arrays, analysis(**json.loads(settings[b"analysis"])))
    except (OSError, pa.ArrowException, ValueError, KeyError, TypeError) as error:
        raise InputError(f"the term index in {folder} is damaged ({error}); build it again") from None


def _checked(arrays: dict[str, Any], analysis: Analysis) -> Statistics:
    """The kernels do not check bounds, so every number that they use as a position is checked here."""
    lexicons = []
    for name in ("docno", "term"):
        texts, order = arrays.pop(f"{name}s"), to_numpy(arrays.pop(f"{name}_order"))
        texts.validate(full=True)
        if len(order) != len(texts) or order.min() < 0 or order.max() >= len(texts):
            raise ValueError(f"{name} order out of range")
        lexicons.append(Lexicon(texts, order))
    docnos, terms = lexicons
    numbers = {name: to_numpy(array) for name, array in arrays.items()}
    counts = count_matrix(numbers["counts"], numbers["term_numbers"], numbers["offsets"], len(terms))
    counts.check_format(full_check=True)
    frequencies = numbers["document_frequency"], numbers["collection_frequency"]
    if counts.shape[0] != len(docnos) or any(len(array) != len(terms) or np.min(array) < 1 for array in frequencies):
        raise ValueError("counts do not match the documents and terms")
    return Statistics(analysis, docnos, terms, counts, *frequencies)
