"""Graphs as points in a plane."""

from typing import Any

import numpy as np

from gk._utils.optional import require
from gk.learn.targets import as_targets
from gk.plot.common import MOST_NAMED_CLASSES, PLAIN_TEXT, as_square, axes_or_new, number_classes, with_plot_parameters


@with_plot_parameters
def pca(matrix: Any, classes: Any = None, *, ax: Any = None) -> Any:
    """Draws the graphs on the first two axes of kernel PCA, coloured by class or by a real target.

    Returns
    -------
    matplotlib figure

    Examples
    --------
    >>> graphs = gk.synthetic_molecules(20)
    >>> figure = gk.plot.pca(gk.WeisfeilerLehman(normalize=True)(graphs), graphs.targets)
    """
    from sklearn.decomposition import KernelPCA

    matrix, ax = np.asarray(as_square(matrix), np.float64), axes_or_new(ax)
    names, codes = number_classes(classes, len(matrix))
    model, points = KernelPCA(2, kernel="precomputed", random_state=0), np.zeros((len(matrix), 2))
    variance = matrix.trace() - matrix.sum() / len(matrix)
    if variance > 1e-12 * matrix.trace():
        points[:] = model.fit_transform(matrix)
    shares = (points**2).sum(axis=0) / max(variance, 1e-300)
    style = {"s": float(np.clip(8000 / len(matrix), 4, 40)), "alpha": 0.75, "linewidths": 0}
    # In a random order, no class is drawn over all the others.
    order = np.random.default_rng(0).permutation(len(matrix))
    if names:
        palette = require("matplotlib").colormaps["tab10" if len(names) <= 10 else "turbo"]
        colours = palette(np.arange(len(names)) if len(names) <= 10 else np.linspace(0, 1, len(names)))
        ax.scatter(*points[order].T, c=colours[codes[order]], **style)
        if len(names) <= MOST_NAMED_CLASSES:
            dots = [ax.scatter([], [], color=colour) for colour in colours]
            legend = ax.legend(
                dots, names, title="class", loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(names) // 16
            )
            for text in legend.get_texts():
                text.set(**PLAIN_TEXT)
    elif classes is None:
        ax.scatter(*points.T, **style)
    else:
        shades = require("matplotlib").colormaps["viridis"].with_extremes(bad="0.7")
        values = as_targets(classes, len(matrix), "graph").astype(np.float64)
        dots = ax.scatter(*points[order].T, c=values[order], plotnonfinite=True, cmap=shades, **style)
        ax.figure.colorbar(dots, ax=ax, label="target")
    ax.set(xlabel=f"first axis ({shares[0]:.0%} of the variance)", ylabel=f"second axis ({shares[1]:.0%})")
    return ax.figure
