"""What every kernel between the nodes of one network shares, and their sums and products."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

from gk._utils.algebra import Algebra, Weighted
from gk._utils.docstrings import with_parameters
from gk._utils.resources import require_memory
from gk._utils.validation import check_bool
from gk._utils.workers import Workers
from gk.networks.network import Network
from gk.networks.operators import Operator, Precision
from gk_core.common.arrays import Array, Floats, Reals

# Self-similarities must lie between 1e-280 and 1e+280, which leaves float64 room to sum and to invert them.
_MOST_EXPONENT = 280
_RESCALE = "Scale the features, the links' weights or the kernel's weights to be nearer to 1."

with_node_parameters = with_parameters("""
    network : Network
        Or anything that `Network` takes as its adjacency.
    normalize : bool
        True gives K(u, v) / sqrt(K(u, u) K(v, v)), and 0 where either is 0.
""")


class NodeKernel(Algebra, ABC):
    """The base class of the kernels between the nodes of one network. They add, scale and multiply.

    Examples
    --------
    >>> kernel = 2 * gk.nodes.CoCitation() + gk.nodes.Coupling()
    >>> kernel(networkx.DiGraph([(0, 1), (0, 2)])).tolist()
    [[2.0, 0.0, 0.0], [0.0, 2.0, 2.0], [0.0, 2.0, 2.0]]
    """

    normalize: bool

    @abstractmethod
    def _operator(self, network: Network, precision: Precision) -> Operator: ...

    @property
    def spreads_along_links(self) -> bool:
        """Whether any two nodes that a chain of links connects have some similarity."""
        return False

    @with_node_parameters
    def __call__(self, network: Any, rows: Any = None, columns: Any = None) -> Floats:
        """The kernel's matrix, or a block of it.

        Parameters
        ----------
        rows, columns : indices or masks, optional
            The nodes of the block. By default all.

        Returns
        -------
        array with the chosen rows and columns

        Examples
        --------
        >>> gk.nodes.CoCitation()(networkx.path_graph(3), rows=[0], columns=[1, 2]).tolist()
        [[0.0, 1.0]]
        """
        network = as_network(network)
        nodes = np.arange(len(network))
        try:
            rows, columns = (nodes if side is None else np.atleast_1d(nodes[side]) for side in (rows, columns))
        except IndexError:
            raise IndexError(
                f"rows and columns must be indices below {len(nodes):,}, or masks. "
                "For ids, use np.isin(network.names, ids)."
            ) from None
        size = f"A {len(rows):,} x {len(columns):,} matrix"
        require_memory(16.0 * len(rows) * len(columns), size, "Ask for a block, or use kernel.operator(network).")
        operator = self.bound(network, _full_precision())
        if len(rows) < len(columns):
            return np.ascontiguousarray(require_finite(operator.columns(rows, columns)).T)
        block = require_finite(operator.columns(columns, rows))
        if np.array_equal(rows, columns):
            block /= 2
            block += block.T
        return block

    @with_node_parameters
    def operator(self, network: Any) -> "LinearOperator[np.float64]":
        """The kernel's matrix in a form that can multiply vectors, and needs memory only for the network.

        Returns
        -------
        scipy.sparse.linalg.LinearOperator

        Examples
        --------
        >>> (gk.nodes.CoCitation().operator(networkx.path_graph(3)) @ [1, 1, 1]).tolist()
        [2.0, 2.0, 2.0]
        """
        operator = self.bound(as_network(network), _full_precision())

        def apply(dense: Any) -> Any:
            dense = np.asarray(dense, np.float64).reshape(operator.size, -1)
            result: Any = operator.apply(dense)
            return require_finite(result) if np.isfinite(dense).all() else result

        return LinearOperator((operator.size,) * 2, matvec=apply, rmatvec=apply, matmat=apply, dtype=np.float64)

    def bound(self, network: Network, precision: Precision) -> Operator:
        """The kernel on one `network`, computed to some `precision`. Models build on this; users call `operator`."""
        normalize = check_bool("normalize", self.normalize)
        return (self._normalized_operator if normalize else self._operator)(network, precision)

    def _normalized_operator(self, network: Network, precision: Precision) -> Operator:
        operator = self._operator(network, precision)
        # An estimate is kept, so that a finer precision changes only the series.
        diagonal = precision.shared.get(self) if precision.probes else None
        if diagonal is None:
            diagonal = precision.shared[self] = require_finite(operator.diagonal())
        scales: Reals = inverse_roots(diagonal).astype(precision.dtype)[:, np.newaxis]
        return Operator(
            operator.size, lambda x: scales * operator.apply(scales * x), lambda: np.sign(diagonal), operator.cost
        )


def as_network(network: Any) -> Network:
    return network if isinstance(network, Network) else Network(network)


def check_kernel(kernel: Any) -> None:
    if not isinstance(kernel, NodeKernel | None):
        raise TypeError(f"kernel must be one of gk.nodes, such as gk.nodes.Diffusion(), not {kernel!r}.")


def _full_precision() -> Precision:
    return Precision(1e-12, np.float64, Workers(progress=False))


def inverse_roots(values: Array) -> Floats:
    return 1 / np.sqrt(np.where(values > 0, values, np.inf))


def require_finite(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise ValueError(f"The kernel's values overflow. {_RESCALE}")
    return values


def require_range(network: Network, nodes: Array, log_diagonal: Floats) -> None:
    """Refuses self-similarities, given as decimal logarithms, that would overflow or be rounded to 0."""
    if (outside := np.isfinite(log_diagonal) & (abs(log_diagonal) > _MOST_EXPONENT)).any():
        at = outside.argmax()
        raise ValueError(
            f"In document {network.names[nodes[at]]}: its similarity to itself is about 1e{log_diagonal[at]:+.0f}, "
            f"which is too {'large' if log_diagonal[at] > 0 else 'small'} to compute with. {_RESCALE}"
        )


def decimal_logs(values: Floats) -> Floats:
    return np.log10(values, out=np.full(len(values), -np.inf), where=values > 0)


class NodeSum(Weighted, NodeKernel):
    """w1 k1 + w2 k2, as made by `+` and by `*` with a number."""

    @property
    def spreads_along_links(self) -> bool:
        return any(kernel.spreads_along_links for _, kernel in self.terms())

    def _operator(self, network: Network, precision: Precision) -> Operator:
        terms = [(weight, kernel.bound(network, precision)) for weight, kernel in self.terms()]
        return Operator(
            len(network),
            lambda x: sum((weight * term.apply(x) for weight, term in terms), np.zeros_like(x)),
            lambda: sum((weight * term.diagonal() for weight, term in terms), np.zeros(len(network))),
            sum(term.cost + network.adjacency.nnz for _, term in terms),
        )


class NodeProduct(NodeKernel):
    """k1 * k2, entry by entry. Applying it costs a column of each factor for every nonzero row of the input."""

    def __init__(self, k1: NodeKernel, k2: NodeKernel, *, normalize: bool = False) -> None:
        self.k1 = k1
        self.k2 = k2
        self.normalize = normalize

    def _operator(self, network: Network, precision: Precision) -> Operator:
        first, second = self.k1.bound(network, precision), self.k2.bound(network, precision)

        def apply(dense: Reals) -> Reals:
            used, result = np.flatnonzero(dense.any(axis=1)), np.zeros_like(dense)
            for run in first.runs(len(used)):
                nodes = used[run]
                left, right = first.columns(nodes), second.columns(nodes)
                require_range(
                    network, nodes, decimal_logs(left[nodes].diagonal()) + decimal_logs(right[nodes].diagonal())
                )
                result += (left * right) @ dense[nodes]
            return result

        def diagonal() -> Floats:
            left, right = first.diagonal(), second.diagonal()
            require_range(network, np.arange(len(network)), decimal_logs(left) + decimal_logs(right))
            return left * right

        return Operator(len(network), apply, diagonal, first.cost + second.cost + network.adjacency.nnz)


NodeKernel.combine_with(NodeSum, NodeProduct)
