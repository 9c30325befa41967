"""What every kernel shares: conversion, fitting and the scikit-learn interface."""

from abc import abstractmethod
from contextlib import suppress
from copy import copy
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from gk.algebra import Algebra
from gk.engine.features import Features
from gk.engine.resources import allocate, require_memory
from gk.engine.scheduler import Comparison, Prepared
from gk.engine.workers import Workers
from gk.graphs import GraphSet, as_graphs, is_single_graph
from gk.graphs.attributes import AUTO, Choices
from gk.parameters import Transformer, defaults, flag
from gk_core.arrays import Floats, Reals


class _Reference(NamedTuple):
    """The graphs of the columns."""

    graphs: GraphSet
    prepared: Prepared


class Kernel(Algebra, Transformer):
    """A kernel between graphs, and a scikit-learn transformer from graphs to rows of a Gram matrix.

    A subclass stores its parameters and implements `_prepare`.
    """

    normalize: bool
    n_jobs: int | None
    # A subclass that can read labels makes these its parameters.
    node_labels: bool = False
    edge_labels: bool = False
    reads_weights: ClassVar[bool] = False
    graphs_: GraphSet
    _reference: _Reference
    _fitted_on: GraphSet | None = None  # as it was given, with what the kernel does not read
    _fitted_with: str

    @abstractmethod
    def _prepare(self, graphs: GraphSet, reference: Any, workers: Workers) -> Prepared:
        """Checks the parameters and does the work that each graph needs once.

        `reference` is None, or what this method gave for the graphs that these will be compared with.
        It must not be changed. Equal labels have equal codes in both.
        """

    def _learn(self, *sets: GraphSet) -> dict[str, Any]:
        """The attributes, such as `decay_`, that the kernel takes from the data."""
        return {}

    def _node_gram(self, g: GraphSet, h: GraphSet) -> Floats:
        raise TypeError(f"{type(self).__name__} has no kernel between nodes. Use a walk, subtree or WL kernel.")

    def _explicit(self, prepared: Prepared) -> Features:
        """The feature map behind the prepared graphs."""
        if not isinstance(prepared, Features):
            raise ValueError(f"{self} has no finite feature map.")
        return prepared

    def _name_features(self, vocabulary: Any, graphs: GraphSet) -> list[str]:
        """A name for each feature number, given the vocabulary of the graphs' `Features`."""
        raise NotImplementedError

    def __call__(self, X: Any, Y: Any = None) -> Any:
        """The matrix between X and Y, or X and itself; a float if both are single graphs. Needs no fit."""
        single = is_single_graph(X) and (Y is None or is_single_graph(Y))
        (rows, columns), workers = self._convert_two(X, Y) if single else self._convert_pair(X, Y), Workers(self.n_jobs)
        matrix = allocate((len(rows), len(columns)), np.float64)
        self._comparison(rows, columns, workers).fill(matrix, workers)
        return float(matrix[-1, 0]) if single else matrix

    def diag(self, X: Any) -> Floats:
        """The value of each graph with itself."""
        graphs = self._convert(X)
        prepared = self._settled(graphs)._prepare(graphs, None, Workers(self.n_jobs))
        return prepared.diagonal(flag("normalize", self.normalize))

    def node_gram(self, g: Any, h: Any = None) -> Floats:
        """k(v, v') for each node of g and each of h, in their order; h defaults to g. It is not normalised."""
        rows, columns = self._convert(g), self._convert(g if h is None else h)
        if len(rows) != 1 or len(columns) != 1:
            raise ValueError(f"node_gram takes two single graphs, not sets of {len(rows)} and {len(columns)}.")
        require_memory(16.0 * rows.sizes[0] * columns.sizes[0], "The matrix of all node pairs", "Use smaller graphs.")
        return self._settled(rows, columns)._node_gram(rows.coded_like(columns), columns)

    def features(self, X: Any) -> tuple[Any, list[str]]:
        """A sparse matrix F with F @ F.T equal to the Gram matrix, and a readable name for each column.

        A fitted kernel gives the columns of its training graphs, and drops any other feature.
        """
        graphs = self._convert(X)
        model = self if self.__sklearn_is_fitted__() else copy(self).fit(graphs)
        return model._feature_matrix(graphs), model._feature_names()

    def fit(self, X: Any, y: Any = None) -> Self:
        """Prepares the graphs that `transform` compares with."""
        graphs = self._convert(X)
        self._fit(graphs, self._learn(graphs), Workers(self.n_jobs), X).prepared.index()
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Reals:
        """Fits, and returns the Gram matrix of X."""
        graphs, workers = self._convert(X), Workers(self.n_jobs)
        out = allocate((len(graphs), len(graphs)), np.float64)
        self._compare(None, self._fit(graphs, self._learn(graphs), workers, X), workers).fill(out, workers)
        return out

    def transform(self, X: Any) -> Reals:
        """The matrix with a row for each graph of X and a column for each fitted graph."""
        workers = Workers(self.n_jobs)
        reference, graphs = self._fitted(workers), self._convert(X)
        out = allocate((len(graphs), len(reference.graphs)), np.float64)
        self._compare(graphs, reference, workers).fill(out, workers)
        return out

    @staticmethod
    def _family() -> tuple[type, Any, Any]:
        from gk.kernels import combined

        return Kernel, combined.add, combined.multiply

    def _convert_pair(self, X: Any, Y: Any) -> tuple[GraphSet, GraphSet]:
        rows = self._convert(X)
        return rows, rows if Y is None or Y is X else self._convert(Y)

    def _convert_two(self, g: Any, h: Any) -> tuple[GraphSet, GraphSet]:
        """Two small graphs cost less as one set, since setting up is most of the work."""
        if h is not None and h is not g:
            # Graphs that cannot share a set, such as one with labels and one without, are converted apart.
            with suppress(ValueError):
                both = self._convert([g, h])
                if len(both) == 2:  # and not one graph given in two parts, such as tables of edges and nodes
                    return (both, both) if both.node_start[-1] < 1000 else (both[:1], both[1:])
        return self._convert_pair(g, h)

    def _comparison(self, rows: GraphSet, columns: GraphSet, workers: Workers) -> Comparison:
        model = self._settled(rows, columns)
        return model._compare(None if rows is columns else rows, model._reference_for(columns, workers), workers)

    def _reference_for(self, graphs: GraphSet, workers: Workers) -> _Reference:
        return _Reference(graphs, self._prepare(graphs, None, workers))

    def _choices(self) -> Choices:
        """Leaves out what the kernel does not read, so that it raises no questions."""
        return Choices(
            node_label=AUTO if flag("node_labels", self.node_labels) else None,
            edge_label=AUTO if flag("edge_labels", self.edge_labels) else None,
            weight=AUTO if self.reads_weights else None,
        )

    def _convert(self, X: Any) -> GraphSet:
        return as_graphs(X, *self._choices())

    def _settled(self, *sets: GraphSet) -> Self:
        """This kernel if it is fitted, or else a copy that has learnt from these graphs."""
        if self.__sklearn_is_fitted__() and not self._changed():
            return self
        model = copy(self)
        vars(model).update(self._learn(*sets))
        return model

    def _feature_matrix(self, graphs: GraphSet) -> Any:
        workers = Workers(self.n_jobs)
        fitted, reference = self._fitted(workers)
        known = self._explicit(reference)
        prepared = reference if graphs is fitted else self._prepare(graphs.coded_like(fitted), reference, workers)
        return self._explicit(prepared).to_sparse(known.used, prepared.divisors_for(flag("normalize", self.normalize)))

    def _feature_names(self) -> list[str]:
        fitted, reference = self._fitted(Workers(self.n_jobs))
        known = self._explicit(reference)
        names = self._name_features(known.vocabulary, fitted)
        return [names[feature] for feature in known.used.tolist()]

    def _compare(self, rows: GraphSet | None, reference: _Reference, workers: Workers) -> Comparison:
        """With no rows, the reference is compared with itself."""
        normalize, prepared = flag("normalize", self.normalize), reference.prepared
        if rows is not None:
            prepared = self._prepare(rows.coded_like(reference.graphs), reference.prepared, workers)
        return Comparison.of(prepared, reference.prepared, normalize)

    def _fit(self, graphs: GraphSet, learnt: dict[str, Any], workers: Workers, given: Any = None) -> _Reference:
        """Changes nothing unless it succeeds."""
        flag("normalize", self.normalize)
        model = copy(self)
        vars(model).update(learnt)
        reference = model._reference_for(graphs, workers)
        vars(self).update(learnt, graphs_=graphs, _reference=reference, _fitted_with=self._settings())
        self._fitted_on = given if isinstance(given, GraphSet) else None
        return reference

    def _fitted(self, workers: Workers) -> _Reference:
        self._require_fit()
        if self._changed():
            raise ValueError("The kernel's parameters have changed since it was fitted. Call fit again.")
        return getattr(self, "_reference", None) or self._fit(self.graphs_, {}, workers)

    def _changed(self) -> bool:
        return self._fitted_with != self._settings()

    def _settings(self) -> str:
        """What the prepared graphs depend on."""
        settings = {
            name: type(value) if hasattr(value, "get_params") else value
            for name, value in self.get_params().items()
            if name != "normalize" and not name.endswith("n_jobs")
        }
        return repr(settings)

    def __getstate__(self) -> dict[str, Any]:
        """Prepared graphs are left out and made again, so their layout is free to change between releases."""
        current = self.__sklearn_is_fitted__() and not self._changed()
        return {
            name: value
            for name, value in vars(self).items()
            if not name.startswith("_") and (current or not name.endswith("_"))
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(defaults(type(self)) | state)
        self._fitted_with = self._settings()

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "graphs_")
