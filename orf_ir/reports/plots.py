"""The plots of comparisons and leaderboards."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from orf_ir.arrays import Floats
from orf_ir.reports.figures import GAIN_COLOUR, LOSS_COLOUR, plot_label, row_for_each, saved_figure
from orf_ir.type_aliases import FilePath

_MOST_BARS = 2000
_COLOURED_CURVES = 8


def plot_differences(
    path: FilePath,
    differences: Mapping[str, Floats],
    qids: Sequence[str],
    measure: str,
    baseline: str,
    unit: str,
) -> None:
    """A panel for each system: its difference from the baseline on each topic, sorted."""
    columns = 1 if len(differences) < 3 else 2
    rows = math.ceil(len(differences) / columns)
    with saved_figure(path, 6.5 * columns, 0.6 + 2.1 * rows) as figure:
        panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
        for panel, (name, values) in zip(panels, differences.items(), strict=False):
            order = np.argsort(-values, kind="stable")
            for side, colour in (
                (np.maximum, GAIN_COLOUR),
                (np.minimum, LOSS_COLOUR),
            ):  # one shape, not a bar for each topic
                shown = order[:: len(order) // _MOST_BARS + 1]
                edges = np.linspace(-0.5, len(order) - 0.5, len(shown) + 1)
                panel.stairs(side(values[shown], 0), edges, fill=True, color=colour)
            panel.axhline(0, color="black", linewidth=0.6)
            wins, losses = (values > 0).sum(), (values < 0).sum()
            panel.set_title(
                f"{plot_label(name)}: mean {values.mean():+.4f}, {wins} wins, {losses} losses",
                loc="left",
            )
            shown = order if len(order) <= 60 else order[:0]
            panel.set_xticks(
                range(len(shown)),
                [plot_label(qids[topic]) for topic in shown],
                rotation=90,
                fontsize=6,
            )
            panel.margins(x=0.01)
            panel.spines[["top", "right"]].set_visible(False)
        for panel in panels[len(differences) :]:
            panel.remove()
        figure.suptitle(f"{measure} on each {unit}, minus that of {plot_label(baseline)}")


def plot_intervals(
    path: FilePath, names: Sequence[str], means: Floats, bounds: Sequence[Floats], measure: str
) -> None:
    with row_for_each(path, names, f"{measure}, with its 95% interval") as axes:
        axes.hlines(range(len(names)), *bounds, color=GAIN_COLOUR, linewidth=1.2)
        axes.plot(means, range(len(names)), "o", color=GAIN_COLOUR, markersize=4)


def plot_boxes(path: FilePath, names: Sequence[str], values: Floats, quantity: str) -> None:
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
    """The best runs are named, and the others are grey."""
    labels = [plot_label(name) for name in names[:_COLOURED_CURVES]]
    with saved_figure(path, 5.6 + 0.07 * max(map(len, labels)), 3.8) as figure:
        axes = figure.subplots()
        styles = zip(precisions, "osD^vPX*", strict=False)
        lines = [
            axes.plot(recalls, row, marker=marker, markersize=4, linewidth=1.2)[0]
            for row, marker in styles
        ]
        if others := len(names) - len(labels):
            lines.append(
                axes.plot(
                    recalls, precisions[len(labels) :].T, color="0.8", linewidth=0.6, zorder=1
                )[0]
            )
            labels.append(f"the other {others}")
        axes.set(xlabel="recall", ylabel="interpolated precision", xlim=(0, 1), ylim=(0, 1.02))
        axes.spines[["top", "right"]].set_visible(False)
        # Set afterwards, since a legend drops a label that starts with an underscore.
        legend = figure.legend(
            lines, ["name"] * len(lines), loc="outside right upper", frameon=False
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)


def plot_pairs(path: FilePath, names: Sequence[str], verdicts: Floats, title: str) -> None:
    labels, colours = [plot_label(name) for name in names], (LOSS_COLOUR, "0.92", GAIN_COLOUR)
    side, margin = max(3.4, 0.14 * len(names)), 0.065 * max(map(len, labels))
    with saved_figure(path, side + margin + 0.6, side + margin + 1.1) as figure:
        axes, edges = figure.subplots(), np.arange(len(names) + 1) - 0.5
        cells = np.ma.masked_array(verdicts, np.eye(len(names), dtype=np.bool_))
        axes.pcolormesh(
            edges,
            edges,
            cells,
            cmap=ListedColormap(colours),
            vmin=-1,
            vmax=1,
            edgecolors="white",
            lw=0.4,
        )
        axes.set_xticks(range(len(names)), labels, rotation=90, fontsize=8)
        axes.set_yticks(range(len(names)), labels, fontsize=8)
        axes.invert_yaxis()
        axes.spines[:].set_visible(False)
        figure.suptitle(title)
        meanings = ("row is worse", "not significant", "row is better")
        figure.legend(
            [Patch(color=colour) for colour in colours],
            meanings,
            loc="outside lower center",
            ncols=3,
            frameon=False,
        )
