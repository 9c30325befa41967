"""How fast the walks of one graph multiply, whatever their labels. Every error bound rests on this."""

from libc.math cimport INFINITY, log, pow, sqrt

from gk_core.common.buffer cimport Buffer
from gk_core.common.interrupt cimport poll_interrupt
from gk_core.common.types cimport code_t, offset_t

import numpy as np

cdef enum:
    MOST_STEPS = 20000  # More steps prove that slower sums converge, but delay the refusal of one that diverges.
    RADIUS_STEPS = 24  # More steps tighten the bound on a radius, and each costs a pass over the arcs.

cdef struct Matrix:
    offset_t size
    const offset_t* arc_start
    const code_t* heads
    const double* weights


cdef class Matrices:
    """The matrix P of each graph, which holds the weights of its moves. Norms are largest row sums."""

    cdef const offset_t[::1] state_start, arc_start
    cdef Matrix all_graphs
    cdef object arrays
    cdef Buffer scratch
    cdef offset_t work

    def __init__(self, state_start, arc_start, const code_t[::1] heads, const double[::1] weights):
        self.state_start, self.arc_start, self.arrays, self.scratch = state_start, arc_start, (heads, weights), Buffer()
        if heads.shape[0]:
            self.all_graphs.heads, self.all_graphs.weights = &heads[0], &weights[0]

    cdef double* begin(self, offset_t graph, Matrix* matrix) except NULL nogil:
        """Points `matrix` at a graph. Returns a vector of ones, with space for a second vector behind it."""
        matrix[0] = self.all_graphs
        matrix.size = self.state_start[graph + 1] - self.state_start[graph]
        matrix.arc_start = &self.arc_start[self.state_start[graph]]
        cdef double* vector = <double*>self.scratch.reserve(2 * matrix.size * sizeof(double))
        cdef offset_t i
        for i in range(matrix.size):
            vector[i] = 1
        return vector

    cdef double step(self, const Matrix* matrix, double factor, const double* vector, double* out) except -1 nogil:
        """out = factor P vector. Returns its largest entry."""
        cdef offset_t i, arc
        cdef double total, top = 0
        for i in range(matrix.size):
            total = 0
            for arc in range(matrix.arc_start[i], matrix.arc_start[i + 1]):
                total += matrix.weights[arc] * vector[matrix.heads[arc]]
            out[i] = factor * total
            top = max(top, out[i])
        poll_interrupt(&self.work, 16 + 2 * (matrix.arc_start[matrix.size] - matrix.arc_start[0] + matrix.size))
        return top

    def resolvent_bounds(self, const double[::1] factors, bint exponential, double margin):
        """A bound on Σ_k c_k |(factor P)ᵏ|² for each graph, or infinity unless the terms shrink by `margin` a step.

        The norms are submultiplicative, so the first terms bound all the rest.
        """
        cdef double[::1] bounds = np.full(factors.shape[0], INFINITY)
        cdef offset_t graph, k
        cdef Matrix matrix
        cdef double* vector
        cdef double* following
        cdef double total, term
        with nogil:
            for graph in range(bounds.shape[0]):
                vector, total = self.begin(graph, &matrix), 1
                following = vector + matrix.size
                for k in range(1, MOST_STEPS + matrix.size):
                    term = self.step(&matrix, factors[graph] / sqrt(k if exponential else 1), vector, following) ** 2
                    if term < 1 and -log(term) > margin * k:
                        bounds[graph] = min(bounds[graph], total / (1 - term))
                    # Once a bound is known, further steps tighten it by little.
                    if term > 1e200 or (bounds[graph] < INFINITY and (term < 0.5 or k > 32)):
                        break
                    vector, following, total = following, vector, total + term
        return bounds.base

    def longest_needed(self, const double[::1] start, const double[::1] threshold, bint exponential, offset_t most):
        """The least L, up to `most`, for which c_k (startᵀ Pᵏ 1)² is within `threshold` at k = L + 1."""
        cdef offset_t graph, k, i, longest = 0
        cdef Matrix matrix
        cdef double* vector
        cdef double* following
        cdef double total
        with nogil:
            for graph in range(threshold.shape[0]):
                vector, k = self.begin(graph, &matrix), 0
                following, total = vector + matrix.size, 0
                for i in range(matrix.size):
                    total += start[self.state_start[graph] + i]
                # The norm of P shows for most graphs that they need no more than an earlier one.
                total *= pow(self.step(&matrix, 1, vector, following), longest + 1)
                if total * total <= threshold[graph]:
                    continue
                while k < most and longest < most:
                    self.step(&matrix, 1 / sqrt(k + 1 if exponential else 1), vector, following)
                    total = 0
                    for i in range(matrix.size):
                        total += start[self.state_start[graph] + i] * following[i]
                    if total * total <= threshold[graph]:
                        break
                    vector, following, k = following, vector, k + 1
                longest = max(longest, k)
        return longest

    def radii(self):
        """An upper bound on each spectral radius (Collatz and Wielandt), tightened by a shifted power iteration."""
        cdef double[::1] radii = np.zeros(self.state_start.shape[0] - 1)
        cdef offset_t graph, i
        cdef Matrix matrix
        cdef double* vector
        cdef double* following
        cdef double ratio, unit
        with nogil:
            for graph in range(radii.shape[0]):
                vector = self.begin(graph, &matrix)
                following = vector + matrix.size
                radii[graph] = self.step(&matrix, 1, vector, following)
                for _ in range(RADIUS_STEPS if radii[graph] else 0):
                    unit, ratio = radii[graph], 0
                    self.step(&matrix, 1 / unit, vector, following)
                    for i in range(matrix.size):
                        ratio = max(ratio, following[i] / vector[i])
                        vector[i] = 0.25 * vector[i] + 0.75 * following[i]
                    radii[graph] = unit * min(ratio, 1)
        return radii.base
