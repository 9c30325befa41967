"""Sums of the minima of whole counts, which have a finite feature map."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from gk._utils import segments
from gk._utils.resources import require_memory
from gk.engine.features import Csr, Features
from gk.engine.intersections import Intersections
from gk.graphs import GraphSet
from gk.kernels.common.refinement import number_rows
from gk_core.common.arrays import Floats
from gk_core.common.vocabulary import Vocabulary


class CountMinima(Intersections):
    """Graphs as `counts`. A value sums the minima of two graphs' counts, each times the weight of its column.

    The feature map has a feature for each "at least k of this". It is far longer, so it is made only on demand.
    """

    def __init__(
        self,
        counts: Csr,
        weights: Floats,
        vocabulary: Any,
        namer: Callable[[Any, GraphSet], Sequence[str]],
        reference: Self | None,
    ) -> None:
        starts, columns, values = counts
        super().__init__((starts, columns, values * weights[columns]), len(weights), vocabulary)
        self.weights, self.name_counts, self.reference = weights, namer, reference

    def feature_map(self) -> Features:
        return self._thresholds

    @cached_property
    def _thresholds(self) -> Features:
        starts, columns, values = self.matrix
        counts = np.rint(values / self.weights[columns])
        require_memory(60 * counts.sum(), "A feature for each unit of each count", "Use gk.Nystroem.")
        vocabulary = Vocabulary(self.reference.feature_map().vocabulary if self.reference else None)
        starts, features, _ = threshold_features((starts, columns, counts), self.width, vocabulary)
        matrix = starts, features, np.sqrt(self.weights[columns]).repeat(counts.astype(np.int64))
        return Features(matrix, vocabulary.end, vocabulary, self._name_thresholds)

    def _name_thresholds(self, thresholds: Vocabulary, graphs: GraphSet) -> list[str]:
        return name_thresholds(thresholds, self.name_counts(self.vocabulary, graphs))


def threshold_features(counts: Csr, width: int, thresholds: Vocabulary) -> Csr:
    """A feature of 1 for each "at least k in this column" of whole `counts`, so that minima are dot products."""
    starts, columns, values = counts
    feature_start = segments.starts_of(values)
    thresholds.expect(min(feature_start[-1], width), 0)
    features = number_rows(thresholds, columns[segments.owners(feature_start)], segments.ranks(feature_start) + 1)
    return feature_start[starts], features, np.ones(len(features))


def name_thresholds(thresholds: Vocabulary, column_names: Sequence[str]) -> list[str]:
    keys = thresholds.keys()[1].reshape(-1, 2).tolist()
    return [f"at least {count} of {column_names[column]}" for column, count in keys]
