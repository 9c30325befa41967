"""Simple paths, treelets, DAG subtrees, subgraph matching and pyramid match, beyond the shared properties."""

import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from sklearn.base import clone

import gk
from bench import baselines
from gk._utils import resources
from gk._utils.workers import Workers
from gk.engine import counting
from gk_core.paths.simple_paths import bound_paths
from tests.examples import graph_lists, labelled, renumbered

KERNELS = [gk.SimplePath(), gk.Treelet(), gk.OddSubtree(4, 0.9), gk.SubgraphMatching(5), gk.PyramidMatch()]


def random_graphs(nodes, edges, labels):
    random = np.random.default_rng(0)
    graphs = [labelled(nx.gnm_random_graph(nodes, edges, seed), random.choice(labels, nodes)) for seed in range(3)]
    for graph in graphs:
        nx.set_edge_attributes(graph, {edge: random.choice(labels) for edge in graph.edges}, "label")
    return graphs


@pytest.mark.parametrize("kernel", [*KERNELS, gk.Treelet(8), gk.SubgraphMatching(8)], ids=repr)
@pytest.mark.parametrize("labels", [["a"], ["a", "a", "b"]])
def test_larger_graphs_match_the_definition(kernel, labels):
    graphs = random_graphs(9, 11, labels)[:2]
    np.testing.assert_allclose(kernel(graphs), baselines.gram(kernel, graphs), rtol=1e-12)


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_threads_give_the_same_features_and_bits(kernel, monkeypatch):
    monkeypatch.setattr(counting, "_BATCH_CYCLES", 1)
    graphs = kernel.convert(gk.synthetic_molecules(60))
    results = []
    for threads in (1, 3):
        known = kernel.prepare(graphs[:25], None, Workers(threads))
        new = kernel.prepare(graphs[25:], known, Workers(threads))
        values = clone(kernel).set_params(n_jobs=threads)(graphs)
        results.append([array.tolist() for array in (*known.matrix, *new.matrix, values)])
    assert results[0] == results[1]


@given(graph_lists)
def test_the_bound_on_paths_holds(objects):
    graphs = gk.as_graphs(objects)
    assert (bound_paths(graphs, 5) >= gk.SimplePath(5).features(graphs)[0].sum(axis=1)).all()


def test_the_bound_on_paths_is_exact_in_a_tree():
    assert bound_paths(gk.as_graphs(nx.balanced_tree(3, 3)), 100) == 40**2


@pytest.mark.parametrize("kernel", [gk.SimplePath(), gk.Treelet(), gk.SubgraphMatching(6)], ids=repr)
def test_exponential_work_is_refused(kernel):
    with pytest.raises(ValueError, match=r"In graph 1: there may be \d\.\de\+\d+ .* Use a smaller"):
        kernel([nx.path_graph(3), nx.complete_graph(200)])


@pytest.mark.parametrize(
    ("kernel", "leaves"),
    [
        (gk.Treelet(), 300),
        (gk.OddSubtree(), 50_000),
        (gk.SubgraphMatching(node_kernel=gk.Dirac(0.5)), 100),
        (gk.PyramidMatch(), 8000),
    ],
)
def test_a_hub_is_refused(kernel, leaves):
    with pytest.raises(ValueError, match=r"In graph 0: .* Use "):
        kernel(nx.star_graph(leaves))


def test_only_features_that_would_not_fit_are_refused(monkeypatch):
    monkeypatch.setattr(resources, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(resources, "free_memory", lambda: 2e7)
    graphs = gk.as_graphs(random_graphs(40, 100, range(50)) * 4)
    with pytest.raises(MemoryError, match=r"Counting the features .* smaller max_length"):
        gk.SimplePath().diag(graphs)
    assert gk.SimplePath(overlap="presence", node_labels=False, edge_labels=False).diag(graphs).tolist() == [6] * 12


def test_treelets_of_a_complete_graph_follow_cayley():
    counts, names = gk.Treelet().features(nx.complete_graph(7))
    assert len(names) == 14
    assert counts.sum() == sum(math.comb(7, k) * k ** (k - 2) for k in range(1, 7))


def test_both_methods_of_subgraph_matching_agree():
    graphs = random_graphs(14, 30, ["a", "b"])
    by_pairs = gk.SubgraphMatching(6, node_kernel=lambda a, b: a == b)
    np.testing.assert_allclose(by_pairs(graphs), gk.SubgraphMatching(6)(graphs), rtol=1e-13)


def test_subgraph_matching_does_not_depend_on_the_direction_of_edge_vectors():
    graphs = [graph.to_directed() for graph in random_graphs(6, 8, ["a"])]
    random = np.random.default_rng(0)
    for graph in graphs:
        nx.set_edge_attributes(graph, {arc: random.normal(size=2) for arc in graph.edges}, "attrs")
    kernel = gk.SubgraphMatching(edge_kernel=gk.Gaussian(1))
    np.testing.assert_allclose(kernel(list(map(renumbered, graphs))), baselines.gram(kernel, graphs), rtol=1e-12)


def test_subgraph_matching_refuses_to_overflow():
    graph = nx.path_graph(4)
    nx.set_node_attributes(graph, [1e100], "attrs")
    with pytest.raises(OverflowError, match="graph 0"):
        gk.SubgraphMatching(node_kernel=gk.Linear())(graph)


def test_long_trees_have_short_distinct_names():
    names = gk.OddSubtree(12).features(nx.convert_node_labels_to_integers(nx.grid_2d_graph(7, 7)))[1]
    assert len(set(names)) == len(names)
    assert max(map(len, names)) < 600


@pytest.mark.parametrize(
    "graph",
    [
        nx.cycle_graph(16),
        nx.petersen_graph(),
        nx.star_graph(4),
        nx.empty_graph(4),
        nx.complete_bipartite_graph(4, 4),
        nx.disjoint_union(nx.path_graph(7), nx.path_graph(7)),
    ],
)
@pytest.mark.parametrize("dimensions", [1, 3, 6])
def test_pyramid_match_is_blind_to_node_order_where_eigenvalues_repeat(graph, dimensions):
    graph = labelled(graph, [node % 3 for node in graph])
    values = gk.PyramidMatch(6, dimensions)([renumbered(graph, seed) for seed in range(20)])
    assert (values == len(graph) * min(dimensions, len(graph))).all()
