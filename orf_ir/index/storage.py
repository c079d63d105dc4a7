"""A term index on disk: building it in bounded memory, and opening each released version."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import Floats, Ints, join_texts, offsets_of, take, to_numpy, to_texts
from orf_ir.index.counting import Counted, count_matrix
from orf_ir.index.folders import ArrayReader, ArrayWriter, Format
from orf_ir.index.lexicon import Lexicon
from orf_ir.index.statistics import Postings, Statistics, inverted
from orf_ir.io.parsing.rows import listed_ids
from orf_ir.messages import InputError, progress

TERM_INDEX = Format("term_index", "a term index", 2)
_VERSION_1_FILE = "statistics.arrow"
_POSTINGS_AT_ONCE = 1 << 26
_DOCUMENTS_AT_ONCE = 1 << 16
_POSTINGS_IN_MEMORY = 1 << 25


def save(
    counted: Counted, folder: Path, overwrite: bool, *, with_postings: bool = True
) -> tuple[int, int]:
    """Write the index as its documents stream by. Returns the numbers of documents and of postings."""
    with TERM_INDEX.writing(folder, overwrite) as writer:
        offsets, starts = _write_documents(counted, writer)
        cuts = np.unique(
            np.append(
                np.searchsorted(starts, np.arange(0, starts[-1], _POSTINGS_AT_ONCE)),
                len(starts) - 1,
            )
        )
        for low, high in progress(
            pairwise(cuts.tolist()) if with_postings else (), "inverting", len(cuts) - 1
        ):
            documents, counts = inverted(
                _written_blocks(writer.folder, offsets), starts, range(low, high)
            )
            writer.append("posting_documents", documents)
            writer.append("posting_counts", counts)
            del documents, counts
    with contextlib.suppress(OSError):
        (folder / _VERSION_1_FILE).unlink()
    return len(offsets) - 1, int(starts[-1])


def build(counted: Counted) -> Statistics:
    """An index with no folder of the user's. A large one stays mapped from temporary files, which lose their names."""
    with TemporaryDirectory(prefix="orf-ir-", ignore_cleanup_errors=True) as name:
        _, size = save(counted, Path(name), False, with_postings=False)
        statistics = load(Path(name), mapped=size > _POSTINGS_IN_MEMORY)
    return replace(statistics, tokeniser=getattr(counted.analysis, "tokeniser", None))


def recounted(statistics: Statistics) -> Counted:
    """An index as the source of a copy."""
    starts = range(0, len(statistics.docnos), _DOCUMENTS_AT_ONCE)
    rows = (slice(start, start + _DOCUMENTS_AT_ONCE) for start in starts)
    blocks = ((statistics.docnos.texts[some].to_pylist(), statistics.counts[some]) for some in rows)
    return Counted(
        blocks, statistics.terms.texts.to_pylist(), statistics.analysis, statistics.fields
    )


def _write_documents(counted: Counted, writer: ArrayWriter) -> tuple[Ints, Ints]:
    """Returns where each document's terms start, and where each term's postings will."""
    docnos, sizes = [], []
    in_documents: Any = np.zeros(0, np.int64)
    in_all: Any = np.zeros(0)
    for ids, block in counted.blocks:
        block = block.sorted_indices() if not block.has_sorted_indices else block
        docnos.append(listed_ids(ids))
        sizes.append(np.diff(block.indptr))
        counts = block.data.astype(np.float32)
        writer.append("term_numbers", block.indices.astype(np.int32))
        writer.append("counts", counts)
        writer.append("lengths", lengths_of(block.indptr, counts))
        if block.shape[1] > len(in_all):
            in_documents, in_all = (
                np.pad(tally, (0, 2 * block.shape[1] - len(tally)))
                for tally in (in_documents, in_all)
            )
        np.add.at(in_documents, block.indices, 1)
        np.add.at(in_all, block.indices, counts.astype(np.float64))
    if not docnos:
        raise InputError("there are no documents to index; a generator can be read only once")
    if not len(counted.terms):
        raise InputError("no document holds any term: all are empty, or made of stop words")
    lexicon = Lexicon.of(join_texts(docnos))
    if (repeated := lexicon.repeated()) is not None:
        raise InputError(f"docno {repeated!r} belongs to more than one document")
    writer.add_lexicon("docno", lexicon)
    writer.add_lexicon("term", Lexicon.of(to_texts(counted.terms)))
    offsets, n_terms = offsets_of(np.concatenate(sizes)), len(counted.terms)
    writer.append("offsets", offsets.astype(np.int32 if offsets[-1] < 2**31 else np.int64))
    writer.append("document_frequency", in_documents[:n_terms])
    writer.append("collection_frequency", in_all[:n_terms])
    writer.meta |= {
        "kind": counted.analysis.kind,
        "analysis": counted.analysis.settings(),
        "fields": counted.fields,
    }
    return offsets, offsets_of(in_documents[:n_terms])


def lengths_of(offsets: Ints, counts: Floats) -> Floats:
    sizes = np.diff(offsets)
    return np.bincount(np.arange(len(sizes)).repeat(sizes), counts, len(sizes)).astype(
        np.float64, copy=False
    )


def _written_blocks(folder: Path, offsets: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
    with (folder / "term_numbers").open("rb") as terms, (folder / "counts").open("rb") as counts:
        for start in range(0, len(offsets) - 1, _DOCUMENTS_AT_ONCE):
            some = offsets[start : start + _DOCUMENTS_AT_ONCE + 1] - offsets[start]
            yield (
                some,
                np.fromfile(terms, np.int32, some[-1]),
                np.fromfile(counts, np.float32, some[-1]),
            )


def load(folder: Path, *, mapped: bool = True) -> Statistics:
    advice = "build one with `orf-ir index` or TermIndex(path).index(documents)"
    with TERM_INDEX.reading(folder, advice, mapped=mapped) as reader:
        return _version_1(folder) if reader.meta["version"] == 1 else _version_2(reader)


def _version_2(reader: ArrayReader) -> Statistics:
    meta, docnos, terms = reader.meta, reader.lexicon("docno"), reader.lexicon("term")
    counts, frequency = (
        reader.array("counts"),
        reader.array("document_frequency", below=len(docnos) + 1),
    )
    matrix = _checked_matrix(
        counts, reader.array("term_numbers", below=len(terms)), reader.array("offsets"), len(terms)
    )
    lengths, postings = reader.array("lengths"), None
    if "posting_counts" in meta["arrays"]:
        documents = reader.array("posting_documents", below=len(docnos))
        postings = Postings(offsets_of(frequency), documents, reader.array("posting_counts"))
    sizes = {len(counts), frequency.sum(), *(map(len, postings[1:]) if postings else ())}
    if (
        len(sizes) > 1
        or not matrix.shape[0] == len(lengths) == len(docnos)
        or len(frequency) != len(terms)
    ):
        raise ValueError("its arrays do not match")
    totals = frequency, reader.array("collection_frequency")
    return Statistics(
        meta["kind"],
        meta["analysis"],
        meta["fields"],
        docnos,
        terms,
        matrix,
        lengths,
        *totals,
        postings,
    )


def _version_1(folder: Path) -> Statistics:
    """One Arrow file. It has no checksum, so its totals are checked against its counts."""
    batch = pa.ipc.open_file(pa.memory_map(str(folder / _VERSION_1_FILE))).get_batch(0)
    batch.validate()
    arrays: dict[str, Any] = {name: batch[name].values for name in batch.schema.names}
    docnos, terms = (
        _checked_lexicon(arrays.pop(f"{name}s"), arrays.pop(f"{name}_order"))
        for name in ("docno", "term")
    )
    numbers = {name: to_numpy(array) for name, array in arrays.items()}
    counts = _checked_matrix(
        numbers["counts"], numbers["term_numbers"], numbers["offsets"], len(terms)
    )
    counts.check_format(full_check=True)
    totals = np.bincount(counts.indices, minlength=len(terms)), counts.sum(axis=0, dtype=np.float64)
    stored = numbers["document_frequency"], numbers["collection_frequency"]
    if (
        counts.shape[0] != len(docnos)
        or not all(map(np.array_equal, totals, stored))
        or totals[0].min() < 1
    ):
        raise ValueError("its counts do not match its totals")
    kind, settings = (batch.schema.metadata[key].decode() for key in (b"kind", b"analysis"))
    lengths = counts.sum(axis=1, dtype=np.float64)
    return Statistics(kind, json.loads(settings), None, docnos, terms, counts, lengths, *totals)


def _checked_matrix(counts: Floats, terms: Ints, offsets: Ints, width: int) -> Any:
    """SciPy's own check passes offsets that end in 0, and then crashes on them."""
    if offsets[-1] != len(counts) or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("its offsets are out of order")
    return count_matrix(counts, terms, offsets, width)


def _checked_lexicon(texts: Any, order: Any) -> Lexicon:
    texts.validate(full=True)
    in_order = take(texts, to_numpy(order))
    rising = to_numpy(pc.less(in_order[:-1], in_order[1:])).all()
    if len(order) != len(texts) or not rising or to_numpy(pc.match_substring(texts, "\0\0")).any():
        raise ValueError("its docnos or terms are out of order")
    return Lexicon(texts, to_numpy(order))
