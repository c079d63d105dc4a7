"""A stored term index or set of vectors is always whole, and replaces nothing else."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest

from orf_ir import ICMScorer, InputError, TermIndex, Vectors


def index_of(text, **options):
    return TermIndex.from_documents([{"docno": "1", "text": text}], **options)


def test_a_saved_index_is_a_mapped_artifact_that_scores_alike(
    corpus, term_index, candidates, tmp_path
):
    folder = tmp_path / "new" / "terms"
    (pt.apply.generic(lambda frame: frame) >> TermIndex(folder)).index(corpus)
    loaded = pt.Artifact.load(str(folder))
    counts = loaded.statistics.counts
    assert not any(array.flags.writeable for array in (counts.data, counts.indices, counts.indptr))
    assert len(pickle.dumps(loaded)) < 1000
    expected = ICMScorer(term_index, feedback=3)(candidates)
    for index in (pickle.loads(pickle.dumps(loaded)), folder, term_index.save(tmp_path / "copy")):
        pd.testing.assert_frame_equal(ICMScorer(index, feedback=3)(candidates), expected)


def test_overwriting_needs_consent_and_spares_readers_and_other_files(tmp_path):
    reader = index_of("old", path=tmp_path)
    assert reader.terms == ["old"]
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="overwrite=True"):
        index_of("new", path=tmp_path)
    with pytest.raises(InputError, match="no text"):
        index_of(None, path=tmp_path, overwrite=True)
    assert TermIndex(tmp_path).terms == ["old"]
    assert index_of("new", path=tmp_path, overwrite=True).terms == ["new"]
    assert reader.terms == ["old"]
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert len(list(tmp_path.glob("data-*"))) == 1


@pytest.mark.parametrize("target", ["", "pt_meta.json"])
def test_nothing_else_is_ever_overwritten(tmp_path, target):
    theirs = '{"type": "sparse_index", "format": "pisa"}'
    (tmp_path / "pt_meta.json").write_text(theirs)
    with pytest.raises(InputError, match="not a term index"):
        index_of("text", path=tmp_path / target, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == [theirs]


def test_a_newer_version_is_named(tmp_path):
    index_of("text", path=tmp_path)
    meta = tmp_path / "pt_meta.json"
    meta.write_text(json.dumps({**json.loads(meta.read_text()), "version": 3}))
    with pytest.raises(InputError, match=r"version 3.*upgrade"):
        len(TermIndex(tmp_path))


def test_damage_is_found_before_a_kernel_runs(term_index, tmp_path):
    term_index.save(tmp_path)
    for file in tmp_path.glob("data-*/*"):
        intact = file.read_bytes()
        for damaged in (intact[:-8], intact[:16] + bytes(64) + intact[80:], b"\x7f" * len(intact)):
            file.write_bytes(damaged)
            with pytest.raises(InputError, match="damaged"):
                len(TermIndex(tmp_path))
        file.write_bytes(intact)
    assert len(TermIndex(tmp_path)) == 240


def test_a_failed_first_build_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="document 2"):
        TermIndex.from_documents([{"docno": "a", "text": "x"}, {"text": "y"}], tmp_path / "terms")
    assert not list(tmp_path.iterdir())


def test_what_a_killed_build_left_does_not_block_the_next(tmp_path):
    (tmp_path / f"data-{'0' * 32}").mkdir()
    (tmp_path / ".lock").touch()
    assert index_of("word", path=tmp_path).terms == ["word"]
    assert len(list(tmp_path.glob("data-*"))) == 1


def test_of_several_first_builds_only_one_succeeds(tmp_path):
    def build(word):
        try:
            index_of(word, path=tmp_path / "terms")
        except InputError as error:
            assert "already holds" in str(error)
            return []
        return [word]

    with ThreadPoolExecutor(4) as threads:
        built = [word for words in threads.map(build, ["w1", "w2", "w3", "w4"]) for word in words]
    assert built == TermIndex(tmp_path / "terms").terms


# Every build has its own mark in each of its docnos, terms and vectors.
WRITER = """
import sys
from pathlib import Path
import numpy as np
from orf_ir.index import storage
from orf_ir.index.analysis import standard_analysis
from orf_ir.index.counting import count_bags
from orf_ir.index.vectors import Vectors

folder, first, last = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
print("ready", flush=True)
sys.stdin.readline()
for mark in range(first, last):
    docnos = [f"{mark}-{row}" for row in range(3)]
    bags = [(docno, {f"t{mark}": mark}) for docno in docnos]
    storage.save(count_bags(bags, standard_analysis()), folder / "terms", overwrite=True)
    Vectors(docnos, np.full((3, 2), mark)).save(folder / "vectors", overwrite=True)
"""


def read_marks(folder):
    """Open both folders, and check that all the parts of each come from one build."""
    index = TermIndex(folder / "terms")
    mark = int(index.terms[0].removeprefix("t"))
    assert index.statistics.docnos.texts.to_pylist() == [f"{mark}-{row}" for row in range(3)]
    assert index.statistics.postings.counts.tolist() == [mark] * 3
    vectors = Vectors.load(folder / "vectors")
    vector_mark = vectors.matrix[0, 0]
    assert vectors.docnos == [f"{vector_mark}-{row}" for row in range(3)]
    return mark


def test_two_writers_and_a_reader_always_leave_and_find_a_whole_folder(tmp_path):
    TermIndex.from_documents(
        [{"docno": f"1-{row}", "text": "t1"} for row in range(3)], tmp_path / "terms"
    )
    Vectors([f"1-{row}" for row in range(3)], np.full((3, 2), 1)).save(tmp_path / "vectors")
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, tmp_path, str(first), str(first + 300)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[2],
        )
        for first in (1000, 2000)
    ]
    marks = set()
    with writers[0], writers[1]:
        for writer in writers:
            writer.stdout.readline()
        for writer in writers:
            writer.stdin.close()  # Both start together.
        while any(writer.poll() is None for writer in writers):
            marks.add(read_marks(tmp_path))
    assert [writer.returncode for writer in writers] == [0, 0]
    assert len(marks) > 10
    assert read_marks(tmp_path) in (1299, 2299)
    assert len(list(tmp_path.glob("*/data-*"))) == 2
