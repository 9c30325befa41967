"""Numbers and counts features on several threads, with the result that one thread would give."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from gk._utils import segments
from gk._utils.workers import Turn, Workers
from gk.engine.features import Csr
from gk_core.common.arrays import Array, Codes, Offsets
from gk_core.common.csr_builder import CsrBuilder
from gk_core.common.vocabulary import Vocabulary

Rest = TypeVar("Rest")

# Threads take this much work at a time, a few milliseconds. A batch's tables then stay in the cache, and its results
# are merged while the next ones are counted. Smaller batches would spend more time in Python.
_BATCH_CYCLES = 2.5e7
# More work than this, about a second, is always cut up, so that a progress bar moves.
_MOST_CYCLES = 3e9
_CYCLES_A_COUNT = 40
# After this part of the batches, the last one's new keys tell about how many are still to come.
_SAMPLED_PART = 6


def batches_for(cycles: Array, workers: Workers, few: bool = False) -> list[slice]:
    """At least one run of the items whose work is about `cycles`. `few` suits work that meets the same keys often."""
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
    # Pages that are never written cost nothing. With room for the most, no thread waits while another copies.
    row_starts, features, counts = np.zeros_like(starts), np.empty(numbers.size, np.int32), np.empty(numbers.size)

    def add_rows(batch: slice, turn: Turn) -> None:
        own_starts, own_features, own_counts = rows_of(batch)
        with turn(0):
            row_starts[batch.start : batch.stop + 1] = row_starts[batch.start] + own_starts
        place = slice(row_starts[batch.start], row_starts[batch.stop])
        features[place], counts[place] = own_features, own_counts

    cycles = segments.sizes_of(starts) * len(numbers) * _CYCLES_A_COUNT
    workers.pipeline("Counts", add_rows, batches_for(cycles, workers))
    return row_starts, features[: row_starts[-1]], counts[: row_starts[-1]]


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

    first, sizes = vocabulary.end, [0]

    def run(index: int, turn: Turn) -> None:
        # Nothing is merged until the first batch is done, so that one may write to the shared vocabulary.
        own = vocabulary.sibling() if index and workers.threads > 1 else vocabulary
        own.expect(sizes[-1], 0)
        numbers, rest = work(batches[index], own)
        with turn(0):
            if own is not vocabulary:
                before = vocabulary.end
                vocabulary.merge(own, numbers, plain_words)
                sizes.append(own.end - first)
                if index == len(batches) // _SAMPLED_PART:
                    # A table that doubles keeps all other threads waiting.
                    vocabulary.expect((vocabulary.end - before) * (len(batches) - index), 0)
        with turn(1):
            keep(numbers, rest)

    workers.pipeline(task, run, range(len(batches)))
