# Sums S[u, u'] k(d(u, v), d(u', v')) K[v, v'] over two graphs in O(n³), although nearly all lengths differ.
# Each method writes k as a dot product of functions of one length, so that the sums over v and u' come apart.
# `nodes` is K and `sources` is S, in rows of padded(h.size) numbers.

from libc.math cimport INFINITY
from libc.string cimport memset

from gk_core.common.buffer cimport Buffer
from gk_core.common.interrupt cimport poll_interrupt
from gk_core.common.simd cimport NO_DOUBLES, doubles4, padded, total
from gk_core.common.types cimport code_t, offset_t
from gk_core.paths.gaussian_grid cimport WINDOW, fill_window, first_point

cdef enum:
    # A window covers this many vectors once it is moved to the start of one.
    SPAN = WINDOW // 4 + 1


cdef struct Graph:
    offset_t size, first_node, lengths, first_length
    # For each node pair, this says which of the graph's distinct lengths it has. It is `lengths` if there is no path.
    const code_t* index
    const double* length  # These are the distinct lengths, in rising order.


cdef struct Window:
    doubles4[SPAN] values
    offset_t start  # This is the place of the first value on the grid, in vectors.


cdef inline void place(Window* window, const Graph* graph, offset_t index, double sigma) noexcept nogil:
    """Where there is no path, the window holds zeros."""
    cdef offset_t point
    memset(window, 0, sizeof(Window))
    if index < graph.lengths:
        point = first_point(graph.length[index], sigma) + WINDOW // 2
        window.start = point >> 2
        fill_window(graph.length[index], sigma, <double*>window.values + (point & 3))


cdef double on_grid(
    const Graph* g, const Graph* h, const double* nodes, const double* sources, double sigma, Buffer memory
) except? -1 nogil:
    """For the Gaussian. For each u and v', the paths into v' are added up on the grid, and those from u read it."""
    cdef double longest = max(g.length[g.lengths - 1], h.length[h.lengths - 1]), weight
    cdef offset_t width = (first_point(longest, sigma) + WINDOW // 2 >> 2) + SPAN, count = g.lengths + 1 + h.size
    cdef offset_t m = padded(h.size), u, v, target, i, work = 0
    cdef Window* windows = <Window*>memory.reserve(count * sizeof(Window) + width * sizeof(doubles4))
    cdef Window* arriving = windows + g.lengths + 1
    cdef doubles4* grid = <doubles4*>(windows + count)
    cdef doubles4* part
    cdef const Window* window
    cdef doubles4 product, from_source
    cdef double value = 0
    for i in range(g.lengths + 1):
        place(windows + i, g, i, sigma)
    for target in range(h.size):
        for v in range(h.size):
            place(arriving + v, h, h.index[v * h.size + target], sigma)
        for u in range(g.size):
            memset(grid, 0, width * sizeof(doubles4))
            for v in range(h.size):
                part, weight = grid + arriving[v].start, sources[u * m + v]
                for i in range(SPAN):
                    part[i] += arriving[v].values[i] * weight
            from_source = NO_DOUBLES
            for v in range(g.size):
                window, product = windows + g.index[u * g.size + v], NO_DOUBLES
                for i in range(SPAN):
                    product += window.values[i] * grid[window.start + i]
                from_source += product * nodes[v * m + target]
            value += total(from_source)
            poll_interrupt(&work, SPAN * (g.size + h.size) + width)
    return value


cdef struct Sweep:
    # The paths of one graph by length: `first` has each length's first node pair, and `later` the next, or -1.
    offset_t* first
    offset_t* later
    # These count the lengths whose intervals have begun, and those whose intervals have ended.
    offset_t begun, ended


cdef inline Sweep start_sweep(const Graph* graph, offset_t* memory) noexcept nogil:
    cdef Sweep sweep = Sweep(memory, memory + graph.lengths + 1, 0, 0)
    cdef offset_t cell
    memset(sweep.first, -1, (graph.lengths + 1) * sizeof(offset_t))
    for cell in range(graph.size * graph.size):
        sweep.later[cell], sweep.first[graph.index[cell]] = sweep.first[graph.index[cell]], cell
    return sweep


cdef inline double next_step(const Graph* graph, const Sweep* sweep, double width) noexcept nogil:
    cdef double beginning = graph.length[sweep.begun] if sweep.begun < graph.lengths else INFINITY
    return min(beginning, graph.length[sweep.ended] + width)


cdef inline offset_t take_step(const Graph* graph, Sweep* sweep, double position, double* sign) noexcept nogil:
    """The first of the node pairs whose intervals begin at the position, with the sign 1, or else end there."""
    if sweep.begun < graph.lengths and graph.length[sweep.begun] == position:
        sign[0], sweep.begun = 1, sweep.begun + 1
        return sweep.first[sweep.begun - 1]
    sign[0], sweep.ended = -1, sweep.ended + 1
    return sweep.first[sweep.ended - 1]


cdef double by_overlap(
    const Graph* g, const Graph* h, const double* nodes, const double* sources, double width, Buffer memory
) except? -1 nogil:
    """For the Brownian bridge, which is the overlap of the paths' intervals [length, length + width].

    At each position, leaving[u, v'] sums K[v, v'] over the paths from u to v that cover it, and arriving[u, v'] sums
    S[u, u'] over those from u' to v'. The result is the integral of their dot product, which is `height`.
    """
    cdef offset_t m = padded(h.size), cells = g.size * m, cell, u, v, i, work = 0
    cdef offset_t for_g = g.lengths + 1 + g.size * g.size, for_h = h.lengths + 1 + h.size * h.size
    cdef double* leaving = <double*>memory.zeroed(2 * cells * sizeof(double) + (for_g + for_h) * sizeof(offset_t))
    cdef double* arriving = leaving + cells
    cdef Sweep row = start_sweep(g, <offset_t*>(arriving + cells)), column = start_sweep(h, row.first + for_g)
    cdef double value = 0, height = 0, last = 0, row_next, column_next, sign, change
    cdef doubles4 changes, added
    while row.ended < g.lengths and column.ended < h.lengths:
        row_next, column_next = next_step(g, &row, width), next_step(h, &column, width)
        # Where a graph has no path, `height` holds only rounding errors.
        if row.begun > row.ended and column.begun > column.ended:
            value += height * (min(row_next, column_next) - last)
        last, change, changes = min(row_next, column_next), 0, NO_DOUBLES
        if row_next <= column_next:
            cell = take_step(g, &row, last, &sign)
            while cell >= 0:
                u, v, cell = cell // g.size * m, cell % g.size * m, row.later[cell]
                for i in range(0, m, 4):
                    added = (<const doubles4*>(nodes + v + i))[0] * sign
                    (<doubles4*>(leaving + u + i))[0] += added
                    changes += added * (<doubles4*>(arriving + u + i))[0]
                poll_interrupt(&work, m)
        else:
            cell = take_step(h, &column, last, &sign)
            while cell >= 0:
                u, v, cell = cell // h.size, cell % h.size, column.later[cell]
                for i in range(g.size):
                    arriving[i * m + v] += sources[i * m + u] * sign
                    change += sources[i * m + u] * leaving[i * m + v]
                poll_interrupt(&work, 4 * g.size)
        height += total(changes) + change * sign
    return value
