import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone

import gk
from gk._utils.workers import Workers
from gk.kernels.variables import variables_of
from gk.learn import graph_process, likelihood, tuning

GRAPHS = gk.synthetic_molecules(90)


def drawn(kernel, graphs=GRAPHS, noise=0.03):
    """Targets from a Gaussian process with this covariance."""
    covariance = kernel(graphs) + noise**2 * np.eye(len(graphs))
    return np.linalg.cholesky(covariance) @ np.random.default_rng(0).normal(size=len(graphs))


def radial(width=None, **options):
    return gk.Radial(gk.LabelCount(relative=False), width, "gaussian", **options)


def hopper(mismatch):
    return gk.GraphHopper(gk.Dirac(mismatch), normalize=True)


@pytest.mark.parametrize("start", [None, 1, 30])
def test_finds_the_width_that_made_the_targets(start):
    kernel = radial(start)
    model = gk.Regressor(kernel, tune=True).fit(GRAPHS, drawn(radial(4)))
    assert model.kernel_.k1.width == pytest.approx(4, rel=0.2)
    assert kernel.width == start


def test_predicts_better_and_is_saved(tmp_path):
    y, kernel = drawn(radial(4)), radial(0.5)
    plain, model = (gk.Regressor(kernel, tune=tune).fit(GRAPHS[:70], y[:70]) for tune in (False, ["width"]))
    assert model.score(GRAPHS[70:], y[70:]) > max(0.8, plain.score(GRAPHS[70:], y[70:]) + 0.2)
    gk.save(model, tmp_path / "model.gk")
    np.testing.assert_allclose(gk.load(tmp_path / "model.gk").predict(GRAPHS[70:]), model.predict(GRAPHS[70:]))
    assert clone(model).tune == ["width"]


def test_the_gradient_is_that_of_the_loss(monkeypatch):
    monkeypatch.setattr(likelihood, "_LEAST_GAIN", 1e-9)
    monkeypatch.setattr(tuning._Axis, "value", lambda axis, move: axis.origin + axis.rate(move))  # unrounded
    kernels = [gk.GraphHopper(gk.Dirac(0.5)), gk.WLAssignment(1), radial(3)]
    axes = [
        tuning._Axis.of(term, *item) for term, kernel in enumerate(kernels) for item in variables_of(kernel).items()
    ]
    targets = np.column_stack([drawn(radial(4)), drawn(hopper(0.2))])
    objective, at = tuning._Objective(kernels, axes, GRAPHS, targets, Workers()), np.array([0.1, -0.2])
    differences = [(objective(at + step)[0] - objective(at - step)[0]) / 2e-4 for step in 1e-4 * np.eye(2)]
    np.testing.assert_allclose(objective(at)[1], differences, rtol=2e-3)


@pytest.mark.parametrize("start", [0, 0.5, 1])
def test_a_mismatch_leaves_its_bound_and_stays_within_both(start):
    y = drawn(hopper(0.3), noise=0.003)
    assert 0 <= gk.Regressor(hopper(start), tune=True).fit(GRAPHS, y).kernel_.k1.node_kernel.mismatch < 0.99
    by_size = gk.Regressor(hopper(start), tune=True).fit(GRAPHS, drawn(hopper(1)))
    assert 0.7 < by_size.kernel_.k1.node_kernel.mismatch <= 1


def test_only_the_named_terms_of_a_sum_are_tuned():
    kernel = 0 * radial(7) + gk.WassersteinWL(gamma=0.5) + 2 * radial(1)
    y = drawn(radial(4) + gk.WassersteinWL(gamma=3))
    params = gk.Regressor(kernel, tune=["k2", "w1"]).fit(GRAPHS, y).kernel_.get_params()
    assert [value for name, value in params.items() if name.endswith("gamma")] == [0.5]
    assert [value > 2 for name, value in params.items() if name.endswith("width")] == [True]


def test_classes_in_two_stages_and_in_folds(monkeypatch):
    monkeypatch.setattr(tuning, "_FEWEST_IN_A_STAGE", 10)
    y = drawn(radial(4))
    classes = np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))
    assert 1.5 < gk.Classifier(radial(0.5), tune=True).fit(GRAPHS, classes).kernel_.k1.width < 10
    assert gk.evaluate(gk.Regressor(radial(0.5), tune=True), GRAPHS, y, folds=2, repeats=1, scoring="r2").mean > 0.5


def test_a_point_that_the_kernel_refuses_sends_the_search_back(monkeypatch):
    prepare = gk.Radial.prepare

    def refusing(kernel, *arguments):
        if kernel.width_ > 2:
            raise ValueError("diverges")
        return prepare(kernel, *arguments)

    y = drawn(radial(4))
    monkeypatch.setattr(gk.Radial, "prepare", refusing)
    assert 1.3 < gk.Regressor(radial(1), tune=True).fit(GRAPHS, y).kernel_.k1.width <= 2


@pytest.mark.parametrize("unseen_in", ["the first stage", "the sample"])
def test_a_tuned_decay_converges_on_every_training_graph(monkeypatch, unseen_in):
    graphs = [nx.gnm_random_graph(7, 4 + seed % 5, seed) for seed in range(60)]
    y, dense = np.log([np.linalg.inv(np.eye(7) - nx.to_numpy_array(graph) / 4).sum() for graph in graphs]), 1
    if unseen_in == "the sample":
        monkeypatch.setattr(graph_process, "MOST_WEIGHED", 50)
        dense = np.setdiff1d(range(60), graph_process.even_sample(np.zeros(60, int), 50))[0]
    else:
        monkeypatch.setattr(tuning, "_FEWEST_IN_A_STAGE", 20)
    graphs[dense] = nx.complete_graph(7)
    assert 0 < gk.Regressor(gk.RandomWalk(), tune=True).fit(graphs, y).kernel_.k1.decay < 1 / 36


def test_values_that_predict_worse_than_the_given_ones_are_not_taken(monkeypatch):
    monkeypatch.setattr(tuning, "_minimise", lambda *_: np.array([np.log(1 / 8)]))
    assert gk.Regressor(radial(4), tune=True).fit(GRAPHS, drawn(radial(4))).kernel_.k1.width == 4
    assert gk.Regressor(radial(32), tune=True).fit(GRAPHS, drawn(radial(4))).kernel_.k1.width == 4


def test_an_interrupt_is_not_taken_for_a_bad_point(monkeypatch):
    calls, evaluate = iter([True, False]), tuning._Objective.__call__

    def interrupted(objective, moves):
        if next(calls):
            return evaluate(objective, moves)
        raise KeyboardInterrupt

    monkeypatch.setattr(tuning._Objective, "__call__", interrupted)
    with pytest.raises(KeyboardInterrupt):
        gk.Regressor(radial(1), tune=True).fit(GRAPHS, GRAPHS.sizes)


@pytest.mark.parametrize(
    ("kernel", "tune", "message"),
    [
        (gk.GraphHopper(lambda a, b: a == b), ["node_kernel"], "'node_kernel', since it has no derivative"),
        (gk.WassersteinWL(), "iterations", "no derivative. Those that can be tuned are: gamma"),
        (radial(), ["breadth"], "no such parameter"),
        (gk.WeisfeilerLehman(), True, "none to tune"),
        (None, True, "needs a kernel"),
        (radial(), 3, "tune must be"),
    ],
)
def test_what_cannot_be_tuned_is_refused(kernel, tune, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gk.Regressor(kernel, tune=tune).fit(GRAPHS, GRAPHS.sizes)
