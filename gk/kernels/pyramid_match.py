"""The pyramid match kernel."""

from dataclasses import KW_ONLY
from functools import partial

import numpy as np

from gk._utils import segments
from gk._utils.resources import require_memory
from gk._utils.validation import check_int
from gk._utils.workers import Workers, single_threaded_blas
from gk.engine.counting import batches_for, count_numbers
from gk.graphs import GraphSet
from gk.kernels.base import Kernel
from gk.kernels.common.checks import require_undirected
from gk.kernels.common.minima import CountMinima
from gk_core.common.arrays import Array, Floats, Offsets

# The eigenvectors of a graph of this many nodes take about a minute.
MOST_NODES = 8000
# Eigenvalues nearer than this share of the largest are equal. Rounding then moves no coordinate by over 1e-9.
_SAME_EIGENVALUE = 1e-6
# Coordinates such as 1/2 lie on the border of two cells. They are raised by this, so that rounding does not decide.
_NUDGE = 1e-8
# Graphs of one size are decomposed together, up to this many entries of their matrices.
_BATCH_ENTRIES = 2**17


class PyramidMatch(Kernel):
    """Matches the nodes of equal label by their eigenvector coordinates (Nikolentzos et al. 2017).

    A node's coordinates are its absolute entries in the eigenvectors of the weighted adjacency matrix. Where an
    eigenvalue repeats, each is the root mean square over the eigenspace, which no choice of basis changes. Level l cuts
    each axis into 2^l cells. Two nodes whose last common cell on an axis is at level l add 2^(l − levels), and each is
    matched once on each axis. The graphs must be undirected. One of n nodes costs O(n³).

    Parameters
    ----------
    levels : int
        The finest level, at most 10.
    dimensions : int
        The number of eigenvalues. Those of the largest magnitude are taken.

    Raises
    ------
    ValueError
        If a graph is directed, or has over 8,000 nodes.

    References
    ----------
    Nikolentzos, Meladianos and Vazirgiannis (2017). Matching node embeddings for graph similarity. AAAI.

    Examples
    --------
    >>> gk.PyramidMatch(levels=2, dimensions=1)(networkx.path_graph(3), networkx.cycle_graph(5))
    0.75
    """

    levels: int = 4
    dimensions: int = 6
    _: KW_ONLY
    node_labels: bool = True
    reads = frozenset({"node_labels", "weights"})

    def prepare(self, graphs: GraphSet, reference: CountMinima | None, workers: Workers) -> CountMinima:
        levels = check_int("levels", self.levels, most=10)
        dimensions = check_int("dimensions", self.dimensions, 1, MOST_NODES)
        require_undirected(graphs, self)
        if (largest := int(graphs.sizes.max(initial=0))) > MOST_NODES:
            raise ValueError(
                f"In {graphs.describe_graph(graphs.sizes.argmax())}: there are {largest:,} nodes, and PyramidMatch "
                f"takes at most {MOST_NODES:,}. Use WLAssignment."
            )
        require_memory(48.0 * workers.threads * largest**2, "Finding the eigenvectors", "Use WLAssignment.")
        # Each label and axis has a block of columns, in which cell c of level l is at 2^l + c, as in a binary heap.
        blocks, level_of = len(graphs.node_labels.values) * dimensions, np.arange(levels + 1, dtype=np.int32)
        if blocks << (levels + 1) >= 2**28:
            raise ValueError("There are too many cells to count. Use fewer levels, dimensions or node labels.")
        coordinates = _coordinates(graphs, min(dimensions, largest), workers)
        nodes, axes = np.nonzero(coordinates >= 0)
        cells = ((coordinates[nodes, axes] + _NUDGE) * 2**levels).astype(np.int32).clip(max=2**levels - 1) + 2**levels
        firsts = (graphs.node_labels.codes[nodes] * dimensions + axes.astype(np.int32)) << (levels + 1)
        starts = segments.starts_of(graphs.sizes * graphs.sizes.clip(max=dimensions))
        counts = count_numbers(starts, firsts + (cells >> level_of[:, np.newaxis]), workers)
        # A match at one level is also one at all coarser levels, so a level weighs what it adds to the one before.
        gains = np.diff(2.0 ** (level_of - levels), prepend=0)
        weights = np.tile([1, *gains.repeat(2**level_of)], blocks)
        return CountMinima(counts, weights, None, partial(_name_cells, levels, dimensions), reference)


def _coordinates(graphs: GraphSet, dimensions: int, workers: Workers) -> Floats:
    """A row for each node. A graph has no more axes than nodes, and the rest of its columns are -1."""
    coordinates, sizes = np.full((graphs.node_start[-1], dimensions), -1.0), graphs.sizes
    tails, first_arcs, weights = segments.owners(graphs.arc_start), graphs.first_arcs, graphs.arc_weights

    def embed(chosen: Offsets) -> None:
        size, (starts, arcs) = sizes[chosen[0]], segments.gather(first_arcs, chosen)
        owners = segments.owners(starts)
        entries = (owners * size + tails[arcs] - graphs.node_start[chosen][owners]) * size + graphs.heads[arcs]
        # Scaling changes no eigenvector, and keeps sums from overflowing.
        scales = segments.reduce(np.maximum, abs(weights[arcs]), starts).clip(min=1e-300)
        matrices = np.bincount(entries, weights[arcs] / scales[owners], len(chosen) * size * size)
        nodes = graphs.node_start[chosen, np.newaxis] + np.arange(size)
        coordinates[nodes, : min(size, dimensions)] = _spectral(matrices.reshape(-1, size, size), dimensions)

    batches = []
    for size in np.unique(sizes[sizes > 0])[::-1]:
        same, step = np.flatnonzero(sizes == size), max(1, _BATCH_ENTRIES // size**2)
        batches += [same[start : start + step] for start in range(0, len(same), step)]
    cycles = np.array([len(batch) * (sizes[batch[0]] + 300.0) * sizes[batch[0]] ** 2 for batch in batches])
    with single_threaded_blas:
        workers.each("Eigenvectors", lambda run: [*map(embed, batches[run])], batches_for(cycles, workers))
    return coordinates


def _spectral(matrices: Array, dimensions: int) -> Floats:
    """The coordinates for a stack of matrices, with the axes in falling order of their eigenvalues."""
    values, vectors = np.linalg.eigh(matrices)
    tolerance = _SAME_EIGENVALUE * abs(values).max(axis=1, keepdims=True)
    spaces = (np.diff(values, prepend=values[:, :1]) > tolerance).cumsum(axis=1)
    # Of two eigenvalues of equal magnitude, the positive one is taken first.
    taken = np.argsort(-abs(values) - tolerance * (values > 0), axis=1)[:, :dimensions]
    axes = np.sort(np.take_along_axis(spaces, taken, axis=1))[:, ::-1]
    members = spaces[:, :, np.newaxis] == axes[:, np.newaxis]
    return np.asarray(np.sqrt(vectors**2 @ (members / members.sum(axis=1, keepdims=True))))


def _name_cells(levels: int, dimensions: int, vocabulary: None, graphs: GraphSet) -> list[str]:
    cells = ["", *(f"{c / 2**level} to {(c + 1) / 2**level}" for level in range(levels + 1) for c in range(2**level))]
    labels = graphs.node_labels.names()
    return [f"{label} from {cell} on axis {axis}" for label in labels for axis in range(dimensions) for cell in cells]
