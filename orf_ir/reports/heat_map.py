"""The heat map of how similar the runs are."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.cluster import hierarchy

from orf_ir.arrays import Floats
from orf_ir.reports.figures import plot_label, saved_figure
from orf_ir.type_aliases import FilePath

_TREE_WIDTH = 0.12  # This is a share of the heat map's width.


def plot_heat_map(
    path: FilePath, similarity: Floats, names: Sequence[str], tree: Floats | None
) -> None:
    """The runs are in the order of their clustering, whose tree is drawn beside them."""
    labels = [plot_label(name) for name in names]
    side = max(3.0, 0.17 * len(names))
    margin = 0.07 * max(map(len, labels))
    width = side * (1 + _TREE_WIDTH) + margin + 1.4
    with saved_figure(path, width, side + margin + 0.7) as figure:
        tree_axes, axes = figure.subplots(1, 2, width_ratios=(_TREE_WIDTH, 1))
        order = _draw_tree(tree_axes, tree)
        ordered_labels = [labels[run] for run in order]
        cells = similarity[np.ix_(order, order)]
        image = axes.imshow(cells, vmin=0, vmax=1, cmap="viridis", aspect="auto")
        axes.set_xticks(range(len(order)), ordered_labels, rotation=90, fontsize=8)
        axes.set_yticks(range(len(order)), ordered_labels, fontsize=8)
        axes.yaxis.tick_right()
        axes.set_title("Similarity of the runs' rankings, mean over shared topics", loc="left")
        figure.colorbar(image, ax=axes, shrink=0.5, aspect=30, pad=0.02)


def _draw_tree(axes: Axes, tree: Floats | None) -> list[int]:
    """Returns the runs from top to bottom. A single run has no tree."""
    order = [0]
    if tree is not None:
        drawn = hierarchy.dendrogram(
            tree, ax=axes, orientation="left", link_color_func=lambda _: "0.4"
        )
        order = drawn["leaves"][::-1]
    axes.axis("off")
    return order
