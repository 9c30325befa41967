"""igraph, PyTorch Geometric, pandas and GraKeL's lists."""

from types import SimpleNamespace

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given

import gk
from gk.graphs import from_tables
from tests.examples import graphs as any_graph
from tests.examples import path
from tests.graphs.contents import contents

MATRIX = [[0, 1, 0], [1, 0, 2], [0, 2, 0]]
ARCS = {(0, 1): 1, (1, 0): 1, (1, 2): 2, (2, 1): 2}
NODES, BONDS = {0: "C", 1: "C", 2: "O"}, {(0, 1): "s", (1, 2): "d"}
EXPECTED = contents(path("CCO", [1, 2], "sd"))


@given(any_graph())
def test_igraph_is_the_same_graph(graph):
    assert contents(igraph.Graph.from_networkx(graph)) == contents(graph)


def test_igraph_names_are_ids_unless_they_repeat():
    graph = igraph.Graph([(0, 1)], vertex_attrs={"name": ["a", "b"]})
    assert gk.as_graphs(graph).node_names.tolist() == ["a", "b"]
    graph.vs["name"] = ["C", "C"]
    with pytest.raises(ValueError, match="node_label='name'"):
        gk.as_graphs(graph)


@pytest.mark.parametrize(
    "structure",
    [
        MATRIX,
        np.array(MATRIX),
        sp.csr_matrix(MATRIX),
        ARCS,
        [(*arc, weight) for arc, weight in ARCS.items()],
        {(*arc, weight) for arc, weight in ARCS.items()},
        {0: {1: 1}, 1: {0: 1, 2: 2}, 2: {1: 2}},
    ],
)
def test_lists_in_every_form(structure):
    entry = [structure, NODES, BONDS]
    assert contents(entry) == contents([entry]) == contents([tuple(entry)]) == EXPECTED
    assert isinstance(gk.LabelCount()(entry, entry), float)
    assert gk.LabelCount()([[structure], [structure]]).shape == (2, 2)


def test_lists_of_neighbours_and_vectors():
    graphs = gk.as_graphs([[{"a": ["b"], "b": []}, {"a": [1, 2], "b": np.array([3, 4])}]])
    assert (graphs.directed.tolist(), graphs.node_attrs.tolist()) == ([True], [[1, 2], [3, 4]])


@pytest.mark.parametrize("structure", [MATRIX, ARCS])
def test_grakel_graph_objects(structure):
    grakel = pytest.importorskip("grakel")
    bonds = BONDS | {(v, u): bond for (u, v), bond in BONDS.items()}
    assert contents([grakel.Graph(structure, NODES, bonds)]) == EXPECTED


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ([MATRIX, NODES | {3: "N"}], "graph 0, node 3.*only 3 rows"),
        ([MATRIX, NODES, {(0, 1): "s"}], r"graph 0, edge \(1, 2\).*no label"),
        ([[[0, 1], [1]], {}], "graph 0.*differ in length"),
        ([[(0, 1), (1, 2, 3, 4)]], r"graph 0: \(1, 2, 3, 4\) is not an edge"),
    ],
)
def test_bad_lists(entry, message):
    with pytest.raises(ValueError, match=message):
        gk.as_graphs([entry])


def data(**fields):
    return SimpleNamespace(**{"edge_index": np.array(list(ARCS)).T, "x": None, "y": None, **fields})


def test_pyg_one_hot_rows_are_labels_when_asked():
    item = data(x=np.eye(4)[[3, 3, 1]], edge_attr=np.eye(2)[[0, 0, 1, 1]], edge_weight=np.array([1.0, 1, 2, 2]))
    with pytest.raises(ValueError, match="node_label='x' or node_label=None"):
        gk.as_graphs(item)
    assert contents(item, node_label="x", edge_label="edge_attr") == contents(path([3, 3, 1], [1, 2], [0, 1]))


def test_pyg_vectors_targets_and_isolated_nodes():
    x = np.array([[0.5, 1], [2, 3], [4, 5], [6, 7]])
    items = [data(x=x, y=np.array([1])), data(x=x, y=np.array([0]), edge_index=None)]
    batch = SimpleNamespace(edge_index=None, to_data_list=lambda: items)

    class Dataset(list):
        edge_index = indices = None

    for objects in (items, batch, Dataset(items)):
        graphs = gk.as_graphs(objects)
        assert (graphs.targets.tolist(), graphs.degrees.tolist()) == ([1, 0], [1, 2, 1, 0, 0, 0, 0, 0])
        assert graphs.node_attrs.tolist() == x.tolist() * 2
    assert gk.as_graphs(data(num_nodes=5, y=np.arange(5))).targets is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"num_nodes": 2}, "ends at 2"), ({"edge_attr": np.ones((3, 2))}, "edge_attr has 3 rows for 4 edges")],
)
def test_bad_pyg(fields, message):
    with pytest.raises(ValueError, match=f"graph 0.*{message}"):
        gk.as_graphs(data(**fields))


def test_tables():
    edges = pd.DataFrame({"Source": [0, 1], "Target": [1, 2], "Weight": [1, 2], "label": ["s", "d"]})
    indexed = pd.DataFrame({"label": list("CCO")})
    for nodes in (indexed, indexed.assign(id=[0, 1, 2]).set_axis([7, 8, 9])):
        assert contents((edges, nodes)) == contents(from_tables(edges, nodes)) == EXPECTED
    assert len(gk.as_graphs([edges, edges])) == 2
    assert from_tables(edges, directed=True).degrees.tolist() == [1, 1, 0]


def test_tables_of_several_graphs():
    edges = pd.DataFrame({"graph": ["g", "g"], "a": [1, 2], "b": [2, 3]})
    nodes = pd.DataFrame({"graph": ["g", "g", "g", "h"], "atom": [1, 2, 3, 1], "element": list("CCON")})
    graphs = from_tables(edges, nodes, ends=["a", "b"], node_id="atom", node_label="element")
    assert (graphs.names.tolist(), graphs.degrees.tolist()) == (["g", "h"], [1, 2, 1, 0])
    assert gk.LabelCount()(edges.rename(columns={"a": "from", "b": "to"})).shape == (1, 1)


def test_an_adjacency_table():
    graph = nx.Graph([("a", "b", {"weight": 2.0}), ("b", "c", {"weight": 3.0})])
    assert contents(nx.to_pandas_adjacency(graph)) == contents(graph)


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        ({"source": [1, None], "target": [2, 3]}, None, "row 1: 'source' is empty"),
        ({"source": [1], "target": [2]}, {"id": [1]}, "ends at 2"),
        ({"source": [1], "target": [2]}, {"id": [1, 2, 2]}, "two nodes have the id 2"),
        ({"source": [1], "target": [2]}, {"id": [1, 2], "kind": ["a", None]}, "node_label='kind'"),
        ({"source": [1, 2, 2], "target": [2, 1, 3]}, None, "1 and 2.*directed=True or directed=False"),
        ({"a": [1], "b": [2], "c": [3]}, None, "ends="),
        ({"smiles": ["CC"], "y": [2]}, None, "SMILES column"),
    ],
)
def test_bad_tables(edges, nodes, message):
    with pytest.raises(ValueError, match=message):
        from_tables(pd.DataFrame(edges), nodes and pd.DataFrame(nodes))


def test_named_ends_make_a_square_table_a_list_of_edges():
    graphs = gk.graphs.from_tables(pd.DataFrame([[0, 1, 5], [1, 2, 6], [2, 3, 7]]), ends=[0, 1], weight=2)
    assert list(graphs[0].to_networkx().edges(data="weight")) == [(0, 1, 5), (1, 2, 6), (2, 3, 7)]


def test_a_heading_that_comes_twice_is_refused():
    with pytest.raises(ValueError, match="several columns are called 'w'"):
        gk.as_graphs(pd.DataFrame([[0, 1, 5, 1]], columns=["source", "target", "w", "w"]))
