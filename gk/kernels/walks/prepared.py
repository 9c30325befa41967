"""Graphs prepared for a walk kernel: as counted label sequences or for the solver, as `plan` decides."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from gk._utils import segments
from gk._utils.resources import fits, require_memory
from gk._utils.workers import Workers
from gk.engine.features import Features
from gk.engine.pairs import PairTiles
from gk.engine.scheduler import Prepared, TileSource
from gk.engine.slopes import SlopeTiles, Variable
from gk.graphs import GraphSet
from gk.kernels.common.bound import BoundBaseKernel
from gk.kernels.common.refinement import number_rows, stable_colours
from gk.kernels.walks import plan
from gk.kernels.walks.automaton import Series, Weighing, WeightedAutomaton
from gk.kernels.walks.elimination import Boundary, Expansion, SchurGraphs
from gk.kernels.walks.plan import LONGEST_SEQUENCE, Budget, Method
from gk.kernels.walks.sequences import Letters
from gk.kernels.walks.slopes import WalkSlopes
from gk.kernels.walks.tiles import KeptSolvers
from gk_core.common.arrays import Array, Codes, Floats, Offsets
from gk_core.common.vocabulary import Vocabulary
from gk_core.walks import layout

_MOST_BYTES_A_TERM = 128  # Elimination stores at most this for each state and pole.
_MOST_BOUNDING_STEPS = 20_000  # More steps prove that slower sums converge, but delay the refusal of the others.
_MOST_REFINEMENTS = 200  # More rounds merge the states of longer chains, and each costs a pass over the set.
_CYCLES_A_TASK = 7.5e6  # Longer tasks cost less to hand out, and share less evenly among threads.
_SMALLEST_VALUE = 1e-280  # Under this, `tol` times a value is too near to underflow for the error bounds to hold.


class Layout(NamedTuple):
    """Graphs as `gk_core.walks.solver.Solver` reads them. Each of the next five multiplies, for two graphs, to:

    - `resolvent_roots`: a bound on the norm of Σ_k c_k (W M)ᵏ;
    - `residual_factors`: the most that a residual of 1 in every product state adds to the sum;
    - `min_stops`: the least stop weight of a product state, or 0 if a term may be negative;
    - `grid_budgets`: the most cycles that a step on the grid may take;
    - `efforts`: a guess at the cycles of solving.

    `product_bytes` is the memory of each graph's product with itself.
    """

    records: Array
    starts: Offsets
    resolvent_roots: Floats
    residual_factors: Floats
    min_stops: Floats
    grid_budgets: Floats
    efforts: Floats
    product_bytes: Floats


class Walks(Prepared):
    """The walks of some graphs. `diverges` makes the error for a graph whose sum is not known to converge.

    `by_node` keeps every node apart and unscaled, for `node_values`. Queries only read their `reference`: what they
    need of it is either one of its cached properties, which do not depend on them, or is kept with the queries.
    """

    def __init__(
        self,
        graphs: GraphSet,
        automaton: WeightedAutomaton,
        series: Series,
        base_kernels: tuple[BoundBaseKernel, BoundBaseKernel],
        reference: Self | None,
        diverges: Callable[[int], ValueError],
        weighing: Weighing,
        workers: Workers,
        by_node: bool = False,
    ) -> None:
        self.weighing, self._workers = weighing, workers
        self.graphs, self.automaton, self.series, self.reference = graphs, automaton, series, reference
        (self.nodes, self.edges), self.by_node, self.plan = base_kernels, by_node, plan.current()
        self._partners = len(reference.graphs) if reference else workers.partners or len(graphs)
        self.indicators = self.nodes.spec.is_indicator and self.edges.spec.is_indicator
        self.slack = max(2 * series.allowed_error, 1e-13)
        self.features: Features | None = None
        self._kinds: Vocabulary = Vocabulary(reference._kinds if reference else None)
        self._kind_of_state = self._number_kinds()

        self._node_peaks = automaton.by_graph(np.maximum, self.nodes.peaks()[automaton.nodes])
        edge_peaks = segments.reduce(np.maximum, self.edges.peaks(), graphs.first_arcs)
        if not (finite := np.isfinite(self._node_peaks) & np.isfinite(edge_peaks)).all():
            raise self._overflow(finite.argmin())
        # Rounding is amplified by the mean length of the walks, which is about the inverse of the margin.
        margin, factors = 1e-15 / series.tol, np.sqrt(self._node_peaks) * np.sqrt(edge_peaks)
        self._resolvent_bounds = automaton.matrices.resolvent_bounds(factors, series.exponential, margin)
        self._bounded_without_labels = bool(np.isfinite(self._resolvent_bounds).all())
        if series.may_diverge and not self._bounded_without_labels:
            self._bound_with_labels(diverges, int(min(_MOST_BOUNDING_STEPS, 1 / margin)))

    def evaluate(self) -> Self:
        """Follows the plan, and computes each graph's value with itself."""
        sides = self, self.reference or self
        states = max(len(side.automaton.nodes) for side in sides)
        self._tried_counting = self.plan.may_count(self.series, self.indicators, states)
        if self._tried_counting:
            self._count_sequences(paced=True)
            # A graph that is too large for the solver is not refused because others used up its budget.
            if self.features is None and not all(fits(side.layout.product_bytes.max(initial=0)) for side in sides):
                self._count_sequences(paced=False)
        self.self_values = self._solve_diagonal() if self.features is None else self.features.self_values
        if not (finite := np.isfinite(self.self_values)).all():
            raise self._overflow(finite.argmin())
        self._refuse_underflow(self.self_values)
        return self

    def index(self) -> None:
        """The records for elimination are large, so they wait for enough queries."""
        if self.features is not None:
            self.features.index()

    def against(self, columns: Self) -> TileSource:
        if self.features is not None:
            return self.features.against(self.features if columns is self else self._column_features)
        return self._tiles(columns, evaluated=True)

    def slopes_against(self, columns: Self, variables: Sequence[Variable], workers: Workers) -> SlopeTiles:
        tiles = WalkSlopes(self, columns, variables).tiles
        return SlopeTiles(tiles, tiles.tile_shape)

    def self_slopes(self, variables: Sequence[Variable], workers: Workers) -> Floats:
        return WalkSlopes(self, self, variables).diagonal(workers)

    def methods(self, columns: Self) -> list[list[Method]]:
        """The method that each pair takes, for tests and benchmarks."""
        solver = self._tiles(columns, evaluated=True).new_solver() if self.features is None else None
        return [
            [Method(solver.method_of(i, j)) if solver else Method.SEQUENCES for j in range(len(columns.graphs))]
            for i in range(len(self.graphs))
        ]

    def feature_map(self) -> Features:
        return self.features if self.features is not None and self.series.max_length is not None else self._feature_map

    def node_values(self, columns: Self) -> Floats:
        """The sum from each pair of nodes, for two sets of one graph that were prepared `by_node`."""
        for side in (self, columns):
            side._refuse_underflow(np.zeros(1))
        solver = self._tiles(columns).new_solver()
        values: Floats | None = solver.by_node(self.graphs.sizes[0], columns.graphs.sizes[0])
        if values is None or not np.isfinite(values).all():
            raise self._failure(0)
        return values

    # Label sequences.

    @cached_property
    def letters(self) -> Letters:
        return Letters.of(self.automaton, self.nodes, self.edges, self.reference.letters if self.reference else None)

    @cached_property
    def length_needed(self) -> int:
        """Longer walks add less than the allowed error of what the walks of length 0 alone give."""
        automaton, limit = self.automaton, self.series.max_length
        if limit is not None or not self._bounded_without_labels:
            return LONGEST_SEQUENCE if limit is None else limit
        block = number_rows(Vocabulary(), segments.owners(automaton.state_start), self._kind_of_state)
        first_terms = automaton.start * automaton.stop
        least = automaton.by_graph(np.add, first_terms * np.bincount(block, first_terms)[block])
        tail_factors = self._resolvent_bounds * automaton.by_graph(np.maximum, automaton.stop) ** 2
        thresholds = self.series.allowed_error * least / np.maximum(tail_factors, 1e-300)
        return automaton.matrices.longest_needed(automaton.start, thresholds, self.series.exponential, LONGEST_SEQUENCE)

    def _count_sequences(self, paced: bool) -> None:
        """Sets `features`, unless they exceed the plan's budget."""
        reference, known = self.reference, None
        length = max(self.length_needed, (reference or self).length_needed)
        if length >= LONGEST_SEQUENCE:
            return
        if reference is not None:
            known = reference.features
            if known is None and paced and reference._tried_counting:
                return
            if known is None or length > reference.length_needed:
                # Counting the reference again, for these queries alone, must pay within their pairs.
                known = reference._counted(length, len(self.graphs), paced, None)
            if known is None:
                return
            self._column_features = known
        self.features = self._counted(length, self._partners, paced, known)

    def _counted(self, length: int, partners: int, paced: bool, known: Features | None) -> Features | None:
        budget = self.plan.sequence_budget(self.automaton.sizes, self._kind_of_state, length, partners, paced)
        return self.letters.features(length, self.series.exponential, budget, known)

    @cached_property
    def _feature_map(self) -> Features:
        if self.series.max_length is None or not self.indicators:
            raise ValueError(
                "These walks have no finite feature map. Set max_length, and use no base kernel but Dirac()."
            )
        known, budget = self.reference.feature_map() if self.reference else None, Budget.unlimited(len(self.graphs))
        features = self.letters.features(self.series.max_length, self.series.exponential, budget, known)
        if features is None:
            raise MemoryError("The graphs have too many label sequences to hold. Use a smaller max_length.")
        return features

    # The solver.

    def _number_kinds(self) -> Codes:
        """Two walks that stand on arcs have matched those arcs and their tails too, which thins the product."""
        came_by, kinds = self.automaton.came_by, self.nodes.kinds
        if not len(self.graphs.heads) or came_by.max(initial=-1) < 0:
            none = np.full(len(kinds), -1, np.int32)
            return number_rows(self._kinds, kinds, none, none)
        history = self.edges.kinds, kinds[segments.owners(self.graphs.arc_start)]
        return number_rows(self._kinds, kinds[self.automaton.nodes], *(np.append(h, -1)[came_by] for h in history))

    @cached_property
    def colours(self) -> Codes:
        """States of one colour have equal sums with any other state, so the solver merges them."""
        automaton = self.automaton
        if self.by_node or not self.plan.merges_states(automaton.sizes, self._partners):
            return np.arange(len(automaton.nodes), dtype=np.int32)
        moves = self.edges.identities[automaton.edges], automaton.weights
        states = self._kind_of_state, self.nodes.identities[automaton.nodes], automaton.stop, automaton.balance
        # Labels with equal weights still have their own derivatives.
        own = () if automaton.labels is None else (automaton.labels,)
        labels = number_rows(Vocabulary(), *moves), number_rows(Vocabulary(), *states, *own)
        return stable_colours(automaton.state_start, automaton.arc_start, automaton.heads, *labels, _MOST_REFINEMENTS)

    @cached_property
    def layout(self) -> Layout:
        return self._lay_out(self.automaton, self.colours)

    @cached_property
    def slope_layout(self) -> Layout:
        """The layout with no weight of 0. Merging goes by the weights, so without them the states stay apart."""
        automaton = self.automaton
        if automaton.weights.all() and automaton.start[automaton.came_by < 0].all():
            return self.layout
        layout = self._lay_out(self.weighing.floored(), np.arange(len(automaton.nodes), dtype=np.int32))
        return layout._replace(resolvent_roots=self.layout.resolvent_roots)

    def _lay_out(self, automaton: WeightedAutomaton, colours: Codes) -> Layout:
        nodes, edges = self.nodes, self.edges
        may_be_symmetric = not (self.by_node or nodes.signed or edges.spec.reads_vectors) and edges.two_way
        symmetric = automaton.reversible & may_be_symmetric
        records, starts, states, arc_pairs, shrinkage = layout.lay_out(
            automaton,
            colours,
            self._kind_of_state,
            edges.kinds[automaton.edges],
            _representatives(nodes.identities)[automaton.nodes],
            _representatives(edges.identities)[automaton.edges],
            symmetric,
        )
        # The solver holds 11 vectors, two more for a node kernel, and the entries and values of an edge kernel.
        needs = 8 * states * (11 if nodes.spec.is_indicator else 13) + 24 * arc_pairs * (not edges.spec.is_indicator)
        roots = np.sqrt(self._resolvent_bounds)
        start_sums = automaton.by_graph(np.add, automaton.start) * shrinkage * np.sqrt(self._node_peaks)
        min_stops = automaton.by_graph(np.minimum, automaton.stop) / np.maximum(shrinkage, 1e-150)
        min_stops *= not (nodes.signed or edges.signed)
        factors = np.maximum(start_sums, 1e-150) * roots
        budgets = self.plan.grid_budgets(states, arc_pairs, edges.spec.is_indicator)
        efforts = np.sqrt(states * np.where(symmetric & self.series.may_diverge, 10, 40))
        return Layout(records, starts, roots, factors, min_stops, budgets, efforts, needs)

    @cached_property
    def expansion(self) -> Expansion | None:
        """What elimination sums out, if it is used. Queries take that of their reference."""
        if self.features is not None or not self._bounded_without_labels:
            return None
        if self.reference:
            return self.reference.expansion
        if not self.plan.may_eliminate(self.series, self.indicators, len(self.graphs)):
            return None
        letter, bound = self.plan.common_letter(self.letters.moves), self._resolvent_bounds.max(initial=1)
        return (
            None if letter is None else Expansion.of(self.automaton, letter, self.series.allowed_error / bound / bound)
        )

    @cached_property
    def schur_graphs(self) -> SchurGraphs | None:
        if self.expansion is None or not len(self.graphs):
            return None
        automaton, (letter, poles) = self.automaton, self.expansion
        partners = self._partners if self.reference else min(self._partners, len(self.graphs) / 2)
        if not fits(_MOST_BYTES_A_TERM * len(automaton.nodes) * len(poles)):
            return None  # Iterating is slower, but needs none of that memory.
        boundary = Boundary.of(automaton, self.letters, letter, self.colours, self.layout.resolvent_roots)
        return boundary.build(automaton, poles, self.plan.elimination_budgets(self._work), partners, self._workers)

    def _solve_diagonal(self) -> Floats:
        """Each graph's value with itself. The work that this takes is kept, for elimination to be weighed against."""
        tiles, runs = self._tiles(self), segments.batches(1000 + self.layout.efforts**2, _CYCLES_A_TASK)
        parts = self._workers.map("Self-similarities", lambda run: tiles.new_solver().measure(run), runs)
        values, self._work, solved = (np.concatenate([[], *(part[i] for part in parts)]) for i in range(3))
        if not solved.all():
            raise self._failure(solved.argmin())
        return values

    def _bound_with_labels(self, diverges: Callable[[int], ValueError], most_steps: int) -> None:
        """Labels can stop walks that would otherwise multiply too fast, so this bounds them on the product graph."""
        unknown = np.flatnonzero(np.isinf(self._resolvent_bounds))
        self._resolvent_bounds[unknown] = 1
        solver, layout = self._tiles(self).new_solver(), self.layout
        # The graph that is likeliest to diverge goes first, so that a refusal comes quickly.
        for graph in unknown[np.argsort(-self.automaton.matrices.radii()[unknown], kind="stable")].tolist():
            bound = solver.resolvent_bound(graph, most_steps)
            if bound == np.inf:
                raise diverges(graph)
            layout.resolvent_roots[graph] = np.sqrt(bound)
            layout.residual_factors[graph] *= np.sqrt(bound * self.automaton.sizes[graph])

    def _tiles(self, columns: Self, evaluated: bool = False) -> PairTiles:
        """Before the graphs are `evaluated`, the solver has no norms and does not eliminate."""
        worthwhile = evaluated and self.plan.eliminates_for(len(self.graphs))
        eliminates = bool(worthwhile and columns.schur_graphs and self.schur_graphs)
        sides = [
            (
                side.layout,
                np.sqrt(abs(side.self_values)) if evaluated else None,
                side.schur_graphs if eliminates else None,
            )
            for side in (self, columns)
        ]
        arguments = self.solver_arguments(columns, sides, self.plan.pair_methods(self.series, eliminates, self.by_node))
        efforts, diagonal = (self.layout.efforts, columns.layout.efforts), self.self_values if evaluated else None
        return KeptSolvers("walks.Solver", arguments, efforts, diagonal)

    def solver_arguments(self, columns: Self, sides: Sequence[Any], methods: Sequence[Method]) -> tuple[Any, ...]:
        """Those of a `Solver` with these `sides`. Refuses graphs whose product would not fit in memory."""
        for side in (self, columns):
            if len(needs := side.layout.product_bytes):
                what = f"The product of {side.graphs.describe_graph(needs.argmax())} with itself"
                require_memory(needs.max(), what, "Use max_length, or smaller graphs.")
        kernels = self.nodes.within_kinds(columns.nodes), self.edges.within_kinds(columns.edges)
        return *sides, kernels, methods, self.series.max_length, self.series.exponential, self.series.allowed_error

    # Errors.

    def _failure(self, graph: int | np.integer) -> Exception:
        if not self.series.may_diverge:
            return self._overflow(graph)
        return ValueError(
            f"In {self.graphs.describe_graph(graph)}: the sum over walks does not reach tol, or overflows. "
            "Use a larger tol, or max_length, or weights and vectors nearer to 1."
        )

    def _overflow(self, graph: int | np.integer) -> OverflowError:
        return OverflowError(
            f"In {self.graphs.describe_graph(graph)}: the sum over walks is too large for float64. "
            "Use a smaller decay or max_length, or scale the weights and vectors down."
        )

    def _refuse_underflow(self, values: Floats) -> None:
        """A tiny value is a true 0 if no walk can start, or if terms that float64 can hold have cancelled."""
        if not (tiny := abs(values) < _SMALLEST_VALUE).any():
            return
        automaton, nodes = self.automaton, self.automaton.nodes
        first_terms = (automaton.start * automaton.stop * np.sqrt(self.nodes.peaks()[nodes])) ** 2
        starts = automaton.by_graph(np.add, 1.0 * (automaton.start > 0) * self.nodes.nonzero()[nodes]) > 0
        if (lost := tiny & starts & (automaton.by_graph(np.maximum, first_terms) < _SMALLEST_VALUE)).any():
            raise ValueError(
                f"In {self.graphs.describe_graph(lost.argmax())}: the sum over walks is too small for float64. "
                "Use a larger stop, or scale the vectors or the node kernel up."
            )


def _representatives(identities: Codes) -> Codes:
    """For each item, the one that stands for all of its identity."""
    chosen = np.zeros(identities.max(initial=0) + 1, np.int32)
    chosen[identities] = np.arange(len(identities))
    return chosen[identities]
