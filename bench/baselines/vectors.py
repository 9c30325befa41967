"""Kernels on the distribution of a graph's nodes."""

import math
from collections import Counter
from collections.abc import Hashable
from operator import ne
from statistics import fmean

import numpy as np

from bench.baselines.counts import colours
from bench.baselines.plain import Plain


def smoothed(graph: Plain, iterations: int) -> list[list[float]]:
    level = [list(map(float, node.vector)) for node in graph.nodes]
    joined = level
    for _ in range(iterations):
        level = [
            [x / 2 + sum(arc.weight * level[arc.head][k] for arc in arcs) / total / 2 for k, x in enumerate(own)]
            if (total := sum(arc.weight for arc in arcs))
            else own
            for own, arcs in zip(level, graph.arcs, strict=True)
        ]
        joined = [before + new for before, new in zip(joined, level, strict=True)]
    return joined


def normal_vectors(count: int, length: int, seed: int) -> list[list[float]]:
    return np.random.RandomState(seed).standard_normal((count, length)).tolist()


def inner(a: list[float], b: list[float]) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def mean_embedding(
    g: Plain, h: Plain, iterations: int, sigma: float, n_components: int | None, random_state: int
) -> float:
    left, right = smoothed(g, iterations), smoothed(h, iterations)
    if not left or not right:
        return 0
    if n_components is None:
        return fmean(math.exp(-(math.dist(a, b) ** 2) / (2 * sigma**2)) for a in left for b in right)
    terms = []
    for number, frequency in enumerate(normal_vectors((n_components + 1) // 2, len(left[0]), random_state)):
        phases = [[inner(frequency, z) / sigma for z in side] for side in (left, right)]
        (c, s), (d, t) = ((fmean(map(math.cos, side)), fmean(map(math.sin, side))) for side in phases)
        terms.append((c + s) * (d + t) if 2 * number + 1 == n_components else c * d + s * t)
    return fmean(terms)


def quantile(ordered: list[float], share: float) -> float:
    rank = share * (len(ordered) - 1)
    return ordered[int(rank)] * (1 - rank % 1) + ordered[math.ceil(rank)] * (rank % 1)


def sliced_wl(
    g: Plain, h: Plain, iterations: int, directions: int, quantiles: int, width: float, random_state: int
) -> float:
    left, right = smoothed(g, iterations), smoothed(h, iterations)
    if not left or not right:
        return 0
    shares, squares = [k / (quantiles - 1) for k in range(quantiles)] if quantiles > 1 else [0.5], []
    for direction in normal_vectors(directions, len(left[0]), random_state):
        a, b = (sorted(inner(direction, z) / math.hypot(*direction) for z in side) for side in (left, right))
        squares += [(quantile(a, share) - quantile(b, share)) ** 2 for share in shares]
    return math.exp(-fmean(squares) / (2 * width**2))


def least_cost(costs: list[list[float]]) -> float:
    """Of moving equal masses from the rows to the columns, by cheapest augmenting paths (Bellman-Ford)."""
    rows, columns = range(len(costs)), range(len(costs[0]))
    supplies, demands, flows = [len(columns)] * len(rows), [len(rows)] * len(columns), Counter[tuple[int, int]]()
    # Without this margin, rounding could make a cycle seem to shorten a path for ever.
    margin = 1e-14 * max(1, *map(max, costs))
    while any(supplies):
        # A path alternates between adding flow to a cell and taking it from one.
        to_row = [(0.0 if supply else math.inf, []) for supply in supplies]
        while True:
            to_column = [min((to_row[i][0] + costs[i][j], [*to_row[i][1], (i, j)]) for i in rows) for j in columns]
            shorter = [(i, j) for i, j in +flows if to_column[j][0] - costs[i][j] < to_row[i][0] - margin]
            if not shorter:
                break
            for i, j in shorter:
                to_row[i] = min(to_row[i], (to_column[j][0] - costs[i][j], [*to_column[j][1], (i, j)]))
        _, path = min(to_column[j] for j in columns if demands[j])
        amount = min(supplies[path[0][0]], demands[path[-1][1]], *(flows[cell] for cell in path[1::2]))
        supplies[path[0][0]] -= amount
        demands[path[-1][1]] -= amount
        for step, cell in enumerate(path):
            flows[cell] += -amount if step % 2 else amount
    return sum(costs[i][j] * flow for (i, j), flow in flows.items()) / len(rows) / len(columns)


def wasserstein_wl(g: Plain, h: Plain, iterations: int, gamma: float, vectors: bool) -> float:
    if not g.nodes or not h.nodes:
        return 0
    if vectors:
        left, right = smoothed(g, iterations), smoothed(h, iterations)
        return math.exp(-gamma * least_cost([[math.dist(a, b) for b in right] for a in left]))
    names: dict[Hashable, int] = {}
    ours, theirs = (list(zip(*colours(graph, iterations, names), strict=True)) for graph in (g, h))
    return math.exp(-gamma * least_cost([[fmean(map(ne, a, b)) for b in theirs] for a in ours]))
