"""Searches from every node, for the neighbourhood subgraphs and their pairs."""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint64_t

from gk_core.common.buffer cimport Buffer
from gk_core.common.csr_builder cimport CsrBuilder
from gk_core.common.interrupt cimport poll_interrupt
from gk_core.common.sorting cimport pack, sort
from gk_core.common.types cimport code_t, offset_t
from gk_core.common.vocabulary cimport Vocabulary, scramble

import numpy as np

cdef enum:
    # This many keys are looked up together. That is enough to overlap their cache misses, and they fit on the stack.
    BLOCK = 256

cdef struct Arc:
    code_t head, label

cdef struct Pair:
    code_t first, second, distance


@cython.final
cdef class Neighbourhoods:
    """Breadth-first searches in undirected graphs, for one thread."""

    cdef const offset_t[::1] node_start, arc_start
    cdef const code_t[::1] heads, labels, arc_labels
    cdef Buffer node_buffer, arc_buffer, sort_buffer, word_buffer, group_buffer
    cdef offset_t first, size, work
    cdef code_t* queue
    cdef code_t* depth
    cdef code_t* position  # This is each node's position in the queue, from 1, or 0 if it has not been reached.

    def __init__(self, graphs):
        self.node_start, self.arc_start, self.heads = graphs.node_start, graphs.arc_start, graphs.heads
        self.labels, self.arc_labels = graphs.node_labels.codes, graphs.edge_labels.codes
        self.node_buffer, self.arc_buffer, self.sort_buffer = Buffer(), Buffer(), Buffer()
        self.word_buffer, self.group_buffer = Buffer(), Buffer()

    def sizes(self, offset_t graph, const offset_t[::1] roots, offset_t radius):
        """The number of nodes within `radius` of each of the `roots` of one graph, and the number of their arcs."""
        cdef double[:, ::1] sizes = np.zeros((2, roots.shape[0]))
        cdef offset_t i, j, node
        cdef const code_t* heads
        with nogil:
            self.open(graph)
            heads = self.sorted_heads()
            for i in range(roots.shape[0]):
                for j in range(self.search(roots[i], radius, heads)):
                    node, self.position[self.queue[j]] = self.first + self.queue[j], 0
                    sizes[0, i] += 1
                    sizes[1, i] += self.arc_start[node + 1] - self.arc_start[node]
        return sizes.base

    def number_traversals(self, nodes, offset_t radius, Vocabulary traversals not None):
        """Numbers the subgraphs within 0 to `radius` arcs of each node in a slice, by their traversals.

        A traversal lists the nodes in the order of a search. Each is -1 - its label, and then the (position, label) of
        its arcs to itself and to earlier nodes. So equal traversals mean isomorphic subgraphs, but not the reverse.
        """
        cdef offset_t node, start = nodes.start, stop = nodes.stop
        cdef offset_t graph = np.searchsorted(self.node_start, start, "right") - 1
        cdef code_t[::1] numbers = np.empty((stop - start) * (radius + 1), np.int32)
        with nogil:
            for node in range(start, stop):
                if node == start or node == self.first + self.size:
                    while self.node_start[graph + 1] <= node:
                        graph += 1
                    self.open(graph)
                    self.order_arcs()
                self.traverse(node - self.first, radius, traversals, &numbers[(node - start) * (radius + 1)])
        return numbers.base

    def count_pairs(
        self, graphs, const code_t[:, ::1] subgraphs, offset_t distance, Vocabulary features, CsrBuilder builder
    ):
        """Adds a row for each graph in a slice. `subgraphs` has a row for each node, and a column for each radius.

        A feature's key is (radius * (`distance` + 1) + distance, subgraph, subgraph). The features that share their
        first word are a group, which is scaled to norm 1. The order in which the pairs are met gives the columns of
        `features` theirs. Saved pipelines rely on that, so it must not change.
        """
        cdef offset_t graph, root, i, count, start = graphs.start, stop = graphs.stop
        cdef Pair[BLOCK] pairs
        cdef const code_t* heads
        with nogil:
            for graph in range(start, stop):
                self.open(graph)
                builder.seek(graph - start)
                count, heads = 0, self.sorted_heads()
                for root in range(self.size - 1, -1, -1):
                    for i in range(self.search(root, distance, heads) - 1, -1, -1):
                        pairs[count], self.position[self.queue[i]] = Pair(root, self.queue[i], self.depth[i]), 0
                        count += self.queue[i] >= root
                        if count == BLOCK:
                            self.add_pairs(pairs, count, subgraphs, distance, features, builder)
                            count = 0
                self.add_pairs(pairs, count, subgraphs, distance, features, builder)
                self.scale_groups(builder, subgraphs.shape[1] * (distance + 1))

    cdef int open(self, offset_t graph) except -1 nogil:
        self.first, self.size = self.node_start[graph], self.node_start[graph + 1] - self.node_start[graph]
        self.queue = <code_t*>self.node_buffer.zeroed((3 * self.size + 2) * sizeof(code_t))
        self.depth, self.position = self.queue + self.size + 1, self.queue + 2 * self.size + 2
        return 0

    cdef const code_t* sorted_heads(self) except NULL nogil:
        """The heads of the open graph's arcs. Each node's are sorted by the low bits of their labels and degrees."""
        cdef const offset_t* starts = &self.arc_start[self.first]
        cdef offset_t node, arc, head, key, count = starts[self.size] - starts[0]
        cdef code_t* heads = <code_t*>self.arc_buffer.reserve(count * sizeof(code_t))
        cdef int64_t* items = <int64_t*>self.sort_buffer.reserve(count * sizeof(int64_t))
        for node in range(self.size):
            for arc in range(starts[node], starts[node + 1]):
                head = self.heads[arc]
                key = (self.labels[self.first + head] & 127) << 5 | (starts[head + 1] - starts[head] & 7) << 2
                items[arc - starts[node]] = pack(key | self.arc_labels[arc] & 3, arc - starts[node])
            sort(items, starts[node + 1] - starts[node])
            for arc in range(starts[node], starts[node + 1]):
                heads[arc - starts[0]] = self.heads[starts[node] + <code_t>items[arc - starts[node]]]
        return heads

    cdef offset_t search(self, code_t root, offset_t farthest, const code_t* heads) except -1 nogil:
        """Fills the queue from `root` to depth `farthest`, and returns its length. The caller resets `position`."""
        cdef const offset_t* arc_start = &self.arc_start[self.first]
        cdef code_t* queue = self.queue
        cdef code_t* depth = self.depth
        cdef code_t* position = self.position
        cdef offset_t arc, done = 0, count = 1, steps = 1
        cdef code_t node, head, onward
        queue[0], depth[0], position[root] = root, 0, 1
        while done < count and depth[done] < farthest:
            node, onward = queue[done], depth[done] + 1
            for arc in range(arc_start[node] - arc_start[0], arc_start[node + 1] - arc_start[0]):
                head = heads[arc]
                queue[count], depth[count] = head, onward
                count += not position[head]
                position[head] = 1
            steps += arc_start[node + 1] - arc_start[node]
            done += 1
        poll_interrupt(&self.work, 4 * steps)
        return count

    cdef int order_arcs(self) except -1 nogil:
        """Sorts each node's arcs by hashes of what lies 0, 1 and 2 arcs beyond their heads.

        Any order gives the same values. With this one, most isomorphic subgraphs have equal traversals.
        """
        cdef const offset_t* starts = &self.arc_start[self.first]
        cdef offset_t node, arc, head, count = starts[self.size] - starts[0]
        cdef Arc* arcs = <Arc*>self.arc_buffer.reserve(count * sizeof(Arc))
        cdef uint64_t* near = <uint64_t*>self.sort_buffer.zeroed((2 * self.size + count) * sizeof(int64_t))
        cdef uint64_t* far = near + self.size
        cdef int64_t* items = <int64_t*>far + self.size
        for node in range(self.size):
            for arc in range(starts[node], starts[node + 1]):
                items[arc - starts[0]] = scramble(pack(self.arc_labels[arc], self.labels[self.first + self.heads[arc]]))
                near[node] += items[arc - starts[0]]
        for node in range(self.size):
            for arc in range(starts[node], starts[node + 1]):
                far[node] += scramble(near[self.heads[arc]])
        for node in range(self.size):
            for arc in range(starts[node], starts[node + 1]):
                head = self.heads[arc]
                items[arc - starts[0]] = pack(
                    (items[arc - starts[0]] & 1023) << 20 | (near[head] & 1023) << 10 | far[head] & 1023,
                    arc - starts[node],
                )
            sort(items + starts[node] - starts[0], starts[node + 1] - starts[node])
            for arc in range(starts[node] - starts[0], starts[node + 1] - starts[0]):
                head = starts[node] + <code_t>items[arc]
                arcs[arc] = Arc(self.heads[head], self.arc_labels[head])
        self.word_buffer.reserve((self.size + 2 * count + 2) * sizeof(code_t))
        return 0

    cdef int traverse(self, code_t root, offset_t radius, Vocabulary traversals, code_t* numbers) except -1 nogil:
        """The traversal of each radius begins that of the next, so one search writes them all."""
        cdef const offset_t* starts = &self.arc_start[self.first]
        cdef const Arc* arcs = <Arc*>self.arc_buffer.data
        cdef code_t* words = <code_t*>self.word_buffer.data
        cdef code_t* queue = self.queue
        cdef code_t* position = self.position
        cdef offset_t r, i, arc, done = 0, count = 1, end, length = 0
        cdef code_t node, head, place
        queue[0], position[root] = root, 1
        for r in range(radius + 1):
            if done == count:
                numbers[r] = numbers[r - 1]
                continue
            end = count
            for i in range(done, end):
                node = queue[i]
                words[length], length = -1 - self.labels[self.first + node], length + 1
                for arc in range(starts[node] - starts[0], starts[node + 1] - starts[0]):
                    head = arcs[arc].head
                    place, queue[count] = position[head], head
                    count += not place
                    place += count * (not place)
                    position[head], words[length], words[length + 1] = place, place - 1, arcs[arc].label
                    length += 2 * (place <= i + 1)
            numbers[r], done = traversals.add(words, length), end
        for i in range(count):
            position[queue[i]] = 0
        return poll_interrupt(&self.work, 16 * (length + count))

    cdef int add_pairs(
        self, const Pair* pairs, offset_t count, const code_t[:, ::1] subgraphs, offset_t distance,
        Vocabulary features, CsrBuilder builder,
    ) except -1 nogil:
        """Counts unordered pairs. For each new entry of the row, notes 2 * its group, plus 1 if its ends are equal."""
        cdef code_t[BLOCK][3] keys
        cdef code_t[BLOCK] numbers
        cdef offset_t[BLOCK + 1] starts
        cdef offset_t r, i, row_start = builder.starts[builder.row]
        cdef code_t a, b
        cdef code_t* groups
        for i in range(count + 1):
            starts[i] = 3 * i
        for r in range(subgraphs.shape[1]):
            for i in range(count):
                a, b = subgraphs[self.first + pairs[i].first, r], subgraphs[self.first + pairs[i].second, r]
                keys[i][0], keys[i][1], keys[i][2] = r * (distance + 1) + pairs[i].distance, min(a, b), max(a, b)
            features.add_all(&keys[0][0], starts, count, numbers)
            groups = <code_t*>self.group_buffer.reserve((builder.size - row_start + count) * sizeof(code_t))
            for i in range(count):
                groups[builder.size - row_start] = 2 * keys[i][0] + (keys[i][1] == keys[i][2])
                builder.add(numbers[i], 1)
        return poll_interrupt(&self.work, 32 * count * subgraphs.shape[1])

    cdef int scale_groups(self, CsrBuilder builder, offset_t group_count) except -1 nogil:
        """Scales each group of the open row to norm 1.

        An unordered pair stands for both its orders. If its subgraphs are equal, that is one feature counted twice.
        Otherwise it is two features with equal counts, which one feature of √2 times the count replaces.
        """
        cdef offset_t i, row_start = builder.starts[builder.row]
        cdef const code_t* groups = <code_t*>self.group_buffer.data
        cdef double* values = <double*>builder.counts.data + row_start
        cdef double* sums = <double*>self.sort_buffer.zeroed(2 * group_count * sizeof(double))
        cdef double squares
        for i in range(builder.size - row_start):
            sums[groups[i]] += values[i] * values[i]
        for i in range(group_count):
            squares = max(2 * sums[2 * i] + 4 * sums[2 * i + 1], 1)
            sums[2 * i], sums[2 * i + 1] = sqrt(2 / squares), sqrt(4 / squares)
        for i in range(builder.size - row_start):
            values[i] *= sums[groups[i]]
        return 0
