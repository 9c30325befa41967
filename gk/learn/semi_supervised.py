"""Classes for graphs from the classes of a few, helped by the unlabelled ones."""

from typing import Any, Self

import numpy as np

from gk._utils import segments
from gk._utils.validation import check_float, check_int
from gk._utils.workers import Workers
from gk.graphs import GraphSet
from gk.kernels import Kernel
from gk.kernels.base import with_graphs_parameters
from gk.kernels.reference import Reference
from gk.learn.calibration import ClassScores
from gk.learn.candidates import candidates
from gk.learn.graph_process import CELLS_AT_ONCE, GraphProcess, teach
from gk.learn.likelihood import OFFSET_VARIANCE
from gk.learn.model import GraphModel, describe, with_model_parameters
from gk.learn.nearest_class import fill_from_nearest
from gk.learn.spreading import Spread, choose_share
from gk.learn.targets import PartialLabels, as_targets
from gk.pairwise.nearest import nearest
from gk_core.common.arrays import Array, Floats

_SHARES = (0, 0.1, 0.3, 0.7, 1)
# Unasked, spreading is tried only within these. More labels leave it little to add, and all graphs are compared.
_MOST_LABELS, _MOST_GRAPHS = 1000, 10_000


@with_model_parameters
class SemiSupervisedClassifier(GraphModel):
    """The Gaussian process of `gk.Classifier`, for a set in which only some graphs are labelled.

    The unlabelled graphs set the kernels' widths and scales. They also carry labels from neighbour to neighbour,
    where that is seen to help.

    Parameters
    ----------
    spreading : float from 0 to 1, optional
        The share of label spreading in the covariance; 0 is the supervised model. By default it is 0 unless the
        leave-one-out error of a mix is clearly lower.
    n_neighbors : int
        The number of nearest graphs that each graph is linked to for spreading.

    Attributes
    ----------
    transduction_, scores_, classes_
        The class of each fitted graph (-1 if it is like no labelled one), and its score for each class.
    kernel_, spreading_, ridge_, choice_
        The learnt kernel, the share of spreading and the variance of the noise, and the same in words.

    Examples
    --------
    >>> graphs = [networkx.cycle_graph(5), networkx.star_graph(4), networkx.cycle_graph(6), networkx.star_graph(5)]
    >>> gk.SemiSupervisedClassifier().fit(graphs, ["ring", "star", None, None]).transduction_.tolist()
    ['ring', 'star', 'ring', 'star']
    """

    _estimator_type = "classifier"
    # A model that release 0.1.0 pickled has none, and so gives no probabilities.
    calibration_: ClassScores | None = None

    def __init__(
        self,
        kernel: Kernel | None = None,
        spreading: float | None = None,
        n_neighbors: int = 10,
        *,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self.kernel, self.spreading, self.n_neighbors = kernel, spreading, n_neighbors
        self.n_jobs, self.verbose = n_jobs, verbose

    @with_graphs_parameters
    def fit(self, X: Any, y: Any, labelled: Any = None) -> Self:
        """Gives every graph a class.

        Parameters
        ----------
        y : array
            The classes, with -1 or None where a graph is not labelled.
        labelled : boolean array, optional
            The graphs whose classes may be used. With it, -1 is a class like any other.

        Returns
        -------
        self
        """
        graphs, workers = self._convert(X, None), self._workers()
        known = PartialLabels.of(y, labelled, len(graphs), "graph", graphs.targets)
        shares, neighbours = self._shares(known), check_int("n_neighbors", self.n_neighbors, 1)
        calibration = ClassScores(known.codes, len(known.classes))
        terms = teach(candidates(self.kernel, graphs), graphs)
        targets = calibration.targets(known.codes)
        process, held_out = GraphProcess.fit(terms, graphs[known.labelled], targets, known.codes, workers)
        taught, posterior = process.kernel.reference().kernel, process.posterior
        self.kernel_ = taught.with_learnt({}).adopt(Reference(taught, graphs.chosen(taught.selection())))
        self.labelled_, self.spreading_, spread = known.labelled[process.basis], 0.0, None
        if any(shares):
            spread = Spread.of(self.kernel_, known.labelled, neighbours, workers)
            block = self.kernel_(graphs[known.labelled])
            scale, self.labelled_ = block.diagonal().mean() or 1, known.labelled
            blocks = block, scale * spread.columns[known.labelled]
            self.spreading_, posterior, held_out = choose_share(blocks, shares, targets, posterior.noise, workers)

        coefficients = calibration.scores(posterior.coefficients) - calibration.shares
        self.coefficients_, self.ridge_ = (1 - self.spreading_) * coefficients, posterior.noise
        self.intercept_ = calibration.shares + OFFSET_VARIANCE * coefficients.sum(axis=0)
        direct = self._direct_scores(self.kernel_.graphs_, workers)
        self.spread_scores_ = np.zeros_like(direct)
        if spread and self.spreading_:
            spreading = self.spreading_ * scale * coefficients
            self.spread_scores_ = spread.columns @ spreading
            # Where spreading is all that reaches a graph, and is within its own error, it must not decide the class.
            faint = abs(self.spread_scores_) <= spread.error * np.linalg.norm(spreading, axis=0)
            self.spread_scores_[~direct.any(axis=1) & faint.all(axis=1)] = 0
        self.scores_ = self._with_intercept(direct + self.spread_scores_)
        calibration.calibrate(held_out.means, known.codes[held_out.items])
        self.classes_, self.calibration_ = known.classes, calibration
        codes = self._decide(self.scores_)
        codes[known.labelled] = known.codes
        if spread and self.spreading_:
            fill_from_nearest(spread.links, codes, known.labelled)
        self.known_, self.transduction_ = codes >= 0, known.decode(codes)
        chosen = ", chosen by leave-one-out" if len(shares) > 1 else ""
        self._report(describe(process, f"{self.spreading_:.0%} spreading{chosen}"))
        return self

    @with_graphs_parameters
    def predict_scores(self, X: Any) -> Floats:
        """A score for each graph and class. A new graph takes its share of spreading from its fitted neighbours.

        Returns
        -------
        array of shape (graphs, classes)
        """
        self._require_fit()
        graphs = self.kernel_.convert(X)
        scores = self._direct_scores(graphs, self._workers())
        if self.spreading_:
            neighbours, similarity = nearest(self.kernel_, graphs, k=self.n_neighbors)
            weights = (similarity > 0) / np.maximum((similarity > 0).sum(axis=1, keepdims=True), 1)
            scores += (weights[:, :, np.newaxis] * self.spread_scores_[neighbours]).sum(axis=1)
        return self._with_intercept(scores)

    @with_graphs_parameters
    def predict_proba(self, X: Any) -> Floats:
        """The calibrated probability of each class. A graph that is like no labelled one gets the classes' shares.

        Returns
        -------
        array of shape (graphs, classes)
        """
        return self._probabilities(self.predict_scores(X))

    @property
    def probabilities_(self) -> Floats:
        """As `predict_proba`, for the fitted graphs."""
        self._require_fit()
        return self._probabilities(self.scores_)

    @with_graphs_parameters
    def decision_function(self, X: Any) -> Floats:
        """The scores in scikit-learn's form.

        Returns
        -------
        array
            With two classes, the second one's score less the first one's. With more, as `predict_scores`.
        """
        scores = self.predict_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    @with_graphs_parameters
    def predict(self, X: Any) -> Array:
        """The class of each graph.

        Returns
        -------
        array of classes
            A graph that is like no fitted one with a class gets -1, or None if -1 is a class.
        """
        self._require_fit()
        graphs, nobody = self.kernel_.convert(X), np.empty(0, np.int64)
        codes = self._decide(self.predict_scores(graphs))
        if self.spreading_ and len(undecided := np.flatnonzero(codes < 0)):
            neighbours, similarity = nearest(self.kernel_, graphs[undecided], k=1)
            usable = (similarity[:, 0] > 0) & self.known_[neighbours[:, 0]]
            classes = self.transduction_[neighbours[usable, 0]].astype(self.classes_.dtype)
            codes[undecided[usable]] = self.classes_.searchsorted(classes)
        return PartialLabels(len(codes), nobody, self.classes_, nobody).decode(codes)

    @with_graphs_parameters
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. A graph that gets no class counts as wrong.

        Parameters
        ----------
        y : array
            The true classes.
        sample_weight : array, optional
            The weight of each graph.

        Returns
        -------
        float
        """
        predicted = self.predict(X)
        return float(np.average(predicted == as_targets(y, len(predicted), "graph"), weights=sample_weight))

    def _shares(self, known: PartialLabels) -> list[float]:
        if self.spreading is not None:
            return [check_float("spreading", self.spreading, "[0, 1]")]
        worth_trying = len(known.labelled) < known.count <= _MOST_GRAPHS and len(known.labelled) <= _MOST_LABELS
        return list(_SHARES) if worth_trying else [0]

    def _direct_scores(self, graphs: GraphSet, workers: Workers) -> Floats:
        basis = Reference(self.kernel_.reference().kernel, self.kernel_.graphs_[self.labelled_])
        scores = np.empty((len(graphs), self.coefficients_.shape[1]))
        for run in segments.batches(len(self.labelled_) + 20.0 * graphs.sizes, CELLS_AT_ONCE):
            scores[run] = basis.matrix(graphs[run], self.kernel_.normalize, workers) @ self.coefficients_
        return scores

    def _with_intercept(self, scores: Floats) -> Floats:
        """Adds the intercept, except to a graph that is like no labelled one, whose scores stay 0."""
        return np.asarray(scores + self.intercept_ * scores.any(axis=1, keepdims=True))

    def _probabilities(self, scores: Floats) -> Floats:
        if self.calibration_ is None:
            raise AttributeError("This model was fitted by gk 0.1.0, which had no probabilities. Fit it again.")
        reached = scores.any(axis=1, keepdims=True)
        return np.where(reached, self.calibration_.probabilities_of(scores), self.calibration_.shares)

    def _decide(self, scores: Floats) -> Array:
        """The code of each graph's class, or -1 if its scores are all 0."""
        best = self.calibration_.decide(self._probabilities(scores)) if self.calibration_ else scores.argmax(axis=1)
        return np.where(scores.any(axis=1), best, -1)
