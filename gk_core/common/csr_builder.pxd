cimport cython

from gk_core.common.buffer cimport Buffer
from gk_core.common.types cimport code_t, offset_t


@cython.final
cdef class CsrBuilder:
    cdef offset_t[::1] starts
    cdef offset_t row, size, room
    cdef int shift
    cdef Buffer slots, features, counts

    cdef void seek(self, offset_t row) noexcept nogil
    cdef int add(self, code_t feature, double count) except -1 nogil
    cdef offset_t* probe(self, code_t feature) noexcept nogil
    cdef int make_room(self, offset_t size) except -1 nogil
    cdef int grow(self) except -1 nogil
