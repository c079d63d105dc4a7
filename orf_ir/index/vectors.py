"""Documents' embeddings, by docno."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orf_ir.arrays import Floats, Ints, Texts
from orf_ir.compiled import kernel
from orf_ir.index import storage
from orf_ir.index.folders import META, Format
from orf_ir.index.lexicon import Lexicon
from orf_ir.io.documents import document_records
from orf_ir.io.files import is_path, naming, open_bytes, read_text
from orf_ir.io.parsing.rows import as_ids, listed_ids
from orf_ir.messages import InputError
from orf_ir.type_aliases import FilePath, Id

VECTORS = Format("vectors", "a set of vectors", 1)
_ROWS_AT_ONCE = 1 << 16
# A table turns float16 into float32 several times as fast as NumPy's cast.
_HALF_FLOATS = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


class Vectors:
    """Documents' embeddings, for `ICMFeedback`, `ICMScorer` and `fuse`.

    Args:
        docnos: one for each row: a list; a file with one on each line; the file of the documents themselves; or the
            folder of a term index of them.
        matrix: documents × dimensions, as an array or as a .npy file, which is memory-mapped. float16 stays float16.
            A row of zeros, or one with NaN, stands for a document that has no vector.
    """

    def __init__(self, docnos: Iterable[Id] | FilePath, matrix: ArrayLike | FilePath) -> None:
        self._lexicon = Lexicon.of(_read_docnos(docnos))
        self._matrix = _read_matrix(matrix)
        self._source = Path(str(matrix)).absolute() if is_path(matrix) else None
        if len(self._lexicon) != len(self._matrix):
            raise InputError(
                f"there are {len(self._lexicon):,} docnos for {len(self._matrix):,} vectors"
            )
        if (repeated := self._lexicon.repeated()) is not None:
            raise InputError(f"docno {repeated!r} has more than one vector")

    @classmethod
    def load(cls, path: FilePath) -> "Vectors":
        """Open stored vectors.

        Args:
            path: a folder that `save` wrote, the folder of a pyterrier-dr `FlexIndex`, or a .npz file with the arrays
                `docnos` and `vectors`.

        Returns:
            The vectors. Those of a folder are memory-mapped.
        """
        path = Path(path).absolute()
        if path.suffix == ".npy":
            raise InputError(
                f"{path} does not say whose rows it holds; give their docnos too (--docnos)"
            )
        if path.is_file():
            return cls._from_npz(path)
        vectors = cls._from_flex(path) if (path / "vecs.f4").exists() else cls._from_folder(path)
        vectors._source = path
        return vectors

    @classmethod
    def _from_npz(cls, path: Path) -> "Vectors":
        with naming(path):
            try:
                with np.load(path, allow_pickle=False) as arrays:
                    return cls(arrays["docnos"].tolist(), arrays["vectors"])
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise InputError(
                    f"expected a .npz file with plain arrays named docnos and vectors ({error})"
                ) from None

    @classmethod
    def _from_flex(cls, folder: Path) -> "Vectors":
        try:
            from npids import Lookup
        except ImportError:
            raise InputError(
                f"{folder} is a FlexIndex, whose docnos need the npids package"
            ) from None
        with naming(folder):
            meta = json.loads(read_text(folder / META))
            matrix = np.memmap(
                folder / "vecs.f4", np.float32, "r", shape=(meta["doc_count"], meta["vec_size"])
            )
            return cls(list(Lookup(folder / "docnos.npids")), matrix)

    @classmethod
    def _from_folder(cls, folder: Path) -> "Vectors":
        vectors = cls.__new__(cls)
        with VECTORS.reading(
            folder, "write one with Vectors(docnos, matrix).save(folder)"
        ) as reader:
            vectors._lexicon = reader.lexicon("docno")
            vectors._matrix = reader.array("matrix").reshape(
                len(vectors._lexicon), reader.meta["dimensions"]
            )
        return vectors

    def save(self, path: FilePath, *, overwrite: bool = False) -> "Vectors":
        """Write a copy to a folder.

        Args:
            path: a new or empty folder.
            overwrite: allow replacing vectors that are there. Nothing else is ever replaced.

        Returns:
            The copy, memory-mapped.
        """
        with VECTORS.writing(Path(path), overwrite) as writer:
            writer.add_lexicon("docno", self._lexicon)
            for start in range(0, len(self), _ROWS_AT_ONCE):
                writer.append("matrix", self._matrix[start : start + _ROWS_AT_ONCE])
            writer.meta["dimensions"] = self._matrix.shape[1]
        return self.load(path)

    @property
    def docnos(self) -> list[str]:
        """In the order of the rows."""
        return self._lexicon.texts.to_pylist()

    @property
    def matrix(self) -> NDArray[Any]:
        """Documents × dimensions."""
        return self._matrix

    def _of(self, docnos: Texts) -> Floats:
        """A new float32 matrix, with zeros for documents that are not here."""
        rows, matrix = self._lexicon.find(docnos), self._matrix
        if matrix.dtype == np.float16:
            return _widened(matrix.view(np.uint16), rows, _HALF_FLOATS)
        found = matrix[rows].astype(np.float32, copy=False)
        found[rows < 0] = 0
        return found

    def __len__(self) -> int:
        return len(self._matrix)

    def __reduce__(self) -> tuple[Any, ...]:
        """Vectors on disk travel as their path."""
        if self._source is not None and self._source.is_dir():
            return self.load, (self._source,)
        return type(self), (self.docnos, self._source or self._matrix)

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} × {self._matrix.shape[1]}, {self._matrix.dtype})"


@kernel
def _widened(halves: Ints, rows: Ints, table: Floats) -> Floats:
    found = np.zeros((len(rows), halves.shape[1]), np.float32)
    for place in range(len(rows)):
        if rows[place] >= 0:
            for column in range(halves.shape[1]):
                found[place, column] = table[halves[rows[place], column]]
    return found


def _read_docnos(docnos: Any) -> Texts:
    if not is_path(docnos):
        return as_ids(docnos if hasattr(docnos, "dtype") else list(docnos), "docnos")
    if storage.TERM_INDEX.meta(Path(docnos)):
        return storage.load(Path(docnos)).docnos.texts
    if Path(docnos).is_file():
        with naming(docnos), open_bytes(docnos) as stream:
            first = stream.readline(1 << 16).strip()
        if len(first.split()) == 1 and not {*b",;{"} & {*first}:
            return listed_ids(
                [line.strip() for line in read_text(docnos).split("\n") if line.strip()]
            )
    return listed_ids([record["docno"] for record in document_records(docnos)[0]])


def _read_matrix(matrix: Any) -> NDArray[Any]:
    try:
        values = np.asarray(np.load(matrix, "r", allow_pickle=False) if is_path(matrix) else matrix)
        if values.dtype == object:
            values = np.stack(list(values))
    except (OSError, ValueError, TypeError, EOFError) as error:
        raise InputError(f"cannot use {matrix!s:.80} as a matrix of vectors: {error}") from None
    if values.ndim != 2 or not values.size or values.dtype.kind not in "fiu":
        raise InputError(
            f"vectors need a matrix of numbers with a row for each document, not shape {values.shape}"
        )
    return values


def as_vectors(source: Any) -> Vectors:
    if isinstance(source, Vectors):
        return source
    if hasattr(source, "payload") and hasattr(source, "index_path"):  # a FlexIndex
        return Vectors.load(source.index_path)
    if is_path(source):
        return Vectors.load(source)
    if {"docno", "doc_vec"} <= set(getattr(source, "columns", ())):
        rows = source.drop_duplicates("docno")
        return Vectors(rows["docno"], rows["doc_vec"].to_numpy())
    raise InputError(
        f"vectors must be Vectors(docnos, matrix), a FlexIndex or the folder of either, not {type(source).__name__}"
    )
