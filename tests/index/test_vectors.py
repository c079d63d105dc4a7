"""Each docno gets its own vector, from every form in which vectors and their ids are kept."""

import json
import pickle
import random

import numpy as np
import pandas as pd
import pytest

from orf_ir import InputError, TermIndex, Vectors
from orf_ir.arrays import to_texts
from orf_ir.index.vectors import as_vectors

DOCNOS = ["Ashby,_North", "007", "7", *(f"d{row}" for row in range(3, 12))]
MATRIX = np.arange(1, 37, dtype=np.float32).reshape(12, 3)
SHUFFLED = random.Random(0).sample(list(enumerate(DOCNOS)), len(DOCNOS))


def assert_aligned(vectors, docnos=DOCNOS):
    assert np.array_equal(vectors.take(to_texts(docnos)), MATRIX)


@pytest.mark.parametrize(
    "docnos",
    [
        DOCNOS,
        np.array(DOCNOS),
        np.array(DOCNOS, "S"),
        pd.Series(DOCNOS),
        pd.DataFrame({"text": "x", "docno": DOCNOS}),
        dict.fromkeys(DOCNOS).keys(),
        {docno: row for row, docno in SHUFFLED},
        dict(SHUFFLED),
    ],
)
def test_docnos_in_memory(docnos):
    assert_aligned(Vectors(docnos, MATRIX))


ID_FILES = {
    "lines": "\r\n".join(DOCNOS),
    "a column with a header": pd.DataFrame({"docid": DOCNOS}).to_csv(index=False),
    "pandas' default": pd.DataFrame({"docid": DOCNOS}).to_csv(),
    "quoted lines": "".join(f'"{docno}"\n' for docno in DOCNOS),
    "a JSON list": json.dumps(DOCNOS),
    "an indented JSON list": json.dumps(DOCNOS, indent=1),
    "JSON of docno: row": json.dumps({docno: row for row, docno in SHUFFLED}),
    "JSON of row: docno": json.dumps(dict(SHUFFLED)),
    "row and docno": "".join(f"{row}\t{docno}\n" for row, docno in SHUFFLED),
    "rows as floats": "".join(f"{row}.0;{docno}\n" for row, docno in SHUFFLED),
    "docno and row from 1": "".join(f"{docno} {row + 1}\n" for row, docno in SHUFFLED),
    "a column named row": pd.DataFrame(SHUFFLED, columns=["row", "id"]).to_csv(index=False),
    "documents": "".join(f"{docno}\tsome words\n" for docno in DOCNOS),
    "documents with rows of their own": "id,row,text\n"
    + "".join(f'"{docno}",1,x\n' for docno in DOCNOS),
    "markup": "".join(f"<DOC><DOCNO>{docno}</DOCNO></DOC>\n" for docno in DOCNOS),
}


@pytest.mark.parametrize("name", ID_FILES)
def test_docnos_in_a_text_file(save, name):
    assert_aligned(Vectors(save(ID_FILES[name]), MATRIX))


def test_docnos_in_binary_files_and_in_a_term_index(tmp_path):
    np.save(tmp_path / "ids.npy", DOCNOS)
    frame = pd.DataFrame({"pmid": DOCNOS, "text": "word"})
    frame.to_parquet(tmp_path / "papers")
    TermIndex.from_documents(frame, tmp_path / "terms", id_field="pmid")
    assert_aligned(Vectors(tmp_path / "ids.npy", MATRIX))
    assert_aligned(Vectors(tmp_path / "papers", MATRIX, id_field="pmid"))
    assert_aligned(Vectors(tmp_path / "terms", MATRIX))


def test_numbered_documents_are_not_taken_for_rows(save):
    path = save("".join(f"{row}\tsome words {row}\n" for row, _ in SHUFFLED))
    assert Vectors(path, MATRIX).docnos == [str(row) for row, _ in SHUFFLED]


def test_a_matrix_follows_shards_by_their_numbers(save, tmp_path):
    paths = [
        save(json.dumps({"id": docno, "text": "x"}), f"corpus/docs{row}.jsonl")
        for row, docno in enumerate(DOCNOS)
    ]
    assert_aligned(Vectors(tmp_path / "corpus", MATRIX))
    assert_aligned(Vectors(paths, MATRIX))


@pytest.mark.parametrize(
    ("docnos", "cause"),
    [
        (set(DOCNOS), "no order"),
        (dict.fromkeys(DOCNOS, 0), "each row once"),
        ({0: 1, 1: 2, 2: 0}, "both sides"),
        (np.arange(12.0), "text or integers"),
        (np.array([b"\xff"] * 12), "not UTF-8"),
        (DOCNOS[1:], "11 docnos for 12 vectors"),
        ([*DOCNOS[1:], "7"], "more than one vector"),
    ],
)
def test_docnos_in_no_clear_order_are_refused(docnos, cause):
    with pytest.raises(InputError, match=cause):
        Vectors(docnos, MATRIX)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pd.DataFrame(SHUFFLED, columns=["index", "id"]).to_csv(index=False), "rename it to 'row'"),
        ("row,id\n0,a\n2,b\n", "each row once"),
        ("0\ta\n2\tb\nNaN\tc\n", "do not number each row once"),
        ("a,some words\nb,other words\n", "every line has a ','"),
        ("docno\n" + "\n".join(DOCNOS[1:]), "11 docnos for 12"),
    ],
)
def test_files_of_docnos_in_no_clear_order_are_refused(save, content, cause):
    with pytest.raises(InputError, match=cause):
        Vectors(save(content), MATRIX)


def table(**names):
    rows = [(docno, "text", MATRIX[row].tolist()) for row, docno in SHUFFLED]
    frame = pd.DataFrame([("none", "", None), *rows], columns=["id", "contents", "vector"])
    return frame.rename(columns=names)


@pytest.mark.parametrize("form", ["parquet", "jsonl"])
def test_rows_that_hold_an_id_and_a_vector(tmp_path, form):
    def write(frame, name):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if form == "parquet":
            frame.to_parquet(path)
        else:
            frame.to_json(path, orient="records", lines=True)
        return path

    write(table()[:5], f"shards/0.{form}")
    write(table(vector="emb", id="_id")[5:], f"shards/1.{form}")
    odd = write(table(id="pmid", vector="e5"), "odd")
    for vectors in (
        Vectors.load(write(table(), "whole")),
        Vectors.load(tmp_path / "shards"),
        Vectors.load(odd, id_field="pmid", vector_field="e5"),
    ):
        assert_aligned(vectors)
        assert not vectors.take(to_texts(["none"])).any()
        assert_aligned(pickle.loads(pickle.dumps(vectors)))
    with pytest.raises(InputError, match=r"vector_field.*e5"):
        Vectors.load(odd, id_field="pmid")
    with pytest.raises(InputError, match="not all of one length"):
        Vectors.load(write(pd.DataFrame({"id": [1, 2], "vector": [[1], [1, 2]]}), "ragged"))
    with pytest.raises(InputError, match=r"Vectors\.load"):
        Vectors(DOCNOS, odd)


def test_any_row_of_a_frame_may_bring_a_documents_vector():
    frame = pd.DataFrame({"docno": ["7", *DOCNOS], "doc_vec": [None, *MATRIX]})
    assert_aligned(as_vectors(frame))
    assert_aligned(as_vectors(frame.assign(doc_vec=[None, *MATRIX[:, None]])))
    assert_aligned(as_vectors(dict(zip(DOCNOS, MATRIX, strict=True))))
    with pytest.raises(InputError, match="'7' has more than one vector"):
        as_vectors(frame.assign(doc_vec=[MATRIX[0], *MATRIX]))


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_a_matrix_with_no_usable_row_is_refused(value):
    matrix = np.full((1000, 2), value, np.float32)
    with pytest.raises(InputError, match="no document has a vector"):
        Vectors(range(1000), matrix)
    matrix[-1] = 1
    assert len(Vectors(range(1000), matrix)) == 1000


def test_every_float16_is_widened_as_numpy_widens_it():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(256, 256)
    found = Vectors(range(256), halves).take(to_texts([str(row) for row in range(-1, 256)]))
    expected = np.where(np.isfinite(halves), halves, np.nan).astype(np.float32)
    assert not found[0].any()
    assert np.array_equal(found[1:], expected, equal_nan=True)


@pytest.mark.parametrize("replacement", [MATRIX[::-1], MATRIX[:2], np.tile(MATRIX, (2, 1))])
def test_saving_over_an_open_matrix_is_an_error(tmp_path, replacement):
    path = tmp_path / "matrix.npy"
    np.save(path, MATRIX)
    opened = [Vectors(DOCNOS, path), Vectors(DOCNOS, np.load(path, mmap_mode="r"))]
    pickled = pickle.dumps(opened[0])
    np.save(path, replacement)
    for vectors in opened:
        with pytest.raises(InputError, match=r"matrix\.npy has changed"):
            vectors.take(to_texts(DOCNOS))
    with pytest.raises(InputError, match=r"has changed|12 docnos for"):
        pickle.loads(pickled)


def test_vectors_from_files_are_pickled_as_their_paths(save, tmp_path):
    docnos = [f"document-{row}" for row in range(1000)]
    matrix = np.ones((1000, 2), np.float16)
    np.save(tmp_path / "matrix.npy", matrix)
    np.savez(tmp_path / "both.npz", docnos=docnos, vectors=matrix)
    pair = Vectors(save("\n".join(docnos), "ids"), tmp_path / "matrix.npy", similarity="cosine")
    assert pair.files == (tmp_path / "ids", tmp_path / "matrix.npy")
    assert Vectors(docnos, tmp_path / "matrix.npy").files is None
    npz = Vectors.load(tmp_path / "both.npz", similarity="cosine")
    for vectors in (pair, npz, pair.save(tmp_path / "folder")):
        pickled = pickle.dumps(vectors)
        assert len(pickled) < 1500
        copy = pickle.loads(pickled)
        assert (copy.docnos, copy.matrix.dtype, copy.similarity) == (docnos, np.float16, "cosine")


@pytest.mark.parametrize("size", [0, 10, 200, -30])
def test_a_cut_off_file_is_named(tmp_path, size):
    np.savez_compressed(tmp_path / "a.npz", docnos=DOCNOS, vectors=MATRIX)
    np.save(tmp_path / "a.npy", MATRIX)
    table().to_parquet(tmp_path / "a.parquet")
    for path in list(tmp_path.iterdir()):
        path.write_bytes(path.read_bytes()[:size])
        with pytest.raises(InputError, match=path.name):
            Vectors(DOCNOS, path) if path.suffix == ".npy" else Vectors.load(path)


def test_the_folder_of_a_flex_index_is_read_without_pyterrier_dr(tmp_path):
    pytest.importorskip("npids").Lookup.build(DOCNOS, tmp_path / "docnos.npids")
    MATRIX.tofile(tmp_path / "vecs.f4")
    (tmp_path / "pt_meta.json").write_text(json.dumps({"doc_count": 12, "vec_size": 3}))
    assert_aligned(Vectors.load(tmp_path))
    assert Vectors.load(tmp_path, similarity="cosine").similarity == "cosine"


def test_a_flex_index_brings_its_similarity(tmp_path):
    flex_index = pytest.importorskip("pyterrier_dr").FlexIndex
    rows = zip(DOCNOS, MATRIX, strict=True)
    flex_index(str(tmp_path / "flex")).index({"docno": one, "doc_vec": row} for one, row in rows)
    for sim_fn, similarity in [("cos", "cosine"), ("dot", "dot")]:
        vectors = as_vectors(flex_index(str(tmp_path / "flex"), sim_fn=sim_fn))
        assert_aligned(vectors)
        assert pickle.loads(pickle.dumps(vectors)).similarity == similarity


def test_an_index_of_globbed_shards_does_not_vouch_for_a_matrix(cli, save, tmp_path):
    paths = [
        save(json.dumps({"id": docno, "text": "word"}), f"corpus/docs{row}.jsonl")
        for row, docno in enumerate(DOCNOS)
    ]
    cli("index", *paths, "-o", tmp_path / "by number")
    assert_aligned(Vectors(tmp_path / "by number", MATRIX))
    assert_aligned(Vectors(iter(paths), MATRIX))

    cli("index", *sorted(paths), "-o", tmp_path / "globbed")
    TermIndex(tmp_path / "globbed").save(tmp_path / "copy")
    for name in ("globbed", "copy"):
        with pytest.raises(InputError, match=r"docs11\.jsonl before docs2\.jsonl"):
            Vectors(tmp_path / name, MATRIX)
    with pytest.raises(InputError, match="no order of their numbers"):
        Vectors(iter(sorted(paths)), MATRIX)


@pytest.mark.parametrize("more", [{}, {"url": "u"}, {"text": "word"}])
def test_a_column_of_row_numbers_counts_in_a_frame_as_in_a_file(save, more):
    table = pd.DataFrame(SHUFFLED, columns=["row", "docno"]).assign(**more)
    for source in (table, save(table.to_csv(index=False))):
        assert_aligned(Vectors(source, MATRIX))
    table = table.rename(columns={"row": "faiss_id"})
    for source in (table, save(table.to_csv(index=False))):
        with pytest.raises(InputError, match="rename it to 'row'"):
            Vectors(source, MATRIX)


def test_pandas_labels_that_contradict_the_order_are_refused():
    for matrix in (pd.DataFrame(MATRIX, DOCNOS), pd.Series(list(MATRIX), DOCNOS)):
        assert_aligned(Vectors(DOCNOS, matrix))
        assert_aligned(Vectors(matrix[::-1].index, matrix[::-1]))
        with pytest.raises(InputError, match="in another order"):
            Vectors(DOCNOS, matrix[::-1])
    with pytest.raises(InputError, match="values or its labels"):
        Vectors(pd.Series({docno: row for row, docno in SHUFFLED}), MATRIX)


def test_two_columns_of_vectors_need_a_choice(tmp_path):
    table = pd.DataFrame({"id": DOCNOS, "vector": list(-MATRIX), "embedding": list(MATRIX)})
    table.to_parquet(tmp_path / "both")
    with pytest.raises(InputError, match=r"vector_field.*vector, embedding"):
        Vectors.load(tmp_path / "both")
    assert_aligned(Vectors.load(tmp_path / "both", vector_field="embedding"))


def test_a_pickle_keeps_a_similarity_that_was_set_later(save, tmp_path):
    path = tmp_path / "matrix.npy"
    np.save(path, MATRIX)
    saved = Vectors(DOCNOS, MATRIX).save(tmp_path / "saved")
    for vectors in (Vectors(DOCNOS, path), Vectors(save(json.dumps(DOCNOS)), path), saved):
        vectors.similarity = "cosine"
        copy = pickle.loads(pickle.dumps(vectors))
        assert pickle.loads(pickle.dumps(copy)).similarity == "cosine"
