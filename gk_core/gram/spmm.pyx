"""A large sparse matrix times a few dense columns, which is bound by the wait for memory."""

from gk_core.common.interrupt cimport poll_interrupt
from gk_core.common.simd cimport prefetch
from gk_core.common.types cimport code_t, offset_t, real_t

cdef enum:
    AHEAD = 24


cdef inline void sum_row(
    const code_t* columns,
    const real_t* values,
    offset_t start,
    offset_t stop,
    offset_t end,
    const real_t* dense,
    offset_t width,
    int lanes,
    real_t* out,
) noexcept nogil:
    """`lanes` columns of one row of the product. It is a constant at each call, so the sums stay in registers."""
    cdef real_t[32] sums
    cdef const real_t* source
    cdef offset_t i
    cdef int k
    for k in range(lanes):
        sums[k] = 0
    for i in range(start, stop):
        prefetch(dense + columns[min(i + AHEAD, end)] * width)
        source = dense + columns[i] * width
        for k in range(lanes):
            sums[k] += values[i] * source[k]
    for k in range(lanes):
        out[k] = sums[k]


def multiply(
    const offset_t[::1] starts,
    const code_t[::1] columns,
    const real_t[::1] values,
    const real_t[:, ::1] dense,
    real_t[:, ::1] out,
    offset_t first,
    offset_t last,
    real_t[:, ::1] total=None,
    real_t coefficient=0,
):
    """Rows first to last - 1 of the product. The width of `dense` is a multiple of 8.

    With `total` it is one step of a Chebyshev series: `out` becomes the product less what it held, and `coefficient`
    times that is added to `total`.
    """
    cdef offset_t row, start, stop, j, k, width = dense.shape[1], work = 0, end = starts[last] - 1
    cdef int lanes
    cdef real_t[32] sums
    cdef real_t* target
    cdef real_t* running
    cdef const code_t* column_at = &columns[0] if columns.shape[0] else NULL
    cdef const real_t* value_at = &values[0] if columns.shape[0] else NULL
    cdef bint recurs = total is not None
    with nogil:
        for row in range(first, last):
            start, stop, j = starts[row], starts[row + 1], 0
            while j < width:
                if width - j >= 32:
                    lanes = 32
                    sum_row(column_at, value_at, start, stop, end, &dense[0, j], width, 32, sums)
                elif width - j >= 16:
                    lanes = 16
                    sum_row(column_at, value_at, start, stop, end, &dense[0, j], width, 16, sums)
                else:
                    lanes = 8
                    sum_row(column_at, value_at, start, stop, end, &dense[0, j], width, 8, sums)
                target = &out[row, j]
                if recurs:
                    running = &total[row, j]
                    for k in range(lanes):
                        target[k] = sums[k] - target[k]
                        running[k] += coefficient * target[k]
                else:
                    for k in range(lanes):
                        target[k] = sums[k]
                j += lanes
            poll_interrupt(&work, width * (stop - start + 1))
