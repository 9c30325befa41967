"""Classes from graphs, with probabilities."""

from typing import Any

import numpy as np

from gk._utils.stored import Stored
from gk._utils.workers import Workers
from gk.graphs import GraphSet
from gk.kernels.base import with_graphs_parameters
from gk.learn.calibration import ClassScores
from gk.learn.graph_process import GraphProcess, Term
from gk.learn.model import Predictor, SupervisedModel, with_model_parameters
from gk.learn.targets import encode_classes
from gk_core.common.arrays import Array, Floats, Offsets


class ClassPredictor(Stored, Predictor):
    """The process learns each class's indicator, and `scores` turns its means into probabilities."""

    def __init__(self, terms: list[Term], graphs: GraphSet, targets: Array, workers: Workers) -> None:
        self.classes, codes = encode_classes(targets, "graph")
        self.scores = ClassScores(codes, len(self.classes))
        self.process, (items, means, _) = GraphProcess.fit(terms, graphs, self.scores.targets(codes), codes, workers)
        # Only `suggest` needs variances, and what gives them is far larger than all the rest.
        self.process.posterior.explained = self.process.posterior.regained = None
        self.scores.calibrate(means, codes[items])
        self.baseline = self.scores.shares[1] if len(self.classes) == 2 else self.scores.shares
        chosen, right = self.scores.decide(self.scores.probabilities(means)), codes[items]
        self.found, self.members = (
            np.bincount(some, minlength=len(self.classes)) for some in (right[chosen == right], right)
        )

    def probabilities(self, graphs: GraphSet, workers: Workers) -> Floats:
        return self.scores.probabilities(self.process.predict(graphs, workers)[0])

    def expected(self, graphs: GraphSet, workers: Workers) -> Floats:
        probabilities = self.probabilities(graphs, workers)
        return probabilities[:, 1] if len(self.classes) == 2 else probabilities

    def suggest(self, pool: GraphSet, count: int, workers: Workers) -> Offsets:
        """Variance counts where the class is in doubt. It depends on no target, so any will do to find it again."""
        doubt, basis = 1 - (self.probabilities(pool, workers) ** 2).sum(axis=1), self.process.kernel.reference()
        blanks, noise = np.zeros((len(basis.graphs), 1)), self.process.posterior.noise
        process, _ = GraphProcess.exact(basis.kernel, noise, basis.graphs, np.arange(len(blanks)), blanks, workers)
        return process.suggest(pool, count, doubt, workers)

    def describe(self) -> str:
        shares, rarest = self.scores.shares, self.scores.shares.argmin()
        return (
            f"leave-one-out accuracy {shares @ (self.found / np.maximum(self.members, 1)):.1%}, against "
            f"{shares.max():.1%} for the commonest class; {self.found[rarest]:,} of {self.members[rarest]:,} "
            f"found in class {self.classes[rarest]}"
        )


@with_model_parameters
class Classifier(SupervisedModel):
    """Predicts classes from graphs, with calibrated probabilities, by a Gaussian process on a learnt mix of kernels.

    The weights of the kernels maximise the marginal likelihood, and the probabilities are fitted to leave-one-out
    predictions. It is exact up to 12,000 graphs. Past that an approximation takes over, whose cost is at most linear
    in their number. -1 is a class like any other.

    Attributes
    ----------
    classes_ : array
        The classes, sorted. With several targets, a list of such arrays.
    kernel_ : Kernel
        The learnt sum.
    baseline_ : float or array
        The share of the second class among the training graphs, or with more classes the share of each.
    choice_ : str
        What was chosen, and how well it predicts the training graphs when each is left out.

    Examples
    --------
    >>> graphs = gk.synthetic_molecules(120)
    >>> model = gk.Classifier().fit(graphs[:100])
    >>> model.predict_proba(graphs[100:]).shape
    (20, 2)
    """

    _estimator_type = "classifier"

    @property
    def classes_(self) -> Any:
        """The classes, in the order of the columns of `predict_proba`."""
        return self._by_target([predictor.classes for predictor in self._predictors()])

    @with_graphs_parameters
    def predict_proba(self, X: Any) -> Any:
        """The probability of each class.

        Returns
        -------
        array of shape (graphs, classes), or with several targets a list of them
        """
        predictors, graphs = self._predictors(), self._convert_new(X)
        return self._by_target([predictor.probabilities(graphs, self._workers()) for predictor in predictors])

    @with_graphs_parameters
    def predict(self, X: Any) -> Array:
        """The likeliest class. A class with under half of an even share of the training graphs needs less than that.

        Returns
        -------
        array with a row for each graph
        """
        return self.decide(self.predict_proba(X))

    def decide(self, probabilities: Any) -> Array:
        """The classes that `predict` gives for some `probabilities` from `predict_proba`."""
        pairs = zip(self._predictors(), probabilities if self.several_targets_ else [probabilities], strict=True)
        columns = [predictor.classes[predictor.scores.decide(some)] for predictor, some in pairs]
        if len({column.dtype.kind for column in columns}) > 1:
            columns = [column.astype(object) for column in columns]
        return np.asarray(super()._joined(columns))

    @with_graphs_parameters
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. With several targets it is their mean, and blanks are left out.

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
        pairs = self._known_pairs(X, y, sample_weight)
        return float(np.mean([np.average(ours == true, weights=weights) for ours, true, weights in pairs]))

    def _joined(self, values: list[Any]) -> Any:
        """A list, since targets may differ in their number of classes."""
        return self._by_target(values)

    def _check(self, targets: Array, graphs: GraphSet, title: str) -> None:
        encode_classes(targets, "graph", title)

    def _fit_one(self, terms: list[Term], graphs: GraphSet, targets: Array, workers: Workers) -> ClassPredictor:
        return ClassPredictor(terms, graphs, targets, workers)
