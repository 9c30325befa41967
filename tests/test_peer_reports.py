"""Inputs on which users of other graph-kernel libraries have reported wrong values or crashes."""

import pickle
from numbers import Integral
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from sklearn.model_selection import ParameterGrid

import gk
from gk.kernels import BY_NAME
from tests.examples import labelled, path, renumbered

WALKS = [gk.VertexWalk, gk.MarginalizedWalk, gk.RandomWalk]
UNDIRECTED = ["graphlet", "nspdk", "core-framework", "treelet", "subgraph-matching", "pyramid-match"]


def kernels(having=None, unless=()):
    """Runs a test for each kernel on labels, or each that has some parameter."""
    unless = [*unless, *(name for name, kind in BY_NAME.items() if kind().selection().node_attrs)]
    names = [name for name, kind in BY_NAME.items() if having in (None, *kind().get_params()) and name not in unless]
    return pytest.mark.parametrize("kind", [BY_NAME[name] for name in names], ids=names)


def test_the_complete_graph_converges_or_names_a_decay():
    graph = nx.complete_graph(6)
    assert 0 < gk.RandomWalk()(graph, graph) < np.inf
    with pytest.raises(ValueError, match=r"0\.04|1/25"):
        gk.RandomWalk(decay=0.1)(graph, graph)


@pytest.mark.parametrize("kind", WALKS)
def test_walks_with_no_label_in_common(kind):
    assert kind()(path("CCC"), path("NNN")) == 0


@pytest.mark.parametrize("normalize", [True, "tanimoto"])
def test_a_graph_too_large_to_normalise_is_refused_rather_than_given_0(normalize):
    one, huge = nx.path_graph(3), nx.path_graph(3)
    nx.set_node_attributes(one, [1.0], "x")
    nx.set_node_attributes(huge, [1e160], "x")
    graphs = gk.as_graphs([one, huge], node_attrs="x")
    with pytest.raises(OverflowError, match=r"graph 1.*Scale down"):
        gk.GraphHopper(gk.Linear(), normalize=normalize).fit(graphs[:1]).transform(graphs)


def test_a_truncated_random_walk():
    assert gk.RandomWalk(decay=0.1, max_length=3)(nx.path_graph(3), nx.cycle_graph(3)) == pytest.approx(12.312)


@kernels()
def test_one_atom_normalises_to_a_finite_value(kind):
    molecules = gk.from_smiles(["C", "CCO"])
    value = kind(normalize=True)(molecules)[0, 1]
    assert np.isfinite(value)
    assert value == 0 or kind().diag(molecules).all()


@kernels()
def test_an_isolated_node_in_every_form(kind):
    labels, graph = {0: "C", 1: "O", 2: "N"}, path("CO")
    graph.add_node(2, label="N")
    forms = [[nx.to_numpy_array(graph), labels], [[(0, 1), (1, 0)], labels], graph]
    values = [kind()(one, other) for one in forms for other in forms]
    assert values == [values[0]] * 9


@kernels(unless=["label-count", *UNDIRECTED])
def test_direction_counts(kind):
    # These see nothing but labels and their mixtures.
    labels = "CNO" if kind in (gk.EdgeCount, gk.EdgeWeights, gk.Propagation) else "CCC"
    chain, in_star = (labelled(nx.DiGraph(arcs), labels) for arcs in ([(0, 1), (1, 2)], [(0, 1), (2, 1)]))
    matrix = kind()([chain, in_star, chain.to_undirected()])
    assert np.isfinite(matrix).all()
    assert len({tuple(row) for row in matrix.tolist()}) == 3


@kernels(having="edge_labels", unless=["graphlet", "subgraph-matching"])  # which refuse them
def test_parallel_arcs_are_kept(kind):
    both = nx.MultiDiGraph([(0, 1, {"label": True}), (0, 1, {"label": False})])
    first = nx.MultiDiGraph([(0, 1, {"label": True})])
    assert gk.as_graphs(both).edge_labels.tolist() == [True, False]
    pair = (graph.to_undirected() if kind in (gk.NSPDK, gk.Treelet) else graph for graph in (both, first))
    assert kind(normalize=True)(*pair) < 1


@kernels(having="edge_labels")
@pytest.mark.parametrize("pair", [("CO", "C=O"), ("c1ccccc1", "C1CCCCC1")])
def test_bond_types_count(kind, pair):
    assert kind(normalize=True)(gk.from_smiles(pair))[0, 1] < 1


@kernels()
def test_spelling_and_numbering_do_not_count(kind):
    assert kind(normalize=True)(gk.from_smiles(["CCO", "OCC"]))[0, 1] == 1
    graph = gk.from_smiles("CC(=O)Oc1ccccc1C(=O)O")[0].to_networkx()
    for seed in range(5):
        assert kind(normalize=True)(graph, renumbered(graph, seed)) == 1


@kernels()
@pytest.mark.parametrize("normalize", [False, True])
def test_transform_is_a_block_of_the_joint_matrix(kind, normalize):
    train, test = [path("CCO", bonds="sd"), path("CCCC", bonds="sss")], [path("CSO", bonds="st")]
    for graph in train + test:
        # NetworkX stores its views on first use.
        gk.as_graphs(graph)
    before = pickle.dumps((train, test))
    kernel = kind(normalize=normalize).fit(train)
    joint = kernel(train + test)
    for _ in range(2):
        assert kernel.transform(test) == pytest.approx(joint[2:, :2], rel=1e-7)
        assert kernel.transform(train) == pytest.approx(joint[:2, :2], rel=1e-7)
    assert pickle.dumps((train, test)) == before


@kernels()
def test_numpy_integers_in_a_grid(kind):
    graphs, params = [path("CCO"), path("CCCN")], kind().get_params(deep=False)
    counts = {name: value for name, value in params.items() if isinstance(value, Integral) and type(value) is not bool}
    counts |= {name: 2 for name in ("max_length", "n_jobs") if name in params}
    (point,) = ParameterGrid({name: np.arange(value, value + 1) for name, value in counts.items()})
    assert (kind().set_params(**point)(graphs) == kind(**counts)(graphs)).all()


@kernels(having="node_labels")
def test_text_keys_for_the_nodes_of_a_matrix(kind):
    matrix = np.array([[0, 1], [1, 0]])
    with pytest.raises(ValueError, match=r"graph 1, node 0.*\(int\).*'0' \(str\)"):
        kind().fit([[matrix, {0: "C", 1: "O"}], [matrix, {"0": "C", "1": "O"}]])


@kernels(having="node_kernel")
def test_strings_where_vectors_are_needed(kind):
    matrix = np.array([[0, 1], [1, 0]])
    with pytest.raises(ValueError, match=r"graph 1, node 0.*'C'.*real numbers"):
        kind(node_kernel=gk.Gaussian(1)).fit([[matrix, {0: [1.0], 1: [2.0]}], [matrix, {0: "C", 1: "O"}]])


def test_lengths_that_differ_by_rounding():
    assert gk.ShortestPath()(path("axb", [0.1, 0.2]), path("ayb", [0.15, 0.15])) == 2


def test_a_tu_file_without_a_final_newline_from_elsewhere(write_tu, tmp_path, monkeypatch):
    write_tu(A="1, 2\n2, 1", node_labels="6\n8\n6\n6\n7")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    graphs = gk.read("../toy")
    assert (len(graphs.heads), graphs.node_labels.tolist()) == (2, [6, 8, 6, 6, 7])


def for_grakel(graph, label):
    return [nx.to_numpy_array(graph), {node: label(node) for node in graph}]


@pytest.mark.parametrize(("weight", "theirs"), [(1, 53), (2, 30), (0.5, 11)])
def test_graph_hopper_does_not_depend_on_the_unit_of_length(weight, theirs):
    graph = path("CCC", [weight, weight])
    assert gk.GraphHopper()(graph, graph) == 53
    peer = pytest.importorskip("grakel").GraphHopper()
    assert peer.fit_transform([for_grakel(graph, lambda node: [1.0])]).item() == theirs


@pytest.mark.parametrize(("size", "ours", "theirs"), [(3, 24, 28), (4, 18, 15)])
def test_grakel_neither_samples_graphlets_nor_reads_labels_but_miscounts(size, ours, theirs):
    peer = pytest.importorskip("grakel").GraphletSampling
    assert (peer().k, peer().sampling) == (5, None)
    # The path has 7 - size subpaths of this size, and the ring has 6.
    graphs = [nx.path_graph(6), nx.cycle_graph(6)]
    assert gk.Graphlet(size)(*graphs) == ours == (7 - size) * 6
    for seed, label in enumerate([lambda node: "C", lambda node: node]):
        matrix = peer(k=size, random_state=seed).fit_transform([for_grakel(graph, label) for graph in graphs])
        assert matrix[0].tolist() == [(7 - size) ** 2, theirs]


def test_propagation_agrees_with_grakel_only_in_narrow_bins():
    peer = pytest.importorskip("grakel").Propagation
    assert (peer().t_max, peer().w, gk.Propagation().iterations, gk.Propagation().width) == (5, 0.01, 3, 1e-5)
    graphs = [nx.gnm_random_graph(20, 40, seed) for seed in range(4)]
    graphs = [labelled(graph, [node % 2 for node in graph]) for graph in graphs]
    graphs = [graph for graph in graphs if nx.is_connected(graph)]
    inputs = [for_grakel(graph, lambda node: node % 2) for graph in graphs]
    ours = gk.Propagation(2, width=1e-9)(graphs)
    assert np.array_equal(peer(t_max=3, w=1e-9, random_state=0).fit_transform(inputs), ours)
    assert peer(t_max=3, random_state=0).fit_transform(inputs).sum() > ours.sum()


def small_molecules():
    graphs = [graph.to_networkx() for graph in gk.from_smiles(["CC(=O)NC1CC1", "OC1CCNC1C=O", "CC(C)(N)CO"])]
    graphs = [nx.convert_node_labels_to_integers(graph) for graph in graphs]
    bonds = (nx.get_edge_attributes(graph.to_directed(), "label") for graph in graphs)
    return graphs, [[nx.to_numpy_array(g), dict(g.nodes(data="label")), b] for g, b in zip(graphs, bonds, strict=True)]


@pytest.mark.parametrize("mismatch", [0, 0.5])
def test_subgraph_matching_agrees_with_grakel(mismatch):
    peer = pytest.importorskip("grakel").SubgraphMatching(k=4, kv=lambda a, b: 1 if a == b else mismatch)
    graphs, inputs = small_molecules()
    ours = gk.SubgraphMatching(4, node_kernel=gk.Dirac(mismatch))(graphs)
    np.testing.assert_allclose(ours, peer.fit_transform(inputs), rtol=1e-13)


def test_grakel_adds_the_pyramid_once_for_each_level():
    peer = pytest.importorskip("grakel").PyramidMatch(L=2, d=1)
    graphs, inputs = small_molecules()
    # The last molecule is bipartite, so GraKeL may take λ or −λ. Their absolute eigenvectors are equal.
    assert np.array_equal(peer.fit_transform(inputs), gk.PyramidMatch(1, 1)(graphs) + gk.PyramidMatch(0, 1)(graphs) / 2)


def test_grakels_dag_kernel_depends_on_the_other_graphs():
    peer = pytest.importorskip("grakel").OddSth
    inputs = [for_grakel(nx.path_graph(size), lambda node: "C") for size in (2, 3)]
    assert (peer(h=1).fit_transform(inputs)[0, 0], peer(h=1).fit_transform(inputs[::-1])[1, 1]) == (16, 24)
    assert gk.OddSubtree(1)(inputs)[0, 0] == gk.OddSubtree(1)(inputs[::-1])[1, 1] == 20


def test_a_treelet_may_be_part_of_a_larger_star():
    assert gk.Treelet().diag(nx.star_graph(4)) == 5**2 + 4**2 + 6**2 + 4**2 + 1


def test_the_manual_accounts_for_every_kernel_of_grakel():
    peer, page = pytest.importorskip("grakel"), (Path(__file__).parents[1] / "docs/grakel.md").read_text("utf-8")
    names = {name for name, kind in vars(peer).items() if isinstance(kind, type) and issubclass(kind, peer.Kernel)}
    assert {name for name in names if f"`{name}`" not in page and f"`{name}(" not in page} == {"Kernel"}
