"""Adds up features, graph after graph, into the rows of a sparse matrix."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from gk_core.common.buffer cimport Buffer
from gk_core.common.interrupt cimport poll_interrupt
from gk_core.common.types cimport code_t, offset_t

import numpy as np


@cython.final
cdef class CsrBuilder:
    """A hash table finds a feature in the open row.

    Slots hold positions in the output, so those of earlier rows read as empty and need no clearing.
    """

    def __cinit__(self, offset_t rows):
        self.starts = np.zeros(rows + 1, np.int64)
        self.slots, self.features, self.counts = Buffer(), Buffer(), Buffer()
        self.shift = 64 - 10
        self.grow()

    def count(self, const offset_t[::1] starts, const code_t[:, ::1] features):
        """Counts features[:, starts[i]:starts[i + 1]] into row i."""
        cdef offset_t row, level, i, work = 0
        with nogil:
            for row in range(starts.shape[0] - 1):
                self.seek(row)
                for level in range(features.shape[0]):
                    for i in range(starts[row], starts[row + 1]):
                        self.add(features[level, i], 1)
                    poll_interrupt(&work, starts[row + 1] - starts[row])

    def extend(self, matrix):
        """Copies the rows that another builder finished, from the open row on, which must be empty."""
        cdef const offset_t[::1] starts = matrix[0]
        cdef const code_t[::1] features = matrix[1]
        cdef const double[::1] counts = matrix[2]
        cdef offset_t row, size = features.shape[0]
        with nogil:
            for row in range(1, starts.shape[0]):
                self.starts[self.row + row] = self.size + starts[row]
            self.row += starts.shape[0] - 1
            if size:
                self.make_room(self.size + size)
                memcpy(<code_t*>self.features.data + self.size, &features[0], size * sizeof(code_t))
                memcpy(<double*>self.counts.data + self.size, &counts[0], size * sizeof(double))
                self.size += size

    def finish(self):
        """The (starts, features, counts) of a CSR matrix with unsorted rows. Nothing may be added afterwards."""
        self.seek(self.starts.shape[0] - 1)
        features, counts = self.features.array(np.int32, self.size), self.counts.array(np.float64, self.size)
        return self.starts.base, features, counts

    cdef void seek(self, offset_t row) noexcept nogil:
        """Opens a later row, or stays in the open one."""
        while self.row < row:
            self.row += 1
            self.starts[self.row] = self.size

    cdef int add(self, code_t feature, double count) except -1 nogil:
        cdef offset_t* slot = self.probe(feature)
        if slot[0] > self.starts[self.row]:
            (<double*>self.counts.data)[slot[0] - 1] += count
            return 0
        (<code_t*>self.features.data)[self.size] = feature
        (<double*>self.counts.data)[self.size] = count
        self.size += 1
        slot[0] = self.size
        if self.size == self.room or (self.size - self.starts[self.row]) >> (62 - self.shift):
            self.grow()
        return 0

    cdef offset_t* probe(self, code_t feature) noexcept nogil:
        cdef offset_t* slots = <offset_t*>self.slots.data
        cdef const code_t* features = <code_t*>self.features.data
        cdef uint64_t at = feature * 0x9E3779B97F4A7C15ULL >> self.shift
        while slots[at] > self.starts[self.row] and features[slots[at] - 1] != feature:
            at = (at + 1) & (~0ULL >> self.shift)
        return slots + at

    cdef int make_room(self, offset_t size) except -1 nogil:
        """Lets the output hold more than `size` entries."""
        if size >= self.room:
            self.room = size + size // 2 + 1024
            self.features.reserve(self.room * sizeof(code_t))
            self.counts.reserve(self.room * sizeof(double))
        return 0

    cdef int grow(self) except -1 nogil:
        """Makes room in the output, and keeps the table at most a quarter full."""
        cdef offset_t i
        self.make_room(self.size)
        if not self.size or (self.size - self.starts[self.row]) >> (62 - self.shift):
            self.shift -= 1
            self.slots.zeroed(sizeof(offset_t) << (64 - self.shift))
            for i in range(self.starts[self.row], self.size):
                self.probe((<code_t*>self.features.data)[i])[0] = i + 1
        return 0
