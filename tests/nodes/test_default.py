"""What the default learns on each kind of network."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import roc_auc_score

from bench import networks
from gk import nodes
from gk._utils.workers import Workers
from gk.learn.targets import PartialLabels
from gk.networks import hops
from gk.nodes import classifier, process, self_training
from gk.nodes.choice import Choice
from gk.nodes.process import NodeProcess
from gk.nodes.readout import NodeReadout
from tests.nodes.test_classifier import solve


def fitted(network, count, **options):
    model = nodes.NodeClassifier(**options).fit(network, labelled=np.arange(len(network)) < count)
    return model, (model.transduction_ == network.targets)[count:].mean()


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    ("kind", "directed"), [("embeddings", False), ("numbers", False), ("numbers", True), (None, True)]
)
def test_links_between_unlike_nodes(monkeypatch, exact, kind, directed):
    solve(monkeypatch, exact)
    assert fitted(networks.unlike(900, kind, directed), 300)[1] > 0.8


def test_self_training_gains_with_few_labels(monkeypatch):
    network = networks.planted(900, 2000, 3, 0.85, 0.2)
    model, accuracy = fitted(network, 15)
    monkeypatch.setattr(self_training, "suits", lambda *_: False)
    assert "self-trained" in model.choice_
    assert accuracy > fitted(network, 15)[1] + 0.02


def test_self_training_forms_no_matrix_between_all_nodes(monkeypatch):
    network, mix = networks.planted(900, 2000, 3, 0.85, 0.2), [(0.8, nodes.Smoothed()), (0.2, nodes.Hops())]
    monkeypatch.setattr(classifier, "choose", lambda *_: Choice(mix, 1, ""))
    in_full, _ = fitted(network, 15)
    sizes, pairs = [], hops._Matern._pairs
    monkeypatch.setattr(hops._Matern, "_pairs", lambda *a: sizes.append(min(len(a[1]), len(a[2]))) or pairs(*a))
    monkeypatch.setattr(process, "_MOST_PAIRS", 1e5)
    model, _ = fitted(network, 15)
    assert "self-trained" in model.choice_
    assert max(sizes) == 256
    assert (model.transduction_ == in_full.transduction_).mean() > 0.98


def test_known_classes_are_weighed_against_a_count_of_them():
    """A node's feature is how many of its neighbours are in class 1."""
    random = np.random.default_rng(0)
    links, y = nx.to_scipy_sparse_array(nx.random_regular_graph(4, 1000, seed=0)), 1 * (random.random(1000) < 0.3)
    model, _ = fitted(nodes.Network(links, (links @ y)[:, np.newaxis], targets=y), 600)
    assert "known classes nearby" in model.choice_
    assert roc_auc_score(y[600:], model.scores_[600:, 1]) > 0.97


def test_the_context_of_a_node_does_not_hold_its_own_class():
    network = networks.unlike(60, "numbers", directed=True)
    network = nodes.Network(network.adjacency + sp.eye_array(60), network.features)

    def context(own):
        known = PartialLabels(60, np.arange(40), np.arange(3), np.append(own, np.arange(39) % 3))
        columns = NodeReadout(("adjacency", "reversed_links"), 5)._context(NodeProcess(network, known, None, Workers()))
        # Standardising moves whole columns, so the node is placed among those that are too far to see its class.
        return columns[[0, *far]]

    hops = nx.single_source_shortest_path_length(nx.Graph(network.undirected), 0)
    far = [node for node, count in hops.items() if count > 2]
    for first, second in zip(context(0).T[:-1], context(1).T[:-1], strict=True):
        assert np.corrcoef(first, second)[0, 1] > 1 - 1e-6


@pytest.mark.parametrize("exact", [True, False])
def test_probabilities_are_calibrated_and_agree_with_the_classes(monkeypatch, exact):
    solve(monkeypatch, exact)
    model, accuracy = fitted(networks.planted(1500, 3000, 3, 0.5, 0.1), 400)
    chances = model.predict_proba()
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert (chances.argmax(axis=1) == model.transduction_).all()
    assert 0.5 < accuracy < 0.9
    assert chances[400:].max(axis=1).mean() == pytest.approx(accuracy, abs=0.07)


@pytest.mark.parametrize("seed", range(6))
def test_scattered_labels_on_a_tree_go_to_the_nodes_near_them(seed):
    tree, y = nx.random_labeled_tree(600, seed=seed), np.full(600, -1)
    y[:12] = np.arange(12) % 2
    first, second = (nx.multi_source_dijkstra_path_length(tree, range(code, 12, 2)) for code in (0, 1))
    model = nodes.NodeClassifier().fit(tree, y)
    assert np.mean([model.predict(v) == (second[v] < first[v]) for v in tree if first[v] != second[v]]) > 0.95


def test_threads_change_nothing():
    network = networks.unlike(300, "embeddings")
    np.testing.assert_array_equal(*(fitted(network, 90, n_jobs=jobs)[0].scores_ for jobs in (1, 3)))
