"""The shortest-path kernel, one pair of graphs at a time."""

cimport cython

from gk_core.common.base_kernel cimport Similarity, VectorKernel
from gk_core.common.buffer cimport Buffer
from gk_core.common.interrupt cimport poll_interrupt
from gk_core.common.simd cimport NO_DOUBLES, doubles4, padded, total, transpose
from gk_core.common.types cimport code_t, offset_t
from gk_core.common.vocabulary cimport scramble
from gk_core.gram.pairwise cimport PairSolver

include "../common/base_kernel.pxi"
include "real_lengths.pxi"
include "shared_labels.pxi"

cdef enum:
    # The grid takes 300 bytes for each distinct length, on each thread.
    MOST_LENGTHS_ON_GRID = 1 << 21
    # Rounding errors in `by_overlap` grow with the longest path, measured in widths of the bridge.
    MOST_WIDTHS = 1000


@cython.final
cdef class BrownianBridgeSolver(PairSolver):
    """The Brownian bridge on lengths is the overlap of two intervals, [a, a + width] and [b, b + width].

    So each pair of end labels gives a graph a step function, and the kernel is the integral of their product.
    """

    cdef const offset_t[::1] row_start, column_start, row_keys, column_keys, row_steps, column_steps
    cdef const double[::1] row_positions, column_positions, row_heights, column_heights
    cdef offset_t work

    def __init__(self, rows, columns):
        self.row_start, self.row_keys, self.row_steps, self.row_positions, self.row_heights = rows
        self.column_start, self.column_keys, self.column_steps, self.column_positions, self.column_heights = columns

    cdef double pair(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        cdef offset_t a = self.row_start[row], b = self.column_start[column], i, j, last_i, last_j
        cdef double value = 0, row_next, column_next, left, right
        while a < self.row_start[row + 1] and b < self.column_start[column + 1]:
            if self.row_keys[a] != self.column_keys[b]:
                a, b = a + (self.row_keys[a] < self.column_keys[b]), b + (self.row_keys[a] > self.column_keys[b])
                continue
            i, j = self.row_steps[a], self.column_steps[b]
            last_i, last_j = self.row_steps[a + 1] - 1, self.column_steps[b + 1] - 1
            poll_interrupt(&self.work, 8 * (last_i - i + last_j - j))
            while i < last_i and j < last_j:
                row_next, column_next = self.row_positions[i + 1], self.column_positions[j + 1]
                left, right = max(self.row_positions[i], self.column_positions[j]), min(row_next, column_next)
                value += self.row_heights[i] * self.column_heights[j] * max(right - left, 0)
                i, j = i + (row_next <= column_next), j + (column_next <= row_next)
            a, b = a + 1, b + 1
        return value


cdef struct Link:
    offset_t earlier  # This is the path before it in its chain, or 0.
    code_t code, source, target


@cython.final
cdef class Distances:
    cdef const offset_t[::1] node_start, cell_start, length_start
    cdef const code_t[::1] index
    cdef const double[::1] lengths

    def __init__(self, arrays):
        self.node_start, self.cell_start, self.length_start, self.index, self.lengths = arrays

    cdef Graph graph(self, offset_t i) noexcept nogil:
        cdef Graph graph
        graph.first_node, graph.size = self.node_start[i], self.node_start[i + 1] - self.node_start[i]
        graph.first_length, graph.lengths = self.length_start[i], self.length_start[i + 1] - self.length_start[i]
        graph.index, graph.length = NULL, NULL
        if graph.lengths:
            graph.index, graph.length = &self.index[self.cell_start[i]], &self.lengths[graph.first_length]
        return graph


@cython.final
cdef class PathPairSolver(PairSolver):
    """Sums K[u, u'] k(d(u, v), d(u', v')) K[v, v'] for any node kernel K and length kernel k.

    Four sources u' are taken at once, one in each lane of a vector.
    With few distinct lengths the inner sums are shared, and a pair costs O(n³). Otherwise it costs O(n⁴), unless k
    is the test for equal lengths, under which few paths have a match, or has a method in real_lengths.pxi.
    A `source_kernel` replaces K[u, u'], which derivatives need.
    """

    cdef Distances rows, columns
    cdef Similarity node_kernel, length_kernel, source_kernel
    cdef Buffer item_buffer, node_buffer, table_buffer, lane_buffer, scratch
    cdef Graph g, h
    cdef offset_t work
    cdef bint tests_equality
    cdef double sigma, width  # One is above 0 if k is a multiple of a Gaussian, or of a Brownian bridge.
    cdef double* nodes  # This is the matrix K.
    cdef double* transposed
    cdef double* sources

    def __init__(self, rows, columns, Similarity node_kernel, Similarity length_kernel, Similarity source_kernel=None):
        self.rows, self.columns = Distances(rows), Distances(columns)
        self.node_kernel, self.length_kernel, self.source_kernel = node_kernel, length_kernel, source_kernel
        self.item_buffer, self.node_buffer, self.table_buffer = Buffer(), Buffer(), Buffer()
        self.lane_buffer, self.scratch = Buffer(), Buffer()
        self.tests_equality = not (length_kernel.mismatch or len(length_kernel.table) or len(length_kernel.factors))
        cdef bint reads_labels = length_kernel.match != length_kernel.mismatch or len(length_kernel.table)
        if len(length_kernel.factors) == 1 and not reads_labels:
            if length_kernel.factors[0].kernel == VectorKernel.GAUSSIAN:
                self.sigma = length_kernel.factors[0].parameter
            elif length_kernel.factors[0].kernel == VectorKernel.BRIDGE:
                self.width = length_kernel.factors[0].parameter

    cdef double pair(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        self.g, self.h = self.rows.graph(row), self.columns.graph(column)
        if not (self.g.lengths and self.h.lengths):
            return 0
        cdef offset_t n = padded(self.g.size), m = padded(self.h.size), u, v, first
        cdef bint few_lengths = self.g.lengths * self.h.lengths <= self.g.size * self.h.size
        cdef double value = 0
        self.nodes = <double*>self.node_buffer.zeroed((2 if self.source_kernel is None else 3) * n * m * sizeof(double))
        self.transposed, self.sources = self.nodes + n * m, self.nodes
        if self.source_kernel is not None:
            self.sources += 2 * n * m
            self.fill(
                self.source_kernel, self.g.first_node, self.g.size, self.h.first_node, self.h.size, self.sources, m
            )
        self.fill(self.node_kernel, self.g.first_node, self.g.size, self.h.first_node, self.h.size, self.nodes, m)
        cdef double longest = max(self.g.length[self.g.lengths - 1], self.h.length[self.h.lengths - 1])
        cdef double scale = self.length_kernel.match
        if not few_lengths:
            if self.tests_equality:
                return scale * self.by_match()
            # A finer grid would cost more than all pairs of paths do.
            if longest < self.sigma * self.g.size * self.h.size and self.g.lengths < MOST_LENGTHS_ON_GRID:
                return scale * on_grid(&self.g, &self.h, self.nodes, self.sources, self.sigma, self.lane_buffer)
            if longest < self.width * MOST_WIDTHS:
                return scale * by_overlap(&self.g, &self.h, self.nodes, self.sources, self.width, self.lane_buffer)
        for u in range(self.g.size):
            for v in range(self.h.size):
                self.transposed[v * n + u] = self.nodes[u * m + v]
        if few_lengths:
            self.table_buffer.reserve(self.g.lengths * self.h.lengths * sizeof(double))
            self.fill(
                self.length_kernel, self.g.first_length, self.g.lengths, self.h.first_length, self.h.lengths,
                <double*>self.table_buffer.data, self.h.lengths,
            )
        for first in range(0, self.h.size, 4):
            value += self.by_length(first) if few_lengths else self.by_node(first)
        return value

    cdef int fill(
        self, Similarity kernel, offset_t top, offset_t height, offset_t left, offset_t width, double* out,
        offset_t stride,
    ) except -1 nogil:
        return fill_ranges(kernel, top, height, left, width, out, stride, self.item_buffer, self.scratch)

    cdef double by_length(self, offset_t first) except? -1 nogil:
        """The terms of the four sources from `first` on, with their targets grouped by length."""
        cdef offset_t n = padded(self.g.size), width = n // 4, span = (self.h.lengths + 1) * width
        cdef offset_t lane, u, v, d, e, size = self.g.size
        # sums[lane, e, v] is the sum of K[v, v'] over the v' at length e from the lane's source.
        # mixed[d, v, lane] is the sum of those over e, weighted by k(d, e).
        cdef doubles4* sums = <doubles4*>self.lane_buffer.zeroed((4 * span + (self.g.lengths + 1) * n) * 32)
        cdef doubles4* mixed = sums + 4 * span
        cdef doubles4* target
        cdef const doubles4* source
        cdef const code_t* index
        cdef doubles4[4] block
        cdef doubles4 value = NO_DOUBLES, even, odd
        cdef double weight
        for lane in range(min(4, self.h.size - first)):
            index = self.h.index + (first + lane) * self.h.size
            for v in range(self.h.size):
                target, source = sums + lane * span + index[v] * width, <doubles4*>self.transposed + v * width
                for u in range(width):
                    target[u] += source[u]
        for d in range(self.g.lengths):
            for e in range(self.h.lengths):
                weight = (<double*>self.table_buffer.data)[d * self.h.lengths + e]
                for u in range(width if weight else 0):
                    for lane in range(4):
                        block[lane] = sums[lane * span + e * width + u]
                    transpose(block[0], block[1], block[2], block[3])
                    for lane in range(4):
                        mixed[d * n + 4 * u + lane] += block[lane] * weight
        for u in range(size):
            index, even, odd = self.g.index + u * size, NO_DOUBLES, NO_DOUBLES
            for v in range(0, size - 1, 2):
                even, odd = even + mixed[index[v] * n + v], odd + mixed[index[v + 1] * n + v + 1]
            if size & 1:
                even += mixed[index[size - 1] * n + size - 1]
            value += (even + odd) * (<doubles4*>(self.sources + u * padded(self.h.size) + first))[0]
        poll_interrupt(&self.work, n * (n + self.h.size + self.g.lengths * self.h.lengths))
        return total(value)

    cdef double by_match(self) except? -1 nogil:
        """The terms of all pairs of paths with equal lengths. Those of `h` are chained in a hash table."""
        cdef offset_t u, v, length, link, steps, m = padded(self.h.size), count = 0
        cdef int shift = 62
        while self.h.lengths >> (62 - shift):
            shift -= 1
        cdef const code_t* row_codes = &self.length_kernel.row_labels[self.g.first_length]
        cdef const code_t* column_codes = &self.length_kernel.column_labels[self.h.first_length]
        cdef offset_t* chains = <offset_t*>self.lane_buffer.zeroed(sizeof(offset_t) << (64 - shift))
        cdef Link* links = <Link*>self.table_buffer.reserve((self.h.size * self.h.size + 1) * sizeof(Link))
        cdef offset_t* chain
        cdef double value = 0, from_source
        for u in range(self.h.size):
            for v in range(self.h.size):
                length = self.h.index[u * self.h.size + v]
                if length < self.h.lengths:
                    chain, count = chains + (scramble(column_codes[length]) >> shift), count + 1
                    links[count], chain[0] = Link(chain[0], column_codes[length], u, v), count
        for u in range(self.g.size):
            from_source, steps = 0, 8 * self.g.size
            for v in range(self.g.size):
                length = self.g.index[u * self.g.size + v]
                link = chains[scramble(row_codes[length]) >> shift] if length < self.g.lengths else 0
                while link:
                    if links[link].code == row_codes[length]:
                        from_source += self.sources[u * m + links[link].source] * self.nodes[v * m + links[link].target]
                    link, steps = links[link].earlier, steps + 4
            value += from_source
            poll_interrupt(&self.work, steps)
        return value

    cdef double by_node(self, offset_t first) except? -1 nogil:
        """The terms of the four sources from `first` on, with every pair of paths compared on its own."""
        cdef offset_t m = padded(self.h.size), size = self.g.size, u, v, w, lane, length
        cdef code_t* items = <code_t*>self.item_buffer.zeroed((4 * m + size) * sizeof(code_t))
        cdef code_t* own = items + 4 * m
        # reached[v', lane] is 1 if there is such a path. table[v, v', lane] compares it with the path from u to v.
        cdef double* reached = <double*>self.lane_buffer.zeroed(4 * m * (size + 1) * sizeof(double))
        cdef doubles4* table = <doubles4*>reached + m
        cdef const code_t* index
        cdef doubles4 value = NO_DOUBLES, from_source, even, odd
        for w in range(self.h.size):
            for lane in range(4):
                length = self.h.index[min(first + lane, self.h.size - 1) * self.h.size + w]
                reached[4 * w + lane] = length < self.h.lengths
                items[4 * w + lane] = self.h.first_length + min(length, self.h.lengths - 1)
        for u in range(size):
            index, from_source = self.g.index + u * size, NO_DOUBLES
            for v in range(size):
                own[v] = self.g.first_length + min(index[v], self.g.lengths - 1)
            fill_similarities(
                self.length_kernel, own, size, items, 4 * self.h.size, <double*>table, 4 * m, self.scratch
            )
            for v in range(size):
                even = odd = NO_DOUBLES
                for w in range(0, m if index[v] < self.g.lengths else 0, 2):
                    even += table[v * m + w] * (<doubles4*>reached)[w] * self.nodes[v * m + w]
                    odd += table[v * m + w + 1] * (<doubles4*>reached)[w + 1] * self.nodes[v * m + w + 1]
                from_source += even + odd
            value += from_source * (<doubles4*>(self.sources + u * m + first))[0]
            poll_interrupt(&self.work, 16 * size * m)
        return total(value)
