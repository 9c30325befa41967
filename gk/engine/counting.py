"""Numbers and counts features on several threads, with the result that one thread would give."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from gk._utils import segments
from gk._utils.workers import Workers
from gk.engine.features import Csr
from gk_core.common.arrays import Array, Codes, Offsets
from gk_core.common.csr_builder import CsrBuilder
from gk_core.common.vocabulary import Vocabulary

Rest = TypeVar("Rest")

# Threads take this much work at a time, a few milliseconds. A batch's tables then stay in the cache, and its results
# are merged while the next ones are counted. Smaller batches would spend more time in Python.
_BATCH_CYCLES = 1e7
# More work than this, about a second, is always cut up, so that a progress bar moves.
_MOST_CYCLES = 3e9
_CYCLES_A_COUNT = 40


def batches_for(cycles: Array, workers: Workers, few: bool = False) -> list[slice]:
    """At least one run of the items whose work is about `cycles`. `few` is for work that speeds up as it goes."""
    if (total := cycles.sum()) <= _BATCH_CYCLES:
        return [slice(0, len(cycles))]
    budget = total if workers.threads == 1 else total / (2 * workers.threads) if few else 0
    return segments.batches(cycles, np.clip(budget, _BATCH_CYCLES, _MOST_CYCLES))


def number_in_batches(
    task: str, number: Callable[[slice, Vocabulary], Codes], cycles: Array, vocabulary: Vocabulary, workers: Workers
) -> Codes:
    """Joins the numbers that `number(batch, vocabulary)` gives for slices of items whose work is about `cycles`.

    On several threads each later batch gets a vocabulary of its own, and these are merged in order into `vocabulary`.
    So `number` must meet its keys in an order that does not depend on their numbers.
    """
    parts: list[Codes] = []
    _each_merged(
        task,
        lambda batch, own: (number(batch, own), None),
        batches_for(cycles, workers),
        lambda numbers, _: parts.append(numbers),
        vocabulary,
        workers,
    )
    return np.concatenate(parts)


def count_in_batches(
    task: str,
    count: Callable[[slice, Vocabulary, CsrBuilder], object],
    cycles: Array,
    vocabulary: Vocabulary,
    workers: Workers,
    plain_words: int = -1,
    few: bool = False,
) -> Csr:
    """A row of features for each graph, whose work is about `cycles`. The rest is as in `number_in_batches`.

    `count(batch, vocabulary, builder)` adds the graphs of the slice `batch` to the builder, as its rows from 0 on.
    A key may hold numbers from the same vocabulary: they come sorted, after its first `plain_words` words.
    `few` is as in `batches_for`.
    """

    def rows_of(batch: slice, own: Vocabulary) -> tuple[Codes, Csr]:
        builder = CsrBuilder(batch.stop - batch.start)
        count(batch, own, builder)
        matrix = builder.finish()
        return matrix[1], matrix

    if len(batches := batches_for(cycles, workers, few)) == 1:
        return rows_of(batches[0], vocabulary)[1]
    whole = CsrBuilder(len(cycles))
    _each_merged(task, rows_of, batches, lambda _, matrix: whole.extend(matrix), vocabulary, workers, plain_words)
    return whole.finish()


def count_numbers(starts: Offsets, numbers: Codes, workers: Workers) -> Csr:
    """Row i counts the features in numbers[:, starts[i]:starts[i + 1]]."""

    def rows_of(batch: slice) -> Csr:
        builder = CsrBuilder(batch.stop - batch.start)
        builder.count(starts[batch.start : batch.stop + 1], numbers)
        return builder.finish()

    if numbers.size * _CYCLES_A_COUNT <= _BATCH_CYCLES or workers.threads == 1:
        return rows_of(slice(0, len(starts) - 1))
    whole, cycles = CsrBuilder(len(starts) - 1), segments.sizes_of(starts) * len(numbers) * _CYCLES_A_COUNT
    workers.each("Counts", rows_of, batches_for(cycles, workers), whole.extend, lookahead=2)
    return whole.finish()


def _each_merged(
    task: str,
    work: Callable[[slice, Vocabulary], tuple[Codes, Rest]],
    batches: list[slice],
    keep: Callable[[Codes, Rest], object],
    vocabulary: Vocabulary,
    workers: Workers,
    plain_words: int = -1,
) -> None:
    """Hands `keep` the results of `work` in order, with their numbers changed in place to those of `vocabulary`."""

    def run(batch: slice) -> tuple[Codes, Rest, Vocabulary]:
        # Nothing is merged until the first batch is done, so that one may write to the shared vocabulary.
        own = vocabulary if batch is batches[0] or workers.threads == 1 else vocabulary.sibling()
        return *work(batch, own), own

    def merge(result: tuple[Codes, Rest, Vocabulary]) -> None:
        numbers, rest, own = result
        if own is not vocabulary:
            vocabulary.merge(own, numbers, plain_words)
        keep(numbers, rest)

    workers.each(task, run, batches, merge, lookahead=2)
