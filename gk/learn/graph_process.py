"""The Gaussian process on graphs: it weighs some kernels on a sample, then learns from all graphs with their sum."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from gk._utils import segments
from gk._utils.resources import require_memory
from gk._utils.stored import Stored
from gk._utils.workers import Workers
from gk.engine.scheduler import Comparison, Tile
from gk.engine.slopes import Variable
from gk.graphs import GraphSet
from gk.kernels import Kernel
from gk.kernels.composite import Sum
from gk.kernels.reference import Reference
from gk.learn.gaussian_process import HeldOut, Posterior, fit_approximate, fit_exact, most_informative
from gk.learn.likelihood import learn_mixture
from gk.learn.tuning import tuned
from gk_core.common.arrays import Array, Floats, Offsets

# Each of these trades accuracy against a cost that grows with its cube or square.
MOST_WEIGHED = 1500  # The graphs on which the kernels are weighed.
MOST_EXACT = 12_000  # An exact solve holds 4 bytes for each pair of graphs.
INDUCING = 5000  # The graphs through which more than that are approximated.
_MOST_TAUGHT = 20_000  # The graphs from which kernels take their widths and scales.
_MOST_RANKED = 4000  # The graphs of a pool whose covariances `suggest` holds at once.
# A kernel that explains less than this share of what all explain together is dropped, which saves its time.
_LEAST_SHARE = 0.004
CELLS_AT_ONCE = 2e7


class Term(NamedTuple):
    """A kernel with what it learnt from the graphs, its weight, and the variables that are to be tuned."""

    kernel: Kernel
    learnt: dict[str, Any]
    weight: float = 1
    variables: Sequence[Variable] = ()


class GraphProcess(Stored):
    """`kernel` is the prior covariance of the standardised targets, and is fitted to the `posterior`'s basis.

    `basis` has those graphs' places among the `count` training graphs. If `thinned`, the others were not used.
    """

    def __init__(self, kernel: Kernel, posterior: Posterior, basis: Offsets, count: int, thinned: bool = False) -> None:
        self.kernel, self.posterior, self.basis, self.count = kernel, posterior, basis, count
        self.thinned = thinned

    @classmethod
    def fit(
        cls, terms: Sequence[Term], graphs: GraphSet, targets: Floats, strata: Offsets, workers: Workers
    ) -> tuple[Self, HeldOut]:
        """Samples of the graphs take equally many from each of the `strata` where they can, so rare classes count."""
        sample = even_sample(strata, MOST_WEIGHED)
        if any(variables := [term.variables for term in terms]):
            kernels = [term.kernel.with_learnt(term.learnt) for term in terms]
            terms = teach(tuned(kernels, variables, graphs, targets, sample, workers), graphs)
        terms, noise = weigh(terms, graphs[sample], targets[sample], workers)
        kernel = weighted_sum(terms, workers)
        # Where one class is nearly all, an exact solve on the others and a part of it beats an approximation on all.
        if len(graphs) <= MOST_EXACT or len(graphs) - np.bincount(strata).max() in range(1, MOST_EXACT // 2):
            return cls.exact(kernel, noise, graphs, even_sample(strata, MOST_EXACT), targets, workers)
        return cls._approximate(kernel, noise, graphs.chosen(kernel.selection()), targets, workers)

    @classmethod
    def exact(
        cls, kernel: Kernel, noise: float, graphs: GraphSet, basis: Offsets, targets: Floats, workers: Workers
    ) -> tuple[Self, HeldOut]:
        """Learns only from the graphs in `basis`. `kernel` has learnt its parameters."""
        require_memory(6.0 * len(basis) ** 2, f"Learning from {len(basis):,} graphs", "Use fewer.")
        reference = Reference(
            kernel, (graphs if len(basis) == len(graphs) else graphs[basis]).chosen(kernel.selection())
        )
        rows = partial(_lower_rows, reference.compare(reference.graphs, False, workers), workers)
        posterior, held_out = fit_exact(rows, targets[basis], noise, workers)
        process = cls(
            kernel.with_learnt({}).adopt(reference), posterior, basis, len(graphs), thinned=len(basis) < len(graphs)
        )
        return process, held_out._replace(items=basis)

    @classmethod
    def _approximate(
        cls, kernel: Kernel, noise: float, graphs: GraphSet, targets: Floats, workers: Workers
    ) -> tuple[Self, HeldOut]:
        """The basis is drawn without regard to class. Its graphs are predicted best, which would skew calibration."""
        require_memory(24.0 * INDUCING**2, f"Learning from {len(graphs):,} graphs", "Free some memory.")
        basis = even_sample(np.zeros(len(graphs), np.int64), INDUCING)
        reference = Reference(kernel, graphs[basis])
        posterior, held_out = fit_approximate(
            lambda items: _cross(reference, graphs[items], workers), basis, targets, noise, workers
        )
        return cls(kernel.with_learnt({}).adopt(reference), posterior, basis, len(graphs)), held_out

    def describe(self) -> str:
        if self.thinned:
            return f"Learnt from {self.count:,} graphs approximately, thinned to {len(self.basis):,} by class"
        method = "exactly" if len(self.basis) == self.count else f"approximately, through {len(self.basis):,} of them"
        return f"Learnt from {self.count:,} graphs {method}"

    def predict(self, graphs: GraphSet, workers: Workers, with_variances: bool = False) -> tuple[Floats, Floats]:
        """The means, with a column for each target; and if asked for, the variances of new measurements."""
        means, variances = np.empty((len(graphs), self.posterior.coefficients.shape[1])), np.zeros(len(graphs))
        for run, cross, prior in self._crosses(graphs, workers):
            means[run] = self.posterior.means(cross)
            if with_variances:
                variances[run] = self.posterior.variances(cross, prior, workers)
        return means, variances

    def suggest(self, pool: GraphSet, count: int, interest: Floats | None, workers: Workers) -> Offsets:
        """A large pool is sampled, and a large count is shared out among parts of the sample."""
        parts = -(-4 * count // _MOST_RANKED)
        order, picks = np.random.default_rng(0).permutation(len(pool))[: parts * _MOST_RANKED], []
        for part in range(parts):
            members = np.sort(order[part::parts])
            graphs = pool[members].chosen(self.kernel.selection())
            cross, _ = _cross(self.kernel.reference(), graphs, workers)
            prior = Reference(self.kernel.reference().kernel, graphs).matrix(graphs, False, workers)
            left, share = self.posterior.covariances(cross, prior, workers), len(range(part, count, parts))
            weights = None if interest is None else interest[members]
            picks.append(members[most_informative(left, self.posterior.noise, share, weights)])
        return np.concatenate([np.empty(0, np.int64), *picks])

    def _crosses(self, graphs: GraphSet, workers: Workers) -> Iterator[tuple[slice, Floats, Floats]]:
        reference, graphs = self.kernel.reference(), graphs.chosen(self.kernel.selection())
        runs = segments.batches(len(reference.graphs) + 20.0 * graphs.sizes, CELLS_AT_ONCE)
        with workers.bar("Predicting", len(runs)) as advance:
            for run in runs:
                yield run, *_cross(reference, graphs[run], workers)
                advance()


def teach(kernels: Sequence[Kernel], graphs: GraphSet) -> list[Term]:
    some = graphs[:: -(-len(graphs) // _MOST_TAUGHT)]
    return [Term(kernel, kernel.learn(some.chosen(kernel.selection()))) for kernel in kernels]


def weigh(terms: Sequence[Term], graphs: GraphSet, targets: Floats, workers: Workers) -> tuple[list[Term], float]:
    """The terms that matter, the most important first, with their weights; and the variance of the noise."""
    stack, scales = np.empty((len(terms), len(graphs), len(graphs)), np.float32), np.ones(len(terms))
    with workers.bar("Kernels", len(terms)) as advance:
        for index, (kernel, learnt, *_) in enumerate(terms):
            seen = graphs.chosen(kernel.selection())
            matrix = Reference(kernel.with_learnt(learnt), seen).matrix(seen, kernel.normalize, workers.quiet())
            scales[index] = (matrix.diagonal() / len(graphs)).sum() or 1
            np.divide(matrix, scales[index], out=stack[index], casting="same_kind")
            advance()
    # A sample that favours rare classes has a larger variance than the whole.
    spread = targets.var(axis=0).mean() or 1
    weights, noise, freedom = learn_mixture(stack, (targets - targets.mean(axis=0)) / spread**0.5, workers)
    kept = [
        index for index in np.argsort(-freedom) if freedom[index] >= min(_LEAST_SHARE * freedom.sum(), freedom.max())
    ]
    return [terms[index]._replace(weight=float(f"{weights[index] / scales[index]:.3g}")) for index in kept], noise


def weighted_sum(terms: Sequence[Term], workers: Workers) -> Kernel:
    """An ordinary sum that holds what its terms have learnt."""
    kernel, learnt, weight, _ = terms[0]
    if len(terms) == 1:
        kernel, learnt = Sum(kernel, None, weight), {"learnt_": [learnt]}
    for term in terms[1:]:
        kernel, learnt, weight = Sum(kernel, term.kernel, weight, term.weight), {"learnt_": [learnt, term.learnt]}, 1
    return kernel.set_params(n_jobs=workers.n_jobs).with_learnt(learnt)


def even_sample(strata: Offsets, size: int) -> Offsets:
    """Sorted indices of at most `size` items, drawn in turn from each stratum that has any left."""
    shuffled = np.random.default_rng(0).permutation(len(strata))
    order = shuffled[strata[shuffled].argsort(kind="stable")]
    turns = np.arange(len(order)) - strata[order].searchsorted(strata[order])
    return np.sort(order[turns.argsort(kind="stable")[:size]])


def _cross(reference: Reference, graphs: GraphSet, workers: Workers) -> tuple[Floats, Floats]:
    """The graphs' values with those of the reference, and each with itself."""
    quiet, cross = workers.quiet(), np.empty((len(graphs), len(reference.graphs)))
    rows = reference.prepare_rows(graphs, quiet)
    Comparison.of(rows, reference.prepared(quiet), False).fill(cross, quiet)
    return cross, rows.diagonal(False)


def _lower_rows(comparison: Comparison, workers: Workers, run: slice) -> Array:
    rows = np.zeros((run.stop - run.start, run.stop))

    def fill(tile: Tile) -> None:
        comparison.store(tile, rows, tile.rows.start - run.start, tile.columns.start)

    workers.quiet().each("", fill, comparison.tiles(within=Tile(run, slice(0, run.stop), lower=True)))
    return rows
