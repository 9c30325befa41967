"""Quantities from graphs, with error bars."""

from typing import Any

import numpy as np

from gk._utils.stored import Stored
from gk._utils.workers import Workers
from gk.graphs import GraphSet
from gk.kernels.base import with_graphs_parameters
from gk.learn.graph_process import GraphProcess, Term
from gk.learn.model import Predictor, SupervisedModel, with_model_parameters
from gk_core.common.arrays import Array, Floats, Offsets


class QuantityPredictor(Stored, Predictor):
    """The process learns (target − `baseline`) / `scale`. Its deviations are multiplied by `inflation`."""

    def __init__(self, terms: list[Term], graphs: GraphSet, values: Floats, workers: Workers) -> None:
        # Dividing by the largest value first keeps the squares finite.
        size = abs(values).max()
        self.baseline, self.scale = float(size * (values / size).mean()), float(size * (values / size).std())
        targets = ((values - self.baseline) / self.scale)[:, np.newaxis]
        self.process, (items, means, variances) = GraphProcess.fit(
            terms, graphs, targets, np.zeros(len(values), int), workers
        )
        errors = (means - targets[items])[:, 0]
        self.held_out_error = self.scale * float(np.sqrt(np.mean(errors**2)))
        # The last factor is that of Student's distribution, since few errors give an uncertain spread.
        self.inflation = float(np.sqrt(np.mean(errors**2 / variances) * len(items) / (len(items) - 2)))

    def predict(self, graphs: GraphSet, workers: Workers, with_std: bool) -> tuple[Floats, Floats]:
        means, variances = self.process.predict(graphs, workers, with_std)
        return self.baseline + self.scale * means[:, 0], self.scale * self.inflation * np.sqrt(variances)

    def expected(self, graphs: GraphSet, workers: Workers) -> Floats:
        return self.predict(graphs, workers, with_std=False)[0]

    def suggest(self, pool: GraphSet, count: int, workers: Workers) -> Offsets:
        return self.process.suggest(pool, count, None, workers)

    def describe(self) -> str:
        return f"leave-one-out RMSE {self.held_out_error:.3g}, against {self.scale:.3g} for the mean"


@with_model_parameters
class Regressor(SupervisedModel):
    """Predicts quantities from graphs, with error bars, by a Gaussian process on a learnt mix of kernels.

    The weights of the kernels and the noise maximise the marginal likelihood, so there is nothing to search.
    It is exact up to 12,000 graphs. Past that an approximation takes over, whose cost is linear in their number.

    Attributes
    ----------
    kernel_ : Kernel
        The learnt sum, as the covariance of the targets once they are scaled to variance 1.
    noise_ : float
        The standard deviation of a measurement about the true value, in the targets' units.
    baseline_ : float
        The mean of the training targets.
    choice_ : str
        What was chosen, and how well it predicts the training graphs when each is left out.

    Examples
    --------
    >>> graphs = gk.synthetic_molecules(60)
    >>> model = gk.Regressor().fit(graphs[:50], graphs.sizes[:50] / 10)
    >>> mean, std = model.predict(graphs[50:], return_std=True)
    >>> bool((abs(mean - graphs.sizes[50:] / 10) < 3 * std).all())
    True
    """

    _estimator_type = "regressor"

    @property
    def noise_(self) -> Any:
        """The standard deviation of the noise. With several targets, an array of one for each."""
        return self._joined(
            [one.scale * one.inflation * one.process.posterior.noise**0.5 for one in self._predictors()]
        )

    @with_graphs_parameters
    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predicted targets.

        Parameters
        ----------
        return_std : bool
            Also gives the standard deviation of a new measurement about each prediction, noise included.

        Returns
        -------
        array with a row for each graph, or two such arrays
        """
        predictors, graphs = self._predictors(), self._convert_new(X)
        results = [predictor.predict(graphs, self._workers(), return_std) for predictor in predictors]
        means, deviations = (self._joined(list(part)) for part in zip(*results, strict=True))
        return (means, deviations) if return_std else means

    @with_graphs_parameters
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination, R². With several targets it is their mean, and blanks are left out.

        Parameters
        ----------
        y : array
            The true targets.
        sample_weight : array, optional
            The weight of each graph.

        Returns
        -------
        float
        """
        from sklearn.metrics import r2_score

        pairs = self._known_pairs(X, y, sample_weight)
        return float(np.mean([r2_score(true, ours, sample_weight=weights) for ours, true, weights in pairs]))

    def _check(self, targets: Array, graphs: GraphSet, title: str) -> None:
        for graph, value in enumerate(targets.tolist()):
            if not isinstance(value, int | float | np.number) or not np.isfinite(float(value)):
                advice = "Use gk.Classifier for classes" if isinstance(value, str) else "Leave it out"
                raise ValueError(
                    f"In {graphs.describe_graph(graph)}: {title} is {value!r}, not a finite number. {advice}."
                )
        if (targets == targets[0]).all():
            raise ValueError(
                f"All graphs have {targets[0]} as {title}, so there is nothing to learn. Check the column."
            )

    def _fit_one(self, terms: list[Term], graphs: GraphSet, targets: Array, workers: Workers) -> QuantityPredictor:
        return QuantityPredictor(terms, graphs, targets.astype(np.float64), workers)
