"""The parameters of some kernels under which the training targets are most likely."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise, product
from typing import Any, NamedTuple, Self

import numpy as np

from gk._utils.workers import Workers, single_threaded_blas
from gk.engine.scheduler import Comparison, Prepared
from gk.engine.slopes import Gradient, Variable, diagonal_stack, variables_within
from gk.graphs import GraphSet
from gk.kernels import Kernel
from gk.kernels.composite import Sum
from gk.kernels.variables import chosen_variables, is_probability, variables_of, varying, with_values
from gk.learn.gaussian_process import fit_exact
from gk.learn.likelihood import OFFSET_VARIANCE, learn_mixture, prior_loss
from gk_core.common.arrays import Floats, Offsets

_MOST_EVALUATIONS = 30  # in each stage
_LEAST_GAIN = 0.3  # A step that raises the log likelihood by less is the last.
_FEWEST_IN_A_STAGE = 200  # A first stage on a third of the graphs costs a ninth as much, and ends near the optimum.
_GRAPHS_AT_ONCE = 5000
_WIDEST_FACTOR = 1000  # No number moves further from its start than this.
_LEAST_STOP = 0.005  # Walks get dearer as they get longer, and longer ones than these change little.
_SPREAD = 3.0  # The deviation of a normal prior on each move, which holds still what the targets say nothing about.


def variables_by_term(kernel: Kernel | None, tune: Any, graphs: GraphSet) -> list[list[Variable]]:
    """What `tune` asks of each of the terms that `candidates` makes of the kernel, as each term names it."""
    if kernel is None:
        raise ValueError("tune needs a kernel whose parameters to tune. Give one (-k), such as gk.molecular_kernel().")
    # Two graphs show which parameters are learnt from the data.
    taught = kernel.with_learnt(kernel.learn(graphs[:2].chosen(kernel.selection())))
    return _shared_out(kernel, chosen_variables(taught, tune))


def _shared_out(kernel: Kernel, variables: list[Variable]) -> list[list[Variable]]:
    """The weights of the outer sums are left out, since a model learns those anyway."""
    if not isinstance(kernel, Sum) or kernel.normalize:
        return [variables]
    parts = (("k1", kernel.w1, kernel.k1), ("k2", kernel.w2, kernel.k2))
    return [
        own
        for name, weight, part in parts
        if weight and part is not None
        for own in _shared_out(part, variables_within(name, variables)[1])
    ]


class _Axis(NamedTuple):
    """One variable of one kernel. A move along it is the logarithm of a factor on its distance from `origin`."""

    term: int
    variable: Variable
    start: float
    origin: float
    low: float
    high: float

    @classmethod
    def of(cls, term: int, variable: Variable, start: float) -> Self:
        """An origin beyond a bound lets a value reach that bound, and leave it."""
        high = 1 if is_probability(variable) else _WIDEST_FACTOR * (start or 1)
        if variable.name.endswith("mismatch"):
            # What an attribute adds to the kernel goes with 1 − mismatch, and a little of it matters much.
            return cls(term, variable, start, 1.02, 0, high)
        low = min(start, _LEAST_STOP) if variable.name.endswith("stop") else start / _WIDEST_FACTOR
        return cls(term, variable, start, 0 if start else -0.1, low, high)

    @property
    def bounds(self) -> list[float]:
        return sorted(math.log((end - self.origin) / (self.start - self.origin)) for end in (self.low, self.high))

    def value(self, move: float) -> float:
        """It has four digits, so that the tuned kernel reads well."""
        value = round(self.origin + self.rate(move), 12) if self.origin else self.rate(move)
        return min(max(float(f"{value:.4g}"), self.low), self.high) if move else self.start

    def rate(self, move: float) -> float:
        """The derivative of the value by the move, which is also its distance from the origin."""
        return (self.start - self.origin) * math.exp(move)


def tuned(
    kernels: Sequence[Kernel],
    variables: Sequence[Sequence[Variable]],
    graphs: GraphSet,
    targets: Floats,
    sample: Offsets,
    workers: Workers,
) -> list[Kernel]:
    """Copies of `kernels`, which have learnt from the data, with the best values of each one's `variables`.

    They are the terms of a sum, whose weights and noise are learnt anew at every point. L-BFGS moves the rest.
    Only the graphs in `sample` are learnt from, but the result works on all. If it predicts them worse than the
    given values do, those stay.
    """
    starts = [variables_of(kernel) if own else {} for kernel, own in zip(kernels, variables, strict=True)]
    axes = [_Axis.of(term, each, starts[term][each]) for term, own in enumerate(variables) for each in own]
    # What was learnt, such as a median width, becomes a parameter. Otherwise it would move unseen by the gradient.
    kernels = [with_values(kernel, start) for kernel, start in zip(kernels, starts, strict=True)]
    stages = [sample[::3], sample] if len(sample) >= 3 * _FEWEST_IN_A_STAGE else [sample]
    moves = np.zeros(len(axes))
    with workers.bar("Tuning", _MOST_EVALUATIONS * len(stages)) as advance:
        for stage, following in pairwise([*stages, np.arange(len(graphs))]):
            objective = _Objective(kernels, axes, graphs[stage], targets[stage], workers.quiet())
            moves = _minimise(objective, moves, advance)
            moves = _drawn_back(kernels, axes, moves, graphs[np.setdiff1d(following, stage)], workers.quiet())
        # The likelihood forgives a large error that has a wide error bar, so it can rise while predictions get worse.
        if objective.leave_one_out_error(moves) > objective.leave_one_out_error(0 * moves):
            moves = 0 * moves
    return [kernel.with_learnt({}) for kernel in _moved(kernels, axes, moves)]


def _drawn_back(
    kernels: Sequence[Kernel], axes: Sequence[_Axis], moves: Floats, graphs: GraphSet, workers: Workers
) -> Floats:
    """Shortens the moves until the kernels accept these further graphs, on which a sum over walks may diverge."""
    for share in (1, 0.75, 0.5, 0.25):
        moved = _moved(kernels, axes, share * moves)
        with suppress(ValueError, OverflowError):
            for term, top in product({axis.term for axis in axes}, range(0, len(graphs), _GRAPHS_AT_ONCE)):
                some = graphs[top : top + _GRAPHS_AT_ONCE].chosen(moved[term].selection())
                moved[term].with_learnt({}).taught(some).prepare(some, None, workers).diagonal(False)
            return share * moves
    return np.zeros(len(moves))


def _moved(kernels: Sequence[Kernel], axes: Sequence[_Axis], moves: Floats) -> list[Kernel]:
    values: list[dict[Variable, float]] = [{} for _ in kernels]
    for axis, move in zip(axes, moves, strict=True):
        values[axis.term][axis.variable] = axis.value(move)
    return [with_values(kernel, own) for kernel, own in zip(kernels, values, strict=True)]


class _Objective:
    """Minus the log of the marginal likelihood and the priors. It holds a matrix for each kernel, and two more."""

    def __init__(
        self, kernels: Sequence[Kernel], axes: Sequence[_Axis], graphs: GraphSet, targets: Floats, workers: Workers
    ) -> None:
        self.kernels, self.axes, self.graphs, self.workers = kernels, axes, graphs, workers
        self.targets = (targets - targets.mean(axis=0)) / (targets.var(axis=0).mean() or 1) ** 0.5
        self.variables = [[axis.variable for axis in axes if axis.term == term] for term in range(len(kernels))]
        # Each matrix is held over its scale, the mean of its diagonal.
        self.stack, self.scales = np.empty((len(kernels), len(graphs), len(graphs))), np.ones(len(kernels))
        for term, kernel in enumerate(kernels):
            if not self.variables[term]:
                self._fill(term, kernel)

    def __call__(self, moves: Floats) -> tuple[float, Floats]:
        kernels = _moved(self.kernels, self.axes, moves)
        prepared = {term: self._fill(term, kernels[term]) for term, own in enumerate(self.variables) if own}
        weights, noise, _ = learn_mixture(self.stack, self.targets, self.workers)
        loss, by_cell = self._loss(weights, noise)
        slopes = []
        for term, graphs in prepared.items():
            settings = kernels[term].normalize, self.variables[term], self.workers
            total, *by_variable = Gradient(graphs, graphs, *settings).contract(by_cell)
            of_scale = diagonal_stack(graphs, *settings)[1:].mean(axis=1) / self.scales[term]
            slopes.append(weights[term] / self.scales[term] * (by_variable - total * of_scale))
        rates = [axis.rate(move) for axis, move in zip(self.axes, moves, strict=True)]
        return loss + float(moves @ moves) / (2 * _SPREAD**2), np.concatenate(slopes) * rates + moves / _SPREAD**2

    def leave_one_out_error(self, moves: Floats) -> float:
        """The mean squared error of predicting each graph from the others."""
        for term, kernel in enumerate(_moved(self.kernels, self.axes, moves)):
            if self.variables[term]:
                self._fill(term, kernel)
        weights, noise, _ = learn_mixture(self.stack, self.targets, self.workers)
        _, held_out = fit_exact(
            lambda run: np.tensordot(weights, self.stack[:, run, : run.stop], 1), self.targets, noise, self.workers
        )
        return float(np.mean((held_out.means - self.targets) ** 2))

    def _fill(self, term: int, kernel: Kernel) -> Prepared:
        kernel = varying(kernel.with_learnt({}), self.variables[term])
        graphs = self.graphs.chosen(kernel.selection())
        prepared = kernel.taught(graphs).prepare(graphs, None, self.workers)
        Comparison.of(prepared, prepared, kernel.normalize).fill(self.stack[term], self.workers)
        self.scales[term] = (self.stack[term].diagonal() / len(graphs)).sum() or 1
        self.stack[term] /= self.scales[term]
        return prepared

    def _loss(self, weights: Floats, noise: float) -> tuple[float, Floats]:
        """Also gives its derivative by each cell of the covariance."""
        from scipy.linalg import lapack

        with single_threaded_blas:
            covariance = np.tensordot(weights, self.stack, 1) + OFFSET_VARIANCE
            np.einsum("ii->i", covariance)[:] += noise
            factor = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)[0]
            coefficients, columns = lapack.dpotrs(factor, self.targets, lower=True)[0], self.targets.shape[1]
            loss = (self.targets * coefficients).sum() / 2 + columns * np.log(factor.diagonal()).sum()
            by_cell = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
            by_cell += np.tril(by_cell, -1).T
            by_cell *= columns / 2
            by_cell -= coefficients @ coefficients.T / 2
        return loss + prior_loss(np.append(weights, noise)), by_cell.T


def _minimise(objective: _Objective, start: Floats, advance: Callable[..., None]) -> Floats:
    """The best point that was evaluated."""
    from scipy.optimize import minimize

    first_loss, first_slopes = objective(start)
    # L-BFGS-B's first step is the gradient itself, which this shortens to a length of 1.
    scale, tried, reached = float(np.linalg.norm(first_slopes)) or 1, [(first_loss, start)], [first_loss]

    def scaled(moves: Floats) -> tuple[float, Floats]:
        if np.array_equal(moves, start):
            return 0, first_slopes / scale
        try:
            loss, slopes = objective(moves)
        except (ValueError, OverflowError):
            # The kernel refuses this point, as where a sum over walks diverges. A high loss sends the search back.
            loss, slopes = first_loss + scale, np.zeros(len(moves))
        tried.append((loss, moves.copy()))
        advance()
        return (loss - first_loss) / scale, slopes / scale

    def stop_if_flat(moves: Any, /) -> None:
        reached.append(min(loss for loss, _ in tried))
        if len(reached) > 2 and reached[-3] - reached[-1] < 2 * _LEAST_GAIN:
            raise StopIteration

    options: Any = {"maxfun": _MOST_EVALUATIONS, "maxls": 5, "ftol": 0}
    bounds: Any = [axis.bounds for axis in objective.axes]
    minimize(scaled, start, jac=True, method="L-BFGS-B", bounds=bounds, callback=stop_if_flat, options=options)  # type: ignore[call-overload]
    advance(max(0, _MOST_EVALUATIONS - len(tried) + 1))
    return min(tried, key=lambda point: point[0])[1]
