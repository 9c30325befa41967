"""What the regressor and the classifier on graphs share."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from itertools import zip_longest
from typing import Any, Self

import numpy as np

from gk._utils.docstrings import with_parameters
from gk._utils.parameters import Estimator
from gk._utils.validation import check_int
from gk._utils.workers import Workers
from gk.graphs import GraphSet, convert_like
from gk.graphs.attributes import missing
from gk.graphs.subgraphs import without_each_node
from gk.kernels import Kernel
from gk.kernels.base import with_graphs_parameters
from gk.kernels.molecular_descriptors import with_descriptors
from gk.kernels.variables import variables_of, varying
from gk.learn.candidates import candidates, uses_descriptors
from gk.learn.graph_process import GraphProcess, Term, teach
from gk.learn.targets import as_targets, target_names
from gk.learn.tuning import variables_by_term
from gk_core.common.arrays import Array, Floats, Offsets

_FEWEST_GRAPHS = 4

with_model_parameters = with_parameters("""
    kernel : Kernel, optional
        The model learns its scale, or the weights of its terms if it is a sum. By default it learns a mix of about a
        dozen kernels, chosen by what the graphs have.
    columns : list of names, optional
        Entries of the graphs' `graph_data` to learn from as well, such as a temperature or descriptors.
    tune : bool or list of names
        Also learns these parameters of `kernel`, by their names in its `get_params`. True is all that have a
        derivative, and the name of a part, such as "node_kernel", is all within it. `kernel_` has the result.
    n_jobs : int, optional
        The number of threads. By default that of `kernel`, or every core that this process may use.
    verbose : bool, optional
        Whether `fit` shows its progress and prints `choice_`. By default it does in a terminal or a notebook.
""")


class Predictor(ABC):
    """A Gaussian process for one target, in that target's units."""

    process: GraphProcess
    baseline: Any

    @abstractmethod
    def expected(self, graphs: GraphSet, workers: Workers) -> Floats:
        """What `explain` shares out: a number or a row for each graph."""

    @abstractmethod
    def suggest(self, pool: GraphSet, count: int, workers: Workers) -> Offsets: ...

    @abstractmethod
    def describe(self) -> str:
        """How well it predicted its training graphs when each was left out."""


class GraphModel(Estimator):
    """Takes graphs as its training set was read, and holds what it has chosen."""

    kernel: Kernel | None
    n_jobs: int | None
    verbose: bool | None = None
    tune: Any = False

    def _workers(self) -> Workers:
        n_jobs = getattr(self.kernel, "n_jobs", None) if self.n_jobs is None else self.n_jobs
        return Workers(n_jobs, self.verbose)

    def _convert(self, X: Any, like: GraphSet | None) -> GraphSet:
        if not isinstance(self.kernel, Kernel | None):
            raise TypeError(f"kernel must be a kernel between graphs, not {self.kernel!r}. See gk.nodes for networks.")
        if self.kernel is None:
            return convert_like(X, like)
        kernel = varying(self.kernel, variables_of(self.kernel)) if self.tune else self.kernel
        return convert_like(X, like, kernel.selection(), kernel.named_attributes())

    def _report(self, choice: str) -> None:
        self.choice_ = choice
        interactive = bool(sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules
        if interactive if self.verbose is None else self.verbose:
            print(choice, file=sys.stderr)


class SupervisedModel(GraphModel):
    """A predictor for each target. With a vector y there is one, and results have no axis for it."""

    predictors_: list[Any]
    # If the training graphs were matrices of one size, whose rows are told apart by their numbers, this is that size.
    matrix_size_: int | None = None

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        columns: Sequence[Hashable] | None = None,
        tune: bool | Sequence[str] = False,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self.kernel, self.columns, self.n_jobs, self.verbose = kernel, columns, n_jobs, verbose
        self.tune = tune

    @abstractmethod
    def _check(self, targets: Array, graphs: GraphSet, title: str) -> None:
        """Raises if the known `targets`, which `title` names, cannot be learnt."""

    @abstractmethod
    def _fit_one(self, terms: list[Term], graphs: GraphSet, targets: Array, workers: Workers) -> Predictor: ...

    @with_graphs_parameters
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learns the mix of kernels, the noise and the targets.

        Parameters
        ----------
        y : array of shape (graphs,) or (graphs, targets), optional
            By default the graphs' own targets. In a table of targets, NaN or None marks a blank.

        Returns
        -------
        self
        """
        graphs, workers = self._convert(X, None), self._workers()
        given = graphs.targets if y is None else y
        table = as_targets(given, len(graphs), "graph", several=True)
        several, table = table.ndim == 2, table.reshape(len(graphs), *(table.shape[1:] or [1]))
        names = target_names(given, graphs)
        known = ~missing(table)
        if not several and not known.all():
            raise ValueError(
                f"In {graphs.describe_graph(known.argmin())}: the target is missing. Leave such graphs out, "
                "or give y as a table of one column, in which blanks are allowed."
            )
        if self.kernel is None and uses_descriptors(graphs):
            graphs = with_descriptors(graphs)
        jobs = []
        for name, rows, column in zip(names, known.T, table.T, strict=True):
            title = f"target {name!r}" if several else "the target"
            if rows.sum() < _FEWEST_GRAPHS:
                raise ValueError(f"{rows.sum()} graphs with {title} are too few. Give at least {_FEWEST_GRAPHS}.")
            jobs.append((graphs if rows.all() else graphs[rows], column[rows]))
            self._check(column[rows], jobs[-1][0], title)
        columns = (
            [self.columns] if isinstance(self.columns, str) else [] if self.columns is None else list(self.columns)
        )
        kernels = candidates(self.kernel, graphs, columns)
        if self.tune:
            by_term = zip_longest(teach(kernels, graphs), variables_by_term(self.kernel, self.tune, graphs))
            terms = [term._replace(variables=variables or ()) for term, variables in by_term]
        else:
            terms = teach(list(map(self._stand_in, kernels)), graphs)
        self.predictors_ = [self._fit_one(terms, *job, workers) for job in jobs]
        # The empty set still lists the labels that occurred.
        like = graphs.changed(node_labels=graphs.node_labels.compacted(), edge_labels=graphs.edge_labels.compacted())
        self.like_, self.several_targets_, self.target_names_ = like[:0], several, names
        self.matrix_size_ = _matrix_size(graphs)
        titles = [f"{name}: " if several else "" for name in names]
        self._report(
            "\n".join(
                title + describe(one.process, one.describe())
                for title, one in zip(titles, self.predictors_, strict=True)
            )
        )
        return self

    @property
    def kernel_(self) -> Any:
        """The learnt kernel, fitted to the training graphs. With several targets, a list of one for each."""
        return self._by_target([predictor.process.kernel for predictor in self._predictors()])

    @property
    def baseline_(self) -> Any:
        """What is predicted with no knowledge of the graph. The shares of `explain` add to this."""
        return self._joined([predictor.baseline for predictor in self._predictors()])

    def explain(self, graph: Any) -> Any:
        """Each node's share of the prediction for one graph. With `baseline_`, the shares sum to it.

        A share is what the prediction loses when that node is removed, plus an equal part of whatever those losses
        leave unexplained. For a classifier it is a share of the probability.

        Parameters
        ----------
        graph : a single graph
            Anything that `gk.as_graphs` takes.

        Returns
        -------
        array with a row for each node
            With two classes it is for the second. With more classes or several targets it has a column for each;
            a classifier of several targets gives a list.
        """
        predictors, graphs, workers = self._predictors(), self._convert_new(graph), self._workers()
        if len(graphs) != 1:
            raise ValueError(f"explain takes one graph, not {len(graphs)}. Choose one, as in graphs[0].")
        if not graphs.sizes[0]:
            raise ValueError("The graph has no nodes to share the prediction among. Choose another.")
        shares = []
        for predictor in predictors:
            whole = predictor.expected(graphs, workers)[0]
            losses = whole - np.concatenate([predictor.expected(part, workers) for part in without_each_node(graphs)])
            shares.append(losses + (whole - predictor.baseline - losses.sum(axis=0)) / len(losses))
        return self._joined(shares)

    def suggest(self, pool: Any, n: int = 10) -> Offsets:
        """The graphs most worth measuring next: typical of what the model is unsure about, and unlike each other.

        Parameters
        ----------
        pool : graphs
            Those without a target. Of more than 4,000, or than four times `n`, a seeded sample is considered.
        n : int
            How many to pick. Several targets take turns.

        Returns
        -------
        array of n indices into the pool, the most informative first
        """
        predictors, graphs = self._predictors(), self._convert_new(pool)
        count = check_int("n", n, 0, len(graphs))
        turns = np.column_stack([predictor.suggest(graphs, count, self._workers()) for predictor in predictors])
        return np.array(list(dict.fromkeys(turns.ravel().tolist()))[:count], np.int64)

    def _convert_new(self, X: Any) -> GraphSet:
        graphs, size = self._convert(X, self.like_), self.matrix_size_
        if size is not None and (odd := graphs.sizes != size).any():
            raise ValueError(
                f"In {graphs.describe_graph(odd.argmax())}: there are {graphs.sizes[odd][0]:,} nodes, but the model "
                f"knows the {size:,} of each training graph by their numbers. Give the same nodes in the same order."
            )
        return graphs

    def _stand_in(self, kernel: Kernel) -> Kernel:
        """`gk.evaluate` replaces this on its copies of a model, so that all folds share each Gram matrix."""
        return kernel

    def _predictors(self) -> list[Any]:
        self._require_fit()
        return self.predictors_

    def _by_target(self, values: list[Any]) -> Any:
        return values if self.several_targets_ else values[0]

    def _joined(self, values: list[Any]) -> Any:
        """One array, with a last axis for the targets if there are several."""
        return np.stack(values, axis=-1) if self.several_targets_ else values[0]

    def _known_pairs(self, X: Any, y: Any, sample_weight: Any) -> list[tuple[Array, Array, Floats]]:
        """For each target: the predicted values, the true ones and the weights, where the truth is known."""
        predicted = self.predict(X)  # type: ignore[attr-defined]
        truth = as_targets(y, len(predicted), "graph", several=True)
        weights = np.ones(len(truth)) if sample_weight is None else np.asarray(sample_weight, float)
        columns = zip(predicted.reshape(len(truth), -1).T, truth.reshape(len(truth), -1).T, strict=True)
        return [(ours[~missing(true)], true[~missing(true)], weights[~missing(true)]) for ours, true in columns]


def _matrix_size(graphs: GraphSet) -> int | None:
    size, ids = int(graphs.sizes[0]), set(graphs.node_labels.compacted().values)
    numbered = graphs.reading.choices.node_label == "id" and ids in (set(range(size)), set(range(1, size + 1)))
    return size if numbered and graphs.weights is not None and (graphs.sizes == size).all() else None


def describe(process: GraphProcess, quality: str) -> str:
    """What a fit chose, in a few lines."""
    terms = repr(process.kernel.with_learnt({}).set_params(n_jobs=None)).replace(" + ", "\n  + ")
    return f"{process.describe()}; {quality}. The kernel is\n    {terms}"
