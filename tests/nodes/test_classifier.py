import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from bench import networks
from gk import nodes
from gk.nodes import classifier


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    ("homophily", "signal", "chosen"), [(0.95, 0, "Diffusion|Hub|Smoothed"), (0.33, 0.6, r"^Text")]
)
def test_it_finds_what_carries_the_classes(monkeypatch, exact, homophily, signal, chosen):
    monkeypatch.setattr(classifier, "MOST_EXACT_LABELS", 1000 * exact)
    network = networks.planted(900, 5000, 3, homophily, signal)
    labelled = np.arange(900) < 200
    model = nodes.NodeClassifier().fit(network, np.where(labelled, network.targets, -1))
    assert (model.predict(~labelled) == network.targets[~labelled]).mean() > 0.9
    assert re.search(chosen, model.choice_)
    assert (nodes.NodeClassifier().fit(network, labelled=labelled).scores_ == model.scores_).all()


@pytest.mark.parametrize("exact", [True, False])
def test_scores_are_those_of_kernel_ridge_regression(monkeypatch, exact):
    monkeypatch.setattr(classifier, "MOST_EXACT_LABELS", 1000 * exact)
    network, kernel = networks.planted(300, 1500, 3), nodes.RegularizedLaplacian(5)
    columns = kernel(network, columns=np.arange(100))
    square = columns[:100] + 0.5 * columns.diagonal().mean() * np.eye(100)
    want = columns @ np.linalg.solve(square, np.eye(3)[network.targets[:100]])
    got = nodes.NodeClassifier(kernel, ridge=0.5).fit(network, labelled=np.arange(300) < 100).scores_
    np.testing.assert_allclose(got, want, atol=1e-3 if exact else 0.04)


@pytest.mark.parametrize(
    ("y", "want"),
    [
        ([0, -1, 1, -1, -1], [0, 0, 1, 1, -1]),
        (["a", None, "b", None, None], ["a", "a", "b", "b", -1]),
        (np.array(["a", "-1", "b", "-1", "-1"]), ["a", "a", "b", "b", -1]),
    ],
)
def test_a_node_about_which_nothing_is_known_gets_minus_one(y, want):
    graph = nx.Graph([(0, 1), (2, 3)])
    graph.add_node(4)
    assert nodes.NodeClassifier(nodes.Diffusion()).fit(graph, y).transduction_.tolist() == want


def test_far_nodes_take_the_class_of_their_side():
    y = [0] + [-1] * 398 + [1]
    assert (
        nodes.NodeClassifier(nodes.Diffusion()).fit(nx.path_graph(400), y).transduction_.tolist()
        == [0] * 200 + [1] * 200
    )


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, 0, -1, -1], "only one class"),
        ([-1] * 4, "no class"),
        ([0, 1], "4 nodes, but y"),
        ([0, 1, -1, -1], "too few"),
    ],
)
def test_unusable_labels(y, message):
    with pytest.raises(ValueError, match=message):
        nodes.NodeClassifier().fit(nx.path_graph(4), y)


def test_cora():
    assert networks.accuracy(*networks.planetoid()) >= 0.82


@pytest.mark.parametrize(
    "y",
    [
        [0, 0, -1.0, -1.0, 1, 1],
        [0.0, 0.0, None, -1.0, 1.0, 1.0],
        np.ma.array([0, 0, 1, 0, 1, 1], mask=[0, 0, 1, 1, 0, 0]),
        pd.Series([0, 0, None, None, 1, 1], dtype="Int64"),
    ],
)
def test_every_spelling_of_not_labelled(y):
    model = nodes.NodeClassifier(nodes.Diffusion()).fit(nx.path_graph(6), y)
    assert model.transduction_.tolist() == [0, 0, 0, 1, 1, 1]


def test_real_values_with_gaps_are_not_classes():
    with pytest.raises(ValueError, match="real numbers"):
        nodes.NodeClassifier().fit(nx.path_graph(5), [0.1, 0.2, None, 0.3, 0.4])


def test_a_chosen_kernel_leaves_no_linked_node_unknown(monkeypatch):
    monkeypatch.setattr(classifier, "_candidates", lambda network: [[nodes.HubAuthority()]])
    model = nodes.NodeClassifier().fit(nx.path_graph(6, nx.DiGraph), [0, 0, -1, -1, 1, 1])
    assert model.transduction_.tolist() == [0, 0, 0, 1, 1, 1]
    with pytest.raises(ValueError, match="not the fitted network"):
        model.predict(nodes.Network(nx.path_graph(3)))


def test_texts_by_name():
    network = nodes.Network(nx.path_graph(["aa", "bb"]), texts={"bb": "red fish"}, targets={"aa": "x"})
    assert network.targets.tolist() == ["x", None]
    with pytest.raises(ValueError, match="key '0', which names no document"):
        nodes.Network(nx.path_graph(2), texts={"0": "red"})
    assert nodes.Text()(network, rows=1).tolist() == [[0, 2]]
