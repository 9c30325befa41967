# The Gaussian kernel on two lengths is the integral of the product of two narrower Gaussians, one around each.
# The trapezoid rule with steps of 3σ/8 gives that with an error of 1e-15, as a dot product over a grid of lengths.

from libc.math cimport M_PI, exp, sqrt

from gk_core.common.types cimport offset_t

cdef enum:
    # This many grid points hold all but 1e-16 of a Gaussian. It must be a power of two.
    WINDOW = 32


cdef inline double spacing() noexcept nogil:
    """The grid's step, in units of σ."""
    return 0.375


cdef inline double in_steps(double length, double sigma) noexcept nogil:
    return length / sigma / spacing()


cdef inline offset_t first_point(double length, double sigma) noexcept nogil:
    """Where the window of a length starts on the grid."""
    return <offset_t>in_steps(length, sigma) - WINDOW // 2 + 1


cdef inline void fill_window(double length, double sigma, double* window) noexcept nogil:
    """A length's values at WINDOW points. Outward from the peak, the ratio of neighbours falls by a constant factor."""
    cdef double step = spacing(), centre = in_steps(length, sigma), offset = centre - <offset_t>centre
    cdef double fall = exp(-2 * step * step), up = exp(step * step * (2 * offset - 1)), down = fall / up
    cdef double* peak = window + WINDOW // 2 - 1
    cdef int i
    peak[0] = sqrt(step * sqrt(2 / M_PI)) * exp(-(offset * step) ** 2)
    for i in range(1, WINDOW // 2 + 1):
        peak[i], up = peak[i - 1] * up, up * fall
    for i in range(1, WINDOW // 2):
        peak[-i], down = peak[1 - i] * down, down * fall
