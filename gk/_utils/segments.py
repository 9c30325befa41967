"""Arrays cut into consecutive segments by an array of starts, as the rows of a CSR matrix are."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from gk_core.common.arrays import Array, Flags, Offsets


def starts_of(sizes: ArrayLike) -> Offsets:
    sizes = np.asarray(sizes, np.int64)
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, out=starts[1:])
    return starts


def sizes_of(starts: Offsets) -> Offsets:
    return starts[1:] - starts[:-1]


def owners(starts: Offsets) -> Offsets:
    """The segment of each item."""
    return np.arange(len(starts) - 1).repeat(sizes_of(starts))


def ranks(starts: Offsets) -> Offsets:
    """The place of each item within its segment."""
    return np.arange(starts[-1]) - starts[:-1].repeat(sizes_of(starts))


def owner(starts: Offsets, item: int | np.integer) -> int:
    return int(starts.searchsorted(item, "right")) - 1


def gather(starts: Offsets, chosen: Array) -> tuple[Offsets, Offsets]:
    """The starts of the chosen segments once packed together, and where their items came from."""
    sizes = starts[chosen + 1] - starts[chosen]
    packed = starts_of(sizes)
    return packed, np.arange(packed[-1]) + (starts[chosen] - packed[:-1]).repeat(sizes)


def reduce(function: np.ufunc, values: Array, starts: Offsets, empty: float = 0) -> Array:
    """As `function.reduceat`, with a value for empty segments."""
    filled = starts[1:] > starts[:-1]
    if np.count_nonzero(filled) == len(filled):
        return function.reduceat(values, starts[:-1], dtype=values.dtype)
    result = np.full((len(filled), *values.shape[1:]), empty, values.dtype)
    result[filled] = function.reduceat(values, starts[:-1][filled])
    return result


def batches(costs: Array, budget: float) -> list[slice]:
    """Consecutive runs of items that each cost about `budget`."""
    if costs.sum() <= budget:
        return [slice(0, len(costs))] if len(costs) else []
    batch = np.floor((np.cumsum(costs) - costs) / budget)
    cuts = [0, *(np.flatnonzero(batch[1:] != batch[:-1]) + 1).tolist(), len(costs)]
    return [slice(low, high) for low, high in pairwise(cuts)]


def run_starts(*columns: Array) -> Flags:
    """Whether each row differs from the one before."""
    starts = np.zeros(len(columns[0]), bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts
