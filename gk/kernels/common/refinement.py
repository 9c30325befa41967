"""Weisfeiler-Lehman colours, for every kernel that needs them."""

from collections import Counter
from contextlib import nullcontext
from itertools import pairwise
from typing import Self, TypeAlias

import numpy as np

from gk._utils import segments
from gk._utils.resources import require_memory
from gk._utils.workers import Turn, Workers
from gk.graphs import GraphSet
from gk_core.common.arrays import Array, Codes, Offsets
from gk_core.common.vocabulary import Vocabulary
from gk_core.refinement import colours

# These are `node_start`, `arc_start`, `heads` and the codes of the arcs' labels.
Arcs: TypeAlias = tuple[Offsets, Offsets, Codes, Codes]

# A tree with more characters than this is abbreviated within deeper trees. A higher limit makes more names
# self-contained, but also longer.
_LONGEST_BRANCH = 120
# A level is expected to have at most this many times the colours of the one before. A guess that is too high wastes
# memory, and one that is too low makes the hash table grow while it is filled.
_EXPECTED_GROWTH = 16
# Threads take at least this many nodes at a time, and at most so many runs of them. With more runs, the first and the
# last leave a thread idle for less time, but more time is spent in Python.
_FEWEST_NODES_A_RUN, _MOST_RUNS = 10_000, 32


class Palette:
    """What each colour stands for. Colours in `known` keep their numbers, and new ones follow, level by level.

    Each level has a vocabulary, which numbers its colours from 0 so that it need not wait for the levels before it.
    At level 0 a colour's key is the code of a label. `colours.refine` describes the keys of the other levels.
    """

    def __init__(self, levels: int, known: Self | None = None) -> None:
        bases = known.vocabularies if known else [None] * levels
        self.known = known
        self.vocabularies: list[Vocabulary] = [Vocabulary(base) for base in bases]
        self.end: int = known.end if known else 0
        # For each level: its first new colour in its vocabulary, and what is added to the new colours' numbers.
        self._firsts = [vocabulary.end for vocabulary in self.vocabularies]
        self._shifts: list[int] = []

    def refine(self, arcs: Arcs, start: Codes, workers: Workers | None = None) -> Codes:
        """The colour of every node at each level, from the numbers that the first vocabulary gave for the `start`."""
        nodes, vocabularies = len(start), self.vocabularies
        levels = np.empty((len(vocabularies), nodes), np.int32)
        levels[0] = start
        runs = min(nodes // _FEWEST_NODES_A_RUN, _MOST_RUNS)
        threaded = workers is not None and runs > 1 and workers.threads > 1
        cuts = _cuts(arcs[0], runs, len(levels) - 1) if threaded else [[0, nodes]] * (len(levels) - 1)

        def refine_run(run: int, turn: Turn = lambda _: nullcontext()) -> None:
            for level, (earlier, vocabulary) in enumerate(pairwise(vocabularies)):
                first, last = cuts[level][run : run + 2]
                with turn(level):
                    if not first and last:
                        expected = min(nodes, _EXPECTED_GROWTH * earlier.end * nodes // last)
                        vocabulary.expect(expected, expected * (nodes + len(arcs[2])) // nodes)
                    levels[level + 1, first:last] = colours.refine(*arcs, levels[level], vocabulary, slice(first, last))

        if workers and threaded:
            workers.pipeline("Colours", refine_run, range(runs))
        else:
            refine_run(0)
        for vocabulary, first in zip(vocabularies, self._firsts, strict=True):
            self._shifts.append(self.end - first)
            self.end += vocabulary.end - first
        if self.end >= 2**31:
            raise MemoryError("The graphs have over 2 billion distinct colours. Use fewer graphs or iterations.")
        return self._across_levels(levels)

    def _across_levels(self, levels: Codes) -> Codes:
        """Overwrites the numbers within each level by those of the whole palette."""
        shifts = np.array(self._shifts, np.int32)[:, np.newaxis]
        if self.known is None:
            return np.add(levels, shifts, out=levels)
        new, shifted = levels >= np.array(self._firsts)[:, np.newaxis], levels + shifts
        return np.where(new, shifted, self.known._across_levels(levels))


def _cuts(node_start: Offsets, runs: int, refinements: int) -> list[list[int]]:
    """For each refinement, where its runs of nodes start and end.

    They lie at multiples of `NODES_AT_ONCE`, which keeps the order of new colours. Each lags behind that of the
    refinement before by enough that the run's last graph has all its earlier colours.
    """
    nodes, step, cuts = int(node_start[-1]), colours.NODES_AT_ONCE, []
    inner = np.arange(1, runs) * nodes // runs
    for _ in range(refinements):
        inner = node_start[node_start.searchsorted(inner, "right") - 1] // step * step
        cuts.append([0, *inner.tolist(), nodes])
    return cuts


def refine(
    graphs: GraphSet, iterations: int, known: Palette | None = None, workers: Workers | None = None
) -> tuple[Codes, Palette]:
    """The colour of every node at levels 0 to `iterations`. No colour occurs at two levels."""
    nodes, labels = graphs.node_start[-1], graphs.node_labels
    require_memory((iterations + 1.0) * (16 * nodes + 4096), f"Refining {iterations:,} times", "Use fewer iterations.")
    palette = Palette(iterations + 1, known)
    start = palette.vocabularies[0].number(np.arange(len(labels.values), dtype=np.int32)[:, np.newaxis])[labels.codes]
    arcs = graphs.node_start, graphs.arc_start, graphs.heads, graphs.edge_labels.codes
    return palette.refine(arcs, start, workers), palette


def number_rows(vocabulary: Vocabulary, *columns: Array) -> Codes:
    """Numbers the rows of a table whose columns hold codes or floats. Equal rows get equal numbers."""
    words: list[Array] = []
    for column in columns:
        words += (
            [*np.ascontiguousarray(column).view(np.int32).reshape(-1, 2).T] if column.dtype.kind == "f" else [column]
        )
    keys = np.empty((len(columns[0]), len(words)), np.int32)
    for index, word in enumerate(words):
        keys[:, index] = word
    return vocabulary.number(keys)


def stable_colours(
    node_start: Offsets, arc_start: Offsets, heads: Codes, arc_labels: Codes, labels: Codes, most_rounds: int
) -> Codes:
    """Refines each graph on its own until no colour splits any more.

    In a graph where that takes more than `most_rounds`, each node gets a colour of its own, which is stable too.
    """
    count, current = 0, number_rows(Vocabulary(), segments.owners(node_start), labels)
    for _ in range(most_rounds):
        vocabulary = Vocabulary()
        vocabulary.expect(count, 4 * count)
        before, current = current, colours.refine(node_start, arc_start, heads, arc_labels, current, vocabulary)
        if vocabulary.end == count:
            return current
        count = vocabulary.end
    graphs, refined = segments.owners(node_start), np.empty(count, np.int32)
    refined[before] = current  # Where a colour split in the last round, some of its nodes differ from this.
    unsettled = np.isin(graphs, graphs[refined[before] != current])
    return number_rows(Vocabulary(), current, np.where(unsettled, np.arange(len(labels), dtype=np.int32), -1))


def name_colours(palette: Palette, graphs: GraphSet) -> list[str]:
    """Names each colour by the tree that it stands for, such as C(double O, single N) at level 1.

    Trees grow exponentially with the level, so a long one is named by its root, level and number where it is a branch.
    """
    roots, arc_labels = graphs.node_labels.names(), graphs.edge_labels.names()
    names, branches = [f"0: {root}" for root in roots], roots
    for level, vocabulary in enumerate(palette.vocabularies[1:], 1):
        starts, words = (array.tolist() for array in vocabulary.keys())  # noqa: SIM118
        below, branches, roots = branches, [], [roots[words[start]] for start in starts[:-1]]
        for number, (start, end) in enumerate(pairwise(starts)):
            arc_label, children = arc_labels[0], Counter[str]()
            for word in words[start + 1 : end]:
                if word < 0:
                    arc_label = arc_labels[-word]
                else:
                    children[f"{arc_label} {below[word]}" if graphs.edge_labels.present else below[word]] += 1
            listed = (child if count == 1 else f"{count} x {child}" for child, count in sorted(children.items()))
            tree, short = f"{roots[number]}({', '.join(listed)})", f"{roots[number]}#{level}.{number}"
            branches.append(tree if len(tree) <= _LONGEST_BRANCH else short)
            names.append(f"{level}: {tree}" if len(tree) <= _LONGEST_BRANCH else f"{level}: {short} = {tree}")
    return names
