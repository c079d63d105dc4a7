"""Giving each distinct document of each query a number, which is how runs are joined."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import (
    Ints,
    Texts,
    number_groups,
    number_texts,
    offsets_of,
    sorted_rows,
    starts_group,
    text_keys,
    to_numpy,
)

# A table of all (query, docno) pairs beats sorting while it has at most this many cells an entry.
_MOST_CELLS_PER_ENTRY = 8


class Numbering(NamedTuple):
    """Documents numbered from 0, query by query."""

    document: Ints  # for each entry
    sizes: Ints  # for each query, its number of documents
    in_docno_order: bool = False  # the numbers follow falling docnos, as ties do


def number_documents(docnos: Texts, order: Ints | None, depths: Ints) -> Numbering:
    """Number the documents of a batch.

    Args:
        docnos: the docno of each row.
        order: the row of each entry, or None if the rows are in the entries' order already.
        depths: runs × queries, the length of each ranking.
    """
    n_queries = depths.shape[1]
    if n_queries == 1:
        return _number_one_query(docnos, order)

    # A pair's code must leave room for its query's number, and for its row while it is sorted.
    spare_bits = 63 - len(docnos).bit_length() - n_queries.bit_length()
    codes = number_texts(docnos, spare_bits)
    if order is not None:
        codes = codes[order]
    n_codes = int(codes.max()) + 1
    first_pair_of_ranking = np.tile(np.arange(n_queries) * n_codes, len(depths))
    pairs = first_pair_of_ranking.repeat(depths.ravel()) + codes
    if n_queries * n_codes <= _MOST_CELLS_PER_ENTRY * len(pairs):
        return _number_by_table(pairs, n_queries, n_codes)
    return _number_by_sorting(pairs, depths.sum(axis=0))


def _number_one_query(docnos: Texts, order: Ints | None) -> Numbering:
    keys = text_keys(docnos)
    if keys is None:
        encoded = pc.dictionary_encode(docnos)
        document = to_numpy(encoded.indices).astype(np.int64)
        size = len(encoded.dictionary)
    else:
        falling = (~keys).argsort()  # inverting the bits reverses the order
        sorted_keys = keys[falling]
        is_new = sorted_keys[1:] != sorted_keys[:-1]
        document = np.zeros(len(keys), np.int64)
        document[falling[1:]] = np.add.accumulate(is_new.astype(np.int64))
        size = document.item(falling[-1]) + 1
    if order is not None:
        document = document[order]
    return Numbering(document, np.array([size]), in_docno_order=keys is not None)


def _number_by_table(pairs: Ints, n_queries: int, n_codes: int) -> Numbering:
    is_used = np.zeros(n_queries * n_codes, np.bool_)
    is_used[pairs] = True
    used_pairs = np.flatnonzero(is_used)
    number_of_pair = np.empty(len(is_used), np.int32)
    number_of_pair[used_pairs] = np.arange(len(used_pairs))
    query_bounds = used_pairs.searchsorted(np.arange(n_queries + 1) * n_codes)
    return Numbering(number_of_pair[pairs].astype(np.int64), np.diff(query_bounds))


def _number_by_sorting(pairs: Ints, entries_per_query: Ints) -> Numbering:
    entries, sorted_pairs = sorted_rows(pairs)
    starts_document = starts_group(sorted_pairs)
    document = np.empty(len(entries), np.int64)
    document[entries] = number_groups(starts_document)
    query_bounds = np.flatnonzero(starts_document).searchsorted(offsets_of(entries_per_query))
    return Numbering(document, np.diff(query_bounds))
