"""Sums over the marked graphs of many splits at once.

`marks[word, graph]` has a bit for each of 32 splits. That is small enough to stay in cache, where a matrix of zeros
and ones would not. `postings` is a CSR matrix with a row for each feature.
"""

from libc.stdint cimport uint8_t

from gk_core.common.interrupt cimport poll_interrupt
from gk_core.common.simd cimport NO_DOUBLES, doubles4
from gk_core.common.types cimport code_t, offset_t

import numpy as np

# The bits of each byte as zeros and ones, lowest first.
cdef const double[:, ::1] BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1, bitorder="little") * 1.0


def marked_sums(const double[::1] values, const uint8_t[:, :, ::1] marks):
    """For each split, the sum of the values of its marked graphs."""
    cdef double[:, ::1] sums = np.zeros((marks.shape[0], 32))
    cdef const code_t[::1] graphs = np.arange(values.shape[0], dtype=np.int32)
    cdef offset_t word, work = 0
    with nogil:
        for word in range(marks.shape[0]):
            sum_marked(&graphs[0], &values[0], values.shape[0], &marks[word, 0, 0], <doubles4*>&sums[word, 0])
            poll_interrupt(&work, 8 * values.shape[0])
    return sums.base.ravel()


def squared_norms(postings, const offset_t[::1] features, const uint8_t[:, :, ::1] marks):
    """For each split, the squared norm of the sum of its marked graphs' vectors, over these features."""
    cdef const offset_t[::1] starts = postings[0]
    cdef const code_t[::1] graphs = postings[1]
    cdef const double[::1] values = postings[2]
    cdef double[:, ::1] norms = np.zeros((marks.shape[0], 32))
    # A copy of these features' rows, which every word reads again, lies together in cache.
    cdef offset_t[::1] ends = np.cumsum(postings[0][np.add(features, 1)] - postings[0][features])
    cdef code_t[::1] near_graphs = np.empty(ends[ends.shape[0] - 1], np.int32)
    cdef double[::1] near_values = np.empty(near_graphs.shape[0])
    cdef doubles4[8] sums
    cdef offset_t word, rank, i, at = 0, work = 0
    with nogil:
        for rank in range(features.shape[0]):
            for i in range(starts[features[rank]], starts[features[rank] + 1]):
                near_graphs[at], near_values[at] = graphs[i], values[i]
                at += 1
        for word in range(marks.shape[0]):
            at = 0
            for rank in range(features.shape[0]):
                sum_marked(&near_graphs[at], &near_values[at], ends[rank] - at, &marks[word, 0, 0], sums)
                for i in range(8):
                    (<doubles4*>&norms[word, 0])[i] += sums[i] * sums[i]
                at = ends[rank]
            poll_interrupt(&work, 8 * at)
    return norms.base.ravel()


cdef inline void sum_marked(
    const code_t* graphs, const double* values, offset_t count, const uint8_t* marks, doubles4* out
) noexcept nogil:
    cdef const doubles4* bits = <doubles4*>&BITS[0, 0]
    cdef doubles4[8] sums
    cdef offset_t i, byte, row
    for i in range(8):
        sums[i] = NO_DOUBLES
    for i in range(count):
        for byte in range(4):
            row = 2 * <offset_t>marks[4 * <offset_t>graphs[i] + byte]
            sums[2 * byte] += values[i] * bits[row]
            sums[2 * byte + 1] += values[i] * bits[row + 1]
    for i in range(8):
        out[i] = sums[i]


def gram_sums(postings, const offset_t[::1] features, offset_t count):
    """Over these features, the diagonal of the Gram matrix of `count` graphs, and its row sums without the diagonal."""
    cdef const offset_t[::1] starts = postings[0]
    cdef const code_t[::1] graphs = postings[1]
    cdef const double[::1] values = postings[2]
    cdef double[::1] diagonal = np.zeros(count), row_sums = np.zeros(count)
    cdef offset_t rank, first, end, i, work = 0
    cdef double total
    with nogil:
        for rank in range(features.shape[0]):
            first, end, total = starts[features[rank]], starts[features[rank] + 1], 0
            for i in range(first, end):
                total += values[i]
            for i in range(first, end):
                diagonal[graphs[i]] += values[i] * values[i]
                row_sums[graphs[i]] += values[i] * (total - values[i])
            poll_interrupt(&work, 64 + end - first)
    return diagonal.base, row_sums.base
