"""Several qrels that are kept apart, each under a name of its own."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath

from orf_ir.io.datasets import dataset_name
from orf_ir.io.files import is_path
from orf_ir.io.parsing.rows import is_frame
from orf_ir.messages import InputError
from orf_ir.type_aliases import QrelsLike


def named_qrels(qrels: Iterable[QrelsLike] | Mapping[str, QrelsLike]) -> dict[str, QrelsLike]:
    """Each qrels under its key, its file's or data set's name, or its place in the list."""
    if isinstance(qrels, Mapping):
        return {str(name): source for name, source in qrels.items()}
    if is_path(qrels) or is_frame(qrels):
        raise InputError("give two or more qrels, as a list or as {name: qrels}")

    sources = list(qrels)
    paths = []
    file_names = []
    for number, source in enumerate(sources, 1):
        path = str(source) if is_path(source) else f"qrels{number}"
        paths.append(path)
        file_names.append(dataset_name(source) or PurePath(path).name)

    for names in (file_names, paths):
        if len(set(names)) == len(sources):
            return dict(zip(names, sources, strict=True))
    numbered = [f"{name} ({number})" for number, name in enumerate(file_names, 1)]
    return dict(zip(numbered, sources, strict=True))
