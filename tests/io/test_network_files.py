import gzip

import networkx as nx
import pytest
import scipy.sparse as sp

import gk
from bench import data
from gk import nodes

DOCUMENTS = 'ID;Title;Text;Class\n007;Fish;"red; fish";pets\n7;Cars;fast cars;\n'


def write(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)


@pytest.mark.parametrize(
    ("stem", "direction", "link"), [("web", None, (0, 1)), ("cora", None, (1, 0)), ("web", "right-to-left", (1, 0))]
)
def test_linqs_files_report_their_direction_and_unknown_ids(tmp_path, stem, direction, link):
    write(
        tmp_path, **{f"{stem}_content": "a\t1\t0\tbig cats\nb\t0\t1\tdogs", f"{stem}_cites": "a b\na\tb\n\nb ghost\n"}
    )
    with pytest.warns(UserWarning, match="1 links to unknown ids.*ghost"):
        network = nodes.read(tmp_path, direction=direction)
    assert dict(network.adjacency.todok().items()) == {link: 1}
    assert network.targets.tolist() == ["big cats", "dogs"]
    assert ("right-to-left" in repr(network)) == (link == (1, 0))


@pytest.mark.parametrize(
    "links", ["007,7\n", "007 7\n", "a,b\n007,7\n", "Target,Source\n7,007\n", "kind,from,to\nx,007,7\n"]
)
def test_tables_keep_ids_as_text(tmp_path, links):
    write(tmp_path, pages_csv=DOCUMENTS, links_csv=links)
    network = nodes.read(tmp_path / "pages.csv", tmp_path / "links.csv")
    assert (network.names.tolist(), network.targets.tolist()) == (["007", "7"], ["pets", None])
    assert network.adjacency.toarray().tolist() == [[0, 1], [0, 0]]
    assert nodes.Text()(network).tolist() == [[5, 0], [0, 5]]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"x_content": "a 1 0 c\nb 1 c\n", "x_cites": ""}, "line 2: there are 1 words"),
        ({"x_content": "a 1 c\na 0 c\n", "x_cites": ""}, "line 2: the id 'a' is also on line 1"),
        ({"x_content": "a one c\n", "x_cites": ""}, "line 1: expected an id"),
        ({"x_content": "a 1 c\n", "x_cites": "a\n"}, "line 1: expected two ids"),
    ],
)
def test_faults_name_their_line(tmp_path, files, message):
    write(tmp_path, **files)
    with pytest.raises(ValueError, match=message):
        nodes.read(tmp_path / "x")


def test_real_networks():
    cora, texas = nodes.read(data.find("linked/cora")), nodes.read(data.find("linked/webkb/texas.content"))
    assert (len(cora), cora.adjacency.nnz, cora.features.nnz, len(texas)) == (2708, 5429, 49216, 187)
    # No paper of the set cites more than five others of it, and a department's home page links to many.
    assert cora.adjacency.sum(axis=1).max() == 5
    assert texas.adjacency.sum(axis=1).max() > 90


def test_a_graph_file_with_some_classes_and_an_edge_list(tmp_path):
    graph = nx.Graph([("a", "b"), ("b", "c")])
    graph.nodes["b"]["party"] = "left"
    nx.write_graphml(graph, tmp_path / "blogs.graphml")
    blogs = nodes.read(tmp_path / "blogs.graphml", target="party")
    assert (blogs.targets.tolist(), blogs.adjacency.nnz) == ([None, "left", None], 4)
    write(tmp_path, links_txt="a b\nb c\n")
    assert nodes.read(tmp_path / "links.txt").adjacency.nnz == 2


@pytest.mark.parametrize("header", [",u,v", ",a,b", ",source_id,target_id", "row,citing_paper_id,cited_paper_id"])
def test_row_numbers_are_not_ids(tmp_path, header):
    write(tmp_path, docs_csv="id,text\n0,red\n1,fish\n2,cars\n", links_csv=f"{header}\n0,2,1.0\n")
    assert dict(nodes.read(tmp_path / "docs.csv", tmp_path / "links.csv").adjacency.todok().items()) == {(2, 1): 1}


def test_a_folder_of_documents_and_links(tmp_path):
    write(tmp_path, nodes_csv="id,text,class\na,red,1\nb,fish,1.0\nc,cars,NA\n", edges_csv="source,target\na,b\n")
    network = nodes.read(tmp_path)
    assert (network.targets.tolist(), network.features.shape, network.adjacency.nnz) == ([1, 1, None], (3, 3), 1)


@pytest.mark.parametrize("blank", ["1", "NA"])
def test_a_class_minus_one_from_a_file_is_never_unlabelled_in_silence(tmp_path, blank):
    graph = nx.path_graph(6)
    nx.set_node_attributes(graph, dict(enumerate(["-1", "-1", "0", "0", "1", blank])), "party")
    nx.write_graphml(graph, tmp_path / "g.graphml")
    network = nodes.read(tmp_path / "g.graphml", target="party")
    assert network.targets.tolist() == [-1, -1, 0, 0, 1, 1 if blank == "1" else None]
    with pytest.raises(ValueError, match="have a class -1"):
        nodes.NodeClassifier().fit(network, network.targets)


def test_columns_of_numbers_are_kept_or_become_features(tmp_path):
    write(tmp_path, a_csv="id,text,year\n1,red,2001\n2,fish,\n", b_csv="id,x,z\n1,0.5,1\n2,2,3\n", links_csv="1,2\n")
    network = nodes.read(tmp_path / "a.csv", tmp_path / "links.csv")
    gk.save(network, tmp_path / "saved.gk")
    assert nodes.read(tmp_path / "saved.gk").node_data["year"].tolist() == [2001, None]
    for columns, features in ((None, [[0.5, 1], [2, 3]]), (["z"], [[1], [3]])):
        network = nodes.read(tmp_path / "b.csv", tmp_path / "links.csv", feature_columns=columns)
        assert sp.csr_array(network.features).toarray().tolist() == features


def test_tables_may_be_gzipped_or_named_in_capitals(tmp_path):
    (tmp_path / "pages.csv.gz").write_bytes(gzip.compress(b"id,text\na,red fish\nb,fast cars\n"))
    (tmp_path / "links.CSV").write_text("source,target\na,b\n")
    assert [gk.nodes.read(path).adjacency.nnz for path in (tmp_path, tmp_path / "pages.csv.gz")] == [1, 0]


def test_documents_with_other_headings_are_asked_for_their_text(tmp_path):
    (table := tmp_path / "tickets.csv").write_text("ID,Description,Category\nT1,no parcel,shipping\nT2,bad bill,\n")
    with pytest.raises(ValueError, match="Name one of ID, Description, Category with text_column"):
        gk.nodes.read(table)
