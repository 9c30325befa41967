"""Cuts a Gram matrix into tiles, and fills them in parallel."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike

from gk._utils.validation import check_normalize
from gk._utils.workers import Workers
from gk_core.common import dispatch
from gk_core.common.arrays import Array, Floats, Reals
from gk_core.gram.tiles import Operation

if TYPE_CHECKING:
    from gk.engine.features import Features
    from gk.engine.slopes import SlopeTiles, Variable

_LARGEST_BLOCK = 4096
_STRIP = (256, 65536)


class Tile(NamedTuple):
    """A block of the matrix. If `lower`, the matrix is symmetric and cells above its diagonal are not read."""

    rows: slice
    columns: slice
    lower: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    def set_diagonal(self, values: Reals, self_values: Floats) -> None:
        """Fills the cells that compare a graph with itself."""
        first, last = max(self.rows.start, self.columns.start), min(self.rows.stop, self.columns.stop)
        if self.lower and first < last:
            corner = values[first - self.rows.start :, first - self.columns.start :]
            np.einsum("ii->i", corner[: last - first, : last - first])[:] = self_values[first:last]


def cut(block: Tile, height: int, width: int) -> list[Tile]:
    """Tiles that cover a block, or only its part of the lower triangle if it is `lower`."""
    all_rows, columns, lower = block
    tiles = []
    for top in range(all_rows.start, all_rows.stop, height):
        rows = slice(top, min(top + height, all_rows.stop))
        end = min(rows.stop, columns.stop) if lower else columns.stop
        tiles += [Tile(rows, slice(left, min(left + width, end)), lower) for left in range(columns.start, end, width)]
    return tiles


def mirror(matrix: Reals) -> None:
    """Copies the lower triangle of a square matrix over the upper, in strips that stay in the cache."""
    for top in range(0, len(matrix), 256):
        dispatch.tiles.mirror(matrix, top, min(top + 256, len(matrix)), 0, len(matrix))


class Step(NamedTuple):
    """One operation on a tile's values, with a number for every row and column. `gk_core.gram.tiles` defines them."""

    operation: Operation
    rows: Floats
    columns: Floats
    slack: float
    width: float = 1


class TileSource(Protocol):
    """Computes any tile between two prepared sets, without the GIL and from any thread."""

    @property
    def tile_shape(self) -> tuple[int, int]: ...

    def __call__(self, tile: Tile) -> Reals: ...


class Prepared(ABC):
    """What a kernel computes once for each graph.

    The kernel's value is a tile's value over the `divisors` of its two graphs, if there are any.
    `self_values` is the diagonal of the tiles.
    """

    self_values: Floats
    divisors: Floats | None = None
    # How far error may move the normalised value of equal graphs from 1. Values this near are set to 1.
    slack: float = 1e-15
    # Whether computing a value again, to the same bits, costs less than a scattered write to disk.
    cheap: bool = False

    @abstractmethod
    def against(self, columns: Self) -> TileSource:
        """The tiles with these graphs as rows. They were prepared with `columns` as reference, or are it."""

    def slopes_against(self, columns: Self, variables: Sequence["Variable"], workers: Workers) -> "SlopeTiles":
        """As `against(columns)`, but each tile is a stack: the values, then their derivative by each of `variables`.

        A kernel gets `gradient` and tuning by naming parameters in `Kernel.differentiable`, and defining this and
        `self_slopes`. Normalisation, sums and the like are done elsewhere, and `divisors` count as constants.
        `gk.kernels.graph_hopper` is a short example. `workers` are for whatever must be done before the first tile.

        `variables` is any non-empty selection, in any order, of such as these:

        - `Variable("stop")`, for a number, also one that was learnt as `decay_` is;
        - `Variable("stop", "C")`, for one entry of a mapping by label, where `by_label_slopes` helps;
        - `Variable("node_kernel__charge__mismatch")`, for a base kernel. `BoundBaseKernel.owns` tells whose it is, and
          `slope` or `slope_tables` evaluates it. A base kernel with such a variable is never `is_indicator`, and its
          `kinds` keep apart only items whose slopes are 0 too.
        """
        raise NotImplementedError

    def self_slopes(self, variables: Sequence["Variable"], workers: Workers) -> Floats:
        """The derivatives of `self_values`, with a row for each of `variables`, computed on the `workers`."""
        raise NotImplementedError

    def index(self) -> None:  # noqa: B027
        """Does now whatever `against` would do once for these graphs as columns."""

    def evidence(self) -> Iterator[Array]:
        """Arrays that change if the values do although the graphs and parameters look the same.

        These are each graph's value with itself, and all that each base kernel bound to the graphs reads.
        """
        yield self.self_values
        for value in vars(self).values():
            yield from getattr(value, "inputs", ())

    def feature_map(self) -> "Features":
        """The `Features` whose dot products are the tiles' values."""
        raise ValueError("This kernel has no finite feature map with these parameters. Use gk.Nystroem.")

    def feature_divisors(self, normalize: Any) -> Floats | None:
        """What each graph's features are divided by under `normalize`."""
        if check_normalize(normalize) == "tanimoto":
            raise ValueError("A Tanimoto kernel has no finite feature map. Use normalize=True, or gk.Nystroem.")
        return self.divisors_for(bool(normalize))

    def diagonal(self, normalize: Any) -> Floats:
        """The kernel's value of each graph with itself, under `normalize`."""
        if check_normalize(normalize):
            return (self.self_values > 0).astype(np.float64)
        divisors = self.divisors_for(False)
        return self.self_values.copy() if divisors is None else self.self_values / divisors / divisors

    def steps(self, columns: Self, normalize: Any) -> list[Step]:
        """What turns the values of `against(columns)` into the kernel's, under `normalize`."""
        tanimoto, slack = check_normalize(normalize) == "tanimoto", max(self.slack, columns.slack)
        cosine = bool(normalize) and not tanimoto
        by_row, by_column = self.divisors_for(cosine), columns.divisors_for(cosine)
        steps = []
        if by_row is not None and by_column is not None:
            steps.append(Step(Operation.DIVIDE, by_row, by_column, slack if cosine else 0))
        if tanimoto:
            steps.append(Step(Operation.TANIMOTO, self._half_diagonal, columns._half_diagonal, slack))
        return steps

    def divisors_for(self, normalize: bool) -> Floats | None:
        """What each graph's values are divided by: with `normalize` its norm, and otherwise `divisors`."""
        if not normalize:
            return self.divisors
        return self._norms

    @cached_property
    def _half_diagonal(self) -> Floats:
        return _finite(self.diagonal(False)) / 2

    @cached_property
    def _norms(self) -> Floats:
        # Dividing by infinity gives the 0 that is due where a graph has no similarity to itself.
        return np.sqrt(np.where(_finite(self.self_values) > 0, self.self_values, np.inf))


def _finite(self_values: Floats) -> Floats:
    if not (finite := np.isfinite(self_values)).all():
        raise OverflowError(
            f"In graph {finite.argmin()}: its value with itself is too large for float64, so it cannot be normalised. "
            "Scale down its vectors or weights, or use another kernel."
        )
    return self_values


@dataclass
class Comparison:
    """The finished values of a kernel between two sets, tile by tile."""

    source: TileSource
    shape: tuple[int, int]
    symmetric: bool
    cheap: bool
    steps: list[Step]

    @classmethod
    def of(cls, rows: Prepared, columns: Prepared, normalize: Any) -> Self:
        shape = len(rows.self_values), len(columns.self_values)
        steps = rows.steps(columns, normalize)
        return cls(rows.against(columns), shape, rows is columns, rows.cheap and columns.cheap, steps)

    def tiles(self, tile_shape: tuple[int, int] | None = None, within: Tile | None = None) -> list[Tile]:
        """Tiles that cover the matrix or a block of it; if it is symmetric, only the lower triangle."""
        height, width = tile_shape or self.tile_shape
        return cut(within or Tile(slice(0, self.shape[0]), slice(0, self.shape[1]), self.symmetric), height, width)

    @cached_property
    def tile_shape(self) -> tuple[int, int]:
        return self.source.tile_shape

    @property
    def block_side(self) -> int:
        """A block is a square of some tiles: the unit that is saved, or sent by a cluster."""
        return min(_LARGEST_BLOCK, 3 * math.isqrt(math.prod(self.tile_shape)))

    def blocks(self) -> list[Tile]:
        """Squares of the lower triangle; or, if values are cheap, strips of whole rows, which are written in order."""
        if self.cheap:
            return self.tiles(_STRIP, Tile(slice(0, self.shape[0]), slice(0, self.shape[1])))
        return self.tiles((self.block_side, self.block_side))

    def block(self, block: Tile, dtype: DTypeLike = np.float64) -> Reals:
        """Cells above the diagonal of a symmetric matrix are 0."""
        out: Reals = (np.zeros if block.lower else np.empty)(block.shape, dtype)
        for tile in self.tiles(within=block):
            self.store(tile, out, tile.rows.start - block.rows.start, tile.columns.start - block.columns.start)
        return out

    def square_block(self, block: Tile, dtype: DTypeLike) -> Reals:
        """One of `blocks`, whole even if it lies on the diagonal."""
        out = self.block(block, dtype)
        if block.lower and block.rows == block.columns:
            mirror(out)
        return out

    def store(self, tile: Tile, out: Reals, top: int, left: int) -> None:
        """Computes a tile into `out`, with its corner at (top, left)."""
        origin = tile.rows.start, tile.columns.start
        overhang = origin[0] - origin[1] if tile.lower else tile.shape[1]
        if dispatch.tiles.store(self.source(tile), out, (top, left), overhang, self.steps, origin):
            raise OverflowError(f"Some values of the kernel are too large for {out.dtype}. Use normalize=True.")

    def fill(self, out: Reals, workers: Workers) -> None:
        def fill_tile(tile: Tile) -> None:
            rows, columns, _ = tile
            self.store(tile, out, rows.start, columns.start)
            if self.symmetric:
                dispatch.tiles.mirror(out, rows.start, rows.stop, columns.start, columns.stop)

        workers.each("Gram matrix", fill_tile, self.tiles())
