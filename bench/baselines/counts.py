"""Kernels that count labels and colours."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from bench.baselines.plain import Plain


def dot(left: Counter[Any], right: Counter[Any]) -> float:
    return sum(count * right[key] for key, count in left.items())


def edge_count(g: Plain, h: Plain, relative: bool) -> float:
    left, right = (
        Counter((u.label, arc.label, x.nodes[arc.head].label) for u, arcs in zip(*x, strict=True) for arc in arcs)
        for x in (g, h)
    )
    return dot(left, right) / (left.total() * right.total() or 1 if relative else 1)


def edge_weights(g: Plain, h: Plain) -> float:
    left, right = (
        [((u.label, x.nodes[arc.head].label), arc.weight) for u, arcs in zip(*x, strict=True) for arc in arcs]
        for x in (g, h)
    )
    return sum(weight * other for ends, weight in left for other_ends, other in right if ends == other_ends)


def label_count(g: Plain, h: Plain, relative: bool) -> float:
    matches = sum(u.label == v.label for u in g.nodes for v in h.nodes)
    return matches / (len(g.nodes) * len(h.nodes)) if relative and matches else matches


def colours(graph: Plain, iterations: int, names: dict[Hashable, int]) -> list[list[int]]:
    """The colour of each node at each level. Graphs that share `names` can be compared."""
    levels = [[names.setdefault(("label", node.label), len(names)) for node in graph.nodes]]
    for _ in range(iterations):
        last = levels[-1]
        around = [frozenset(Counter((arc.label, last[arc.head]) for arc in arcs).items()) for arcs in graph.arcs]
        levels.append([names.setdefault(key, len(names)) for key in zip(last, around, strict=True)])
    return levels


def colour_counts(g: Plain, h: Plain, iterations: int) -> list[Counter[int]]:
    names: dict[Hashable, int] = {}
    return [Counter(colour for level in colours(graph, iterations, names) for colour in level) for graph in (g, h)]


def weisfeiler_lehman(g: Plain, h: Plain, iterations: int) -> float:
    return dot(*colour_counts(g, h, iterations))


def wl_assignment(g: Plain, h: Plain, iterations: int) -> float:
    left, right = colour_counts(g, h, iterations)
    return (left & right).total()
