"""Connected induced subgraphs of simple undirected graphs."""

cimport cython
from libc.stdint cimport int64_t

from gk_core.common.buffer cimport Buffer
from gk_core.common.interrupt cimport poll_interrupt
from gk_core.common.sorting cimport pack, sort
from gk_core.common.csr_builder cimport CsrBuilder
from gk_core.common.types cimport code_t, offset_t
from gk_core.common.vocabulary cimport Vocabulary

import numpy as np


@cython.final
cdef class GraphletCounter:
    """Enumerates each connected set of nodes once, by growing it from its lowest node (Wernicke 2006).

    A set's edges are a bit mask. The edges from its ith node to the earlier ones take the bits from i (i - 1) / 2 on.
    """

    cdef const offset_t[::1] node_start, arc_start
    cdef const code_t[::1] heads
    cdef offset_t size, first, work
    cdef code_t root
    cdef code_t* adjacent_members  # For each node, this has a bit for each member of the set that it is adjacent to.
    cdef code_t* candidates
    cdef int64_t[1024] by_mask  # Five nodes have 10 possible edges, and so 1024 masks.

    def __init__(self, node_start, arc_start, heads, size):
        self.node_start, self.arc_start, self.heads, self.size = node_start, arc_start, heads, size

    def count(self, graphs, const code_t[::1] shape_of_mask, offset_t shapes):
        cdef offset_t graph, nodes, mask, first_graph = graphs.start
        cdef double[:, ::1] counts = np.zeros((graphs.stop - first_graph, shapes))
        cdef Buffer scratch = Buffer()
        with nogil:
            for graph in range(counts.shape[0]):
                self.first = self.node_start[first_graph + graph]
                nodes = self.node_start[first_graph + graph + 1] - self.first
                self.adjacent_members = <code_t*>scratch.zeroed((2 * nodes + 1) * sizeof(code_t))
                self.candidates = self.adjacent_members + nodes
                for self.root in range(nodes):
                    self.candidates[0] = self.root
                    self.grow(0, 0, 0, 1)
                for mask in range(shape_of_mask.shape[0]):
                    if self.by_mask[mask]:
                        counts[graph, shape_of_mask[mask]] += self.by_mask[mask]
                        self.by_mask[mask] = 0
        return counts.base

    cdef int grow(self, int members, int mask, offset_t start, offset_t end) except -1 nogil:
        """Adds each of candidates[start:end] to the set in turn. Earlier ones stay out, so no set is met twice."""
        cdef offset_t i, arc, more, shift = members * (members - 1) // 2
        cdef code_t node, head
        if members + 1 == self.size:
            for i in range(start, end):
                self.by_mask[mask | self.adjacent_members[self.candidates[i]] << shift] += 1
            return poll_interrupt(&self.work, 16 + end - start)
        for i in range(start, end):
            node, more = self.candidates[i], end
            for arc in range(self.arc_start[self.first + node], self.arc_start[self.first + node + 1]):
                head = self.heads[arc]
                if head > self.root and not self.adjacent_members[head]:
                    self.candidates[more], more = head, more + 1
                self.adjacent_members[head] |= 1 << members
            self.grow(members + 1, mask | self.adjacent_members[node] << shift, i + 1, more)
            for arc in range(self.arc_start[self.first + node], self.arc_start[self.first + node + 1]):
                self.adjacent_members[self.heads[arc]] &= ~(1 << members)
        return 0


def count_triples(
    const offset_t[::1] node_start,
    const offset_t[::1] arc_start,
    const code_t[::1] heads,
    const code_t[::1] labels,
    const code_t[::1] arc_labels,
    Vocabulary vocabulary not None,
    CsrBuilder builder not None,
):
    """Counts the labelled paths and triangles of three nodes.

    A key is three sorted pairs: a node's label, and 1 + the label of the opposite edge, or 0 if there is none.
    """
    cdef code_t[::1] edge_from_left = np.zeros(np.diff(node_start).max(initial=0), np.int32)
    cdef offset_t graph, first, centre, a, b, left, right, i, work = 0
    cdef int64_t[3] corners
    cdef code_t[6] key
    with nogil:
        for graph in range(node_start.shape[0] - 1):
            builder.seek(graph)
            first = node_start[graph]
            for centre in range(first, node_start[graph + 1]):
                for a in range(arc_start[centre], arc_start[centre + 1] - 1):
                    left = first + heads[a]
                    for i in range(arc_start[left], arc_start[left + 1]):
                        edge_from_left[heads[i]] = 1 + arc_labels[i]
                    for b in range(a + 1, arc_start[centre + 1]):
                        right = first + heads[b]
                        # A triangle is counted only from its lowest node.
                        if edge_from_left[heads[b]] and centre > min(left, right):
                            continue
                        corners[0] = pack(labels[centre], edge_from_left[heads[b]])
                        corners[1] = pack(labels[left], 1 + arc_labels[b])
                        corners[2] = pack(labels[right], 1 + arc_labels[a])
                        sort(corners, 3)
                        for i in range(3):
                            key[2 * i], key[2 * i + 1] = corners[i] >> 32, <code_t>corners[i]
                        builder.add(vocabulary.add(key, 6), 1)
                    for i in range(arc_start[left], arc_start[left + 1]):
                        edge_from_left[heads[i]] = 0
                    poll_interrupt(&work, 64 * (arc_start[centre + 1] - a) + arc_start[left + 1] - arc_start[left])


def first_repeat(const offset_t[::1] node_start, const offset_t[::1] arc_start, const code_t[::1] heads):
    """The first arc of some consecutive graphs that is a self-loop or parallel to an earlier one, or -1."""
    cdef offset_t graph, node, arc, found = -1, graphs = node_start.shape[0] - 1
    # For each node of the current graph, this is 1 + the last tail that it was, or that had an arc to it.
    cdef offset_t[::1] met = np.zeros(np.diff(node_start).max(initial=0), np.int64)
    with nogil:
        for graph in range(graphs):
            for node in range(node_start[graph], node_start[graph + 1]):
                met[node - node_start[graph]] = node + 1
                for arc in range(arc_start[node], arc_start[node + 1]):
                    if met[heads[arc]] == node + 1 and found < 0:
                        found = arc
                    met[heads[arc]] = node + 1
    return found
