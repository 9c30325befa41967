"""Which method sums which walks. docs/walk-solver.md describes each, and gives what it gains.

A set of graphs is first counted as label sequences, if `may_count` allows that and the count stays within
`sequence_budget`. Otherwise each pair takes the first of `pair_methods` that applies to it and meets `tol`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from gk._utils.resources import free_memory
from gk.kernels.walks.automaton import Series
from gk_core.common.arrays import Array, Codes, Floats

# Counting longer sequences would serve slower decays, but finding the length costs a pass over the arcs for each arc.
LONGEST_SEQUENCE = 5000
# Under this many states the solver is done before the sequences could be counted.
_FEWEST_STATES_COUNTED = 200
# Counting may cost this share of solving. A larger share counts more sets, and wastes more where it gives up.
_COUNTING_SHARE = 0.25
# These take about 1 GB with their index. Many graphs may have more, since their matrix is larger still.
_MOST_FEATURES, _MOST_FEATURES_A_GRAPH = 30_000_000, 2000
# The first graphs may overspend by a hundredth of the budget, but by no more than the share of this many graphs.
_MOST_GRAPHS_ON_TRIAL = 500
# Elimination has a fixed cost for a set, which fewer graphs do not earn back.
_FEWEST_GRAPHS_ELIMINATED = 40
# With a smaller share of steps of one kind, so many boundary states remain that iterating is faster.
_LEAST_COMMON_SHARE = 0.6
# The cycles of a unit of the iterative methods' work. A larger figure gives more pairs to elimination.
_CYCLES_A_STEP = 0.75
# Finding equivalent states costs about as much as solving this many pairs for each graph.
_PAIRS_TO_MERGE = 16
# The grid finds what the moves add as a difference, whose rounding a steeper slope would magnify past nine digits.
_STEEPEST_ON_GRID = 1e6


class Method(StrEnum):
    SEQUENCES = "sequences"  # For indicator base kernels, where long walks add too little to matter.
    ELIMINATION = "elimination"  # For indicator base kernels, where most steps have one label.
    GRID_CG = "grid_cg"  # For symmetric systems, unless the graphs are large or dense.
    QUADRATIC_CG = "quadratic_cg"  # For symmetric systems whose start and stop weights are equal.
    MIXED_CG = "mixed_cg"  # For symmetric systems.
    GAUSS_SEIDEL = "gauss_seidel"  # For any geometric series.
    BICGSTAB = "bicgstab"  # It takes over within Gauss-Seidel, where the sweeps are slow.
    SERIES = "series"  # For any series, term by term.


class Plan(NamedTuple):
    """The `methods` that may be used. If `forced`, each is used wherever it is valid, whatever it costs."""

    methods: frozenset[Method] = frozenset(Method)
    forced: bool = False

    def may_count(self, series: Series, indicators: bool, states: int) -> bool:
        """Whether to try counting label sequences. `states` is that of the larger side."""
        worthwhile = self.forced or series.max_length is not None or states >= _FEWEST_STATES_COUNTED
        return Method.SEQUENCES in self.methods and indicators and worthwhile

    def sequence_budget(self, sizes: Array, kinds: Codes, length: int, partners: float, paced: bool) -> "Budget":
        """What counting may cost, for graphs of these `sizes` whose states have these `kinds`.

        Each graph will meet so many `partners`. If `paced`, the count gives up once the first graphs overspend.
        Otherwise each graph brings at least the budget that it would have alone.
        """
        if self.forced:
            return Budget.unlimited(len(sizes))
        # These are rough cycles of the solver, for each graph with an average partner.
        matching = (np.bincount(kinds) ** 2.0).sum() / max(len(kinds) * len(sizes), 1)
        cycles = 1000 + 1.0 * (2 + min(length, 10)) * (matching if paced else sizes) * sizes
        head_start = np.clip(0.01 * len(sizes), 3, _MOST_GRAPHS_ON_TRIAL) / (len(sizes) + 1) if paced else 1
        shares = np.minimum(np.cumsum(cycles) / max(cycles.sum(), 1) + head_start, 1)
        features = min(cycles.sum() / 2, max(_MOST_FEATURES, _MOST_FEATURES_A_GRAPH * len(sizes)))
        return Budget(shares, _COUNTING_SHARE * cycles.sum() * partners, features)

    def merges_states(self, sizes: Array, partners: int) -> bool:
        """Whether to find equivalent states. A large graph earns that back in fewer pairs."""
        return bool(partners + sizes.max(initial=0) // _PAIRS_TO_MERGE > _PAIRS_TO_MERGE)

    def may_eliminate(self, series: Series, indicators: bool, graphs: int) -> bool:
        """Whether to look for a `common_letter` in a reference of so many `graphs`."""
        worthwhile = self.eliminates_for(graphs)
        return Method.ELIMINATION in self.methods and series.may_diverge and indicators and worthwhile

    def eliminates_for(self, queries: int) -> bool:
        """Whether so many graphs earn back the records that elimination needs of each graph of their reference."""
        return self.forced or queries >= _FEWEST_GRAPHS_ELIMINATED

    def common_letter(self, letters: Codes) -> int | None:
        """The letter of the steps to sum out, or None if no letter is common enough."""
        counts = np.bincount(letters, minlength=1)
        return int(counts.argmax()) if counts.max() > _LEAST_COMMON_SHARE * len(letters) * (not self.forced) else None

    def elimination_budgets(self, work: Floats) -> Floats:
        """Those of two graphs multiply to the cycles that elimination must beat. `work` is each graph's with itself."""
        return np.full_like(work, np.inf) if self.forced else np.sqrt(_CYCLES_A_STEP * work)

    def grid_budgets(self, states: Floats, arc_pairs: Floats, indicator_edges: bool) -> Floats:
        """Those of two graphs multiply to the cycles that a step on the grid must beat.

        `states` and `arc_pairs` are those of each graph's product with itself.
        """
        moves = np.minimum(arc_pairs, 2 * np.sqrt(arc_pairs * states)) if indicator_edges else 2 * arc_pairs
        return np.full_like(states, np.inf) if self.forced else np.sqrt(600 + 4 * states + 2 * moves)

    def pair_methods(self, series: Series, eliminates: bool, by_node: bool) -> list[Method]:
        """The methods that a pair tries, in order. Only Gauss-Seidel and the series give values `by_node`."""
        if not series.may_diverge:
            return [Method.SERIES]
        order = [Method.ELIMINATION] * eliminates
        order += [] if by_node else [Method.GRID_CG, Method.QUADRATIC_CG, Method.MIXED_CG]
        order += [Method.GAUSS_SEIDEL, Method.BICGSTAB]
        # The last method must apply to every pair.
        last = [] if Method.GAUSS_SEIDEL in self.methods else [Method.SERIES]
        return [method for method in order if method in self.methods] + last

    def slope_methods(self, series: Series, steepest: float) -> list[Method]:
        """The methods for derivatives. `steepest` is the largest slope of the logarithm of a factor on moves."""
        return [
            m for m in self.pair_methods(series, False, False) if m != Method.GRID_CG or steepest < _STEEPEST_ON_GRID
        ]


class Budget(NamedTuple):
    """Counting may take so many `cycles` and `features`, and these `shares` of them by the end of each graph."""

    shares: Floats
    cycles: float
    features: float

    @classmethod
    def unlimited(cls, graphs: int) -> "Budget":
        """Only the memory limits it, at 100 bytes a feature."""
        return cls(np.ones(graphs), np.inf, free_memory() / 100)


_CURRENT = ContextVar("plan", default=Plan())  # noqa: B039
current = _CURRENT.get


@contextmanager
def using(*methods: Method, forced: bool = False) -> Iterator[None]:
    """For tests and benchmarks: graphs that this thread prepares meanwhile use only these methods, or the series."""
    token = _CURRENT.set(Plan(frozenset(methods), forced))
    try:
        yield
    finally:
        _CURRENT.reset(token)
