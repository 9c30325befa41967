"""The three walk kernels. They differ only in how they weigh a walk."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, field, replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from gk._utils import segments
from gk._utils.docstrings import with_parameters
from gk._utils.validation import check_bool, check_float, check_int
from gk._utils.workers import Workers
from gk.engine.slopes import Variable
from gk.graphs import GraphSet
from gk.graphs.attributes import AttributeSelection
from gk.kernels.base import Kernel
from gk.kernels.common.bound import BoundBaseKernel, ByLabel, by_label, by_label_slopes, choices_for
from gk.kernels.common.checks import check_weights
from gk.kernels.common.states import States
from gk.kernels.walks.automaton import Series, Weighing, WeightedAutomaton
from gk.kernels.walks.prepared import Walks
from gk_core.common.arrays import Floats
from gk_core.walks.bounds import Matrices

# A graph is made symmetric by dividing by the roots of its balances. A lower limit lets more graphs use conjugate
# gradients, but magnifies their rounding errors.
_LEAST_BALANCE = 1e-12
# For derivatives, this stands in for a weight of 0. It adds nothing to a sum, and its square does not underflow.
_FLOOR = 1e-120

with_walk_parameters = with_parameters("""
    max_length : int, optional
        Counts only walks of at most this many arcs.
    tottering : bool
        If False, a walk never returns to the node that it just left (Mahé et al. 2004).
    tol : float
        An infinite sum is met to `tol` times sqrt(K(G, G) K(H, H)), or the call raises.
""")


class WalkKernel(Kernel):
    """K = Σ_k c_k Σ over pairs of walks of k arcs: their weights times the base kernels along them."""

    _: KW_ONLY
    max_length: int | None = None
    tottering: bool = True
    node_kernel: Any = None
    edge_kernel: Any = None
    node_labels: bool = True
    edge_labels: bool = True
    tol: float = 1e-8

    @abstractmethod
    def _weigh(
        self, graphs: GraphSet, states: States, out_weights: Floats, floor: float
    ) -> tuple[Floats, Floats, Floats]:
        """For each state: its start and stop weights, and the factor on the weights of its moves.

        A parameter that makes one of them 0 is taken as `floor`.
        """

    @abstractmethod
    def _log_slopes(self, graphs: GraphSet, states: States, variable: Variable) -> tuple[Floats | float, ...]:
        """The derivatives of the logarithms of what `_weigh` gives with `_FLOOR`."""

    def _series(self) -> Series:
        length = None if self.max_length is None else check_int("max_length", self.max_length, most=10**9)
        return Series(length, False, check_float("tol", self.tol, "[1e-13, 0.1]"))

    def _divergence(self, graphs: GraphSet, graph: int) -> ValueError:
        return ValueError(
            f"In {graphs.describe_graph(graph)}: the sum over walks diverges, or converges too slowly to reach tol. "
            "Use base kernels with values of at most 1, a larger stop, or max_length."
        )

    def selection(self) -> AttributeSelection:
        return choices_for(self, super().selection())

    def _base_kernels(
        self, graphs: GraphSet, reference: Walks | None = None
    ) -> tuple[BoundBaseKernel, BoundBaseKernel]:
        return (
            BoundBaseKernel.of_nodes(self, graphs, reference.nodes if reference else None),
            BoundBaseKernel.of_edges(self, graphs, reference.edges if reference else None),
        )

    def _automaton(self, graphs: GraphSet, by_node: bool, floor: float = 0) -> WeightedAutomaton:
        weights = graphs.arc_weights
        # One over a weight must be finite.
        check_weights(graphs, "weight of a step", least=np.where(weights > 0, 1e-290, 0))
        states = States.of(graphs, check_bool("tottering", self.tottering))
        states = states.only(weights[states.edges] > 0)
        weights = weights[states.edges]
        out_weights = segments.reduce(np.add, weights, states.arc_start)
        start, stop, factors = self._weigh(graphs, states, out_weights, floor)
        peaks = segments.reduce(np.maximum, factors, states.state_start).repeat(segments.sizes_of(states.state_start))
        balance = np.where(out_weights > 0, _ratio(factors, peaks), 1)
        balanced = segments.reduce(np.minimum, balance, states.state_start, empty=1) > _LEAST_BALANCE
        with np.errstate(over="ignore"):  # An infinite weight makes the sum fail, with an error that names the graph.
            weights = weights * factors.repeat(segments.sizes_of(states.arc_start))
        mapped = any(isinstance(value, Mapping) for value in self.get_params(deep=False).values())
        return WeightedAutomaton(
            **vars(states),
            start=(np.ones_like(start) if by_node else start) * (states.came_by < 0),
            weights=weights,
            stop=stop,
            balance=balance,
            reversible=graphs.symmetric() & balanced & bool(self.tottering),
            labels=graphs.node_labels.codes[states.nodes] if mapped else None,
        )

    def _walks(self, graphs: GraphSet, reference: Walks | None, workers: Workers, by_node: bool = False) -> Walks:
        automaton = self._automaton(graphs, by_node)
        weighing = Weighing(
            partial(self._automaton, graphs, by_node, _FLOOR), partial(self._log_slopes, graphs, automaton)
        )
        base_kernels, diverges = self._base_kernels(graphs, reference), partial(self._divergence, graphs)
        return Walks(graphs, automaton, self._series(), base_kernels, reference, diverges, weighing, workers, by_node)

    def prepare(self, graphs: GraphSet, reference: Walks | None, workers: Workers) -> Walks:
        return self._walks(graphs, reference, workers).evaluate()

    def node_values(self, g: GraphSet, h: GraphSet) -> Floats:
        columns = self._walks(h, None, Workers(1), by_node=True)
        return self._walks(g, columns, Workers(1), by_node=True).node_values(columns)


def _uniform(graphs: GraphSet) -> Floats:
    return 1 / graphs.sizes.repeat(graphs.sizes)


def _floored(values: Floats, floor: float) -> Floats:
    return np.where(values > 0, values, floor)


def _stop_slopes(stop: ByLabel, graphs: GraphSet, states: States, variable: Variable) -> tuple[Floats, Floats]:
    """The derivatives of the logarithms of `stop` and of 1 - `stop`, for each state."""
    stops, slopes = by_label("stop", stop, "(0, 1]", graphs), by_label_slopes("stop", variable, graphs)
    return (slopes / stops)[states.nodes], (-slopes / _floored(1 - stops, _FLOOR))[states.nodes]


def _ratio(above: Floats, below: Floats) -> Floats:
    ratio: Floats = np.divide(above, below, out=np.zeros(len(above)), where=below > 0)
    return ratio


@with_walk_parameters
class VertexWalk(WalkKernel):
    """The vertex-pair walk kernel (Kashima and Inokuchi 2002). With p = `stop` and δ(e) the end of arc e,

        k(v, v') = I(v, v') [p + (1 − p) Σ_e Σ_e' I(e, e') k(δ(e), δ(e')) / (|A(v)| |A(v')|)]

    and K is the mean of k over all node pairs. With weights, an arc is chosen in proportion to its weight.

    Parameters
    ----------
    stop : float or mapping by label
        The probability p that both walks stop. For two labels, p and 1 − p are the geometric means of their values.

    References
    ----------
    H. Kashima, K. Tsuda and A. Inokuchi. Marginalized kernels between labeled graphs. ICML 2003. It gives each
    walk a stop of its own, where the two walks here stop together.

    P. Mahé, N. Ueda, T. Akutsu, J.-L. Perret and J.-P. Vert. Extensions of marginalized graph kernels. ICML 2004.

    Examples
    --------
    >>> round(gk.VertexWalk(stop=0.5)(networkx.empty_graph(1), networkx.path_graph(2)), 8)
    0.5
    """

    stop: ByLabel = 0.1
    differentiable = frozenset({"stop", "node_kernel", "edge_kernel"})

    def _weigh(
        self, graphs: GraphSet, states: States, out_weights: Floats, floor: float
    ) -> tuple[Floats, Floats, Floats]:
        stop = by_label("stop", self.stop, "(0, 1]", graphs)[states.nodes]
        return _uniform(graphs)[states.nodes], np.sqrt(stop), _ratio(np.sqrt(_floored(1 - stop, floor)), out_weights)

    def _log_slopes(self, graphs: GraphSet, states: States, variable: Variable) -> tuple[Floats | float, ...]:
        if isinstance(self.stop, Mapping) and self.stop.get(variable.label) == 1:
            raise ValueError(f"The derivative by stop[{variable.label!r}] is infinite at 1. Use a stop just under 1.")
        stopping, going = _stop_slopes(self.stop, graphs, states, variable)
        return 0, stopping / 2, going / 2


@with_walk_parameters
class MarginalizedWalk(WalkKernel):
    """The marginalized kernel (Kashima, Tsuda and Inokuchi 2003).

    A walk starts at a uniform node. It ends with probability `stop`, or 1 at a dead end, and otherwise takes
    an arc in proportion to its weight. K is the probability that a walk in each graph gives the same labels.
    A pair of graphs with n nodes and m arcs costs O(n m) a step, and about ten steps.

    Parameters
    ----------
    stop : float or mapping by label
        The probability that a walk ends at a node. Smaller values give longer walks, and cost more.
    start : mapping by label, optional
        A walk starts at a node in proportion to this.

    Raises
    ------
    ValueError
        If a base kernel makes the sum diverge, or a weight is negative.

    References
    ----------
    H. Kashima, K. Tsuda and A. Inokuchi. Marginalized kernels between labeled graphs. ICML 2003.

    P. Mahé, N. Ueda, T. Akutsu, J.-L. Perret and J.-P. Vert. Extensions of marginalized graph kernels. ICML 2004.

    Examples
    --------
    >>> round(gk.MarginalizedWalk(stop=0.5)(networkx.path_graph(2), networkx.cycle_graph(5)), 6)
    0.333333
    """

    stop: ByLabel = 0.1
    _: KW_ONLY
    start: Mapping[Any, float] | None = None
    differentiable = frozenset({"stop", "start", "node_kernel", "edge_kernel"})

    def _start(self, graphs: GraphSet, floor: float) -> tuple[Floats, Floats]:
        """For each node: the probability of starting there, and 1 over the sum of `start` in its graph, or 0."""
        shares = by_label("start", 1 if self.start is None else self.start, "[0, inf)", graphs)
        # Relative to the largest in their graph, the shares cannot overflow when they are added up.
        peaks = segments.reduce(np.maximum, shares, graphs.node_start).repeat(graphs.sizes)
        shares = _ratio(shares, peaks)
        totals = segments.reduce(np.add, shares, graphs.node_start).repeat(graphs.sizes)
        with np.errstate(over="ignore"):
            return _ratio(_floored(shares, floor), totals), _ratio(_ratio(np.ones_like(totals), totals), peaks)

    def _weigh(
        self, graphs: GraphSet, states: States, out_weights: Floats, floor: float
    ) -> tuple[Floats, Floats, Floats]:
        stop = np.where(out_weights > 0, by_label("stop", self.stop, "(0, 1]", graphs)[states.nodes], 1)
        return self._start(graphs, floor)[0][states.nodes], stop, _ratio(_floored(1 - stop, floor), out_weights)

    def _log_slopes(self, graphs: GraphSet, states: States, variable: Variable) -> tuple[Floats | float, ...]:
        if variable.name == "stop":
            moves = segments.sizes_of(states.arc_start) > 0
            return 0, *(slopes * moves for slopes in _stop_slopes(self.stop, graphs, states, variable))
        (start, inverse_totals), slopes = self._start(graphs, _FLOOR), by_label_slopes("start", variable, graphs)
        counts = segments.reduce(np.add, slopes, graphs.node_start).repeat(graphs.sizes)
        return ((_ratio(slopes, start) - counts) * inverse_totals)[states.nodes], 0, 0


@with_walk_parameters
class RandomWalk(WalkKernel):
    """The direct-product kernel (Gärtner, Flach and Wrobel 2003).

    K = Σ_k c_k times the number of pairs of walks of k arcs, one in each graph, with the same labels.
    Weights multiply along a walk.

    Parameters
    ----------
    decay : float, optional
        By default a quarter of 1 / ρ², with ρ the largest spectral radius of the graphs. `fit` keeps it as `decay_`.
    series : "geometric" or "exponential"
        c_k is decayᵏ, or decayᵏ / k!.

    Raises
    ------
    ValueError
        If the sum diverges; it names a decay that works. Also if the weights call for a decay outside float64.

    References
    ----------
    T. Gärtner, P. Flach and S. Wrobel. On graph kernels: hardness results and efficient alternatives. Learning
    Theory and Kernel Machines, 2003.

    P. Mahé, N. Ueda, T. Akutsu, J.-L. Perret and J.-P. Vert. Extensions of marginalized graph kernels. ICML 2004.

    Examples
    --------
    >>> round(gk.RandomWalk(decay=0.1, max_length=3)(networkx.path_graph(3), networkx.cycle_graph(3)), 8)
    12.312
    """

    decay: float | None = None
    series: str = "geometric"
    decay_: float = field(init=False)
    differentiable = frozenset({"decay", "node_kernel", "edge_kernel"})

    def _series(self) -> Series:
        if self.series not in ("geometric", "exponential"):
            raise ValueError(f"series must be 'geometric' or 'exponential', not {self.series!r}.")
        return replace(super()._series(), exponential=self.series == "exponential")

    def learn(self, *sets: GraphSet) -> dict[str, Any]:
        if self.decay is not None:
            return {"decay_": check_float("decay", self.decay, "[0, inf)")}
        # A quarter also suits later graphs of up to twice the radius.
        graphs, growth = max(((graphs, self._growth(graphs)) for graphs in dict.fromkeys(sets)), key=itemgetter(1))
        _check_growth(growth or 1, graphs)
        return {"decay_": _round_down(0.25 / (growth or 1), digits=2)}

    def _growth(self, graphs: GraphSet) -> float:
        """A bound on the factor by which the pairs of walks multiply with each arc."""
        check_weights(graphs, "weight of a step")
        radii = Matrices(graphs.node_start, graphs.arc_start, graphs.heads, graphs.arc_weights).radii()
        # An acyclic graph has radius 0, but no use for a decay that lets its longest walk outweigh the rest.
        radius = float(max(radii.max(initial=0), graphs.arc_weights.max(initial=0)))
        base_kernels = self._base_kernels(graphs)
        if not radius or not all(kernel.nonzero().any() for kernel in base_kernels):
            return 0
        nodes, edges = (float(kernel.peaks().max()) ** 0.5 for kernel in base_kernels)
        root = radius * nodes * edges
        # Whatever underflows is at least the smallest number, so that it is not taken for a set with no walks.
        return max(root * root, math.ulp(0))

    def _weigh(
        self, graphs: GraphSet, states: States, out_weights: Floats, floor: float
    ) -> tuple[Floats, Floats, Floats]:
        ones = np.ones(len(out_weights))
        return ones, ones, ones * np.sqrt(self.decay_ or floor)

    def _log_slopes(self, graphs: GraphSet, states: States, variable: Variable) -> tuple[Floats | float, ...]:
        return 0, 0, 0.5 / (self.decay_ or _FLOOR)

    def _divergence(self, graphs: GraphSet, graph: int) -> ValueError:
        growth = self._growth(graphs)
        _check_growth(growth, graphs)
        return ValueError(
            f"In {graphs.describe_graph(graph)}: the sum over walks diverges with this decay, or nearly so. "
            f"Use decay={_round_down(0.5 / growth, 2):g}, or any other under 1/{growth:.4g} = "
            f"{_round_down(1 / growth, 3):g}, or set max_length."
        )


def _check_growth(growth: float, graphs: GraphSet) -> None:
    """A decay that suits the graphs is about 1 / `growth`, which must keep all its digits in float64."""
    if not 1e-307 < growth < 1e307:
        arc = graphs.describe_arc(graphs.arc_weights.argmax())
        raise ValueError(
            f"In {arc}: with the largest weight at {graphs.arc_weights.max():g}, the decay that suits these graphs is "
            f"too {'small' if growth > 1 else 'large'} for float64. Scale the weights, and any vectors, nearer to 1."
        )


def _round_down(value: float, digits: int) -> float:
    """Rounds away noise first, so that the result does not depend on the order of a sum."""
    mantissa, exponent = f"{value:.9e}".split("e")
    return float(f"{mantissa[: digits + 1]}e{exponent}")
