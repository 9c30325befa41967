"""Counts shortest paths by (label, length, label)."""

from libc.math cimport INFINITY, fabs, rint
from libc.stdint cimport int64_t
from libc.string cimport memcmp, memcpy

from gk_core.common.buffer cimport Buffer
from gk_core.common.interrupt cimport poll_interrupt
from gk_core.common.sorting cimport pack, sort
from gk_core.common.csr_builder cimport CsrBuilder
from gk_core.common.types cimport code_t, offset_t
from gk_core.common.vocabulary cimport Vocabulary
from gk_core.paths.gaussian_grid cimport WINDOW, fill_window, first_point

import numpy as np

cdef enum:
    # Lengths that differ only in this many last bits, about 1e-12, are equal. More bits would merge distinct lengths,
    # and fewer would split sums that were rounded differently.
    ROUNDING_BITS = 12
    # With more labels than this, few paths are equal, so merging them in a table of bins no longer pays.
    MOST_LABELS = 256
    # This many keys are looked up together. That is enough to overlap their cache misses, and they fit on the stack.
    BLOCK = 256

cdef struct Path:
    code_t graph, source, target, count
    double length

PATH = np.dtype([("graph", "i4"), ("source", "i4"), ("target", "i4"), ("count", "i4"), ("length", "f8")])


def collect(
    const offset_t[::1] node_start,
    const code_t[::1] labels,
    code_t label_count,
    const double[::1] distances,
    bint hops,
    offset_t first,
    offset_t last,
):
    """Lists the paths in the result of `distances.from_sources`, as an array of PATH.

    If the distances are whole `hops`, equal paths are merged here, in parallel, through a table of bins.
    """
    cdef Buffer paths = Buffer(), order_buffer = Buffer(), bin_buffer = Buffer(), used_buffer = Buffer()
    cdef offset_t graph, size, low, high, i, source, target, at, used_count, count = 0, row = 0, bin_count = 0
    cdef const code_t* label
    cdef const double* distance
    cdef int64_t* order
    cdef code_t* bins = NULL
    cdef code_t* used = NULL
    cdef code_t* cells = NULL
    cdef Path* out
    with nogil:
        for graph in range(node_start.shape[0] - 1):
            size = node_start[graph + 1] - node_start[graph]
            low, high = max(first - node_start[graph], 0), min(last - node_start[graph], size)
            if low == high:
                continue
            label = &labels[node_start[graph]]
            out = <Path*>paths.reserve((count + (high - low) * size) * sizeof(Path))
            if not hops or label_count > MOST_LABELS:
                for source in range(low, high):
                    distance = &distances[row + (source - low) * size]
                    for target in range(size):
                        out[count] = Path(graph, label[source], label[target], 1, distance[target])
                        count += target != source and distance[target] < INFINITY
                row += (high - low) * size
                continue

            if (size + 1) * label_count > bin_count:
                bin_count = (size + 1) * label_count
                bins = <code_t*>bin_buffer.zeroed(bin_count * sizeof(code_t))
                used = <code_t*>used_buffer.reserve((bin_count + 1 + size) * sizeof(code_t))
                cells = used + bin_count + 1
            order = <int64_t*>order_buffer.reserve((high - low) * sizeof(int64_t))
            for source in range(low, high):
                order[source - low] = pack(label[source], source)
            sort(order, high - low)
            used_count = 0
            for i in range(high - low):
                source = <code_t>order[i]
                distance = &distances[row + (source - low) * size]
                for target in range(size):
                    cells[target] = <code_t>min(distance[target], <double>size) * label_count + label[target]
                for target in range(size):
                    at = cells[target]
                    used[used_count] = at
                    used_count += bins[at] == 0
                    bins[at] += 1
                if i + 1 < high - low and order[i + 1] >> 32 == label[source]:
                    continue
                for target in range(used_count):
                    at = used[target]
                    out[count] = Path(graph, label[source], at % label_count, bins[at], at // label_count)
                    count += 0 < out[count].length < size
                    bins[at] = 0
                used_count = 0
            row += (high - low) * size
    return paths.array(PATH, count)


def count(const Path[::1] paths, offset_t first_graph, Vocabulary vocabulary not None, CsrBuilder builder not None):
    """Adds the paths to their graphs' rows. Whole lengths are looked up in blocks, to overlap their cache misses."""
    cdef code_t[4 * BLOCK] keys
    cdef code_t[BLOCK] numbers
    cdef offset_t[BLOCK + 1] starts
    cdef offset_t i, size, first = 0, work = 0
    cdef bint whole
    for i in range(BLOCK + 1):
        starts[i] = 4 * i
    with nogil:
        while first < paths.shape[0]:
            size, whole = min(BLOCK, paths.shape[0] - first), True
            for i in range(size):
                whole &= write_key(&paths[first + i], 0, keys + 4 * i)
            if whole:
                vocabulary.add_all(keys, starts, size, numbers)
            for i in range(size):
                builder.seek(first_graph + paths[first + i].graph)
                builder.add(numbers[i] if whole else number(&paths[first + i], vocabulary), paths[first + i].count)
            poll_interrupt(&work, 16 * size)
            first += size


cdef inline bint write_key(const Path* path, int steps, code_t* key) noexcept nogil:
    """Writes the key (source label, target label, two words of rounded length). Returns whether the length is whole.

    The rounded length is moved by `steps` units of rounding.
    """
    cdef int64_t bits
    # A length that is whole but for rounding is made whole, so its neighbouring keys need not be tried.
    cdef double length = rint(path.length)
    cdef bint whole = fabs(length - path.length) <= 1e-12 * length and length < 1e9
    length = length if whole else path.length
    memcpy(&bits, &length, sizeof(bits))
    bits = ((bits + (1 << ROUNDING_BITS - 1)) >> ROUNDING_BITS) + steps
    key[0], key[1], key[2], key[3] = path.source, path.target, bits >> 26, bits & (1 << 26) - 1
    return whole


cdef inline code_t number(const Path* path, Vocabulary vocabulary) except -1 nogil:
    """The number of a path's key. Nearly equal lengths may round apart, so the two neighbouring keys are tried too."""
    cdef code_t[4] key
    cdef code_t known
    cdef int side
    for side in range(3):
        if write_key(path, (side == 1) - (side == 2), key):
            break
        known = vocabulary.find(key, 4)
        if known >= 0:
            return known
    write_key(path, 0, key)
    return vocabulary.add(key, 4)


def number_lengths(const double[::1] lengths, Vocabulary vocabulary not None):
    """Numbers lengths so that those that differ only by rounding share a number."""
    cdef code_t[::1] numbers = np.empty(lengths.shape[0], np.int32)
    cdef Path path = Path(0, 0, 0, 0, 0)
    cdef offset_t i
    with nogil:
        for i in range(lengths.shape[0]):
            path.length = lengths[i]
            numbers[i] = number(&path, vocabulary)
    return numbers.base


def gaussian_features(
    const Path[::1] paths, offset_t first_graph, double sigma, Vocabulary vocabulary, CsrBuilder builder
):
    """Adds sorted paths as features whose dot product is the Gaussian kernel on lengths, to rounding.

    A key is (source label, target label, two words of grid point).
    `sums` is a ring buffer of the grid points from `done` to `end`, to which later paths may still add.
    """
    cdef double[2 * WINDOW] sums
    cdef double[WINDOW] window
    cdef offset_t i, point, start, done = 0, end = 0, work = 0
    cdef const Path* path
    cdef code_t[4] key
    with nogil:
        for i in range(paths.shape[0]):
            path, start = &paths[i], first_point(paths[i].length, sigma)
            fill_window(path.length, sigma, window)
            if done == end:
                done = end = start
            for point in range(end, start + WINDOW):
                sums[point & 2 * WINDOW - 1] = 0
            end = start + WINDOW
            for point in range(start, end):
                sums[point & 2 * WINDOW - 1] += path.count * window[point - start]

            # The points below the next path's window are final.
            start = end
            if i + 1 < paths.shape[0] and not memcmp(path, path + 1, 3 * sizeof(code_t)):
                start = min(end, first_point(path[1].length, sigma))
            builder.seek(first_graph + path.graph)
            for point in range(done, start):
                key[0], key[1], key[2], key[3] = path.source, path.target, point >> 30, point & (1 << 30) - 1
                builder.add(vocabulary.add(key, 4), sums[point & 2 * WINDOW - 1])
            done = start
            poll_interrupt(&work, 40 * WINDOW)


def decode(key):
    """The (source label, target label, length) of a key."""
    return key[0], key[1], float(np.int64((key[2] << 26 | key[3]) << ROUNDING_BITS).view(np.float64))
