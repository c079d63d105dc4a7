"""Writing the arrays of a term index in bounded memory.

The counts stream to disk with their terms numbered as they were met. A second pass numbers the
terms in sorted order, so that no sum over terms depends on the order of the documents. Further
passes write the postings.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from orf_ir.arrays import Ints, Texts, join_texts, offsets_of, to_texts
from orf_ir.index.counting import Counted, count_matrix, lengths_of, renumbered
from orf_ir.index.lexicon import Lexicon
from orf_ir.index.postings import invert
from orf_ir.index.stored_arrays import ArrayWriter
from orf_ir.io.parsing.rows import listed_ids
from orf_ir.messages import InputError, progress

_COUNTS_AT_ONCE = 1 << 21
_POSTINGS_AT_ONCE = 1 << 26
_DRAFT = "draft_"


@dataclass(frozen=True)
class Written:
    """The shape of the counts that have been written."""

    offsets: Ints  # where each document's counts start
    document_frequency: Ints

    @property
    def n_documents(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_empty_documents(self) -> int:
        return int(np.count_nonzero(np.diff(self.offsets) == 0))

    @property
    def n_counts(self) -> int:
        return int(self.offsets[-1])


def write_counts(counted: Counted, writer: ArrayWriter) -> Written:
    """Write all of an index but its postings."""
    docnos, offsets = _write_draft(counted, writer)
    if not len(counted.terms):
        raise InputError("no document holds any term: they have no text, or only stop words")
    writer.add_lexicon("docno", _distinct_docnos(docnos))
    writer.append("offsets", offsets.astype(np.int32 if offsets[-1] < 2**31 else np.int64))

    terms = Lexicon.of(to_texts(counted.terms))
    writer.add_lexicon("term", terms.sorted())
    document_frequency = _rewrite_draft(writer, offsets, new_numbers=terms.ranks)
    return Written(offsets, document_frequency)


def write_postings(written: Written, writer: ArrayWriter) -> None:
    """Invert the written counts, in one pass over them for each range of terms."""
    starts = offsets_of(written.document_frequency)
    for terms in progress(_ranges(starts, _POSTINGS_AT_ONCE), "inverting"):
        blocks = _read_back(writer, written.offsets, len(written.document_frequency))
        documents, counts = invert(blocks, starts, terms)
        writer.append("posting_documents", documents)
        writer.append("posting_counts", counts)
        del documents, counts  # Otherwise two passes' arrays would be in memory together.


def row_ranges(offsets: Ints) -> list[range]:
    """Cut the rows of a sparse matrix into ranges that are small enough to copy."""
    return _ranges(offsets, _COUNTS_AT_ONCE)


def _write_draft(counted: Counted, writer: ArrayWriter) -> tuple[Texts, Ints]:
    """Write the counts as they come. Return the docnos, and where each one's counts start."""
    docnos = []
    sizes = []
    for block_docnos, block in counted.blocks:
        docnos.append(listed_ids(block_docnos))
        sizes.append(np.diff(block.indptr))
        writer.append(f"{_DRAFT}term_numbers", block.indices.astype(np.int32, copy=False))
        writer.append(f"{_DRAFT}counts", block.data.astype(np.float32, copy=False))
    if not docnos:
        raise InputError("there are no documents to index; a generator can be read only once")
    return join_texts(docnos), offsets_of(np.concatenate(sizes))


def _distinct_docnos(docnos: Texts) -> Lexicon:
    lexicon = Lexicon.of(docnos)
    repeated = lexicon.repeated()
    if repeated is not None:
        raise InputError(
            f"docno {repeated!r} belongs to more than one document;"
            " if another field holds the ids, name it with id_field= (--id-field)"
        )
    return lexicon


def _rewrite_draft(writer: ArrayWriter, offsets: Ints, new_numbers: Ints) -> Ints:
    """Write the counts under the terms' new numbers, and their totals. Return the terms' df."""
    n_terms = len(new_numbers)
    document_frequency = np.zeros(n_terms, np.int64)
    collection_frequency = np.zeros(n_terms)
    for draft in progress(_read_back(writer, offsets, n_terms, _DRAFT), "sorting"):
        block = renumbered(draft, new_numbers, n_terms)
        writer.append("term_numbers", block.indices.astype(np.int32, copy=False))
        writer.append("counts", block.data)
        writer.append("lengths", lengths_of(block.indptr, block.data))
        document_frequency += np.bincount(block.indices, minlength=n_terms)
        collection_frequency += np.bincount(block.indices, block.data, n_terms)
    writer.remove(f"{_DRAFT}term_numbers")
    writer.remove(f"{_DRAFT}counts")
    writer.append("document_frequency", document_frequency)
    writer.append("collection_frequency", collection_frequency)
    return document_frequency


def _read_back(
    writer: ArrayWriter, offsets: Ints, n_terms: int, prefix: str = ""
) -> Iterator[sparse.csr_array]:
    """The written counts, in consecutive blocks of documents."""
    for rows in row_ranges(offsets):
        start = offsets[rows.start]
        end = offsets[rows.stop]
        counts = writer.read_part(f"{prefix}counts", start, end)
        terms = writer.read_part(f"{prefix}term_numbers", start, end)
        yield count_matrix(counts, terms, offsets[rows.start : rows.stop + 1] - start, n_terms)


def _ranges(offsets: Ints, size: int) -> list[range]:
    """Cut consecutive groups, which start at `offsets`, into ranges of about `size` entries."""
    n_groups = len(offsets) - 1
    firsts = np.searchsorted(offsets, np.arange(0, offsets[-1], size))
    cuts = sorted({0, *firsts.tolist(), n_groups})
    return [range(start, end) for start, end in pairwise(cuts)]
