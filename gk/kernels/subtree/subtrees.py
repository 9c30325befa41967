"""The distinct subtrees of a set of graphs, which are its Weisfeiler-Lehman colours."""

import numpy as np

from gk._utils import segments
from gk._utils.resources import require_memory
from gk.kernels.common.bound import BoundBaseKernel
from gk.kernels.common.refinement import Palette, number_rows
from gk.kernels.common.states import States
from gk_core.common.arrays import Array, Codes, Floats, Offsets
from gk_core.common.csr_builder import CsrBuilder

CHEAP_DEGREE = 8  # Up to this degree the recursion over subsets is fast, so no cost needs to be estimated.


class Subtrees:
    """The arrays that `gk_core.subtree.solver` reads. Colours are numbered by level, then kind, then degree.

    A colour's `children` are branches, sorted and with repeats. A branch is a colour of the level below
    and the arc to it. `costs` has, for each child, the steps that a recursion over its group of one kind takes.
    """

    def __init__(
        self,
        states: States,
        nodes: BoundBaseKernel,
        edges: BoundBaseKernel,
        decays: Floats,
        height: int,
        limit: int,
        apart: Codes,
    ) -> None:
        """Nodes that differ in `apart` never share a colour."""
        size = 40.0 * len(states.nodes) + 40.0 * len(states.heads) + 4000
        require_memory(3 * height * size, f"A height of {height}", "Use a smaller height.")
        kinds, degrees = nodes.kinds[states.nodes], segments.sizes_of(states.arc_start)
        arc_identities, roots = edges.identities[states.edges], np.flatnonzero(states.came_by < 0)
        labels = tuple(column[states.nodes] for column in (nodes.identities, decays, apart))
        palette, arcs = Palette(height), (states.state_start, states.arc_start, states.heads, arc_identities)
        refined, count = palette.refine(arcs, number_rows(palette.vocabularies[0], *labels)), palette.end

        # One state stands for each colour. At the top, only the roots count.
        examples, places = np.full(count, -1), np.arange(refined.size).reshape(refined.shape)
        examples[refined[:-1]], examples[refined[-1, roots]] = places[:-1], places[-1, roots]
        levels, examples = np.divmod(examples[examples >= 0], max(len(kinds), 1))
        child_counts = degrees[examples] * (levels > 0)
        order = np.lexsort((child_counts, kinds[examples], levels))
        levels, examples, self.child_start = levels[order], examples[order], segments.starts_of(child_counts[order])
        rank = np.zeros(count, np.int32)
        rank[refined[levels, examples]] = np.arange(len(examples))

        parents, moves = segments.owners(self.child_start), segments.gather(states.arc_start, examples[levels > 0])[1]
        heads, self.kinds = states.global_heads()[moves], kinds[examples]
        keys = self.kinds[parents], edges.kinds[states.edges[moves]], kinds[heads]
        below = rank[refined[levels[parents] - 1, heads]]
        branches, firsts = _rank_rows(levels[parents], *keys, below, arc_identities[moves])
        order = np.lexsort((branches, parents))

        self.height, self.low_degree = height, degrees.max(initial=0) <= CHEAP_DEGREE
        self.level_start, self.exponents = levels.searchsorted(np.arange(height + 1)), np.zeros(len(levels), np.int64)
        self.nodes, self.children = states.nodes[examples], branches[order].astype(np.int32)
        self.decays = np.where(levels > 0, decays[self.nodes], 1)
        self.costs = np.ones(len(order))
        if not self.low_degree:
            self.costs = _costs(parents, [column[order] for column in (*keys[1:], branches)], limit)
        self.branch_kinds, self.branch_colours = np.column_stack(keys)[firsts], below[firsts]
        self.edges = states.edges[moves[firsts]]
        self.top_colours: Codes = rank[refined[-1, roots]]
        self.roots = count_roots(roots.searchsorted(states.state_start), self.top_colours)


def count_roots(starts: Offsets, top_colours: Codes) -> tuple[Offsets, Codes, Floats]:
    counts = CsrBuilder(len(starts) - 1)
    counts.count(starts, top_colours[np.newaxis])
    return counts.finish()


def _rank_rows(*columns: Array) -> tuple[Offsets, Offsets]:
    """The rank of each row among the distinct rows, and one row of each rank."""
    order = np.lexsort(columns[::-1])
    new = segments.run_starts(*(column[order] for column in columns))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = new.cumsum() - 1
    return ranks, order[new]


def _costs(parents: Array, children: list[Array], limit: int) -> Floats:
    """A group has Π (copies + 1) multisets, of which at most C(classes + limit, limit) are small enough."""
    arc_kinds, child_kinds, branches = children
    new_group = segments.run_starts(parents, arc_kinds, child_kinds)
    class_start = np.append(np.flatnonzero(segments.run_starts(parents, branches)), len(parents))
    group_start = np.append(np.flatnonzero(new_group[class_start[:-1]]), len(class_start) - 1)
    classes = segments.sizes_of(group_start)
    unlimited = segments.reduce(np.add, np.log1p(np.minimum(segments.sizes_of(class_start), limit)), group_start)
    limited = np.append(0, np.log1p(limit / np.arange(1, classes.max(initial=0) + 1)).cumsum())[classes]
    steps: Floats = np.exp(np.minimum(np.minimum(unlimited, limited), 200)) * np.minimum((classes + 1) / 2, limit)
    return steps.repeat(segments.sizes_of(class_start[group_start]))
