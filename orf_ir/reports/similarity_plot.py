"""The heat map of how similar the runs are."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster import hierarchy

from orf_ir.arrays import Floats
from orf_ir.reports.figures import plot_label, saved_figure
from orf_ir.type_aliases import FilePath


def plot_likeness(
    path: FilePath, likeness: Floats, names: Sequence[str], tree: Floats | None
) -> None:
    """A heat map with the runs in the order of their clustering, which is drawn beside it."""
    labels = [plot_label(name) for name in names]
    side, margin = max(3.0, 0.17 * len(names)), 0.07 * max(map(len, labels))
    with saved_figure(path, side * 1.12 + margin + 1.4, side + margin + 0.7) as figure:
        branches, heat = figure.subplots(1, 2, width_ratios=(0.12, 1))
        order = [0]
        if tree is not None:
            drawn = hierarchy.dendrogram(
                tree, ax=branches, orientation="left", link_color_func=lambda _: "0.4"
            )
            order = drawn["leaves"][::-1]
        branches.axis("off")
        image = heat.imshow(
            likeness[np.ix_(order, order)], vmin=0, vmax=1, cmap="viridis", aspect="auto"
        )
        heat.set_xticks(range(len(order)), [labels[run] for run in order], rotation=90, fontsize=8)
        heat.set_yticks(range(len(order)), [labels[run] for run in order], fontsize=8)
        heat.yaxis.tick_right()
        heat.set_title("Likeness of the runs' rankings, mean over shared topics", loc="left")
        figure.colorbar(image, ax=heat, shrink=0.5, aspect=30, pad=0.02)
