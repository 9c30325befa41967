"""Accuracy against the number of labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gk._utils.validation import check_float, check_int
from gk.graphs.attributes import blanked, missing
from gk.kernels import Kernel
from gk.learn.targets import as_targets, stratified_share, unknown
from gk.plot.common import axes_or_new, with_plot_parameters


@with_plot_parameters
def learning_curve(
    model: Any,
    data: Any,
    y: Any = None,
    shares: Sequence[float] = (0.02, 0.05, 0.1, 0.2, 0.5),
    *,
    repeats: int = 5,
    random_state: int = 0,
    ax: Any = None,
) -> Any:
    """Draws the accuracy on the unlabelled items against the number of labels, as mean and standard deviation.

    Parameters
    ----------
    model : SemiSupervisedClassifier, NodeClassifier, or a kernel for either
        A copy of it is fitted for each draw of labels.
    data : graphs, or a network
        The items to classify.
    y : array, optional
        The true classes. By default the targets of `data`.
    shares : sequence of float
        The shares of each class to label. Each class keeps at least two labels.
    repeats : int
        The number of random draws for each share.
    random_state : int
        The seed of the draws.

    Returns
    -------
    matplotlib figure

    Examples
    --------
    >>> graphs = gk.synthetic_molecules(20)
    >>> figure = gk.plot.learning_curve(gk.WeisfeilerLehman(), graphs, shares=[0.25, 0.5], repeats=2)
    """
    from sklearn.base import clone

    from gk.learn.semi_supervised import SemiSupervisedClassifier
    from gk.networks.base import NodeKernel, as_network
    from gk.nodes import NodeClassifier

    if isinstance(model, Kernel | NodeKernel):
        model = SemiSupervisedClassifier(model) if isinstance(model, Kernel) else NodeClassifier(model)
    if not isinstance(model, SemiSupervisedClassifier | NodeClassifier):
        raise TypeError(f"model must be a SemiSupervisedClassifier, a NodeClassifier or a kernel, not {model!r}.")
    data = as_network(data) if isinstance(model, NodeClassifier) else data
    targets = as_targets(getattr(data, "targets", None) if y is None else y, len(data), "item")
    targets = blanked(targets, unknown(targets, getattr(data, "targets", None)))
    random, counts, scores = np.random.default_rng(random_state), [], []
    for share in sorted(check_float("Each share", share, "[0, 1]") for share in shares):
        draws = [stratified_share(targets, share, random, least=2) for _ in range(check_int("repeats", repeats, 1))]
        if (~draws[0] & ~missing(targets)).any() and draws[0].sum() not in counts:
            right = (clone(model).fit(data, targets, labelled=given).transduction_ == targets for given in draws)
            scores.append(
                [100 * hits[~given & ~missing(targets)].mean() for hits, given in zip(right, draws, strict=True)]
            )
            counts.append(int(draws[0].sum()))
    if not counts:
        raise ValueError("There are too few labels to hide any. Label at least three items of some class.")
    ax, mean, deviation = axes_or_new(ax), np.mean(scores, axis=1), np.std(scores, axis=1)
    ax.plot(counts, mean, marker="o")
    ax.fill_between(counts, mean - deviation, mean + deviation, alpha=0.2)
    ax.set(xscale="log", xlabel=f"labels given, of {len(data):,}", ylabel="accuracy on the rest, %")
    ax.set_xticks(counts, [f"{count:,}" for count in counts])
    ax.minorticks_off()
    ax.grid(alpha=0.3)
    return ax.figure
