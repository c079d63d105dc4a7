"""The JSON files that hold what was fitted."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from orf_ir.io.files import naming, read_text, replacing
from orf_ir.messages import InputError
from orf_ir.type_aliases import FilePath


@dataclass(frozen=True)
class StoredFormat:
    """A kind of JSON file that states its format and version. Every earlier version is read."""

    name: str
    version: int
    noun: str  # What messages call such a file.
    writer: str  # What messages say writes one.

    def write(self, path: FilePath, contents: Mapping[str, object]) -> None:
        stored = {"format": self.name, "version": self.version, **contents}
        with replacing(path) as stream:
            stream.write(json.dumps(stored, indent=1).encode() + b"\n")

    def read(self, path: FilePath) -> dict[str, Any]:
        text = read_text(path)
        with naming(path):
            try:
                stored = json.loads(text)
            except (ValueError, RecursionError) as error:
                raise InputError(f"it is not a {self.noun} file: {error}") from None
            if not isinstance(stored, dict) or stored.get("format") != self.name:
                raise InputError(f"it is not a {self.noun} file; {self.writer} writes one")
            if stored.get("version") not in range(1, self.version + 1):
                raise InputError(
                    f"its format is version {stored.get('version')},"
                    f" and this release reads versions up to {self.version}"
                )
        return stored
