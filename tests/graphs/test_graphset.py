import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import gk
from bench.baselines.plain import Plain
from tests.examples import graph_lists
from tests.graphs.contents import contents


def content(graph):
    plain = Plain.of(graph)
    return plain.nodes, [sorted(arcs) for arcs in plain.arcs]


@given(graph_lists)
def test_indexing_and_pickling_lose_nothing(objects):
    graphs = gk.as_graphs(objects, node_attrs="attrs", edge_attrs="attrs")
    restored = pickle.loads(pickle.dumps(graphs[::-1]))
    assert [content(graph.to_networkx()) for graph in restored] == [content(graph) for graph in objects[::-1]]
    assert not restored.heads.flags.writeable


@pytest.mark.parametrize("index", [[3, 1, 1], [], slice(1, 4), np.arange(5) > 2, (np.array([-1, 0]), ...)])
def test_indexing_keeps_targets_and_names_aligned(index):
    graphs = gk.synthetic_molecules(5)
    part = graphs[index]
    for name in ("sizes", "targets", "names"):
        assert getattr(part, name).tolist() == getattr(graphs, name)[index].tolist()


def test_members_pack_back_into_a_set():
    graphs = gk.synthetic_molecules(5)
    assert gk.as_graphs([graphs[3], graphs[-1]]).names.tolist() == [3, 4]
    with pytest.raises(IndexError, match="no graph 5"):
        graphs[5]


def test_the_generator_is_seeded():
    first, again, other = (gk.synthetic_molecules(20, seed=seed).heads.tolist() for seed in (1, 1, 2))
    assert first == again != other


def annotated():
    graph = nx.Graph(pH=7.4)
    graph.add_node("a", label="C", charge=0, xy=[0, 1], note="first", callback=len)
    graph.add_nodes_from([("b", {"label": "O", "charge": -1, "xy": [2, 3]})])
    graph.add_edge("a", "b", label="s", length=1.5, weight=2)
    return graph


def named(graphs):
    return [
        {name: repr(data[name].tolist()) for name in data}
        for data in (graphs.node_data, graphs.edge_data, graphs.graph_data)
    ]


def test_named_attributes_are_kept(tmp_path):
    graphs = gk.as_graphs([annotated()])
    assert named(graphs) == [
        {"label": "['C', 'O']", "charge": "[0, -1]", "xy": "[[0.0, 1.0], [2.0, 3.0]]", "note": "['first', None]"},
        {"label": "['s', 's']", "length": "[1.5, 1.5]", "weight": "[2.0, 2.0]"},
        {"pH": "[7.4]"},
    ]
    gk.save(graphs, tmp_path / "set.gk")
    for twin in (
        gk.concatenate([gk.synthetic_molecules(2), graphs, graphs])[[2]],
        pickle.loads(pickle.dumps(graphs)),
        gk.load(tmp_path / "set.gk"),
        gk.as_graphs(graphs[0].to_networkx()),
    ):
        assert named(twin) == named(graphs)
        assert twin.relabelled("charge").node_labels.tolist() == [0, -1]
    assert np.isnan(gk.concatenate([nx.path_graph(1), graphs]).graph_data["pH"]).tolist() == [True, False]


def test_relabelling_is_reading_with_other_choices_and_can_be_undone():
    choices = {"node_label": ["charge", "degree"], "edge_label": None, "weight": "length", "node_attrs": "xy"}
    plain, direct = gk.as_graphs([annotated()] * 150), gk.as_graphs([annotated()] * 150, **choices)
    for graphs in (plain.relabelled(**choices), gk.as_graphs(plain, **choices)):
        assert (contents(graphs), graphs.reading) == (contents(direct), direct.reading)
        assert graphs.node_labels.tolist() == [(0, 1), (-1, 1)] * 150
        assert graphs.node_attrs.tolist() == direct.node_attrs.tolist()
        assert contents(graphs.relabelled("label", "label", "weight")) == contents(plain)
    with pytest.raises(ValueError, match=r"graph 0, node 'b'.*no attribute 'note'"):
        plain.relabelled("note")


def test_degree_is_a_label_of_any_graph_unless_it_is_an_attribute():
    graphs = gk.synthetic_molecules(3)
    assert gk.as_graphs(graphs, node_label="degree").node_labels.tolist() == graphs.degrees.tolist()
    assert gk.as_graphs(np.ones((2, 2)), node_label="degree").node_labels.tolist() == [2, 2]
    people = nx.path_graph(2)
    nx.set_node_attributes(people, "PhD", "degree")
    assert gk.as_graphs(people, node_label="degree").node_labels.tolist() == ["PhD"] * 2


def test_an_edge_whose_arcs_get_different_labels_makes_its_graph_directed():
    edges = pd.DataFrame({"source": [0, 1], "target": [1, 0], "role": ["boss", "clerk"]})
    graphs = gk.as_graphs(edges, edge_label=None)
    assert (graphs.directed.tolist(), graphs.relabelled(edge_label="role").directed.tolist()) == ([False], [True])


def test_dropped_labels_stay_dropped_through_networkx():
    graphs = gk.as_graphs(nx.karate_club_graph(), node_label=None, weight=None)
    assert contents(graphs[0].to_networkx()) == contents(graphs)


@pytest.mark.parametrize(("second", "joined"), [(["a"], "[1, 'a']"), ([0.5], "[1.0, 0.5]"), ([[1, 2]], "None")])
def test_targets_of_two_kinds_are_joined(second, joined):
    targets = gk.concatenate([gk.from_smiles("C", [1]), gk.from_smiles("N", second)]).targets
    assert str(targets if targets is None else targets.tolist()) == joined
