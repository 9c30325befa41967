"""The Gaussian process on the labelled nodes of a network, for a mix of kernels.

Its prior mean is 0 and it has no offset, so scores fade far from the labels and do not fall back on the largest class.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from gk._utils import segments
from gk._utils.workers import Workers
from gk.learn.gaussian_process import HeldOut, Posterior, fit_exact
from gk.learn.likelihood import OFFSET_VARIANCE
from gk.learn.targets import PartialLabels
from gk.networks.base import NodeKernel, NodeSum, require_finite
from gk.networks.hops import Hops
from gk.networks.kernels import Smoothed
from gk.networks.network import Network
from gk.networks.operators import Apply, Operator, Precision, random_signs
from gk.nodes.iterative import conjugate_gradients, low_rank_factor
from gk_core.common.arrays import Array, Flags, Floats, Offsets

# A mix lists kernels with shares that sum to 1. Each is first scaled to a mean diagonal of 1 on the labelled nodes.
Mix: TypeAlias = Sequence[tuple[float, NodeKernel]]

MOST_EXACT_LABELS = 6000
# The multiplications that may go into forming the matrices of kernels that are series.
MOST_WORK = 6e9
_MOST_PAIRS = 1e9  # Of a node and a label, for which a radial kernel is evaluated in full.
_MOST_HELD_OUT = 5000
_RANK, _MOST_FACTOR_CELLS = 256, 30_000_000  # These limit the factor that preconditions the iterations.
# Inputs within this factor of 1 are computed in float32. A wider range risks overflow in products of kernels.
_FLOAT32_SCALE = 1e6


class NodeProcess:
    """Solves directly where the kernels' matrices between the labelled nodes are affordable, and otherwise iterates.

    `kernel` is the user's, if there is one. Its diagonal is then never estimated.
    """

    def __init__(self, network: Network, known: PartialLabels, kernel: NodeKernel | None, workers: Workers) -> None:
        self.network, self.known, self.workers = network, known, workers
        landmarks = _landmarks(len(network), len(known.labelled))
        tol, probes = (1e-4, 64) if network.adjacency.nnz < 1e5 else (1e-3, 32)
        self.precision = Precision(tol, _float_type(network, kernel), workers, 0 if kernel else probes, landmarks)
        self._operators: dict[NodeKernel, Operator] = {}
        self._scales: dict[NodeKernel, float] = {}
        self._blocks: dict[NodeKernel, Array] = {}

    def operator(self, kernel: NodeKernel) -> Operator:
        if kernel not in self._operators:
            self._operators[kernel] = kernel.bound(self.network, self.precision)
        return self._operators[kernel]

    def keep_only(self, mix: Mix) -> None:
        """Frees what the other kernels hold."""
        kept = [kernel for _, kernel in mix]
        self._operators = {kernel: self.operator(kernel) for kernel in kept}
        self._blocks = {kernel: self._blocks[kernel] for kernel in kept if kernel in self._blocks}
        for key in self.precision.shared.keys() - set(kept):
            del self.precision.shared[key]

    def learn_from_all_nodes(self) -> None:
        """Prepares for fits on every node, which may be too many to evaluate a radial kernel in full."""
        landmarks = _landmarks(len(self.network), len(self.network))
        if landmarks != self.precision.landmarks:
            self.precision = replace(self.precision, landmarks=landmarks)
            self._operators = {kernel: kept for kernel, kept in self._operators.items() if not isinstance(kernel, Hops)}

    def affordable(self, kernels: Sequence[NodeKernel], columns_a_class: int) -> float:
        """For how many nodes the kernels' matrices may be formed. Iterating would cost some columns for each class."""
        cost = sum(self.operator(kernel).cost for kernel in kernels)
        return max(MOST_WORK / max(cost, 1), columns_a_class * len(self.known.classes), 40)

    def is_exact(self, mix: Mix) -> bool:
        missing = [kernel for _, kernel in mix if kernel not in self._blocks]
        # The block of a radial kernel is exact, so it would not match scores that come through landmarks.
        blocks_match = not self.precision.landmarks or all(self.operator(kernel).cost for _, kernel in mix)
        return blocks_match and len(self.known.labelled) <= min(MOST_EXACT_LABELS, self.affordable(missing, 30))

    def block(self, kernel: NodeKernel, sample: Offsets | None = None) -> Array:
        """The scaled kernel between the labelled nodes, or a `sample` of their places."""
        whole = sample is None or len(sample) == len(self.known.labelled)
        if whole and kernel in self._blocks:
            return self._blocks[kernel]
        nodes = self.known.labelled if whole else self.known.labelled[sample]
        block = require_finite(self.operator(kernel).block(nodes, self.precision))
        block *= self._scales.setdefault(kernel, _inverse(block.diagonal().mean(dtype=np.float64)))
        if whole:
            self._blocks[kernel] = block
        return block

    def scale(self, kernel: NodeKernel) -> float:
        """Where no block has told it, the mean diagonal is estimated from random signs (Hutchinson's estimator)."""
        if kernel not in self._scales:
            operator, nodes = self.operator(kernel), self.known.labelled
            if kernel.normalize or not operator.cost:
                mean = operator.diagonal()[nodes].mean()
            else:
                signs: Array = random_signs(len(nodes), 8).astype(self.precision.dtype)
                mean = (signs * operator.among(nodes)(signs)).sum(dtype=np.float64) / len(nodes)
            self._scales[kernel] = _inverse(mean)
        return self._scales[kernel]

    def fit(self, mix: Mix, ridge: float) -> tuple[Floats, Offsets, Floats]:
        """The coefficients; the places of some labelled nodes; and their scores from fits that left them out."""
        targets = self.known.one_hot
        if self.is_exact(mix):
            posterior, held_out = self.solve([(share, self.block(kernel)) for share, kernel in mix], targets, ridge)
            return posterior.coefficients, held_out.items, held_out.means
        # Both fits share each pass over the network.
        held, classes = self.held_out(), targets.shape[1]
        weights = np.column_stack([np.ones(len(held)), ~held]) / ridge
        coefficients, fitted = self.iterate(mix, self.known.labelled, targets, weights)
        return coefficients[:, :classes], np.flatnonzero(held), fitted[held, classes:]

    def held_out(self) -> Flags:
        """A fifth of the labelled nodes, or a smaller share of very many."""
        count = len(self.known.labelled)
        return np.asarray(np.random.default_rng(0).permutation(count) < min(-(-count // 5), _MOST_HELD_OUT))

    def solve(self, blocks: Sequence[tuple[float, Array]], targets: Floats, ridge: float) -> tuple[Posterior, HeldOut]:
        def lower_rows(run: slice) -> Floats:
            # The process adds its offset back.
            start = np.full((run.stop - run.start, run.stop), -OFFSET_VARIANCE)
            return sum((share * block[run, : run.stop] for share, block in blocks), start)

        return fit_exact(lower_rows, targets, ridge, self.workers)

    def iterate(
        self, mix: Mix, nodes: Offsets, targets: Floats, weights: Floats, steps: int | None = None
    ) -> tuple[Floats, Floats]:
        """The coefficients and scores of `nodes`, as in `conjugate_gradients`."""
        terms = [(share * self.scale(kernel), self.operator(kernel).among(nodes), kernel) for share, kernel in mix]

        def product(terms: list[tuple[float, Apply, NodeKernel]], values: Array) -> Array:
            columns: Array = values.astype(self.precision.dtype, copy=False)
            return require_finite(np.asarray(sum(weight * apply(columns) for weight, apply, _ in terms)))

        # Kernels on features have some very large eigenvalues. A series is too dear to probe for more than the first.
        factors: list[Array] = [np.zeros((len(nodes), 0), self.precision.dtype)]
        if direct := [term for term in terms if not self.operator(term[2]).cost]:
            probes = random_signs(len(nodes), max(1, min(_RANK, len(nodes) // 4, _MOST_FACTOR_CELLS // len(nodes))))
            factors.append(low_rank_factor(probes, product(direct, probes)))
        if smoothed := [term for term in terms if isinstance(term[2], Smoothed)]:
            ones = np.ones((len(nodes), 1), np.float32)
            factors.append(low_rank_factor(ones, product(smoothed, ones)))
        return conjugate_gradients(partial(product, terms), np.hstack(factors), targets, weights, self.workers, steps)

    def scores(self, mix: Mix, nodes: Offsets, coefficients: Floats) -> Floats:
        """The scores of all nodes."""
        terms = (self._spread(self.operator(kernel), share, kernel, nodes, coefficients) for share, kernel in mix)
        return require_finite(sum(terms, np.zeros((len(self.network), coefficients.shape[1]))))

    def refined_scores(self, mix: Mix, nodes: Offsets, coefficients: Floats) -> tuple[Floats, Floats]:
        """Also estimates each node's error from cutting the kernels' series short.

        Far from the labels, a uniform bound would be much larger than both the scores and their true errors. So the
        scores are computed again with longer series, and the change is taken as the error.
        """
        finer = replace(self.precision, tol=self.precision.tol / 100)
        scores, changes = np.zeros((2, len(self.network), coefficients.shape[1]))
        for share, kernel in mix:
            term = self._spread(self.operator(kernel), share, kernel, nodes, coefficients)
            if self.operator(kernel).cost:
                rough, term = term, self._spread(kernel.bound(self.network, finer), share, kernel, nodes, coefficients)
                changes += term - rough
            scores += term
        return require_finite(scores), abs(changes).max(axis=1)

    def _spread(self, operator: Operator, share: float, kernel: NodeKernel, nodes: Offsets, values: Floats) -> Array:
        return operator.spread(nodes, (share * self.scale(kernel) * values).astype(self.precision.dtype))


def parts_of(kernel: NodeKernel) -> list[object]:
    return [kernel, *kernel.get_params().values()]


def _landmarks(nodes: int, labels: int) -> int:
    """Through how many nodes a radial kernel is approximated, or 0 if it can be evaluated in full."""
    if labels <= MOST_EXACT_LABELS and labels * nodes <= _MOST_PAIRS:
        return 0
    return int(np.clip(_MOST_PAIRS / 5 / nodes, 256, 1500))


def _inverse(mean: float) -> float:
    return 1 / float(mean) if require_finite(np.array(mean)) > 0 else 1


def _float_type(network: Network, kernel: NodeKernel | None) -> type:
    """float32 is faster, but the products of very large or very small inputs would leave its range."""
    sizes = [network.adjacency.data]
    if kernel is not None:
        sizes += [np.array([w for w, _ in part.terms()]) for part in parts_of(kernel) if isinstance(part, NodeSum)]
        if network.features is not None:
            sizes.append(segments.reduce(np.maximum, abs(network.features.data), network.features.indptr))
    extreme = any(((size > _FLOAT32_SCALE) | ((size > 0) & (size < 1 / _FLOAT32_SCALE))).any() for size in sizes)
    return np.float64 if extreme else np.float32
