"""Learning from the unlabelled nodes: predictions join the labels, each with a weight for its confidence."""

import numpy as np

from gk.networks.kernels import Smoothed
from gk.nodes.process import Mix, NodeProcess
from gk_core.common.arrays import Floats, Offsets

_ROUNDS = 4
_MASS = 30  # The predicted members of a class of the mean size together count as this many labels.
_RIDGE = 0.6
_MOST_LABELS = 50  # For each class. With more, the labels say all that the predictions would.


def suits(process: NodeProcess, mix: Mix) -> bool:
    """Confident predictions are trustworthy where features and links agree, which is when smoothing prevails."""
    known = process.known
    few = len(known.labelled) <= min(_MOST_LABELS * len(known.classes), known.count / 4)
    return few and isinstance(mix[0][1], Smoothed)


def self_train(process: NodeProcess, mix: Mix) -> tuple[Offsets, Floats]:
    """The nodes that were learnt from, and their coefficients."""
    known, classes = process.known, len(process.known.classes)
    nodes = known.labelled
    process.learn_from_all_nodes()
    with process.workers.bar("Self-training", _ROUNDS) as advance:
        coefficients, _ = process.iterate(mix, nodes, known.one_hot, np.full((len(nodes), 1), 1 / _RIDGE))
        for _ in range(_ROUNDS):
            scores = process.scores(mix, nodes, coefficients)
            leads, best = margins(scores), scores.argmax(axis=1)
            # Scores that are lost in the error of the series decide nothing.
            weights = np.where(leads > 10 * process.precision.tol * leads.max(), leads**2, 0)
            weights[known.labelled] = 0
            # A large class gets more weight, but less than in proportion, or it would swallow the small ones.
            sizes = np.bincount(best[weights > 0], minlength=classes)
            masses = _MASS * np.sqrt(sizes / max(sizes.mean(), 1))
            weights = np.minimum(1, weights * (masses / np.maximum(np.bincount(best, weights, classes), 1e-300))[best])
            weights[known.labelled], best[known.labelled] = 1, known.codes
            nodes = np.flatnonzero(weights)
            targets = np.eye(classes)[best[nodes]]
            coefficients, _ = process.iterate(mix, nodes, targets, weights[nodes, np.newaxis] / _RIDGE)
            advance()
    return nodes, coefficients


def margins(scores: Floats) -> Floats:
    """By how much each node's best score leads its second."""
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    return np.asarray(first - second)
