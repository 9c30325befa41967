import operator
from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import gk
from bench import baselines
from gk.kernels.common import distances
from tests.examples import labelled, path, renumbered


def test_lengths_that_differ_by_rounding_are_equal():
    assert gk.ShortestPath()(path("axb", [0.1, 0.2]), path("ayb", [0.15, 0.15])) == 2
    assert gk.ShortestPath()(path("ab"), path("a" + "x" * 9 + "b", [0.1] * 10)) == 2
    assert gk.ShortestPath()(path("ab", [1]), path("ab", [1 + 1e-10])) == 0
    assert gk.ShortestPath()(path("ab", [1e-20]), path("ab", [2e-20])) == 0


def test_neighbouring_floats_are_equal_wherever_rounding_falls():
    lengths = (np.float64(0.7).view(np.int64) + 7 * np.arange(600)).view(np.float64)
    kernel = gk.ShortestPath()
    graphs = gk.as_graphs([np.array([[0, length], [0, 0]]) for length in lengths])
    assert all(kernel(graphs[i : i + 2])[0, 1] == 1 for i in range(len(graphs) - 1))


def test_real_weights_give_a_renumbered_copy_the_same_paths():
    graph, random = nx.gnm_random_graph(300, 500, seed=0), np.random.default_rng(0)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, random.random(500), strict=True)), "weight")
    assert gk.ShortestPath(normalize=True)(graph, renumbered(graph)) == 1


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("size", [32, 33, 130, 280])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("split", [False, True])
def test_every_method_agrees_with_networkx(monkeypatch, size, weighted, directed, split):
    if split:
        monkeypatch.setattr(distances, "WHOLE_GRAPH_NODES", 10)
    random = np.random.default_rng(size)
    graph = labelled(nx.gnm_random_graph(size, 3 * size // 2, size, directed), random.integers(3, size=size))
    for edge in graph.edges.values():
        edge["weight"] = int(random.integers(4)) if weighted else 1
    label = graph.nodes(data="label")
    lengths = nx.all_pairs_dijkstra_path_length(graph)
    counts = Counter((label[u], d, label[v]) for u, row in lengths for v, d in row.items() if u != v)
    matrix = gk.ShortestPath()([nx.Graph(), graph, nx.Graph(), graph])
    assert matrix[1, 3] == matrix[1, 1] == sum(count**2 for count in counts.values())


def test_counts_past_float32_and_int32_stay_exact():
    size = 2000
    assert gk.ShortestPath()([nx.star_graph(size)] * 10)[0, 1] == (size * (size - 1)) ** 2 + (2 * size) ** 2


def test_a_graph_with_all_labels_distinct():
    assert gk.ShortestPath()(labelled(nx.empty_graph(2100), range(2100)), path([0, 1])) == 0
    graph = labelled(nx.disjoint_union(nx.path_graph(3), nx.empty_graph(2100)), range(2103))
    assert gk.ShortestPath()(graph, path([0, 1])) == 2


def test_a_negative_length_is_named():
    bad = nx.Graph([("p", "q", {"weight": -2})])
    with pytest.raises(ValueError, match=r"graph 1, edge \('p', 'q'\).*-2 is negative"):
        gk.ShortestPath()([nx.path_graph(2), bad])
    assert gk.WeisfeilerLehman(0)(bad, bad) == 4


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("length_kernel", [gk.Gaussian(0.03), gk.Gaussian(50), gk.BrownianBridge(0.4)], ids=repr)
@pytest.mark.parametrize("split", [False, True])
def test_real_weights_by_label_and_by_node_agree(monkeypatch, length_kernel, split):
    if split:
        monkeypatch.setattr(distances, "WHOLE_GRAPH_NODES", 10)
    graphs = gk.synthetic_molecules(2, mean_size=75)
    graphs = replace(graphs, weights=np.random.default_rng(0).random(len(graphs.heads)))
    by_label = gk.ShortestPath(length_kernel=length_kernel)(graphs)
    by_node = gk.ShortestPath(node_kernel=operator.eq, length_kernel=length_kernel)(graphs)
    np.testing.assert_allclose(by_label, by_node, rtol=1e-12)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("width", [1e-4, 0.05, 0.5, 100])
@pytest.mark.parametrize("length_kernel", [gk.Gaussian, gk.BrownianBridge])
@pytest.mark.parametrize("directed", [False, True])
def test_real_weights_with_a_node_kernel_and_a_length_kernel(length_kernel, width, directed):
    random = np.random.default_rng(0)
    shapes = enumerate([(1, 0), (2, 1), (7, 9), (9, 8), (10, 25)])
    graphs = [nx.gnm_random_graph(nodes, edges, seed, directed) for seed, (nodes, edges) in shapes]
    for graph in graphs:
        # Some lengths are 0, some are shared, and some lie just one width apart.
        weights = {edge: random.choice([0, 0.5, *random.random(4)]) for edge in graph.edges}
        nx.set_edge_attributes(graph, weights, "weight")
        nx.set_node_attributes(graph, {node: random.normal(size=2) for node in graph}, "attrs")
    kernel = gk.ShortestPath(node_kernel=gk.Linear(), length_kernel=length_kernel(width), normalize=True)
    found = kernel(gk.as_graphs(graphs, node_attrs="attrs"))
    np.testing.assert_allclose(found, baselines.gram(kernel, graphs), atol=1e-11)


def test_lengths_that_are_far_apart_give_exactly_0():
    near, far = (path("CNOCNO", start + np.random.default_rng(0).random(5)) for start in (0, 10))
    assert gk.ShortestPath(node_kernel=gk.Dirac(0.3), length_kernel=gk.BrownianBridge(1))(near, far) == 0


def test_a_length_kernel_finer_than_rounding_is_refused():
    with pytest.raises(ValueError, match="sigma=1e-20 is too fine"):
        gk.ShortestPath(length_kernel=gk.Gaussian(1e-20))(path("CO"))


def test_minus_zero_is_zero():
    graphs = [nx.Graph([(0, 1, {"weight": zero})]) for zero in (0.0, -0.0)]
    assert (gk.ShortestPath()(graphs) == 4).all()
