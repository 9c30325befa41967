"""Whether two sets of graphs come from one distribution, by their maximum mean discrepancy.

The sets are pooled. With K the pooled Gram matrix less its diagonal, and z the 0/1 vector that marks one side of a
split, the statistic needs only zᵀ K z and the row sums of K. Both are summed from tiles or from features.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gk._utils import segments
from gk._utils.resources import require_memory
from gk._utils.stored import Stored
from gk._utils.validation import check_int
from gk._utils.workers import Workers, single_threaded_blas
from gk.engine.features import Csr
from gk.engine.scheduler import Comparison, Prepared, Tile
from gk.graphs import GraphSet
from gk.kernels import Kernel
from gk.kernels.reference import convert_sides
from gk_core.common import dispatch
from gk_core.common.arrays import Array, Floats

# So few graphs have few pairs, and some feature maps, such as those of long walks, cost far more than these.
_MOST_FOR_TILES = 2000
# BLAS needs blocks of about this side to run at full speed. A kernel's own tiles may be much smaller.
_LEAST_BLOCK_SIDE, _MOST_BLOCK_SIDE = 128, 1024
_SPLITS_PER_BLOCK = 1024
_SPLITS_PER_WORD = 32
# So many entries of a feature map stay in cache while all splits meet them.
_ENTRIES_PER_TASK = 2**16


@dataclass(frozen=True)
class Discrepancy(Stored):
    """What `gk.mmd` found. `null_values` holds MMD² for each random split of the pooled graphs."""

    value: float
    pvalue: float | None
    null_values: Floats

    def __repr__(self) -> str:
        test = "" if self.pvalue is None else f", p = {self.pvalue:.3g} from {len(self.null_values):,} permutations"
        return f"MMD² = {self.value:.6g}{test}"


def mmd(
    kernel: Kernel,
    A: Any,
    B: Any,
    permutations: int = 1000,
    random_state: int | None = 0,
    *,
    progress: bool | None = None,
) -> Discrepancy:
    """The squared maximum mean discrepancy between two sets of graphs, with a permutation test.

    MMD² is the mean of the kernel over pairs of different graphs within A, plus that within B, less twice its mean
    between A and B. This estimate is unbiased, so it may be below 0 for sets that are alike. No Gram matrix is held.
    The time is linear in the graphs for a kernel with a feature map, and otherwise quadratic.

    Parameters
    ----------
    kernel : Kernel
        It is used with its own `normalize` and `n_jobs`. Unless it is fitted, it learns from both sets together.
    A, B : graphs
        At least two graphs each, as a `GraphSet` or anything that `gk.as_graphs` takes.
    permutations : int
        How often the pooled graphs are split at random into sets of the same two sizes. 0 skips the test.
    random_state : int or None
        The seed of those splits. With a seed, the result is the same for any number of threads.
    progress : bool, optional
        Whether a long run shows a progress bar. By default it does in a terminal.

    Returns
    -------
    Discrepancy
        `value` is MMD², and `null_values` are those of the random splits. `pvalue` is the share of all splits, the
        given one included, that reach `value`. It is at least 1 / (permutations + 1), and None with no permutations.

    Examples
    --------
    >>> small, large = gk.synthetic_molecules(50, mean_size=15), gk.synthetic_molecules(50, mean_size=30)
    >>> gk.mmd(gk.WLAssignment(normalize=True), small, large, permutations=99).pvalue
    0.01
    """
    if not isinstance(kernel, Kernel):
        raise TypeError(f"mmd needs a gk kernel first, such as gk.NSPDK(), not a {type(kernel).__name__}.")
    permutations, workers = check_int("permutations", permutations), Workers(kernel.n_jobs, progress)
    random = np.random.default_rng(None if random_state is None else check_int("random_state", random_state))
    sets = list(convert_sides(kernel, A, B))
    for name, graphs in zip(("first", "second"), sets, strict=True):
        if len(graphs) < 2:
            raise ValueError(f"MMD needs at least 2 graphs in each set, but the {name} has {len(graphs)}.")
    # The sums of the larger side are found by subtraction, which would cost the smaller side its digits.
    sets.sort(key=len)
    pooled, sizes = GraphSet.concatenate(sets), (len(sets[0]), len(sets[1]))
    splits = _Splits(*sizes, permutations, random)
    prepared = kernel.taught(pooled).prepare(pooled, None, workers)
    postings = _postings(prepared, kernel.normalize) if len(pooled) > _MOST_FOR_TILES else None
    if postings is None:
        within, row_sums = _sum_tiles(Comparison.of(prepared, prepared, kernel.normalize), splits, workers)
    else:
        within, row_sums = _sum_features(*postings, splits, workers)
    values = _statistic(within, row_sums, splits, *sizes)
    # A split that differs from the given one only by the kernel's error, or by rounding, is a tie.
    error = max(prepared.slack, 1e-12) * np.abs(row_sums).mean() / len(pooled)
    pvalue = float(np.mean(values >= values[0] - error)) if permutations else None
    return Discrepancy(float(values[0]), pvalue, values[1:])


class _Splits:
    """A bit for each pooled graph and each split, set on the marked side. Split 0 is the given one."""

    def __init__(self, marked: int, others: int, permutations: int, random: np.random.Generator) -> None:
        self.graphs, self.count = marked + others, permutations + 1
        size = self.count * (self.graphs / 8 + 64)
        require_memory(size, f"Permuting {self.graphs:,} graphs {permutations:,} times", "Use fewer permutations.")
        self.bits = np.zeros((-(-self.count // _SPLITS_PER_WORD), self.graphs, _SPLITS_PER_WORD // 8), np.uint8)
        for split in range(self.count):
            chosen = random.choice(self.graphs, marked, replace=False, shuffle=False) if split else slice(marked)
            word, bit = divmod(split, _SPLITS_PER_WORD)
            self.bits[word, :, bit // 8][chosen] |= 1 << bit % 8

    def marks(self, first: int, graphs: slice) -> Floats:
        """Zeros and ones, with a row for each of these graphs and a column for each split of a block from `first`."""
        words = self.bits[first // _SPLITS_PER_WORD : (first + _SPLITS_PER_BLOCK) // _SPLITS_PER_WORD, graphs]
        count = min(_SPLITS_PER_BLOCK, self.count - first)
        return np.unpackbits(np.hstack(list(words)), axis=1, count=count, bitorder="little").astype(np.float64)

    def sums(self, values: Floats) -> Floats:
        """For each split, the sum of the marked graphs' values."""
        return dispatch.split_sums.marked_sums(values, self.bits)[: self.count]


def _sum_tiles(comparison: Comparison, splits: _Splits, workers: Workers) -> tuple[Floats, Floats]:
    """zᵀ K z for each split, and the row sums of K. Each block below the diagonal is computed once."""
    within, row_sums = np.zeros(splits.count), np.zeros(splits.graphs)

    def sum_block(block: Tile) -> tuple[Tile, Floats, Array, Array]:
        values = comparison.block(block)
        block.set_diagonal(values, no_diagonal)
        with np.errstate(over="ignore", invalid="ignore"):
            forms = [
                np.einsum("is,is->s", splits.marks(first, block.rows), values @ splits.marks(first, block.columns))
                for first in range(0, splits.count, _SPLITS_PER_BLOCK)
            ]
            return block, np.concatenate(forms), values.sum(axis=1), values.sum(axis=0)

    def add(result: tuple[Tile, Floats, Array, Array]) -> None:
        block, forms, by_row, by_column = result
        with np.errstate(over="ignore", invalid="ignore"):
            within[:] += 2 * forms
            row_sums[block.rows] += by_row
            row_sums[block.columns] += by_column

    no_diagonal = np.zeros(splits.graphs)
    side = min(max(comparison.block_side, _LEAST_BLOCK_SIDE), _MOST_BLOCK_SIDE)
    # For a single block too, since threads within BLAS could change the order of its sums.
    with single_threaded_blas:
        workers.each("MMD", sum_block, comparison.tiles((side, side)), add, lookahead=4)
    return within, row_sums


def _postings(prepared: Prepared, normalize: Any) -> tuple[Csr, Floats | None] | None:
    """The feature map with a row for each feature, and each graph's divisor; or None if it cannot be had."""
    try:
        divisors, features = prepared.feature_divisors(normalize), prepared.feature_map()
        return features.transposed(), divisors
    except (ValueError, MemoryError):
        return None


def _sum_features(postings: Csr, divisors: Floats | None, splits: _Splits, workers: Workers) -> tuple[Floats, Floats]:
    """As `_sum_tiles`. With its diagonal, zᵀ K z is the squared norm of the sum of the marked graphs' features."""
    core, frequencies = dispatch.split_sums, np.diff(postings[0])
    if divisors is not None:
        postings[2][:] /= divisors[postings[1]]
    # A feature of one graph alone adds only to the diagonal.
    shared = np.flatnonzero(frequencies > 1)
    diagonal, row_sums = core.gram_sums(postings, shared, splits.graphs)
    within = -splits.sums(diagonal)

    def add(norms: Floats) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            within[:] += norms[: splits.count]

    tasks = [shared[run] for run in segments.batches(frequencies[shared], _ENTRIES_PER_TASK)]
    workers.each("MMD", lambda features: core.squared_norms(postings, features, splits.bits), tasks, add)
    return within, row_sums


def _statistic(within: Floats, row_sums: Floats, splits: _Splits, marked: int, others: int) -> Floats:
    """MMD² for each split."""
    with np.errstate(over="ignore", invalid="ignore"):
        between = splits.sums(row_sums) - within
        within_others = row_sums.sum() - 2 * between - within
        values = within / (marked * (marked - 1)) + within_others / (others * (others - 1))
        values -= 2 * between / (marked * others)
    if not np.isfinite(values).all():
        raise OverflowError("The sums of the kernel's values are too large for float64. Use normalize=True.")
    return np.asarray(values)
