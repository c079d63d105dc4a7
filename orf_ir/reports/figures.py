"""What every plot shares: saving it, its colours, and labels that stay plain text."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from orf_ir.io.files import replacing
from orf_ir.messages import InputError
from orf_ir.reports.tables import printable
from orf_ir.type_aliases import FilePath

GAIN_COLOUR = "#2166ac"
LOSS_COLOUR = "#d6604d"
_LONGEST_LABEL = 48
# A name with a dollar sign must not be drawn as TeX.
_STYLE = {"text.parse_math": False, "text.usetex": False, "font.size": 9}


def plot_format(path: FilePath) -> str:
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in ("png", "pdf", "svg"):
        raise InputError(f"the plot {path} must end in .png, .pdf or .svg")
    return ending


@contextmanager
def saved_figure(path: FilePath, width: float, height: float) -> Iterator[Figure]:
    """A figure of this size in inches, which is saved when the block ends."""
    ending = plot_format(path)
    picture = io.BytesIO()
    with mpl.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        figure.savefig(picture, format=ending, dpi=130)
    with replacing(path) as stream:
        stream.write(picture.getvalue())


def plot_label(name: str) -> str:
    """The name, with its middle left out if it is very long."""
    name = printable(name)
    if len(name) <= _LONGEST_LABEL:
        return name
    half = _LONGEST_LABEL // 2
    return f"{name[:half]}…{name[-half:]}"


@contextmanager
def row_for_each(path: FilePath, names: Sequence[str], quantity: str) -> Iterator[Axes]:
    """Axes on which the first name is at y = 0, at the top, the next at y = 1, and so on."""
    labels = [plot_label(name) for name in names]
    width = 4.2 + 0.07 * max(map(len, labels))
    height = 0.9 + max(1.2, 0.17 * len(labels))
    with saved_figure(path, width, height) as figure:
        axes = figure.subplots()
        yield axes
        axes.set_yticks(range(len(labels)), labels, fontsize=8)
        axes.set(ylim=(len(labels) - 0.4, -0.6), xlabel=quantity, axisbelow=True)
        axes.tick_params(labeltop=len(labels) > 20)
        axes.grid(color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
