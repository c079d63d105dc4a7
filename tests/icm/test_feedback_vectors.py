"""The forms that feedback takes vectors in, and vectors that are missing."""

import pickle

import numpy as np
import pandas as pd
import pytest

import orf_ir
from orf_ir import ICMFeedback, InputError, Note, Vectors


def test_vectors_in_every_form_score_alike(theme_vectors, ranked, tmp_path):
    expected, docnos, matrix = (
        ICMFeedback(vectors=theme_vectors)(ranked),
        theme_vectors.docnos,
        theme_vectors.matrix,
    )
    np.save(tmp_path / "matrix.npy", matrix)
    np.savez(tmp_path / "both.npz", docnos=docnos, vectors=matrix)
    (tmp_path / "docnos").write_text("\n".join(docnos))
    mapped, table = (
        Vectors(tmp_path / "docnos", tmp_path / "matrix.npy"),
        pd.DataFrame({"docno": docnos, "doc_vec": list(matrix)}),
    )
    assert not mapped.matrix.flags.writeable
    saved = theme_vectors.save(tmp_path / "folder")
    assert (saved.matrix.dtype, len(pickle.dumps(saved)) < 500) == (np.float16, True)
    for source in (
        mapped,
        saved,
        tmp_path / "folder",
        tmp_path / "both.npz",
        table,
        Vectors(docnos, matrix.astype(float)),
    ):
        pd.testing.assert_frame_equal(
            pickle.loads(pickle.dumps(ICMFeedback(vectors=source)))(ranked), expected
        )
    pd.testing.assert_frame_equal(
        ICMFeedback()(ranked.merge(table)).drop(columns="doc_vec"), expected
    )


def test_a_flex_index_stands_in_for_vectors(theme_vectors, ranked, tmp_path):
    flex = pytest.importorskip("pyterrier_dr").FlexIndex(str(tmp_path / "flex"), verbose=False)
    flex.index(
        {"docno": docno, "doc_vec": row}
        for docno, row in zip(theme_vectors.docnos, np.float32(theme_vectors.matrix), strict=True)
    )
    for source in (flex, tmp_path / "flex"):
        pd.testing.assert_frame_equal(
            ICMFeedback(vectors=source)(ranked), ICMFeedback(vectors=theme_vectors)(ranked)
        )


def test_bad_vectors_are_named_and_no_pickle_is_loaded(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[1.0], None], object))
    for docnos, matrix, cause in [
        (["a"], np.eye(2), "1 docnos for 2 vectors"),
        (["a", "a"], np.eye(2), "more than one vector"),
        (["a", "b"], [1, 2], "a row for each document"),
        (["a", "b"], tmp_path / "objects.npy", "cannot use"),
    ]:
        with pytest.raises(InputError, match=cause):
            Vectors(docnos, matrix)
    np.savez(tmp_path / "objects.npz", docnos=np.array(["a", "b"], object), vectors=np.eye(2))
    (tmp_path / "pickled.npy").write_bytes(pickle.dumps(np.eye(2)))
    for load in (
        lambda: Vectors.load(tmp_path / "objects.npz"),
        lambda: Vectors(["a", "b"], tmp_path / "pickled.npy"),
    ):
        with pytest.raises(InputError, match="pickle"):
            load()


def test_vectors_may_be_a_mapping(theme_vectors, ranked):
    by_docno = dict(zip(theme_vectors.docnos, theme_vectors.matrix.tolist(), strict=True))
    step = ICMFeedback(vectors=by_docno)
    pd.testing.assert_frame_equal(step(ranked), ICMFeedback(vectors=theme_vectors)(ranked))
    assert repr(step) == "ICMFeedback(None, vectors=<240 items>)"
    with pytest.raises(InputError, match="all of one length"):
        ICMFeedback(vectors=by_docno | {"d5": [1.0]})(ranked)


@pytest.mark.parametrize("empty", [0, np.nan])
def test_empty_rows_are_noted_like_absent_ones(theme_vectors, ranked, empty):
    results = ranked[ranked["qid"] == "1"]
    matrix = theme_vectors.matrix.copy()
    matrix[1::2] = empty
    n_odd = np.count_nonzero(results["docno"].str[1:].astype(int) % 2)
    half_empty = Vectors(theme_vectors.docnos, matrix)
    half_absent = Vectors(theme_vectors.docnos[::2], matrix[::2])
    outputs = []
    for vectors in (half_empty, half_absent):
        with pytest.warns(Note, match=f"set of vectors lacks {n_odd} of 220 documents"):
            outputs.append(ICMFeedback(vectors=vectors)(results))
        with pytest.warns(Note, match=f"set of vectors lacks {n_odd} of 220 documents"):
            orf_ir.fuse([results], vectors=vectors)
    pd.testing.assert_frame_equal(*outputs)


@pytest.mark.parametrize("empty", [0.0, np.nan])
def test_candidates_whose_vectors_are_all_empty_are_refused(empty):
    results = pd.DataFrame({"qid": "1", "docno": ["a", "b"], "score": [2, 1]})
    vectors = Vectors(["a", "b", "other"], [[empty, empty], [empty, empty], [1, 2]])
    for call in (
        lambda: ICMFeedback(vectors=vectors)(results),
        lambda: ICMFeedback()(results.assign(doc_vec=list(vectors.matrix[:2]))),
        lambda: orf_ir.fuse([results], vectors=vectors),
    ):
        with pytest.raises(InputError, match="all zeros or NaN"):
            call()
