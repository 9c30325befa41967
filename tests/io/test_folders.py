import gzip
import shutil
import subprocess
import sys

import networkx as nx
import pytest

import gk
from tests.examples import path
from tests.graphs.contents import contents


@pytest.fixture
def folder(tmp_path):
    for name, labels in {"a/g10": "CCO", "a/g2": "CO", "b/g1": "N"}.items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        nx.write_graphml(path(labels), tmp_path / "set" / f"{name}.graphml")
    for name in ("README.txt", "._g1.graphml"):
        (tmp_path / "set" / name).write_text("not a graph")
    return tmp_path / "set"


@pytest.mark.parametrize("kind", [None, "zip", "tar", "gztar"])
def test_folders_and_archives(folder, kind):
    source = kind and shutil.make_archive(folder, kind, folder.parent, "set")
    graphs = gk.read(source or folder, target="folder")
    assert (graphs.names.tolist(), graphs.targets.tolist()) == (["a/g2", "a/g10", "b/g1"], ["a", "a", "b"])
    assert contents(graphs) == contents([path("CO"), path("CCO"), path("N")])


def test_files_that_are_left_out_are_listed(folder):
    (folder / "classes.csv").write_text("g1,1\n")
    with pytest.warns(UserWarning, match="classes.csv"):
        assert len(gk.read(folder)) == 3


def test_a_file_without_labels_among_labelled_ones(folder):
    nx.write_graphml(nx.path_graph(2), folder / "bare.graphml")
    with pytest.raises(ValueError, match=r"bare\.graphml, node '0'.*--node-label none"):
        gk.read(folder)


def test_a_network_of_citations_is_not_a_note(folder):
    for name in ("citation.graphml", "license-plates.graphml"):
        nx.write_graphml(path("C"), folder / name)
    (folder / "CITATION.txt").write_text("Please cite us.")
    assert gk.read(folder).names.tolist()[-2:] == ["citation", "license-plates"]


@pytest.mark.parametrize(
    ("edges", "nodes"), [("2 3\n3 4\n", "1 C\n2 C\n3 O\n4 N\n"), ("a b\nb c\n", "a C\nb C\nc O\nd N\n")]
)
def test_a_node_table_without_a_header_keeps_its_first_node(tmp_path, edges, nodes):
    (tmp_path / "edges.txt").write_text(edges)
    (tmp_path / "nodes.txt").write_text(nodes)
    assert gk.read(tmp_path, node_label="column2").node_labels.tolist() == list("CCON")
    (tmp_path / "edges.txt").write_text("2 3 {}\n")
    with pytest.raises(ValueError, match=r"nodes\.txt cannot go with it"):
        gk.read(tmp_path)


@pytest.mark.parametrize("names", ["x_edges x_nodes", "Links Nodes", "edge_list node_list", "edgelist vertices"])
def test_a_node_table_goes_with_its_edge_table(tmp_path, names):
    edges, nodes = (tmp_path / f"{name}.csv" for name in names.split())
    edges.write_text("source,target\n1,2\n")
    nodes.write_text("Id,Label\n1,C\n2,O\n3,N\n")
    expected = path("CO")
    expected.add_node(2, label="N")
    assert contents(gk.read(tmp_path)) == contents(expected)


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.gml.gz"])
def test_a_damaged_archive(read, name):
    with pytest.raises(ValueError, match=f"Cannot unpack.*{name}"):
        read(name, gzip.compress(bytes(range(256)))[:40])


def test_tu_from_one_of_its_files_and_gzipped(write_tu):
    folder = write_tu()
    expected = contents(gk.read(folder))
    assert contents(gk.read(folder / "toy_A.txt")) == expected
    for file in list(folder.iterdir()):
        file.with_suffix(".txt.gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    assert contents(gk.read(folder)) == expected


def test_reading_tu_imports_nothing_heavy(write_tu):
    program = "import sys, gk; gk.read(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, write_tu()], text=True)
    assert not {"scipy", "sklearn", "pandas", "networkx", "rdkit"} & set(modules.split())
