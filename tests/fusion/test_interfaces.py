"""The same hits give the same ranking and the same notes through every interface."""

import warnings

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest

import orf_ir
from orf_ir.io.runs import store

TOPIC = pd.DataFrame({"qid": ["1"], "query": ["a query"]})
ODDITIES = ("none", "ties", "repeats", "upper case", "padding", "no scores", "distances")


def random_hits(random, oddity):
    """One retriever's hits as a frame, in rank order."""
    depth = random.integers(4, 15)
    docnos = [f"d{number}" for number in random.permutation(20)[:depth]]
    hits = pd.DataFrame({"qid": "1", "docno": docnos, "rank": np.arange(1, depth + 1)})
    hits["score"] = -np.sort(random.normal(size=depth)).round(4)
    if oddity == "ties":
        hits["score"] = hits["score"].round()
    elif oddity == "repeats":
        hits.loc[depth - 1, "docno"] = docnos[0]
    elif oddity == "upper case":
        hits["docno"] = hits["docno"].str.upper()
    elif oddity == "padding":
        hits.loc[depth - 2 :, "docno"] = "-1"
        hits.loc[depth - 2 :, "score"] = -3.4028235e38
    elif oddity == "no scores":
        del hits["score"]
    elif oddity == "distances":
        hits["score"] *= -1
    return hits


def as_list(hits):
    if "score" not in hits:
        return list(hits["docno"])
    return list(zip(hits["docno"], hits["score"], strict=True))


def observed(function, *arguments):
    """The (docno, score) pairs and the notes that a call gives."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", orf_ir.Note)
        result = function(*arguments)
    notes = sorted(str(one.message) for one in caught if one.category is orf_ir.Note)
    return as_list(result) if isinstance(result, pd.DataFrame) else result, notes


def transformer_of(frames, method):
    branches = {name: pt.Transformer.from_df(hits, uniform=True) for name, hits in frames.items()}
    return orf_ir.Fusion(branches, method=method)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("oddity", ODDITIES)
def test_a_file_a_frame_a_transformer_and_a_live_list_agree(tmp_path, oddity, seed):
    random = np.random.default_rng([seed, ODDITIES.index(oddity)])
    method = ("oiq_copula", "rrf", "combsum(norm=zmuv)", "borda")[seed % 4]
    oddities = ["none", oddity, *random.choice(ODDITIES, seed % 3)]
    frames = {f"engine{run}": random_hits(random, one) for run, one in enumerate(oddities)}
    expected, notes = observed(orf_ir.fuse, frames, method)
    assert notes or oddity in ("none", "ties", "upper case")

    live = {name: as_list(hits) for name, hits in frames.items()}
    assert observed(orf_ir.fuse_query, live, method) == (expected, notes)

    files = {name: tmp_path / f"{name}.csv" for name in frames}
    for name, hits in frames.items():
        hits.to_csv(files[name], index=False)
    ranking, file_notes = observed(orf_ir.fuse, files, method)
    for name, path in files.items():  # a note about reading names the file
        file_notes = [note.replace(str(path), f"run {name!r}") for note in file_notes]
    assert (ranking, sorted(file_notes)) == (expected, notes)

    if "distances" not in oddities:  # a transformer's score is always the truth
        assert observed(transformer_of(frames, method), TOPIC) == (expected, notes)


@pytest.mark.parametrize(("second", "words"), [(["A", "B"], "lower case"), ([], "lacks 1 of 1")])
def test_a_run_that_joins_nothing_gets_one_note_everywhere(second, words):
    frames = {
        "first": pd.DataFrame({"qid": "1", "docno": ["a", "b"], "score": [2.0, 1.0]}),
        "second": pd.DataFrame({"qid": "1", "docno": second, "score": [2.0, 1.0][: len(second)]}),
    }
    ranking, (note,) = observed(orf_ir.fuse, frames)
    assert words in note
    live = {name: as_list(hits) for name, hits in frames.items()}
    assert observed(orf_ir.fuse_query, live) == (ranking, [note])
    assert observed(transformer_of(frames, "oiq_copula"), TOPIC) == (ranking, [note])


def test_docnos_that_lost_their_zeros_get_one_note_everywhere():
    frames = {
        "first": pd.DataFrame({"qid": "1", "docno": ["042", "100"], "score": [2.0, 1.0]}),
        "second": pd.DataFrame({"qid": "1", "docno": [42, 100, 0], "score": [2.0, 1.0, 0.0]}),
    }
    ranking, (note,) = observed(orf_ir.fuse, frames)
    assert "zeros" in note
    live = {name: as_list(hits) for name, hits in frames.items()}
    assert observed(orf_ir.fuse_query, live)[1] == [note]
    assert observed(transformer_of(frames, "oiq_copula"), TOPIC) == (ranking, [note])


def test_notes_do_not_depend_on_the_batching(monkeypatch):
    runs = {
        "late": {"2": {"a": 1}, "10": {"b": 1, "c": 2}},
        "full": {"1": {"x": 1}, "2": {"y": 1}, "10": {"b": 1}},
        "odd": {"1": {"X": 1}, "2": {"A": 1}},
    }
    expected = observed(orf_ir.fuse, runs)
    assert [note.split()[0] for note in expected[1] if "shares no document" in note] == ["odd"]
    monkeypatch.setattr(store, "BATCH_ROWS", 1)
    assert observed(orf_ir.fuse, runs) == expected
