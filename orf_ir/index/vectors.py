"""Documents' embeddings, by docno."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from orf_ir.arrays import Floats, Texts
from orf_ir.index.docno_lists import from_array, read_docnos
from orf_ir.index.folders import META, Format, Meta
from orf_ir.index.lexicon import Lexicon
from orf_ir.index.matrices import check_labels, check_matrix, copy_rows, read_matrix, stack_vectors
from orf_ir.index.numpy_files import MappedFile, is_npy, is_npz, load_npz
from orf_ir.index.stored_arrays import ArrayReader
from orf_ir.index.vector_tables import read_vector_frame, read_vector_table
from orf_ir.io.documents.formats import first_bytes
from orf_ir.io.files import is_path, naming, read_text
from orf_ir.io.parsing.rows import is_frame
from orf_ir.messages import InputError, progress
from orf_ir.parameters import choice
from orf_ir.type_aliases import FilePath, Id

Similarity: TypeAlias = Literal["dot", "cosine"]

VECTORS = Format("vectors", "set of vectors", version=2)

_SIMILARITIES = ("dot", "cosine")
_FLEX_MATRIX = "vecs.f4"
_ROWS_WRITTEN_AT_ONCE = 1 << 16


class Vectors:
    """Documents' embeddings, for `ICMFeedback`, `ICMScorer` and `fuse`.

    Args:
        docnos: the docno of each row. Give a list, a {docno: row} dict, a file that lists them
            (as lines, as JSON or as .npy), the files of the documents themselves, or the folder
            of a term index of them.
        matrix: documents × dimensions, as an array or as a .npy file, which is memory-mapped.
            float16 stays float16. A row of zeros, or one with NaN, stands for a document that
            has no vector.
        similarity: how `ICMScorer` compares a query's vector with these, "dot" or "cosine".
        id_field: the field that holds the ids, if `docnos` is a table in which it has no usual
            name.

    Attributes:
        similarity: as given, or as stored with the vectors.
        lexicon: the docnos, in a form that can be searched.
        files: the absolute paths that the vectors were opened from, or None if any part of them
            was given in memory. Vectors that have files are pickled as those paths alone.
    """

    files: tuple[Path, ...] | None
    _reopen: Callable[[], "Vectors"] | None  # Unpickling calls this, if the matrix is on disk.

    def __init__(
        self,
        docnos: Iterable[Id] | Iterable[Path] | Mapping[str, int] | FilePath,
        matrix: ArrayLike | FilePath,
        *,
        similarity: Similarity = "dot",
        id_field: str | None = None,
    ) -> None:
        lexicon = _distinct(read_docnos(docnos, id_field))
        check_labels(matrix, lexicon.texts)
        self._set_up(lexicon, read_matrix(matrix), similarity)
        if is_path(docnos) and is_path(matrix) and Path(docnos).exists():
            self.files = (Path(docnos).absolute(), Path(matrix).absolute())
            self._reopen = partial(Vectors, *self.files, id_field=id_field)
        elif is_path(matrix):
            self._reopen = partial(_with_npy_file, self.lexicon, Path(matrix).absolute())

    def _set_up(self, lexicon: Lexicon, matrix: np.ndarray, similarity: str) -> None:
        check_matrix(matrix, lexicon.texts)
        self.lexicon = lexicon
        self.similarity = cast("Similarity", choice(similarity, "similarity", _SIMILARITIES))
        self.files = None
        self._matrix = np.asarray(matrix)
        self._reopen = None
        self._mapped_file = None
        if isinstance(matrix, np.memmap) and matrix.mode == "r" and matrix.filename is not None:
            self._mapped_file = MappedFile.of(matrix.filename, self._matrix)

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        similarity: Similarity | None = None,
        id_field: str | None = None,
        vector_field: str | None = None,
    ) -> "Vectors":
        """Open vectors that are stored with their docnos.

        Args:
            path: a folder that `save` wrote; the folder of a pyterrier-dr `FlexIndex`; a .npz
                file with the arrays `docnos` and `vectors`; or Parquet or JSON Lines with an id
                and a vector in each row, as one file or a folder of them.
            similarity: as for the constructor. By default it is what `save` stored, or "dot".
            id_field: the field of a row that holds its id, if that has no usual name.
            vector_field: the field of a row that holds its vector, if that has no usual name.

        Returns:
            The vectors. Those of a saved folder or a `FlexIndex` are memory-mapped.
        """
        path = Path(path).absolute()
        if (path / _FLEX_MATRIX).exists():
            vectors = _from_flex_index(path)
        elif path.is_file() or _is_folder_of_shards(path):
            vectors = _from_files(path, id_field, vector_field)
        else:
            advice = "write one with Vectors(docnos, matrix).save(folder)"
            vectors = VECTORS.read(path, _from_saved_arrays, advice)
        if similarity is not None:
            choice(similarity, "similarity", _SIMILARITIES)
            vectors.similarity = similarity
        vectors.files = (path,)
        vectors._reopen = partial(cls.load, path, id_field=id_field, vector_field=vector_field)
        return vectors

    def save(self, path: FilePath, *, overwrite: bool = False) -> "Vectors":
        """Write a copy to a folder.

        Args:
            path: a new or empty folder.
            overwrite: allow replacing vectors that are there. Nothing else is ever replaced.

        Returns:
            The copy, memory-mapped.
        """
        with VECTORS.writing(Path(path), overwrite) as (writer, meta):
            writer.add_lexicon("docno", self.lexicon)
            for start in progress(range(0, len(self), _ROWS_WRITTEN_AT_ONCE), "saving"):
                writer.append("matrix", self.matrix[start : start + _ROWS_WRITTEN_AT_ONCE])
            meta["dimensions"] = self.matrix.shape[1]
            meta["similarity"] = self.similarity
        return self.load(path)

    @property
    def docnos(self) -> list[str]:
        """The docnos, in the order of the rows."""
        return self.lexicon.texts.to_pylist()

    @property
    def matrix(self) -> np.ndarray:
        """The vectors, as documents × dimensions."""
        if self._mapped_file is not None:
            self._mapped_file.check(self._matrix)
        return self._matrix

    def take(self, docnos: Texts) -> Floats:
        """Look up some documents' vectors.

        Args:
            docnos: an Arrow array of large strings.

        Returns:
            A new float32 matrix, with a row of zeros for each docno that is not here.
        """
        return copy_rows(self.matrix, self.lexicon.find(docnos))

    def __len__(self) -> int:
        return len(self._matrix)

    def __reduce__(self) -> tuple[Callable[..., "Vectors"], tuple[object, ...]]:
        if self._reopen is None:
            return _assemble, (self.lexicon, self.matrix, self.similarity)
        return _reopened, (self._reopen, self._mapped_file, self.similarity)

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} × {self._matrix.shape[1]}, {self._matrix.dtype})"


def as_vectors(source: object) -> Vectors:
    """Vectors from anything that a user may give as `vectors=`."""
    if isinstance(source, Vectors):
        return source
    if hasattr(source, "payload") and hasattr(source, "index_path"):  # a FlexIndex
        # Its folder does not record `sim_fn`, which is a string or a member of an enum.
        sim_fn = getattr(source, "sim_fn", "dot")
        is_cosine = getattr(sim_fn, "value", sim_fn) == "cos"
        return Vectors.load(source.index_path, similarity="cosine" if is_cosine else "dot")
    if is_path(source):
        return Vectors.load(source)
    if isinstance(source, Mapping):
        return Vectors(list(source), stack_vectors(list(source.values())))
    if is_frame(source) and {"docno", "doc_vec"} <= set(source.columns):
        docnos, matrix = read_vector_frame(source)
        return _assemble(Lexicon.of(docnos), matrix)
    raise InputError(
        "vectors must be Vectors(docnos, matrix), a FlexIndex or the folder of either,"
        f" not {type(source).__name__}"
    )


def _assemble(lexicon: Lexicon, matrix: np.ndarray, similarity: str = "dot") -> Vectors:
    """Make vectors of parts that have been read already."""
    vectors = Vectors.__new__(Vectors)
    vectors._set_up(lexicon, matrix, similarity)
    return vectors


def _with_npy_file(lexicon: Lexicon, path: Path) -> Vectors:
    vectors = _assemble(lexicon, read_matrix(path))
    vectors._reopen = partial(_with_npy_file, lexicon, path)
    return vectors


def _reopened(
    reopen: Callable[[], Vectors], original: MappedFile | None, similarity: Similarity
) -> Vectors:
    """Unpickle vectors from their files, which must not have changed in the meantime."""
    vectors = reopen()
    now = vectors._mapped_file
    if original is not None and now is not None and not original.has_contents_of(now):
        raise original.changed()
    vectors.similarity = similarity
    return vectors


def _distinct(docnos: Texts) -> Lexicon:
    lexicon = Lexicon.of(docnos)
    repeated = lexicon.repeated()
    if repeated is not None:
        raise InputError(f"docno {repeated!r} has more than one vector")
    return lexicon


def _is_folder_of_shards(path: Path) -> bool:
    return path.is_dir() and not (path / META).exists() and any(path.glob("[!.]*.*"))


def _from_files(path: Path, id_field: str | None, vector_field: str | None) -> Vectors:
    with naming(path):
        start = first_bytes(path) if path.is_file() else b""
        if is_npy(start):
            raise InputError("it does not say whose rows it holds; give their docnos (--docnos)")
        if is_npz(start):
            docnos, matrix = load_npz(path, ["docnos", "vectors"])
            return _assemble(_distinct(from_array(docnos)), matrix)
    docnos, matrix = read_vector_table(path, id_field, vector_field)
    with naming(path):
        return _assemble(_distinct(docnos), matrix)


def _from_flex_index(folder: Path) -> Vectors:
    try:
        from npids import Lookup
    except ImportError:
        raise InputError(f"{folder} is a FlexIndex, whose docnos need the npids package") from None
    meta = json.loads(read_text(folder / META))
    with naming(folder):
        shape = (meta["doc_count"], meta["vec_size"])
        matrix = np.memmap(folder / _FLEX_MATRIX, np.float32, "r", shape=shape)
        return Vectors(list(Lookup(folder / "docnos.npids")), matrix)


def _from_saved_arrays(reader: ArrayReader, meta: Meta) -> Vectors:
    lexicon = reader.lexicon("docno")
    matrix = reader.array("matrix").reshape(len(lexicon), meta["dimensions"])
    return _assemble(lexicon, matrix, meta.get("similarity", "dot"))  # Version 1 has none.
