"""The neighbourhood subgraph pairwise distance kernel."""

from dataclasses import KW_ONLY
from functools import cached_property, partial

import numpy as np

from gk._utils import segments
from gk._utils.validation import check_int
from gk._utils.workers import Workers
from gk.engine.counting import batches_for, count_in_batches, number_in_batches
from gk.engine.features import Features
from gk.graphs import GraphSet
from gk.kernels.base import Kernel
from gk.kernels.common.checks import require_undirected
from gk_core.common.arrays import Array, Codes, Floats, Offsets
from gk_core.common.vocabulary import Vocabulary
from gk_core.subgraphs.invariants import Invariants
from gk_core.subgraphs.nspdk import Neighbourhoods

# A graph is refused if it could take more processor cycles than this, which is about a minute.
MOST_CYCLES = 2e11
# The work for a large graph is estimated from the neighbourhoods of this many nodes.
_SAMPLED_ROOTS = 32
# Each batch of traversals sorts all arcs of its graphs, so a large graph is cut as if it took only this much work.
_MOST_CYCLES_CUT = 2e8
# Invariants are compared in batches of about this many words of traversals, whose tables then stay in the cache.
_BATCH_WORDS = 30_000


class NSPDK(Kernel):
    """The neighbourhood subgraph pairwise distance kernel, for undirected graphs.

    For each r up to `radius` and d up to `distance`, it counts the pairs of nodes d arcs apart by the subgraphs
    within r arcs of both. K sums the cosines of those counts. Subgraphs are compared by the paper's invariant,
    in full and not by a hash alone. Weights are not read.

    Parameters
    ----------
    radius : int
        The largest radius of a neighbourhood, in arcs.
    distance : int
        The largest distance between the roots of two neighbourhoods, in arcs.

    Raises
    ------
    ValueError
        If a graph is directed, or if thousands of its nodes each have thousands within `radius`.

    References
    ----------
    Costa and De Grave (2010). Fast neighborhood subgraph pairwise distance kernel. ICML.

    Examples
    --------
    >>> gk.NSPDK(radius=0, distance=2)(networkx.path_graph(3), networkx.cycle_graph(3))
    2.0
    """

    radius: int = 3
    distance: int = 4
    _: KW_ONLY
    node_labels: bool = True
    edge_labels: bool = True
    reads = frozenset({"node_labels", "edge_labels"})

    def prepare(self, graphs: GraphSet, reference: Features | None, workers: Workers) -> Features:
        radius, distance = check_int("radius", self.radius, most=100), check_int("distance", self.distance, most=1000)
        require_undirected(graphs, self)
        cycles = _estimate_cycles(graphs, radius, distance)
        known, known_pairs = reference.vocabulary if reference else (None, None)
        subgraphs, pairs = _Subgraphs(known), Vocabulary(known_pairs)
        numbers = subgraphs.number(graphs, radius, cycles, workers)
        matrix = count_in_batches(
            "Pairs of neighbourhoods",
            lambda batch, own, builder: Neighbourhoods(graphs).count_pairs(batch, numbers, distance, own, builder),
            cycles,
            pairs,
            workers,
        )
        return _Pairs(matrix, pairs.end, (subgraphs, pairs), partial(_name_pairs, distance))


class _Pairs(Features):
    @cached_property
    def used(self) -> Offsets:
        """The features by the first graph that has them, then by radius and distance, then as they were met."""
        starts, features, _ = self.matrix
        seen = np.maximum.accumulate(segments.reduce(np.maximum, features, starts, empty=-1))
        return np.lexsort((self.vocabulary[1].keys()[1][::3], seen.searchsorted(np.arange(self.width))))


def _estimate_cycles(graphs: GraphSet, radius: int, distance: int) -> Floats:
    """The usual work for each graph. Refuses a graph whose work could be out of reach."""
    sizes, arcs = graphs.sizes.astype(np.float64), segments.sizes_of(graphs.first_arcs)

    def most_cycles(nodes: Array, arcs: Array, labels: int) -> Array:
        """The work at one root, if the invariants of its subgraphs must be compared in full."""
        kinds = np.minimum(labels, nodes)
        return np.asarray(50 * kinds * nodes + (kinds + nodes / 64) * radius * (8 * nodes + 4 * arcs))

    # A neighbourhood is at most its whole graph, which clears most graphs without a search.
    bounds = sizes * (radius + 1) * most_cycles(sizes, arcs, len(graphs.node_labels.values))
    for graph in np.flatnonzero(bounds > MOST_CYCLES).tolist():
        searches, (first, last) = Neighbourhoods(graphs), graphs.node_start[graph : graph + 2]
        roots = np.random.default_rng(0).integers(last - first, size=_SAMPLED_ROOTS)
        labels = len(np.unique(graphs.node_labels.codes[first:last]))
        balls = [searches.sizes(graph, roots, r) for r in (radius, distance)]
        at_root = most_cycles(balls[0][0], balls[0][1], labels) + 100 * (radius + 1) * balls[1][0] + 4 * balls[1][1]
        if sizes[graph] * at_root.mean() > MOST_CYCLES:
            raise ValueError(
                f"In {graphs.describe_graph(graph)}: its {last - first:,} nodes have about "
                f"{max(ball[0].mean() for ball in balls):,.0f} others near each, which is too many for NSPDK. "
                "Use a smaller radius and distance, or WeisfeilerLehman."
            )
    return 100 * (radius + 1) * (sizes + arcs) * np.sqrt(sizes)


class _Subgraphs:
    """Numbers rooted subgraphs by their invariant, which is dear for a large one and so is seldom computed.

    Equal traversals are the same subgraph, and unequal hashes are different ones. That leaves few to compare in full.
    A subgraph's number is that of the first traversal with its invariant. Those of `known` keep their numbers.
    """

    def __init__(self, known: "_Subgraphs | None") -> None:
        self.known = known
        self.traversals: Vocabulary = Vocabulary(known.traversals if known else None)
        self.first_number: int = self.traversals.end
        # These have an entry for each traversal that `known` lacks.
        self.hashes: Offsets = np.empty(0, np.int64)
        self.numbers: Codes = np.empty(0, np.int32)

    def number(self, graphs: GraphSet, radius: int, cycles: Floats, workers: Workers) -> Codes:
        """The subgraph of each node at each radius. It can be called once."""
        traversals = number_in_batches(
            "Neighbourhoods",
            lambda nodes, own: Neighbourhoods(graphs).number_traversals(nodes, radius, own),
            (cycles.clip(max=_MOST_CYCLES_CUT) / np.maximum(graphs.sizes, 1)).repeat(graphs.sizes),
            self.traversals,
            workers,
        )
        lengths, first = self.traversals.lengths(), self.first_number
        runs = [slice(first + run.start, first + run.stop) for run in batches_for(15 * lengths, workers)]
        self.hashes = np.concatenate(workers.map("Hashes", lambda run: Invariants(self.traversals).hashes(run), runs))
        self.numbers = np.arange(first, self.traversals.end, dtype=np.int32)
        self._merge_equal(lengths, workers)
        return self._subgraphs_of(traversals).reshape(-1, radius + 1)

    def _subgraphs_of(self, traversals: Codes) -> Codes:
        if self.known is None:
            return self.numbers.take(traversals)
        new = traversals >= self.first_number
        traversals[new] = self.numbers[traversals[new] - self.first_number]
        traversals[~new] = self.known._subgraphs_of(traversals[~new])
        return traversals

    def _merge_equal(self, lengths: Offsets, workers: Workers) -> None:
        """Compares the invariants within each group of traversals that share a hash."""
        members, hashes, known = self.numbers.astype(np.int64), self.hashes, self.known
        while known is not None:
            their_hashes, theirs = known._by_hash
            wanted, example = np.unique(self.hashes, return_index=True)
            bounds = np.column_stack([their_hashes.searchsorted(wanted, side) for side in ("left", "right")])
            starts, found = segments.gather(bounds.ravel(), np.arange(0, bounds.size, 2))
            members, hashes = np.append(theirs[found], members), np.append(their_hashes[found], hashes)
            lengths = np.append(lengths[-len(self.hashes) :][example].repeat(np.diff(starts)), lengths)
            known = known.known
        # The low bits give way to each member's place, so that a plain sort keeps each group in order.
        bits = len(hashes).bit_length()
        keys = np.sort(hashes >> bits << bits | np.arange(len(hashes)))
        same = keys[1:] >> bits == keys[:-1] >> bits
        if not same.any():
            return
        keys = keys[np.append(same, False) | np.append(False, same)]
        order, starts = keys & (1 << bits) - 1, np.flatnonzero(segments.run_starts(keys >> bits))
        runs = segments.batches(np.add.reduceat(lengths[order], starts), _BATCH_WORDS)
        members, starts = members[order], np.append(starts, len(order))
        parts = [members[starts[run.start] : starts[run.stop]] for run in runs]
        firsts = workers.map("Invariants", lambda part: Invariants(self.traversals).first_equal(part), parts)
        new = members >= self.first_number
        self.numbers[members[new] - self.first_number] = np.concatenate(firsts)[new]

    @cached_property
    def distinct(self) -> Offsets:
        """The places of the traversals that are the first of their subgraphs."""
        return np.flatnonzero(self.numbers == self.first_number + np.arange(len(self.numbers)))

    @cached_property
    def _by_hash(self) -> tuple[Offsets, Codes]:
        """The hashes of the subgraphs in rising order, and their numbers."""
        order = self.distinct[self.hashes[self.distinct].argsort()]
        return self.hashes[order], self.numbers[order]


def _name_pairs(distance: int, vocabulary: tuple[_Subgraphs, Vocabulary], graphs: GraphSet) -> list[str]:
    (subgraphs, pairs), labels = vocabulary, graphs.node_labels.names()
    (starts, words), firsts = subgraphs.traversals.keys(), subgraphs.distinct
    roots, sizes = -1 - words[starts[firsts]], segments.reduce(np.add, (words < 0).astype(np.int32), starts)[firsts]
    described = enumerate(zip(firsts.tolist(), roots.tolist(), sizes.tolist(), strict=True))
    names = {number: f"{labels[root]}#{index} ({size} nodes)" for index, (number, root, size) in described}
    return [
        f"radius {group // (distance + 1)}: {names[a]} to {names[b]} at {group % (distance + 1)}"
        for group, a, b in pairs.keys()[1].reshape(-1, 3).tolist()
    ]
