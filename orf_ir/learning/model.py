"""A fitted method, and its file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from orf_ir.fusion import registry
from orf_ir.fusion.method import ByName, Method, require_same_runs
from orf_ir.messages import InputError
from orf_ir.trec.files import FilePath, naming, read_text, replacing

_FORMAT = "orf_ir.model"
_VERSION = 1


@dataclass(frozen=True)
class Model(Method):
    """A method with its fitted parameters, and the names of the runs that they belong to."""

    method: Method
    runs: tuple[str, ...]

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.method.name

    def for_runs(self, names: Sequence[str]) -> Method:
        require_same_runs(self.runs, names, "the model")
        method = self.method.for_runs(self.runs)
        per_run = (spec.name for spec in fields(method) if spec.metadata.get("per_run"))
        named = {
            key: ByName(zip(self.runs, values, strict=True)) for key in per_run if (values := getattr(method, key))
        }
        return replace(method, **named).for_runs(names)

    def __repr__(self) -> str:
        return f"fitted {self.method!r}"

    def save(self, path: FilePath) -> None:
        method = self.method.for_runs(self.runs)
        # Defaults are stored too, so that a later release's defaults cannot change the model.
        settings = {spec.name: getattr(method, spec.name) for spec in fields(method)}
        stored = {
            "format": _FORMAT,
            "version": _VERSION,
            "method": self.name,
            "runs": self.runs,
            "parameters": settings,
        }
        with replacing(path) as stream:
            stream.write(json.dumps(stored, indent=1).encode() + b"\n")


def load_model(path: FilePath) -> Model:
    """Read a model that `Model.save` or `orf-ir fit` wrote."""
    text = read_text(path)
    with naming(path):
        try:
            stored = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not a model file: {error}") from None
        if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
            raise InputError("it is not a model file; `orf-ir fit` writes one")
        if stored.get("version") != _VERSION:
            raise InputError(f"its format is version {stored.get('version')}, and this release reads {_VERSION}")
        match stored:
            case {"method": str(name), "runs": list(runs), "parameters": dict(settings)}:
                names = tuple(map(str, runs))
                return Model(registry.method(name, **settings).for_runs(names), names)
        raise InputError("the model lacks its method, runs or parameters")
