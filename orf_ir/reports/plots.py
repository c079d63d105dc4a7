"""Pictures. Names are drawn as plain text, never as TeX."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from orf_ir.arrays import Floats
from orf_ir.messages import InputError
from orf_ir.reports.tables import printable
from orf_ir.trec.files import FilePath, replacing

_GAIN, _LOSS = "#2166ac", "#d6604d"
_LONGEST_LABEL = 48


def plot_format(path: FilePath) -> str:
    if (ending := Path(path).suffix.lower().removeprefix(".")) not in ("png", "pdf", "svg"):
        raise InputError(f"the plot {path} must end in .png, .pdf or .svg")
    return ending


@contextmanager
def _figure(path: FilePath, width: float, height: float) -> Iterator[Figure]:
    ending, picture = plot_format(path), io.BytesIO()
    with mpl.rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9}):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        figure.savefig(picture, format=ending, dpi=130)
    with replacing(path) as stream:
        stream.write(picture.getvalue())


def _label(name: str) -> str:
    name, half = printable(name), _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[:half]}…{name[-half:]}"


def plot_differences(
    path: FilePath, differences: Mapping[str, Floats], qids: Sequence[str], measure: str, baseline: str
) -> None:
    """A panel for each system: its difference from the baseline on each topic, sorted."""
    columns = 1 if len(differences) < 3 else 2
    rows = math.ceil(len(differences) / columns)
    with _figure(path, 6.5 * columns, 0.6 + 2.1 * rows) as figure:
        panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
        for panel, (name, values) in zip(panels, differences.items(), strict=False):
            order = np.argsort(-values, kind="stable")
            panel.bar(range(len(order)), values[order], color=np.where(values[order] >= 0, _GAIN, _LOSS))
            panel.axhline(0, color="black", linewidth=0.6)
            wins, losses = (values > 0).sum(), (values < 0).sum()
            panel.set_title(f"{_label(name)}: mean {values.mean():+.4f}, {wins} wins, {losses} losses", loc="left")
            shown = order if len(order) <= 60 else order[:0]
            panel.set_xticks(range(len(shown)), [_label(qids[topic]) for topic in shown], rotation=90, fontsize=6)
            panel.margins(x=0.01)
            panel.spines[["top", "right"]].set_visible(False)
        for panel in panels[len(differences) :]:
            panel.remove()
        figure.suptitle(f"{measure} on each topic, minus that of {_label(baseline)}")


def plot_likeness(path: FilePath, likeness: Floats, names: Sequence[str], tree: Floats | None) -> None:
    """A heat map with the runs in the order of their clustering, which is drawn beside it."""
    labels = [_label(name) for name in names]
    side, margin = max(3.0, 0.17 * len(names)), 0.07 * max(map(len, labels))
    with _figure(path, side * 1.12 + margin + 1.4, side + margin + 0.7) as figure:
        branches, heat = figure.subplots(1, 2, width_ratios=(0.12, 1))
        order = [0]
        if tree is not None:
            drawn = hierarchy.dendrogram(tree, ax=branches, orientation="left", link_color_func=lambda _: "0.4")
            order = drawn["leaves"][::-1]
        branches.axis("off")
        image = heat.imshow(likeness[np.ix_(order, order)], vmin=0, vmax=1, cmap="viridis", aspect="auto")
        heat.set_xticks(range(len(order)), [labels[run] for run in order], rotation=90, fontsize=8)
        heat.set_yticks(range(len(order)), [labels[run] for run in order], fontsize=8)
        heat.yaxis.tick_right()
        heat.set_title("Likeness of the runs' rankings, mean over shared topics", loc="left")
        figure.colorbar(image, ax=heat, shrink=0.5, aspect=30, pad=0.02)
