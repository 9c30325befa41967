"""Tiles of values with their derivatives, and the chain rule through the normalisations.

A *slope* is a derivative by one `Variable`. A *stack* is an array whose first entry holds values, and whose further
entries hold their slopes, in the order of the variables. `Prepared.slopes_against` is where stacks come from.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from gk._utils.validation import check_normalize
from gk._utils.workers import Workers
from gk.engine.scheduler import Comparison, Prepared, Step, Tile, cut, mirror
from gk_core.common import dispatch
from gk_core.common.arrays import Floats
from gk_core.gram.tiles import Operation

Result = TypeVar("Result")

_MOST_CELLS = 2**18  # in one stack, so that the passes of the chain rule stay in cache


class Variable(NamedTuple):
    """One number among a kernel's parameters: a `name` in `get_params`, with a `label` if that is a mapping."""

    name: str
    label: Hashable = ...

    def within(self, part: str) -> Self | None:
        """The same number as the parameter called `part` names it, or None if it is not one of that part's."""
        inner = self.name.removeprefix(f"{part}__")
        return None if inner == self.name else self._replace(name=inner)


def variables_within(part: str, variables: Sequence[Variable]) -> tuple[list[int], list[Variable]]:
    """The places in a stack of the values and of the slopes by one part's variables, and those as it names them."""
    own = {place: inner for place, variable in enumerate(variables, 1) if (inner := variable.within(part))}
    return [0, *own], list(own.values())


@dataclass(frozen=True)
class SlopeTiles:
    """`stack` computes a new array of shape (1 + variables, *tile.shape) for any tile, from any thread.

    It is fastest on tiles of about `tile_shape`. If a tile is `lower`, only the cells below the diagonal are read.
    """

    stack: Callable[[Tile], Floats]
    tile_shape: tuple[int, int]


def finished_slopes(
    rows: Prepared, columns: Prepared, normalize: Any, variables: Sequence[Variable], workers: Workers
) -> SlopeTiles:
    """The stacks of the kernel's own values, under `normalize`."""
    if not variables:
        comparison = Comparison.of(rows, columns, normalize)
        return SlopeTiles(lambda tile: comparison.block(tile)[np.newaxis], comparison.tile_shape)  # type: ignore[arg-type, return-value]
    source, steps = rows.slopes_against(columns, variables, workers), Prepared.steps(rows, columns, normalize)
    cosine = check_normalize(normalize) is True
    if cosine:
        by_row, by_column = both_sides(rows, columns, lambda side: _slopes_of_log_norms(side, variables, workers))
    elif normalize:
        by_row, by_column = both_sides(rows, columns, lambda side: diagonal_stack(side, False, variables, workers)[1:])

    def stack(tile: Tile) -> Floats:
        out = source.stack(tile)
        for step in steps:
            a, b, slopes = step.rows[tile.rows, np.newaxis], step.columns[tile.columns], out[1:]
            if step.operation == Operation.DIVIDE:
                apply_step(step, out[0], tile)
                slopes /= a * b
                if cosine:
                    slopes -= out[0] * outer_sum(by_row, by_column, tile)
            else:
                half_totals = (a + b) - out[0] / 2
                apply_step(step, out[0], tile)
                slopes -= out[0] * (outer_sum(by_row, by_column, tile) - slopes)
                slopes *= 0.5 / np.where(half_totals > 0, half_totals, np.inf)
        return out

    return SlopeTiles(stack, source.tile_shape)


def diagonal_stack(graphs: Prepared, normalize: Any, variables: Sequence[Variable], workers: Workers) -> Floats:
    """The stack of `graphs.diagonal(normalize)`."""
    out = np.zeros((1 + len(variables), len(graphs.self_values)))
    out[0] = graphs.diagonal(normalize)
    if variables and not normalize:
        slopes, divisors = graphs.self_slopes(variables, workers), graphs.divisors_for(False)
        out[1:] = slopes if divisors is None else slopes / divisors / divisors
    return out


def _slopes_of_log_norms(graphs: Prepared, variables: Sequence[Variable], workers: Workers) -> Floats:
    return graphs.self_slopes(variables, workers) / np.where(graphs.self_values > 0, 2 * graphs.self_values, np.inf)


def both_sides(rows: Prepared, columns: Prepared, function: Callable[[Any], Result]) -> tuple[Result, Result]:
    """The results for the rows and for the columns, computed once if they are the same graphs."""
    result = function(rows)
    return result, result if rows is columns else function(columns)


def outer_sum(by_row: Floats, by_column: Floats, tile: Tile) -> Floats:
    """For each variable and each cell of the tile, the number of its row plus that of its column."""
    return by_row[:, tile.rows, np.newaxis] + by_column[:, np.newaxis, tile.columns]


def apply_step(step: Step, values: Floats, tile: Tile) -> None:
    """Overwrites the values of a tile with those after the step."""
    dispatch.tiles.store(values, values, (0, 0), tile.shape[1], [step], (tile.rows.start, tile.columns.start))


class Gradient:
    """The stacks of a kernel between two sets, tile by tile."""

    def __init__(
        self, rows: Prepared, columns: Prepared, normalize: Any, variables: Sequence[Variable], workers: Workers
    ) -> None:
        self.shape, self.depth = (len(rows.self_values), len(columns.self_values)), 1 + len(variables)
        self._source, self._workers = finished_slopes(rows, columns, normalize, variables, workers), workers
        self._diagonal = diagonal_stack(rows, normalize, variables, workers) if rows is columns else None

    def fill(self, out: Floats) -> None:
        """Writes the stack of the whole matrix."""

        def fill_tile(tile: Tile) -> None:
            out[:, tile.rows, tile.columns] = self._stack(tile)

        self._workers.each("Gradient", fill_tile, self._tiles())
        if self._diagonal is not None:
            for matrix in out:
                mirror(matrix)

    def contract(self, weights: Floats) -> Floats:
        """Σ weights[i, j] stack[:, i, j], with no more than a tile held. On one set, `weights` must be symmetric."""

        def contract_tile(tile: Tile) -> Floats:
            return self._stack(tile).reshape(self.depth, -1) @ weights[tile.rows, tile.columns].ravel()

        total: Floats = sum(self._workers.map("Gradient", contract_tile, self._tiles()), np.zeros(self.depth))
        return total if self._diagonal is None else 2 * total - self._diagonal @ weights.diagonal()

    def _tiles(self) -> list[Tile]:
        height, width = self._source.tile_shape
        height = max(1, min(height, self.shape[0], int((_MOST_CELLS / self.depth) ** 0.5)))
        width = max(1, min(width, _MOST_CELLS // (self.depth * height)))
        whole = Tile(slice(0, self.shape[0]), slice(0, self.shape[1]), self._diagonal is not None)
        return cut(whole, height, width)

    def _stack(self, tile: Tile) -> Floats:
        """Cells above the diagonal of a symmetric matrix are 0."""
        with np.errstate(all="ignore"):
            out = self._source.stack(tile)
        if self._diagonal is not None and tile.columns.stop > tile.rows.start:
            out = np.tril(out, tile.rows.start - tile.columns.start)
            for values, own in zip(out, self._diagonal, strict=True):
                tile.set_diagonal(values, own)
        if not np.isfinite(out).all():
            raise OverflowError("Some values or derivatives are too large for float64. Use normalize=True.")
        return out
