"""Saving a term index, and opening one of any released version."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from orf_ir.arrays import offsets_of
from orf_ir.index.building import Written, row_ranges, write_counts, write_postings
from orf_ir.index.counting import Block, Counted, checked_matrix
from orf_ir.index.folders import Format, Meta
from orf_ir.index.postings import Postings
from orf_ir.index.statistics import Statistics
from orf_ir.index.stored_arrays import ArrayReader, ArrayWriter
from orf_ir.index.version_1 import VERSION_1_FILE, open_version_1

TERM_INDEX = Format("term_index", "term index", version=2)

_MOST_COUNTS_IN_MEMORY = 1 << 25


def save(counted: Counted, folder: Path, overwrite: bool) -> Written:
    """Write an index to a folder as its documents stream by."""
    with TERM_INDEX.writing(folder, overwrite) as (writer, meta):
        written = write_counts(counted, writer)
        write_postings(written, writer)
        meta.update(_description(counted))
    with suppress(OSError):
        (folder / VERSION_1_FILE).unlink()
    return written


def build(counted: Counted) -> Statistics:
    """Make an index that has no folder. A large one stays mapped from deleted temporary files."""
    with TemporaryDirectory(prefix="orf-ir-", ignore_cleanup_errors=True) as name:
        writer = ArrayWriter(Path(name))
        written = write_counts(counted, writer)
        is_large = written.n_counts > _MOST_COUNTS_IN_MEMORY
        reader = ArrayReader(writer.folder, writer.records, mapped=is_large)
        statistics = _open_version_2(reader, _description(counted))
    return replace(statistics, tokeniser=counted.analysis.user_tokeniser)


def recounted(statistics: Statistics) -> Counted:
    """An index as the source of a copy."""

    def blocks() -> Iterator[Block]:
        for rows in row_ranges(statistics.counts.indptr):
            docnos = statistics.docnos.texts[rows.start : rows.stop]
            yield docnos.to_pylist(), statistics.counts[rows.start : rows.stop]

    terms = statistics.terms.texts.to_pylist()
    return Counted(blocks(), terms, statistics.analysis, statistics.fields, statistics.misordered)


def load(folder: Path) -> Statistics:
    """Check the index in a folder, and memory-map it."""
    advice = "build one with `orf-ir index` or TermIndex(path).index(documents)"
    return TERM_INDEX.read(folder, _open_any_version, advice)


def _description(counted: Counted) -> Meta:
    analysis = counted.analysis
    return Meta(
        kind=analysis.kind,
        analysis=analysis.settings(),
        fields=counted.fields,
        misordered=counted.misordered,
    )


def _open_any_version(reader: ArrayReader, meta: Meta) -> Statistics:
    if meta["version"] == 1:
        return open_version_1(reader.folder)
    return _open_version_2(reader, meta)


def _open_version_2(reader: ArrayReader, meta: Meta) -> Statistics:
    docnos = reader.lexicon("docno")
    terms = reader.lexicon("term")
    term_numbers = reader.array("term_numbers", below=len(terms))
    counts = checked_matrix(
        reader.array("counts"), term_numbers, reader.array("offsets"), len(terms)
    )
    document_frequency = reader.array("document_frequency", below=len(docnos) + 1)
    postings = None
    if "posting_counts" in reader.records:
        postings = Postings(
            starts=offsets_of(document_frequency),
            documents=reader.array("posting_documents", below=len(docnos)),
            counts=reader.array("posting_counts"),
        )
    statistics = Statistics(
        kind=meta["kind"],
        settings=meta["analysis"],
        fields=meta["fields"],
        docnos=docnos,
        terms=terms,
        counts=counts,
        lengths=reader.array("lengths"),
        document_frequency=document_frequency,
        collection_frequency=reader.array("collection_frequency"),
        stored_postings=postings,
        misordered=meta.get("misordered"),
    )
    _check_sizes(statistics)
    return statistics


def _check_sizes(statistics: Statistics) -> None:
    n_counts = statistics.counts.nnz
    postings = statistics.stored_postings
    matches = [
        len(statistics.docnos) == statistics.counts.shape[0] == len(statistics.lengths),
        len(statistics.terms) == len(statistics.document_frequency),
        n_counts == statistics.document_frequency.sum(),
        postings is None or n_counts == len(postings.documents) == len(postings.counts),
    ]
    if not all(matches):
        raise ValueError("its arrays do not match")
