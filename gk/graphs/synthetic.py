"""Seeded, made-up graphs for demos and benchmarks."""

import numpy as np

from gk._utils import segments
from gk.graphs.graphset import GraphSet
from gk.graphs.labels import Labels

_ELEMENTS = {"C": 0.72, "O": 0.13, "N": 0.1, "S": 0.03, "Cl": 0.02}


def synthetic_molecules(count: int = 1000, mean_size: int = 30, seed: int = 0) -> GraphSet:
    """Synthetic graphs that look like molecules: branched chains with rings, elements and bond types.

    They obey no chemistry. Those of class 1 branch more, and have five-rings where class 0 has six-rings.

    Parameters
    ----------
    count : int
        The number of graphs.
    mean_size : int
        Their mean number of nodes.
    seed : int
        Equal seeds give equal graphs.

    Returns
    -------
    GraphSet
        With the classes 0 and 1 as its targets.

    Examples
    --------
    >>> len(gk.synthetic_molecules(10))
    10
    """
    random = np.random.default_rng(seed)
    targets = random.integers(2, size=count)
    node_start = segments.starts_of(1 + random.poisson(mean_size - 1, count))
    nodes, graph = np.arange(node_start[-1]), segments.owners(node_start)
    rank = segments.ranks(node_start)

    # Most atoms continue the chain; the rest branch off from a little further back.
    branches = random.random(len(nodes)) < 0.1 + 0.2 * targets[graph]
    steps_back = np.where(branches, random.integers(2, 5, len(nodes)), 1)
    parent = nodes - np.minimum(steps_back, rank)
    fourth_ancestor = parent[parent[parent[parent]]]
    five_ring = random.random(len(nodes)) < 0.2 + 0.6 * targets[graph]
    ring_end = np.where(five_ring, fourth_ancestor, parent[fourth_ancestor])
    closes_ring = (rank[fourth_ancestor] > 0) & (rank % 6 == 0) & (random.random(len(nodes)) < 0.7)

    ends = np.concatenate([nodes[rank > 0], nodes[closes_ring]])
    other_ends = np.concatenate([parent[rank > 0], ring_end[closes_ring]])
    bonds = (random.random(len(ends)) < 0.2).astype(np.int32)
    elements = random.choice(len(_ELEMENTS), len(nodes), p=list(_ELEMENTS.values())).astype(np.int32)
    return GraphSet.from_arcs(
        node_start,
        np.concatenate([ends, other_ends]),
        np.concatenate([other_ends, ends]),
        directed=False,
        node_labels=Labels(elements, tuple(_ELEMENTS)),
        edge_labels=Labels(np.tile(bonds, 2), ("single", "double")),
        targets=targets,
    )
