"""Checks that refuse graphs on which a kernel is not defined."""

from gk.graphs import GraphSet
from gk_core.common.arrays import Floats
from gk_core.subgraphs.graphlets import first_repeat

# Sums of weights up to this size cannot overflow.
_HEAVIEST = 1e290


def check_weights(graphs: GraphSet, meaning: str = "length", least: float | Floats = 0) -> None:
    """Refuses a weight that is under `least` or too large. `meaning` says what the kernel takes a weight to be."""
    weights = graphs.weights
    if weights is not None and not (usable := (weights >= least) & (weights <= _HEAVIEST)).all():
        arc = usable.argmin()
        fault = "negative" if weights[arc] < 0 else "too large" if weights[arc] > _HEAVIEST else "too small"
        raise ValueError(
            f"In {graphs.describe_arc(arc)}: the weight {weights[arc]:g} is {fault}, so it cannot be a {meaning}. "
            "Change it, or drop the weights with gk.as_graphs(graphs, weight=None)."
        )


def require_undirected(graphs: GraphSet, kernel: object) -> None:
    if not (symmetric := graphs.symmetric()).all():
        raise ValueError(
            f"In {graphs.describe_graph(symmetric.argmin())}: the arcs are directed, and {type(kernel).__name__} is "
            "defined for undirected graphs only. Make them undirected, or use WeisfeilerLehman or ShortestPath."
        )


def require_simple(graphs: GraphSet, kernel: object, run: slice | None = None) -> None:
    """Refuses self-loops and parallel edges, in all graphs or in a `run` of them."""
    starts = graphs.node_start[run.start : run.stop + 1] if run else graphs.node_start
    if (arc := first_repeat(starts, graphs.arc_start, graphs.heads)) >= 0:
        tails, heads = graphs.arc_ends()
        raise ValueError(
            f"In {graphs.describe_arc(arc)}: {type(kernel).__name__} has no meaning for a "
            f"{'self-loop' if tails[arc] == heads[arc] else 'parallel edge'}. Remove it, or use WeisfeilerLehman."
        )
