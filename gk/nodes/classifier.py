"""Classes for all nodes from the classes of a few."""

from typing import Any, Self

import numpy as np

from gk._utils.docstrings import with_parameters
from gk._utils.parameters import Estimator
from gk._utils.validation import check_float, check_int
from gk._utils.workers import Workers, single_threaded_blas
from gk.learn.targets import PartialLabels
from gk.networks.base import NodeKernel, as_network, check_kernel
from gk.networks.features import number_columns
from gk.networks.ids import locate, places_of
from gk.networks.network import Network
from gk.nodes import self_training
from gk.nodes.choice import choose
from gk.nodes.process import NodeProcess
from gk.nodes.readout import NodeReadout
from gk.nodes.rule import NodeRule
from gk.nodes.suggestion import suggest
from gk_core.common.arrays import Array, Floats, Offsets

# With fewer labels, leaving one out says nothing about which kernel is best.
_LEAST_TO_CHOOSE = 4

_with_nodes_parameters = with_parameters("""
    nodes : ids, indices, a mask, or a Network
        By default all nodes of the fitted network. A network must hold the fitted one, as those from
        `network_.extended` do, and all its nodes are then classified with the fitted kernel.
    by : {"id", "index"}, optional
        What numbers mean. By default they are indices if all of them can be, with a warning if they look like ids.
""")


class NodeClassifier(Estimator):
    """A Gaussian process on the labelled nodes, with a kernel that sees the whole network.

    Parameters
    ----------
    kernel : node kernel, optional
        By default a mix of kernels on features and links is learnt from the labelled nodes alone. The default also
        learns from its confident predictions, or from the classes of a node's neighbours, where that suits.
    ridge : float, optional
        The regularisation, relative to the mean similarity of a labelled node to itself. Chosen by default.
    n_jobs : int, optional
        The number of threads. By default every core that this process may use.
    verbose : bool, optional
        Whether long fits show a progress bar. By default they do in a terminal.

    Attributes
    ----------
    transduction_ : array
        The class of each node. It is -1 where nothing is known, or None if -1 is a class.
    scores_ : array of shape (nodes, classes)
        In the order of `classes_`. They estimate 1 for a node's class and 0 for the others.
    probabilities_ : array of shape (nodes, classes)
        As `predict_proba` gives them.
    kernel_, ridge_, choice_
        What was used, and the same in a sentence.
    network_ : Network
        The fitted network. `names_` are its ids.

    Examples
    --------
    >>> y = [0] + [-1] * 4 + [1]
    >>> gk.nodes.NodeClassifier(gk.nodes.Diffusion()).fit(networkx.path_graph(6), y).transduction_.tolist()
    [0, 0, 0, 1, 1, 1]
    """

    _estimator_type = "classifier"

    def __init__(
        self,
        kernel: NodeKernel | None = None,
        ridge: float | None = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self.kernel = kernel
        self.ridge = ridge
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, network: Any, y: Any = None, labelled: Any = None) -> Self:
        """Gives every node a class.

        Parameters
        ----------
        network : Network
            Or anything that `Network` takes as its adjacency.
        y : array, optional
            The classes, with -1 or None where a node is not labelled. By default the network's targets.
        labelled : boolean array, optional
            The nodes whose classes may be used. With it, -1 is a class like any other.

        Returns
        -------
        self

        Examples
        --------
        >>> model = gk.nodes.NodeClassifier().fit(networkx.path_graph(6), ["a", "a", None, None, "b", "b"])
        >>> "".join(model.transduction_)
        'aaabbb'
        """
        network, ridge = as_network(network), None if self.ridge is None else check_float("ridge", self.ridge)
        check_kernel(self.kernel)
        # In a file, -1 may be a class. Anywhere else the user has put it there to mean "not labelled".
        from_file = network.targets if network.from_file else None
        known = PartialLabels.of(network.targets if y is None else y, labelled, len(network), "node", from_file)
        if (count := len(known.labelled)) < _LEAST_TO_CHOOSE and self.kernel is None:
            raise ValueError(
                f"{count} labels are too few to choose a kernel. Label {_LEAST_TO_CHOOSE}, or give a kernel."
            )
        process = NodeProcess(network, known, self.kernel, Workers(self.n_jobs, self.verbose))
        with single_threaded_blas:
            mix, ridge, method = choose(process, self.kernel, ridge)
            process.keep_only(mix)
            coefficients, places, held_out = process.fit(mix, ridge)
            self_trains = self.kernel is None and self.ridge is None and self_training.suits(process, mix)
            readout = NodeReadout.of(process, places, held_out, self.kernel is None and not self_trains)
            rule = NodeRule(list(mix), self_trains, readout, self.kernel is None)
            scores, probabilities, codes = rule.apply(process, coefficients)

        # Nothing is set before this, so an interrupted fit leaves the model as it was.
        first, *rest = [float(f"{share * process.scale(kernel):.3g}") * kernel for share, kernel in mix]
        self.kernel_: NodeKernel = sum(rest, first) if rest else mix[0][1]
        self.ridge_, self.rule_, self.network_, self.names_ = ridge, rule, network, network.names
        self.choice_ = f"{self.kernel_} with ridge {ridge:g}"
        self.choice_ += f", chosen by {method} on {count:,} labelled nodes" if method else ""
        self.choice_ += ", then self-trained on its confident predictions" if self_trains else ""
        self.choice_ += ", then corrected by the known classes nearby" if readout.sides else ""
        self.scores_, self.probabilities_ = scores, probabilities
        self.labelled_, self.codes_ = known.labelled, known.codes
        self.classes_, self.known_, self.transduction_ = known.classes, codes >= 0, known.decode(codes)
        return self

    @_with_nodes_parameters
    def predict(self, nodes: Any = None, *, by: str | None = None) -> Array:
        """The classes of some nodes.

        Returns
        -------
        array of classes

        Examples
        --------
        >>> model = gk.nodes.NodeClassifier().fit(networkx.path_graph("abcdef"), [0, 0, -1, -1, 1, 1])
        >>> model.predict(["c", "d"]).tolist()
        [0, 1]
        >>> model.predict(model.network_.extended(["g"], links=[("g", "f")])).tolist()
        [0, 0, 0, 1, 1, 1, 1]
        """
        self._require_fit()
        if not isinstance(nodes, Network):
            return np.asarray(self.transduction_[self._locate(nodes, by)])
        if "rule_" not in vars(self) and np.array_equal(nodes.names, self.names_):
            return self.transduction_
        return self._classify(nodes)[0]

    @_with_nodes_parameters
    def predict_proba(self, nodes: Any = None, *, by: str | None = None) -> Floats:
        """The probability of each class, calibrated on labelled nodes that were left out. A given class has 1.

        Returns
        -------
        array of shape (nodes, classes), in the order of `classes_`

        Examples
        --------
        >>> model = gk.nodes.NodeClassifier().fit(networkx.path_graph(6), [0, 0, -1, -1, 1, 1])
        >>> (model.predict_proba([2, 3])[:, 1] > 0.5).tolist()
        [False, True]
        """
        self._require_rule()
        if isinstance(nodes, Network):
            return self._classify(nodes)[1]
        return np.asarray(self.probabilities_[self._locate(nodes, by)])

    @_with_nodes_parameters
    def suggest(self, pool: Any = None, n: int = 10, *, by: str | None = None) -> Offsets:
        """The nodes most worth labelling next: typical of what the model is unsure about, and unlike each other.

        Parameters
        ----------
        pool : ids, indices or a mask, optional
            The nodes to pick from; by default all. Labelled ones are never picked. A large pool is sampled.
        n : int
            How many to pick.

        Returns
        -------
        array of n indices into the network, the most informative first. Their ids are `names_[indices]`.

        Examples
        --------
        >>> model = gk.nodes.NodeClassifier(gk.nodes.Diffusion()).fit(networkx.path_graph(9), [0, *[-1] * 7, 1])
        >>> model.suggest(n=1).tolist()
        [4]
        """
        self._require_rule()
        if isinstance(pool, int | np.integer):
            raise TypeError(f"The first argument is the nodes to pick from. For a number of picks, pass n={pool}.")
        free = np.setdiff1d(self._locate(pool, by), self.labelled_)
        count = check_int("n", n, 0, len(free))
        process = self._process(self.network_, self.labelled_)
        with single_threaded_blas:
            return suggest(process, self.rule_.mix, self.ridge_, free, 1 - self.probabilities_.max(axis=1), count)

    def _locate(self, nodes: Any, by: str | None) -> Offsets:
        # The earliest stored models have no names.
        names = self.names_ if "names_" in vars(self) else np.arange(len(self.transduction_))
        return locate(names, nodes, by)

    def _require_rule(self) -> None:
        self._require_fit()
        if "rule_" not in vars(self):
            raise ValueError("This model was stored by gk 0.1.0, and knows only its nodes' classes. Fit it again.")

    def _process(self, network: Network, labelled: Offsets) -> NodeProcess:
        known = PartialLabels(len(network), labelled, self.classes_, self.codes_)
        given = None if self.rule_.is_default else self.kernel_
        return NodeProcess(network, known, given, Workers(self.n_jobs, self.verbose))

    def _classify(self, network: Network) -> tuple[Array, Floats]:
        """The classes and probabilities of all nodes of a network that holds the fitted one."""
        self._require_rule()
        if network is self.network_:
            return self.transduction_, self.probabilities_
        process = self._process(network, _places_in(network, self.network_)[self.labelled_])
        with single_threaded_blas:
            _, probabilities, codes = self.rule_.apply(process, process.fit(self.rule_.mix, self.ridge_)[0])
        return process.known.decode(codes), probabilities


def _places_in(network: Network, fitted: Network) -> Offsets:
    """Ids alone could match by chance, so the fitted links must be there too."""
    places = places_of(network.names, fitted.names)
    if (places < 0).any():
        fault = f"it lacks the node {fitted.names[places < 0].tolist()[0]!r}"
    elif (fitted.adjacency.sign() > network.adjacency[places][:, places].sign()).nnz:
        fault = "it lacks some of its links"
    elif _columns(network) != _columns(fitted):
        fault = "its features have other columns"
    else:
        return places
    raise ValueError(
        f"This is not the fitted network, nor one that holds it: {fault}. Use network_.extended, or fit again."
    )


def _columns(network: Network) -> tuple[bool, int]:
    """New documents may bring new words, but no other columns."""
    return network.features is None, number_columns(network)
