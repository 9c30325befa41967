"""A kernel on the square roots of another's counts."""

from typing import Self

import numpy as np

from gk._utils.workers import Workers
from gk.engine.features import Features
from gk.engine.intersections import Intersections
from gk.engine.scheduler import Prepared
from gk.graphs import GraphSet
from gk.kernels.composite import Wrapper
from gk.kernels.shortest_path import ShortestPath
from gk.kernels.shortest_path.shared_labels import SharedLabels


class Hellinger(Wrapper):
    """The dot product of the square roots of another kernel's features.

    A large graph has very many of its commonest paths, and those then decide a plain dot product alone.
    The root lets rare features count.

    Parameters
    ----------
    kernel : Kernel, optional
        One that counts features itself, and not a sum, a framework or a walk kernel. By default `ShortestPath()`.

    References
    ----------
    On shares that sum to 1 it is the Bhattacharyya coefficient, whose distance is Hellinger's.

    Examples
    --------
    >>> gk.Hellinger(gk.LabelCount(relative=False))(networkx.path_graph(4), networkx.path_graph(9))
    6.0
    """

    default_kernel = ShortestPath
    differentiable = frozenset()

    def prepare(self, graphs: GraphSet, reference: "_Roots | None", workers: Workers) -> "_Roots":
        (kernel,) = self.taught_kernels()
        counts = kernel.prepare(graphs, reference.counts if reference else None, workers)
        if not isinstance(counts, Features | SharedLabels) or isinstance(counts, Intersections):
            raise ValueError(
                f"Hellinger needs a kernel that counts features itself, and {kernel} does not. "
                "Use one such as ShortestPath(), with any sum or Relabelled around the Hellinger."
            )
        return _Roots.of(counts, kernel.normalize)


class _Roots(Features):
    counts: Prepared

    @classmethod
    def of(cls, prepared: Prepared, normalize: bool | str) -> Self:
        counts = prepared.feature_map()
        (starts, columns, values), divisors = counts.matrix, counts.feature_divisors(normalize)
        matrix = starts, columns, np.copysign(np.sqrt(abs(values)), values)
        roots = cls(matrix, counts.width, counts.vocabulary, counts.namer, None if divisors is None else divisors**0.5)
        roots.counts = prepared
        return roots
