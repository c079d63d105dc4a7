"""Which files make up a collection, and in what order they are read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from orf_ir.io.documents.formats import first_bytes
from orf_ir.io.documents.names import listing
from orf_ir.io.documents.tables import find_header
from orf_ir.io.documents.trec import is_trec_markup
from orf_ir.io.files import COMPRESSIONS, naming
from orf_ir.messages import InputError, note, progress
from orf_ir.type_aliases import FilePath

_COMPRESSION = "|".join(map(re.escape, COMPRESSIONS))
_TEXT_ENDING = re.compile(rf"\.(?:txt|text|md)(?:{_COMPRESSION})?$", re.IGNORECASE)
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")  # Spark and Dask write these.
_NOT_DOCUMENTS = re.compile(
    r"(?:^|[._-])(?:query|queries|topics|qrels)(?:$|[._\d-])", re.IGNORECASE
)
_QUERY_FOLDERS = ("query", "queries", "topics", "qrels")
_DESCRIPTIONS = ("readme", "license", "licence")
_STARTS_WITH_A_RECORD = re.compile(r'(?:\[\s*)?\{\s*"|[^\s:]+\t+\S')


@dataclass(frozen=True)
class CollectionFile:
    path: Path
    name: str  # its path below the folder that the user gave, or else its own name
    in_folder: bool

    @property
    def is_text(self) -> bool:
        return _TEXT_ENDING.search(self.name) is not None

    @property
    def docno(self) -> str:
        """The id of a text file that is one document."""
        return _TEXT_ENDING.sub("", self.name)

    @property
    def is_description(self) -> bool:
        return self.docno.lower() in _DESCRIPTIONS

    @property
    def holds_queries(self) -> bool:
        """Whether its name, or that of a subfolder above it, says that it has queries or qrels."""
        *subfolders, name = self.name.lower().split("/")
        if not self.in_folder:
            # The user chose this file, so only a name that leaves no doubt counts.
            return name.split(".")[0] in ("queries", "qrels")
        in_query_folder = any(subfolder in _QUERY_FOLDERS for subfolder in subfolders)
        return in_query_folder or _NOT_DOCUMENTS.search(name) is not None


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts names by their characters, but runs of digits by their values: docs2 before docs10."""
    pieces = re.split("([0-9]+)", name)
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], name


def misordered_pair(paths: Iterable[FilePath]) -> list[str] | None:
    """Two neighbours that are in order by their characters, as after a glob, but not by number."""
    for earlier, later in pairwise(map(str, paths)):
        if earlier < later and natural_key(earlier) > natural_key(later):
            return [earlier, later]
    return None


def collection_files(paths: Sequence[Path]) -> list[CollectionFile]:
    """The given files in the given order, with each folder replaced by its files."""
    files = []
    for path in paths:
        with naming(path):
            if path.is_dir():
                files += _files_in(path)
            else:
                files.append(CollectionFile(path, path.name, in_folder=False))
    return files


def _files_in(folder: Path) -> list[CollectionFile]:
    """A folder's files in natural order.

    Subfolders are read too if the folder has no files of its own, or only text files.
    """
    entries = _visible(folder)
    subfolders = [path for path in entries if path.is_dir()]
    own = [CollectionFile(path, path.name, in_folder=True) for path in entries if not path.is_dir()]
    if subfolders and all(file.is_text for file in own):
        whole_tree = [
            CollectionFile(path, path.relative_to(folder).as_posix(), in_folder=True)
            for path in _files_below(folder)
        ]
        if whole_tree and (not own or all(file.is_text for file in whole_tree)):
            return whole_tree
        if own:
            _refuse_documents_below(own, whole_tree)
    if not own:
        raise InputError("the folder holds no files of documents")
    if subfolders:
        names = listing(path.name for path in subfolders)
        note(f"{folder}: folders inside it are not read: {names}")
    return own


def _refuse_documents_below(own: list[CollectionFile], whole_tree: list[CollectionFile]) -> None:
    """A folder's own text files are read alone only if nothing suggests more documents below."""
    other = next(file for file in whole_tree if not file.is_text)
    if all(file.is_description for file in own):
        raise InputError(
            f"it holds only {listing(file.name for file in own)}; give the folder inside it that"
            f" holds the documents, such as {other.path.parent}"
        )
    if sum(file.is_text for file in whole_tree) > len(own):
        raise InputError(
            f"the folders inside it hold both text files and others, such as {other.name};"
            " give a list of the files that are documents"
        )


def _files_below(folder: Path) -> Iterator[Path]:
    for path in _visible(folder):
        if path.is_dir():
            yield from _files_below(path)
        else:
            yield path


def _visible(folder: Path) -> list[Path]:
    paths = [
        path
        for path in folder.iterdir()
        if not path.name.startswith(".") and path.name not in _MARKERS
    ]
    return sorted(paths, key=lambda path: natural_key(path.name))


def are_single_documents(files: Sequence[CollectionFile], id_field: str | None) -> bool:
    """Whether the files are plain texts, and not tables or JSON that were saved as .txt."""
    if not all(file.is_text for file in files):
        return False
    if len(files) == 1 and not files[0].in_folder:
        return False
    return _are_mostly_plain([file.path for file in files], id_field)


def _are_mostly_plain(paths: list[Path], id_field: str | None) -> bool:
    """A few texts may start like a table by chance, so half of all the bytes decide."""
    sizes = [path.stat().st_size if path.exists() else 0 for path in paths]
    half = sum(sizes) / 2
    plain_bytes = 0
    with_records = []
    for path, size in progress(zip(paths, sizes, strict=True), "looking", len(paths)):
        if _starts_with_a_record(path, id_field):
            with_records.append(path)
            continue
        plain_bytes += size
        if plain_bytes >= half:
            return True
    if plain_bytes > 0:
        raise InputError(
            f"{with_records[0]} holds many documents, but other .txt files beside it are"
            " plain text; give only the files of one kind"
        )
    return False


def _starts_with_a_record(path: Path, id_field: str | None) -> bool:
    with naming(path):
        start = first_bytes(path)
        text = start.decode("utf-8-sig", errors="replace").lstrip()
        if is_trec_markup(start) or _STARTS_WITH_A_RECORD.match(text):
            return True
        first_line = re.split("[\r\n\0]", text, maxsplit=1)[0]
        return find_header(first_line, id_field) is not None


def check_files_of_records(files: Sequence[CollectionFile]) -> None:
    """Refuse queries among the documents, and point out numbered files out of order."""
    others = [file.name for file in files if not file.holds_queries]
    for file in files:
        if file.holds_queries and (file.in_folder or others):
            raise InputError(
                f"by its name, {file.path} holds queries or qrels, and no documents;"
                f" give only the files of documents: {listing(others)}"
            )
    pair = misordered_pair(file.path for file in files)
    if pair is not None:
        note(
            f"the files are read in the order given, {pair[0]} before {pair[1]}; if the rows of"
            " a matrix of vectors follow their numbers, give their folder instead"
        )
