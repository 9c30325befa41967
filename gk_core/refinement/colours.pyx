"""Colour refinement (one-dimensional Weisfeiler-Lehman)."""

from libc.stdint cimport int64_t

from gk_core.common.buffer cimport Buffer
from gk_core.common.interrupt cimport poll_interrupt
from gk_core.common.sorting cimport pack, sort
from gk_core.common.types cimport code_t, offset_t
from gk_core.common.vocabulary cimport Vocabulary

import numpy as np

cdef enum:
    # This many nodes are refined together. More would overlap more cache misses, but their keys would leave the cache.
    BLOCK = 512
    # Nodes are grouped by degree up to this one. Beyond it, a mispredicted loop end is a small part of a node's cost.
    DEGREES = 16

NODES_AT_ONCE = BLOCK

cdef struct Arcs:
    offset_t count
    const code_t* labels
    const code_t* heads
    const code_t* colours  # These start at the graph's first node, as `heads` counts from there.


def refine(
    const offset_t[::1] node_start,
    const offset_t[::1] arc_start,
    const code_t[::1] heads,
    const code_t[::1] arc_labels,
    const code_t[::1] colours,
    Vocabulary vocabulary not None,
    nodes=slice(None),
):
    """The next colour of each node in a slice. Cutting at multiples of `NODES_AT_ONCE` keeps the order of new colours.

    Its key in the vocabulary is the node's colour, then the colours of its arcs' ends, sorted by arc label
    and colour. The word -l comes before the arcs of each label l > 0.
    """
    cdef offset_t start, stop
    start, stop, _ = nodes.indices(colours.shape[0])
    cdef code_t[::1] refined = np.empty(stop - start, np.int32)
    cdef Buffer pair_buffer = Buffer(), key_buffer = Buffer()
    cdef offset_t size, rank, node, i, arcs, block = start, work = 0
    cdef offset_t graph = np.searchsorted(node_start, start, "right") - 1 if start else 0
    cdef offset_t[BLOCK] first_node
    cdef offset_t[BLOCK + 1] key_start
    cdef code_t[BLOCK] order, numbers
    cdef int64_t* pairs
    cdef code_t* keys
    cdef Arcs out
    with nogil:
        while block < stop:
            size = min(BLOCK, stop - block)
            for i in range(size):
                while block + i >= node_start[graph + 1]:
                    graph += 1
                first_node[i] = node_start[graph]
            order_by_degree(&arc_start[block], size, order)
            arcs = arc_start[block + size] - arc_start[block]
            pairs = <int64_t*>pair_buffer.reserve(arcs * sizeof(int64_t))
            keys = <code_t*>key_buffer.reserve((2 * arcs + size) * sizeof(code_t))
            key_start[0] = 0
            for rank in range(size):
                node = block + order[rank]
                out.count = arc_start[node + 1] - arc_start[node]
                if out.count:
                    out.labels, out.heads = &arc_labels[arc_start[node]], &heads[arc_start[node]]
                    out.colours = &colours[first_node[order[rank]]]
                keys[key_start[rank]] = colours[node]
                key_start[rank + 1] = key_start[rank] + 1 + write_key(out, pairs, keys + key_start[rank] + 1)
            vocabulary.add_all(keys, key_start, size, numbers)
            for rank in range(size):
                refined[block - start + order[rank]] = numbers[rank]
            poll_interrupt(&work, 16 * size + 8 * arcs)
            block += size
    return refined.base


cdef inline offset_t write_key(Arcs out, int64_t* pairs, code_t* key) noexcept nogil:
    """Writes a node's arcs to `key`. With a constant count, the compiler unrolls the loops and sorts in registers."""
    cdef int64_t[5] few
    if out.count == 1:
        return write_arcs(out, 1, few, key)
    if out.count == 2:
        return write_arcs(out, 2, few, key)
    if out.count == 3:
        return write_arcs(out, 3, few, key)
    if out.count == 4:
        return write_arcs(out, 4, few, key)
    if out.count == 5:
        return write_arcs(out, 5, few, key)
    return write_arcs(out, out.count, pairs, key)


cdef inline offset_t write_arcs(Arcs out, offset_t count, int64_t* pairs, code_t* key) noexcept nogil:
    cdef offset_t i, length = 0
    cdef code_t label = 0
    for i in range(count):
        pairs[i] = pack(out.labels[i], out.colours[out.heads[i]])
    sort(pairs, count)
    if count == 0 or pairs[count - 1] >> 32 == 0:
        for i in range(count):
            key[i] = <code_t>pairs[i]
        return count
    for i in range(count):
        key[length] = -(pairs[i] >> 32)
        length += pairs[i] >> 32 != label
        label, key[length] = pairs[i] >> 32, <code_t>pairs[i]
        length += 1
    return length


cdef inline void order_by_degree(const offset_t* arc_start, offset_t size, code_t* order) noexcept nogil:
    """Sorts nodes by degree. In a run of one degree, the processor predicts the end of every short loop."""
    cdef code_t[DEGREES + 2] place
    cdef offset_t i, degree
    for i in range(DEGREES + 2):
        place[i] = 0
    for i in range(size):
        place[min(arc_start[i + 1] - arc_start[i], DEGREES) + 1] += 1
    for i in range(DEGREES):
        place[i + 1] += place[i]
    for i in range(size):
        degree = min(arc_start[i + 1] - arc_start[i], DEGREES)
        order[place[degree]] = i
        place[degree] += 1
