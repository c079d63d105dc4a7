"""The plots of comparisons and leaderboards."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from orf_ir.arrays import Bools, Floats
from orf_ir.messages import count
from orf_ir.reports.figures import GAIN_COLOUR, LOSS_COLOUR, plot_label, row_for_each, saved_figure
from orf_ir.type_aliases import FilePath

_MOST_BARS = 2000
_MOST_NAMED_BARS = 60
_CURVE_MARKERS = "osD^vPX*"
_VERDICT_COLOURS = {
    "row is worse": LOSS_COLOUR,
    "not significant": "0.92",
    "row is better": GAIN_COLOUR,
    "unjudged documents could reverse it": "#e6ab02",
}


def plot_differences(
    path: FilePath,
    differences: Mapping[str, Floats],
    qids: Sequence[str],
    quantity: str,
    baseline: str,
) -> None:
    """A panel for each system, with its difference from the baseline on each topic, sorted."""
    columns = 1 if len(differences) < 3 else 2
    rows = math.ceil(len(differences) / columns)
    with saved_figure(path, 6.5 * columns, 0.6 + 2.1 * rows) as figure:
        panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
        for panel, name in zip(panels, differences, strict=False):
            _draw_differences(panel, name, differences[name], qids)
        for unused in panels[len(differences) :]:
            unused.remove()
        figure.suptitle(f"{quantity}, minus that of {plot_label(baseline)}")


def _draw_differences(panel: Axes, name: str, values: Floats, qids: Sequence[str]) -> None:
    order = np.argsort(-values, kind="stable")
    heights = values[order[:: len(order) // _MOST_BARS + 1]]
    edges = np.linspace(-0.5, len(order) - 0.5, len(heights) + 1)
    # Two shapes are drawn far faster than a bar for each topic.
    panel.stairs(np.maximum(heights, 0), edges, fill=True, color=GAIN_COLOUR)
    panel.stairs(np.minimum(heights, 0), edges, fill=True, color=LOSS_COLOUR)
    panel.axhline(0, color="black", linewidth=0.6)

    wins = int((values > 0).sum())
    losses = int((values < 0).sum())
    summary = f"mean {values.mean():+.4f}, {count(wins, 'win')}, {count(losses, 'loss', 'losses')}"
    panel.set_title(f"{plot_label(name)}: {summary}", loc="left")
    labels = [plot_label(qids[topic]) for topic in order] if len(order) <= _MOST_NAMED_BARS else []
    panel.set_xticks(range(len(labels)), labels, rotation=90, fontsize=6)
    panel.margins(x=0.01)
    panel.spines[["top", "right"]].set_visible(False)


def plot_intervals(
    path: FilePath, names: Sequence[str], means: Floats, bounds: Sequence[Floats], title: str
) -> None:
    """A row for each system, with a dot at its mean and a line between its two bounds."""
    rows = range(len(names))
    low, high = bounds
    with row_for_each(path, names, title) as axes:
        axes.hlines(rows, low, high, color=GAIN_COLOUR, linewidth=1.2)
        axes.plot(means, rows, "o", color=GAIN_COLOUR, markersize=4)


def plot_boxes(path: FilePath, names: Sequence[str], values: Floats, quantity: str) -> None:
    """A box for each system's row of values."""
    with row_for_each(path, names, f"{quantity}; the diamond is the mean") as axes:
        axes.boxplot(
            values.T,
            positions=range(len(names)),
            orientation="horizontal",
            widths=0.6,
            showmeans=True,
            patch_artist=True,
            boxprops={"facecolor": "#d1e5f0", "linewidth": 0.6},
            medianprops={"color": GAIN_COLOUR},
            meanprops={
                "marker": "D",
                "markersize": 3,
                "markerfacecolor": "black",
                "markeredgecolor": "none",
            },
            flierprops={"markersize": 2, "markeredgewidth": 0.5},
        )


def plot_curves(
    path: FilePath, names: Sequence[str], recalls: Sequence[float], precisions: Floats
) -> None:
    """A precision-recall curve for each run. The first few are named, and the others are grey."""
    labels = [plot_label(name) for name in names[: len(_CURVE_MARKERS)]]
    others = precisions[len(labels) :]
    with saved_figure(path, 5.6 + 0.07 * max(map(len, labels)), 3.8) as figure:
        axes = figure.subplots()
        lines = []
        for curve, marker in zip(precisions, _CURVE_MARKERS, strict=False):
            lines += axes.plot(recalls, curve, marker=marker, markersize=4, linewidth=1.2)
        if len(others):
            grey_lines = axes.plot(recalls, others.T, color="0.8", linewidth=0.6, zorder=1)
            lines.append(grey_lines[0])
            labels.append(f"the other {len(others)}")
        axes.set(xlabel="recall", ylabel="interpolated precision", xlim=(0, 1), ylim=(0, 1.02))
        axes.spines[["top", "right"]].set_visible(False)

        # A legend drops a label that starts with an underscore, so the labels are set afterwards.
        placeholders = ["name"] * len(lines)
        legend = figure.legend(lines, placeholders, loc="outside right upper", frameon=False)
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)


def plot_pairs(
    path: FilePath, names: Sequence[str], beats: Bools, in_doubt: Bools, title: str
) -> None:
    """A square for each pair of runs, coloured by which of the two beats the other."""
    labels = [plot_label(name) for name in names]
    # A verdict is a place in the list of colours.
    verdicts = np.select([beats.T, beats, in_doubt], [0, 2, 3], default=1)
    squares = np.ma.masked_array(verdicts, mask=np.eye(len(names), dtype=np.bool_))
    edges = np.arange(len(names) + 1) - 0.5
    colours = list(_VERDICT_COLOURS.values())
    side = max(3.4, 0.14 * len(names)) + 0.065 * max(map(len, labels))
    with saved_figure(path, side + 0.6, side + 1.1) as figure:
        axes = figure.subplots()
        scale = ListedColormap(colours)
        axes.pcolormesh(
            edges, edges, squares, cmap=scale, vmin=0, vmax=3, edgecolors="white", lw=0.4
        )
        axes.set_xticks(range(len(names)), labels, rotation=90, fontsize=8)
        axes.set_yticks(range(len(names)), labels, fontsize=8)
        axes.invert_yaxis()
        axes.spines[:].set_visible(False)
        figure.suptitle(title)
        meanings = list(_VERDICT_COLOURS)
        if not in_doubt.any():
            meanings.pop()
        patches = [Patch(color=_VERDICT_COLOURS[meaning]) for meaning in meanings]
        columns = 2 if in_doubt.any() else 3
        figure.legend(patches, meanings, loc="outside lower center", ncols=columns, frameon=False)
