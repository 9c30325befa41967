"""The propagation kernel."""

import hashlib
from collections.abc import Hashable
from dataclasses import KW_ONLY
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from gk._utils import segments
from gk._utils.validation import check_float, check_int
from gk._utils.workers import Workers
from gk.engine.counting import count_numbers
from gk.engine.features import Features
from gk.graphs import GraphSet
from gk.graphs.attributes import AUTO, AttributeSelection
from gk.kernels.base import Kernel
from gk.kernels.common.checks import check_weights
from gk.kernels.common.refinement import number_rows
from gk_core.common.arrays import Floats
from gk_core.common.vocabulary import Vocabulary


class Propagation(Kernel):
    """The propagation kernel, which compares how labels diffuse through two graphs.

    Each node starts with its label as a distribution, and each iteration replaces it by the weighted mean over its
    arcs; a dead end keeps its own. At each level a seeded random projection puts the nodes into bins, so that
    near distributions mostly share one. K sums the dot products of the bin counts of levels 0 to `iterations`.

    Parameters
    ----------
    iterations : int
        The number of steps of diffusion.
    width : float
        The width of a bin, in total variation distance. Wider bins let less similar nodes match.
    vector_width : float, optional
        If given, the node vectors diffuse too, and nodes must also share a bin of this width in their L1 distance.
    random_state : int
        The seed. A label's projection depends only on this and on the label itself.

    References
    ----------
    Neumann, Garnett, Bauckhage and Kersting. Propagation kernels: efficient graph kernels from propagated
    information. Machine Learning 102, 209-245.

    Examples
    --------
    >>> gk.Propagation(iterations=2)(networkx.path_graph(3), networkx.cycle_graph(4))
    36.0
    """

    iterations: int = 3
    width: float = 1e-05
    _: KW_ONLY
    vector_width: float | None = None
    random_state: int = 0
    node_labels: bool = True
    reads = frozenset({"node_labels", "weights"})

    def selection(self) -> AttributeSelection:
        return super().selection()._replace(node_attrs=None if self.vector_width is None else AUTO)

    def prepare(self, graphs: GraphSet, reference: Features | None, workers: Workers) -> Features:
        levels = check_int("iterations", self.iterations, most=200) + 1
        seed = check_int("random_state", self.random_state)
        check_weights(graphs, "weight of a step")
        # Projecting commutes with diffusing, so each level diffuses one number per node, not one for each label.
        by_label = np.array([projection(seed, label, levels) for label in graphs.node_labels.values])
        signals = [by_label[graphs.node_labels.codes].T / check_float("width", self.width, "[1e-9, inf)")]
        if self.vector_width is not None and graphs.node_start[-1]:
            if graphs.node_attrs is None:
                raise ValueError(
                    "vector_width needs node vectors. Name them with gk.as_graphs(graphs, node_attrs=...)."
                )
            axes = np.array([projection(seed, ("axis", axis), levels) for axis in range(graphs.node_attrs.shape[1])])
            signals.append(axes.T @ graphs.node_attrs.T / check_float("vector_width", self.vector_width, "[1e-9, inf)"))

        weights, heads = graphs.arc_weights, graphs.arc_ends()[1]
        totals = segments.reduce(np.add, weights, graphs.arc_start)
        vocabulary = Vocabulary(reference.vocabulary if reference else None)
        codes = np.empty((levels, len(totals)), np.int32)
        for level, shifts in enumerate(offsets(seed, levels)):
            bins = []
            for signal, shift in zip(signals, shifts, strict=False):
                values = signal[level].copy()
                for _ in range(level):
                    sums = segments.reduce(np.add, weights * values[heads], graphs.arc_start)
                    np.divide(sums, totals, out=values, where=totals > 0)
                # Adding 0.0 turns -0.0 into 0.0, which matters because bins are compared by their bits.
                bins.append(np.floor(values + shift) + 0.0)
            codes[level] = number_rows(vocabulary, np.full(len(totals), level), *bins)
        matrix = count_numbers(graphs.node_start, codes, workers)
        return Features(matrix, vocabulary.end, vocabulary, partial(_name_bins, len(signals)))


def projection(seed: int, label: Hashable, levels: int) -> Floats:
    """A Cauchy variate for each level, the same in any process and beside any other labels."""
    return np.tan(np.pi * (_uniform(f"{seed} {_canonical_text(label)}", levels) - 0.5))


def offsets(seed: int, levels: int) -> Floats:
    """Where the bins of each level begin, for labels and for vectors."""
    return _uniform(str(seed), 2 * levels).reshape(levels, 2)


def _uniform(key: str, count: int) -> Floats:
    numbers: Floats = (np.frombuffer(hashlib.shake_128(key.encode()).digest(4 * count), "<u4") + 0.5) / 2**32
    return numbers


def _canonical_text(label: Any) -> str:
    """A text for a label, which is the same for equal labels such as 1, 1.0 and numpy.int64(1)."""
    if isinstance(label, tuple | frozenset):
        parts = list(map(_canonical_text, label))
        return f"({', '.join(parts)})" if isinstance(label, tuple) else f"{{{', '.join(sorted(parts))}}}"
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, Real) and float(label).is_integer():
        return str(int(label))  # type: ignore[call-overload]
    return repr(label)


def _name_bins(signals: int, vocabulary: Vocabulary, graphs: GraphSet) -> list[str]:
    keys = vocabulary.keys()[1].reshape(-1, 1 + 2 * signals)
    bins = np.ascontiguousarray(keys[:, 1:]).view(np.float64).tolist()
    return [f"{level}: bin {', '.join(f'{b:.0f}' for b in row)}" for level, row in zip(keys[:, 0], bins, strict=True)]
