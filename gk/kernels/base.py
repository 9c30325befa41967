"""What a kernel between graphs must define, and the interface that it gets in return."""

import inspect
from abc import abstractmethod
from copy import copy
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Self, dataclass_transform

from gk._utils.algebra import Algebra
from gk._utils.docstrings import with_parameters
from gk._utils.parameters import Transformer, defaults
from gk._utils.resources import require_memory
from gk._utils.validation import check_bool, check_normalize
from gk._utils.workers import Workers
from gk.engine.scheduler import Prepared
from gk.graphs import GraphSet, convert_like, is_single_graph
from gk.graphs.attributes import AUTO, AttributeSelection
from gk.kernels.base_kernels import BaseKernel
from gk.kernels.reference import Reference, convert_pair, convert_sides
from gk.kernels.variables import gradient_stack, variables_of, varying
from gk_core.common.arrays import Array, Floats

with_kernel_parameters = with_parameters("""
    node_labels : bool
        False treats all nodes as if they had one label.
    edge_labels : bool
        False treats all edges as if they had one label.
    node_kernel : base kernel or function of two labels, optional
        Compares two nodes, in place of the test for equal labels.
    edge_kernel : base kernel or function of two labels, optional
        Compares two arcs, in place of the test for equal labels.
    normalize : bool or "tanimoto"
        True gives K(G, H) / sqrt(K(G, G) K(H, H)), and 0 where either is 0.
        "tanimoto" gives K(G, H) / (K(G, G) + K(H, H) − K(G, H)), and 0 for 0 / 0.
    n_jobs : int, optional
        The number of threads. By default every core that this process may use.
""")
with_graphs_parameters = with_parameters("""
    X : graphs
        A `GraphSet`, or anything that `gk.as_graphs` takes.
    y : ignored
        Accepted so that this works in a scikit-learn pipeline.
""")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class _Declared:
    """A subclass may declare its parameters as a dataclass does, in place of writing `__init__`."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if inspect.get_annotations(cls) and "__init__" not in vars(cls):
            dataclass(cls, eq=False, repr=False)
        with_kernel_parameters(cls)


class Kernel(_Declared, Algebra, Transformer):
    """A kernel between graphs, and a scikit-learn transformer from graphs to rows of a Gram matrix.

    To write a kernel, declare its parameters with their defaults and define `prepare`. It may also set `reads`,
    and define `learn` and `node_values`.

    Attributes
    ----------
    reads : set of str
        What is converted for the kernel, out of "node_labels", "edge_labels", "weights", "node_attrs" and
        "edge_attrs". A parameter called `node_labels` or `edge_labels` can switch those off.
    differentiable : set of str
        The parameters that `gradient` covers: numbers, mappings by label, base kernels and inner kernels.
    graphs_ : GraphSet
        The fitted graphs.

    Examples
    --------
    >>> class SizeKernel(gk.Kernel):
    ...     power: float = 1
    ...
    ...     def prepare(self, graphs, reference, workers):
    ...         return gk.Features.of_table(graphs.sizes[:, None] ** self.power)
    >>> SizeKernel(power=2)(networkx.path_graph(2), networkx.path_graph(3))
    36.0
    """

    _: KW_ONLY
    normalize: bool | str = False
    n_jobs: int | None = None
    graphs_: GraphSet = field(init=False)
    reads: ClassVar[frozenset[str] | set[str]] = frozenset({"node_labels", "edge_labels", "weights"})
    differentiable: ClassVar[frozenset[str]] = frozenset()

    # What a kernel defines.

    @abstractmethod
    def prepare(self, graphs: GraphSet, reference: Any, workers: Workers) -> Prepared:
        """Checks the parameters, and does the work that each graph needs once.

        Parameters
        ----------
        graphs : GraphSet
            The graphs. Equal labels have equal codes in these and in those of `reference`.
        reference : Prepared or None
            What this method gave for the graphs that these will be compared with. It must not be changed.
        workers : Workers
            Its `map(title, function, items)` runs a function on the kernel's threads.

        Returns
        -------
        Prepared
            Usually `gk.Features`.
        """

    def learn(self, *sets: GraphSet) -> dict[str, Any]:
        """What the kernel takes from the graphs in `sets`, by names such as `decay_`. These become its attributes."""
        return {}

    def node_values(self, g: GraphSet, h: GraphSet) -> Floats:
        """What `node_gram` gives for `g` and `h`, which are sets of one graph."""
        raise TypeError(f"{type(self).__name__} has no kernel between nodes. Use a walk, subtree or WL kernel.")

    def selection(self) -> AttributeSelection:
        """The attributes to convert. What the kernel does not read is left out, so that it raises no questions."""
        names = "node_labels", "edge_labels", "weights", "node_attrs", "edge_attrs"
        wanted = (name in self.reads and check_bool(name, getattr(self, name, True)) for name in names)
        return AttributeSelection(*(AUTO if read else None for read in wanted))

    def named_attributes(self) -> list[Any]:
        """The attributes that it reads by name, whatever is selected. Molecules keep some only if they are asked to."""
        parts = (part for part in vars(self).values() if isinstance(part, Kernel | BaseKernel))
        return [name for part in parts for name in part.named_attributes()]

    def differentiable_params(self) -> dict[str, Any]:
        """The values of the parameters in `differentiable`, with what was learnt in place of None."""
        params = {name: value for name, value in self.get_params(deep=False).items() if name in self.differentiable}
        return {name: getattr(self, f"{name}_", None) if value is None else value for name, value in params.items()}

    # What users call.

    @with_graphs_parameters
    def __call__(self, X: Any, Y: Any = None) -> Any:
        """The kernel's values. It needs no fit.

        Parameters
        ----------
        Y : graphs, optional
            The graphs of the columns. By default X.

        Returns
        -------
        array of shape (len(X), len(Y)), or a float if both are single graphs
        """
        single = is_single_graph(X) and (Y is None or is_single_graph(Y))
        rows, columns = (convert_pair if single else convert_sides)(self, X, Y)
        workers = Workers(self.n_jobs, partners=len(rows))
        matrix = Reference(self.taught(rows, columns), columns).matrix(rows, self.normalize, workers)
        return float(matrix[-1, 0]) if single else matrix

    @with_graphs_parameters
    def diag(self, X: Any) -> Floats:
        """The value of each graph with itself.

        Returns
        -------
        array of shape (len(X),)
        """
        graphs = self.convert(X)
        return self.taught(graphs).prepare(graphs, None, Workers(self.n_jobs, partners=1)).diagonal(self.normalize)

    @with_graphs_parameters
    def gradient(self, X: Any, Y: Any = None) -> tuple[Any, dict[str, Any]]:
        """The kernel's values, and their exact derivatives by its continuous parameters. It needs no fit.

        A parameter that has no derivative, such as a whole number or a Python function, is left out. What is learnt
        from the data, such as `width=None`, has a derivative at the learnt value, and is constant in the others.

        Parameters
        ----------
        Y : graphs, optional
            The graphs of the columns. By default X.

        Returns
        -------
        values : array of shape (len(X), len(Y)), or a float if both are single graphs
            As `kernel(X, Y)`.
        slopes : dict
            The derivative of the values under each name in `get_params`. That of a mapping by label is a dict by label.
        """
        single = is_single_graph(X) and (Y is None or is_single_graph(Y))
        kernel = varying(self, variables_of(self))
        # The derivative of Dirac(1) reads labels that its values, and so the fit, have left out.
        reader = kernel if kernel.selection() == self.selection() else kernel.with_learnt({})
        rows, columns = convert_sides(reader, X, Y)
        kernel = kernel.taught(rows, columns)
        variables = list(variables_of(kernel))
        stack = gradient_stack(kernel, rows, columns, variables)
        values, *layers = stack.ravel().tolist() if single else stack
        slopes: dict[str, Any] = {}
        for (name, label), layer in zip(variables, layers, strict=True):
            slopes[name] = layer if label is ... else slopes.get(name, {}) | {label: layer}
        return values, slopes

    def node_gram(self, g: Any, h: Any = None) -> Floats:
        """The values between nodes, for walk, subtree and WL kernels. They are never normalised.

        Parameters
        ----------
        g, h : single graphs
            By default `h` is `g`.

        Returns
        -------
        array with a row for each node of g and a column for each node of h, in their order
        """
        rows, columns = convert_sides(self, g, h)
        if len(rows) != 1 or len(columns) != 1:
            raise ValueError(f"node_gram takes two single graphs, not sets of {len(rows)} and {len(columns)}.")
        require_memory(16.0 * rows.sizes[0] * columns.sizes[0], "The matrix of all node pairs", "Use smaller graphs.")
        return self.taught(rows, columns).node_values(rows.coded_like(columns), columns)

    @with_graphs_parameters
    def features(self, X: Any) -> tuple[Any, list[str]]:
        """The finite feature map. A fitted kernel gives the columns of its training graphs, and drops any other.

        Returns
        -------
        matrix : sparse array
            `matrix @ matrix.T` is the Gram matrix.
        names : list of str
            A readable name for each column.
        """
        graphs, workers = self.convert(X), Workers(self.n_jobs)
        reference = self.reference() if self.__sklearn_is_fitted__() else Reference(self.taught(graphs), graphs)
        return reference.features(graphs, self.normalize, workers), reference.feature_names(workers)

    @with_graphs_parameters
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learns from the graphs, and prepares them for `transform`.

        Returns
        -------
        self
        """
        reference = self._reference_to(X)
        reference.prepared(Workers(self.n_jobs)).index()
        return self.adopt(reference)

    @with_graphs_parameters
    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fits, and compares the graphs with each other.

        Returns
        -------
        array of shape (len(X), len(X))
        """
        reference = self._reference_to(X)
        matrix = reference.matrix(reference.graphs, self.normalize, Workers(self.n_jobs))
        return self.adopt(reference)._as_output(matrix, X)

    @with_graphs_parameters
    def transform(self, X: Any) -> Any:
        """Compares graphs with the fitted ones.

        Returns
        -------
        array with a row for each graph of X and a column for each fitted graph
        """
        return self._as_output(self.reference().matrix(self.convert(X), self.normalize, Workers(self.n_jobs)), X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each column of `transform`, that is, for each fitted graph. `input_features` is not read."""
        return self._numbered_names(len(self.reference().graphs))

    # What search, approximation and models build on.

    def convert(self, X: Any, like: GraphSet | None = None, *, anew: bool = False) -> GraphSet:
        """The graphs X, with only what this kernel reads, converted as the fitted graphs were.

        With no fit they are converted as the set `like` was, if it is given. `anew` disregards the fit, for a new one.
        """
        like = self.graphs_ if not anew and self._is_current() else like
        return convert_like(X, like, self.selection(), self.named_attributes())

    def taught(self, *sets: GraphSet) -> Self:
        """This kernel if it is fitted, or else a copy that has learnt from the graphs in `sets`."""
        return self if self._is_current() else self.with_learnt(self.learn(*sets))

    def with_learnt(self, learnt: dict[str, Any]) -> Self:
        """An unfitted copy with the attributes `learnt`, which `learn` gave."""
        twin = copy(self)
        for name in ("graphs_", "_fit"):
            vars(twin).pop(name, None)
        vars(twin).update(learnt)
        return twin

    def reference(self) -> Reference:
        """The fitted graphs, prepared for comparison."""
        self._require_fit()
        if not self._is_current():
            raise ValueError("The kernel's parameters have changed since it was fitted. Call fit again.")
        return self._fit[0]

    def adopt(self, reference: Reference) -> Self:
        """Makes `reference`, which a copy of this kernel made, its fit."""
        check_normalize(self.normalize)
        params = defaults(type(self))
        learnt = {name: value for name, value in vars(reference.kernel).items() if name not in params}
        vars(self).update(learnt, graphs_=reference.graphs)
        self._fit = reference, self._settings()
        return self

    def _reference_to(self, X: Any) -> Reference:
        graphs = self.convert(X, anew=True)
        return Reference(self.with_learnt(self.learn(graphs)), graphs, X if isinstance(X, GraphSet) else None)

    def _is_current(self) -> bool:
        return self.__sklearn_is_fitted__() and self._fit[1] == self._settings()

    def _settings(self) -> str:
        """The parameters that prepared graphs depend on."""
        settings = {
            name: type(value) if hasattr(value, "get_params") else value
            for name, value in self.get_params().items()
            if name != "normalize" and not name.endswith("n_jobs")
        }
        return repr(settings)

    def __getstate__(self) -> dict[str, Any]:
        """Prepared graphs are left out and made again, so their layout is free to change between releases."""
        stale = self.__sklearn_is_fitted__() and not self._is_current()
        return {name: value for name, value in vars(self).items() if name != "_fit" and not (stale and name[-1] == "_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self.__sklearn_is_fitted__():
            self._fit = Reference(self.with_learnt({}), self.graphs_), self._settings()

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return "graphs_" in vars(self)
