"""Matrices, sets in text, MATLAB, OGB, Pajek, lists of neighbours, workbooks and IAM's class lists."""

import gzip
import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

import gk
from tests.examples import path
from tests.graphs.contents import contents

GRAPH = path([None] * 5, [1.5, 2, 1, 1])
MATRIX = nx.to_numpy_array(GRAPH)
FRAME = pd.DataFrame(MATRIX, list("abcde"), list("abcde"))


def saved(write, *arguments, **options):
    write(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("m.csv", FRAME.to_csv(), "abcde"),
        ("m.csv", FRAME[list("edcba")].to_csv(sep=";", decimal=","), "abcde"),
        ("m.csv", FRAME.to_csv(index=False), "abcde"),
        ("m.csv", FRAME.to_csv(header=False), "abcde"),
        ("m.txt", FRAME.to_csv(sep=" ", index_label=False), "abcde"),
        ("m.csv", FRAME.set_axis(range(1, 6)).to_csv(), "abcde"),
        ("m.txt", FRAME.set_axis(range(1, 6)).to_csv(sep=" ", index_label=False), "abcde"),
        ("m.csv", FRAME.set_axis(range(1, 6), axis=1).to_csv(index=False), range(1, 6)),
        ("m.csv", pd.DataFrame(MATRIX).to_csv(), range(5)),
        ("m.csv", pd.DataFrame(MATRIX).to_csv(index=False), range(5)),
        ("m.txt", saved(np.savetxt, MATRIX, header="a subject"), None),
        ("m.xlsx", saved(FRAME.to_excel), "abcde"),
        ("m.npy", saved(np.save, MATRIX), None),
        ("m.npz", saved(np.savez, adjacency=MATRIX), None),
        ("m.npz", saved(sp.save_npz, sp.csr_array(MATRIX)), None),
        ("m.mat", saved(scipy.io.savemat, {"W": sp.csc_array(MATRIX)}), None),
    ],
    ids=lambda value: value if value in ("m.csv", "m.txt") else "",
)
def test_an_adjacency_matrix(read, name, content, ids):
    graphs = read(name, content)
    assert (contents(graphs), graphs.names.tolist()) == (contents(GRAPH), ["m"])
    assert ids is None or graphs.node_names.tolist() == list(ids)


def test_stacks_of_matrices(read):
    stack, expected = np.stack([MATRIX, MATRIX != 0]), contents([GRAPH, path([None] * 5)])
    assert contents(read("s.npy", saved(np.save, stack))) == expected
    assert contents(read("s.mat", saved(scipy.io.savemat, {"W": stack.T}))) == expected
    assert contents(read("s.txt", saved(np.savetxt, np.vstack(stack)), format="matrix")) == expected
    graphs = read("s.npz", saved(np.savez, W=stack, labels=[1, 0], age=[30.5, 41]))
    assert (contents(graphs), graphs.targets.tolist(), graphs.graph_data["age"][0]) == (expected, [1, 0], 30.5)


def test_a_small_square_of_numbers_is_a_matrix_or_edges_as_told(read):
    text = "0,1,1\n0,0,1\n1,1,0\n"
    with pytest.raises(ValueError, match="format='matrix' or format='edgelist'"):
        read("t.csv", text)
    assert [read("t.csv", text, format=format).sizes[0] for format in ("matrix", "edgelist")] == [3, 2]


def test_arrays_of_objects_are_not_unpickled(read):
    with pytest.raises(ValueError, match=r"m\.npy.*pickle"):
        read("m.npy", saved(np.save, np.array([{}])))


@pytest.mark.parametrize(
    ("text", "edge_labels"),
    [
        ("t # 0 1\nv 0 6\nv 1 8\ne 0 1 1\nt # 1 -1\nv 5 7\nv 1 6\nv 2 6\ne 5 1 2\ne 1 2 1\nt # -1\n", ([1], [2, 1])),
        ("2\n2 1\n6 1 1\n8 1 0\n3 -1\n7 1 1\n6 2 0 2\n6 1 1\n", ([None], [None] * 2)),
    ],
)
def test_gspan_and_dgcnn(read, text, edge_labels):
    graphs = read("set.txt", text)
    assert (graphs.node_labels.tolist(), graphs.targets.tolist()) == ([6, 8, 7, 6, 6], [1, -1])
    found = [sorted(graph.to_networkx().edges(data="label"), key=lambda edge: edge[1] != 1) for graph in graphs]
    assert tuple([label for *_, label in edges] for edges in found) == edge_labels


def test_dgcnn_with_vectors_and_with_faults(read):
    assert read("s.txt", "1\n2 0\n0 1 1 0.5 2\n0 1 0 1.5 3\n").node_attrs.tolist() == [[0.5, 2], [1.5, 3]]
    with pytest.raises(ValueError, match="cut short"):
        read("s.txt", "2\n2 0\n0 1 1\n0 1 0\n")
    with pytest.raises(ValueError, match="line 4"):
        read("s.txt", "1\n2 0\n0 1 1\n0 1 2\n")


def test_a_matlab_set(read):
    structs = np.empty((1, 2), [("am", object), ("nl", object), ("el", object)])
    structs[0, 0] = sp.csc_array([[0, 1], [1, 0]]), {"values": [[6.0], [8.0]]}, {"values": [[1, 2, 2]]}
    structs[0, 1] = np.zeros((1, 1)), {"values": [[7]]}, {"values": np.zeros((0, 3))}
    graphs = read("s.mat", saved(scipy.io.savemat, {"TOY": structs, "ltoy": [[1.0], [-1.0]]}))
    assert (contents(graphs), graphs.targets.tolist()) == (contents([path([6, 8], [1], [2]), path([7])]), [1, -1])


def test_an_ogb_folder(tmp_path):
    (raw := tmp_path / "raw").mkdir()
    files = {"edge": "0,1\n1,0\n", "num-node-list": "2\n3\n", "num-edge-list": "1\n1\n", "graph-label": '""\n1\n'}
    files |= {"node-feat": "5,0\n7,0\n5,0\n5,1\n6,0\n", "edge-feat": "0.5\n1.5\n"}
    for name, text in files.items():
        (raw / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode()))
    for source in (tmp_path, raw / "edge.csv.gz"):
        graphs = gk.read(source)
        assert (graphs.degrees.tolist(), graphs.targets.tolist()) == ([1, 1, 1, 1, 0], [None, 1])
        assert (graphs.node_labels.tolist()[3], graphs.edge_attrs.ravel().tolist()) == ((5, 1), [0.5, 0.5, 1.5, 1.5])
    (raw / "edge.csv.gz").write_bytes(gzip.compress(b"0,2\n1,0\n"))
    with pytest.raises(ValueError, match="line 1: its graph has no such node"):
        gk.read(tmp_path)


def test_pajek(read):
    named = nx.relabel_nodes(GRAPH, {0: "New York"})
    graphs = read("g.net", "% a comment\n" + "\n".join(nx.generate_pajek(nx.Graph(named.edges(data=True)))))
    assert (contents(graphs), graphs.node_names[0]) == (contents(GRAPH), "New York")
    mixed = read("g.net", "*Vertices 4\n*Arcslist\n1 2 3\n*Edges\n2 3\n")
    assert (sorted(mixed[0].to_networkx().edges), mixed.sizes[0]) == ([(1, 2), (1, 3), (2, 3), (3, 2)], 4)
    assert contents(read("g.net", "*Vertices 2\n*Matrix\n0 1\n1 0\n")) == contents(nx.path_graph(2))
    with pytest.raises(ValueError, match="ends at 3"):
        read("g.net", "*Vertices 2\n*Edges\n1 3\n")


def test_sif_and_adjacency_lists(read):
    graphs = read("g.sif", "gene A\tpp\tB\tC\nB\tpd\tC\nD\n")
    assert sorted(graphs[0].to_networkx().edges(data="label")) == [
        ("B", "C", "pd"),
        ("gene A", "B", "pp"),
        ("gene A", "C", "pp"),
    ]
    assert graphs.sizes.tolist() == [4]
    wheel = nx.wheel_graph(5)
    assert nx.utils.graphs_equal(
        nx.Graph(read("g.adjlist", saved(lambda file: nx.write_adjlist(wheel, file)))[0].to_networkx().edges), wheel
    )


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("g.adjlist", "0: 1 2\n1: 0\n2: 0\n", [0, 1, 2]),
        ("g.adjlist", "a b: c, d\nc:\n", ["a b", "c", "d"]),
        ("g.adjlist", "0 1 2 # the hub\n1\n", [0, 1, 2]),
        ("g.adjlist", "0, 1, 2\n1\n", [0, 1, 2]),
        ("g.adjlist", "#a #b c\n", ["#a", "#b", "c"]),
        ("g.csv", "New York,San Jose,Reno\nSan Jose\n", ["New York", "San Jose", "Reno"]),
        ("g.sif", "sp|1|A pp sp|2|B\nsp|1|A pp 1,2-diol\n", ["sp|1|A", "sp|2|B", "1,2-diol"]),
    ],
)
def test_what_separates_neighbours(read, name, text, ids):
    graphs = read(name, text, format="adjlist" if name == "g.csv" else None)
    assert (graphs.node_names.tolist(), graphs.degrees.tolist()) == (ids, [2, 1, 1])


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_workbooks_read_like_csv(read, suffix):
    molecules = pd.DataFrame({"id": ["007", "b, c"], "smiles": ["CCO", "N"], "y": [0.1, None], "batch": [3, 4]}, [5, 2])
    edges = pd.DataFrame({"source": range(4), "target": range(1, 5), "weight": [1.5, 2, 1, 1]})
    content = [saved(frame.to_excel if suffix == "xlsx" else frame.to_parquet) for frame in (molecules, edges)]
    graphs = read(f"m.{suffix}", content[0])
    assert (graphs.names.tolist(), str(graphs.targets.tolist())) == (["007", "b, c"], "[0.1, nan]")
    assert graphs.graph_data["batch"].tolist() == [3, 4]
    assert contents(read(f"e.{suffix}", content[1])) == contents(GRAPH)


def test_a_class_list_of_the_iam_sets(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.gxl").write_text('<gxl><graph><node id="1"/></graph></gxl>')
    (listed := tmp_path / "train.cxl").write_text(
        '<GraphCollection><set><print file="c.gxl" class="X"/><print file="a.gxl" class="Y"/></set></GraphCollection>'
    )
    some, every = gk.read(listed), gk.read(tmp_path)
    assert (some.names.tolist(), some.targets.tolist()) == (["c", "a"], ["X", "Y"])
    assert every.targets.tolist() == gk.read(listed.parent, labels=listed).targets.tolist() == ["Y", None, "X"]


@pytest.mark.parametrize("size", [0, 1, 2, 4, 8, 16, 17, 62, 63, 70])
def test_graph6_and_sparse6_agree_with_networkx(read, size):
    graphs = [nx.gnp_random_graph(size, share, seed) for seed in range(5) for share in (0.05, 0.5)]
    loops = [nx.MultiGraph([*graph.edges, *[(0, 0), (0, size - 1), (0, size - 1)][:size]]) for graph in graphs]
    for graph in loops:
        graph.add_nodes_from(range(size))
    for written, write in ((graphs, nx.to_graph6_bytes), (graphs + loops, nx.to_sparse6_bytes)):
        found = read("g.g6", b"".join(write(graph, nodes=range(size)) for graph in written))
        edges = [
            [sorted(map(sorted, graph.edges())) for graph in some]
            for some in (written, (g.to_networkx() for g in found))
        ]
        assert (edges[0], set(found.sizes)) == (edges[1], {size})


def test_a_line_of_counts_is_not_taken_for_an_edge(tmp_path):
    (file := tmp_path / "graph.txt").write_text("4 5\n0 1\n1 2\n2 3\n3 0\n0 2\n")
    with pytest.raises(ValueError, match=r"line 1.*counts the nodes and edges"):
        gk.read(file)
    assert gk.read(file, header=True).sizes.tolist() == [4]
    file.write_text("4 3\n3 2\n2 1\n1 0\n")
    assert gk.read(file).sizes.tolist() == [5]


def test_timestamps_are_not_taken_for_weights(tmp_path):
    (file := tmp_path / "messages.txt").write_text("1 2 1082040961\n3 4 1082155839\n2 3 1082414391\n")
    with pytest.raises(ValueError, match="weight='time'"):
        gk.read(file)
    assert gk.read(file, edge_label=None).weights is None


def test_links_beside_an_empty_list_of_edges_are_read(tmp_path):
    (file := tmp_path / "g.json").write_text('{"nodes": [7, 8], "edges": [], "links": [{"source": 7, "target": 8}]}')
    assert len(gk.read(file).heads) == 2


@pytest.mark.parametrize("diagonal", [[np.nan] * 6, [np.inf] * 6, [np.inf, 18.4, 18.4, np.inf, np.inf, 18.0]])
@pytest.mark.parametrize("form", ["npy", "plain", "blanks", "named"])
def test_a_blanked_or_infinite_diagonal_is_no_self_loops(read, diagonal, form):
    hollow = np.triu(np.random.default_rng(0).normal(size=(6, 6)), 1)
    hollow += hollow.T
    frame = pd.DataFrame(hollow + np.diag(diagonal), list("abcdef"), list("abcdef"))
    content = {
        "npy": saved(np.save, frame.to_numpy()),
        "plain": saved(np.savetxt, frame.to_numpy(), delimiter=","),
        "blanks": frame.to_csv(header=False, index=False),
        "named": frame.to_csv(),
    }[form]
    graph = read("z.npy" if form == "npy" else "z.csv", content)[0].to_networkx()
    np.testing.assert_allclose(nx.to_numpy_array(graph), hollow)


def test_one_missing_entry_of_a_diagonal_is_refused(read):
    with pytest.raises(ValueError, match="nan"):
        read("z.npy", saved(np.save, np.ones((3, 3)) + np.diag([0, np.nan, 0])))
