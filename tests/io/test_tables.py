"""Edge lists, SMILES tables and SDF."""

import csv

import networkx as nx
import pandas as pd
import pytest
from rdkit import Chem

import gk
from gk.io.archives import Entry
from gk.io.tables import Sheet
from tests.examples import path
from tests.graphs.contents import contents


@pytest.mark.parametrize(
    "text",
    [
        'id,class\n"a, b",1\nc,\n',
        '\ufeffsep=;\r\n"id";"class"\r\na, b;1\r\n;\r\nc\r\n',
        "Report, first draft\t\n\t\nID \t Class\t\na, b\t1\t\nc\t\t",
        '# a comment\rid, class\r"a, b", 1\rid, class\rc,\r',
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    table = Sheet.read(Entry.of(tmp_path / "t.csv")).table().headed()
    assert [table.column(table.find([name])) for name in ("id", "class")] == [["a, b", "c"], ["1", ""]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("e.txt", "# a comment, with a comma\n1\t2\t1.5\n2 3 2\n"),
        ("e.txt", "1 2 1.5\n2 1 1.5\n2 3 2\n3 2 2"),
        ("e.txt", "1.0e+00 2.0e+00 1.5e+00\n2.0e+00 3.0e+00 2.0e+00\n"),
        ("e.edgelist", "1 2 {'weight': 1.5}\n2 3 {'weight': 2}\n"),
        ("e.csv", "My network,,\n,,\n1,2,1.5\n2,3,2\n"),
        ("e.csv", "# source,target,weight\n1,2,1.5\n2,3,2\n"),
        ("e.csv", "Weight;From;To\n1,5;1;2\n2;2;3\n"),
        ("e.csv", "Source,Target,Type,Id,Label,Weight\n1,2,Undirected,0,,1.5\n2,3,Undirected,1,,2\n"),
    ],
)
def test_edge_lists(read, name, text):
    graphs = read(name, text)
    assert contents(graphs) == contents(path([None] * 3, [1.5, 2]))
    assert graphs.node_names.tolist() == [1, 2, 3]


def test_direction_of_an_edge_list(read):
    arcs = contents(nx.path_graph(3, nx.DiGraph))
    assert contents(read("e.txt", "0 1\n1 2", directed=True)) == contents(read("e.txt", "# Directed\n0 1\n1 2")) == arcs
    assert contents(read("e.txt", "# directed: false\n0 1\n1 2")) == contents(nx.path_graph(3))
    assert contents(read("e.txt", "0 1\n1 0\n1 2", directed=False)) == contents(nx.path_graph(3))


def test_ids_stay_apart_and_graphs_are_told_by_a_column(read):
    graphs = read("e.csv", "source,target,graph\n7,007,g\n#tag,NA,h\n")
    assert (graphs.node_names.tolist(), graphs.names.tolist()) == ([7, "007", "#tag", "NA"], ["g", "h"])


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("smiles,logS\nC,1.5\nCC,\nCCC,NA", "[1.5, nan, nan]"),
        ("SMILES;logS\nC;-1,5\nCC;2", "[-1.5, 2.0]"),
        (",smiles,p\n0,C,1.0\n1,CC,\n2,CCC,0.0", "[1, None, 0]"),
        ("id,class,mass,canonical_smiles\na,yes,1,C\nb,,2,CC", "['yes', None]"),
        ("smiles,Label,mass\nC,-1,1\nCC,1,2", "[-1, 1]"),
    ],
)
def test_targets(read, text, targets):
    assert str(read("m.csv", text).targets.tolist()) == targets


def test_the_smiles_can_be_the_names_although_there_are_ids(read):
    text = "zinc_id,smiles\nZ1,C\nZ2,CC\n"
    assert read("m.csv", text).names.tolist() == ["Z1", "Z2"]
    assert read("m.csv", text, name_column="smiles").names.tolist() == ["C", "CC"]


def test_columns_are_chosen_by_name(read):
    text = "structure,code,a,b\nC,007,1,0.5\nCC,008,2,1.5\n"
    graphs = read("m.csv", text, smiles_column="structure", name_column="code", target="b")
    assert (graphs.names.tolist(), graphs.targets.tolist()) == (["007", "008"], [0.5, 1.5])
    assert read("m.csv", text, smiles_column="structure").targets is None
    assert read("m.csv", text, smiles_column="structure", target=["a", "b"]).targets.tolist() == [[1, 0.5], [2, 1.5]]


@pytest.mark.parametrize("text", ["CCO ethyl alcohol\nC\n", "SMILES\tName\nCCO\tethyl alcohol\nC\t\n"])
def test_smi_files(read, text):
    graphs = read("m.smi", text)
    assert (graphs.names.tolist(), graphs.sizes.tolist()) == (["ethyl alcohol", "C"], [3, 1])


def record(smiles, title):
    return f"{title}{Chem.MolToMolBlock(Chem.MolFromSmiles(smiles, sanitize=False))}> <y>\n{len(smiles)}\n\n$$$$\n"


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("m.csv", "name,smiles,y\na,C,1\n\nb,C1C,2\nc,CCC,3\n", "line 4"),
        ("m.sdf", record("C", "a") + record("F(C)C", "b") + record("CCC", "c") + "\n", "record 2"),
    ],
)
def test_skipping_keeps_names_and_targets_aligned(read, name, text, place):
    with pytest.raises(ValueError, match=f"{name}, {place}.*--skip-invalid"):
        read(name, text)
    with pytest.warns(UserWarning, match=place):
        graphs = read(name, text, skip_invalid=True)
    assert (graphs.names.tolist(), graphs.targets.tolist(), graphs.sizes.tolist()) == (["a", "c"], [1, 3], [1, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1\n1,0\n1,2", "--directed or --undirected"),
        ("person,friend\nann,bob", "line 1.*source and target"),
        ("ethanol,1\nwater,0", "line 1.*heading smiles"),
        ("0,1,0\n0,0,1\n0,1,0", "line 1: cannot tell"),
        ("1,2\n2,\n", "line 2: 'target' is empty"),
        ("1,2\n#N/A,3\n", "line 2: 'source' is #N/A"),
        ("1,2\nNaN,3\n", "line 2: 'source' is NaN"),
        ("source,target,kind\n1,2,a", "--edge-label kind"),
        ("smiles,y\nC,1.5\nCC,<0.5", "line 3.*'<0.5'"),
        ("smiles;y\nC;1,200", "line 2.*decimals or thousands"),
        ("smiles,y\nC,1,5", "line 2: 3 cells"),
        ("smiles,y\nC,yes\nCC,Yes", "line 3.*spelt 'yes'"),
        ('smiles,y\nC,"a\nCC,b', "line 2.*never closed"),
        ("smiles,y,y\nC,1,2", "2 columns called 'y'"),
        ("a smiles,b smiles\nC,CC", "--smiles-column"),
        ("smiles\nC".encode("utf-16"), "UTF-8"),
    ],
)
def test_what_is_unclear_is_refused(read, text, message):
    with pytest.raises(ValueError, match=rf"t\.csv.*{message}"):
        read("t.csv", text)


def test_reading_leaves_the_csv_module_alone(read):
    limit = csv.field_size_limit()
    assert len(read("m.csv", f'smiles,name\nC,"{"x" * (limit + 1)}"\n').names[0]) == limit + 1
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("name", "text", "flag", "options", "nodes"),
    [
        ("e.txt", "gene1\tgene2\na\tb\n", "--header", {"header": True}, "a b"),
        ("e.txt", "gene1\tgene2\na\tb\n", "--no-header", {"header": False}, "gene1 gene2 a b"),
        ("e.csv", "node,0\n1,2\n2,3\n", "--header", {"header": True}, "1 2 3"),
        ("e.txt", "a b\n#c a\n", "--no-header", {"header": False}, "a b #c"),
        ("e.txt", "a:b\nb:c\n", "--delimiter", {"delimiter": ":"}, "a b c"),
        ("e.txt", "a|1 b|2\nb|2 c|3\n", "--delimiter", {"delimiter": "space"}, "a|1 b|2 c|3"),
        ("e.txt", "1 2 0,5\n2 3 1,5\n", "--delimiter", {"delimiter": "space"}, "1 2 3"),
        ("e.adjlist", "0,0 0,1\n0,1 1,1\n", "--delimiter", {"delimiter": "space"}, "0,0 0,1 1,1"),
        ("e.adjlist", "#a b\nb c\n", "--no-header", {"header": False}, "#a b c"),
        ("e.txt", "a é\né c\n".encode("cp1252"), "line 1.*--encoding", {"encoding": "cp1252"}, "a é c"),
        ("e.txt", "a b\nb c\n".encode("utf-16"), "--encoding", {"encoding": "utf-16"}, "a b c"),
        ("e.txt", "a pp b\nb pp c\n", "--format.*sif", {"format": "sif"}, "a b c"),
        ("e.csv", "a,b,c\nb,d\n", "--format.*adjlist", {"format": "adjlist"}, "a b c d"),
    ],
)
def test_an_error_names_the_option_that_settles_it(read, name, text, flag, options, nodes):
    with pytest.raises(ValueError, match=flag):
        read(name, text)
    assert list(map(str, read(name, text, **options).node_names)) == nodes.split()


@pytest.mark.parametrize(
    ("name", "text", "edges"),
    [
        ("out.toy", "% bip unweighted\n1 1\n2 1\n", [("left 1", "right 1"), ("right 1", "left 2")]),
        ("out.toy", "% asym\n1 2 1 946684800\n", [(1, 2)]),
        ("e.txt", "source target\n#a #b\n#b c\n", [("#a", "#b"), ("#b", "c")]),
        ("e.txt", "#made today\n1 2\n#2 3\n", [(1, 2)]),
        ("e.txt", "#source target\na b\n", [("a", "b")]),
        ("e.tsv", "# Directed\nhead\tlabel\ttail\na\tr\tb\n", [("a", "b")]),
        ("e.tsv", "# Directed\ntail\thead\na\tb\n", [("a", "b")]),
        ("e.txt", "1 2\t1.5\n2\t3 2\n", [(1, 2), (2, 3)]),
        ("e.edgelist", "1 2 {'weight': np.float64(1.5)}\n", [(1, 2)]),
    ],
)
def test_conventions_of_edge_lists(read, name, text, edges):
    assert list(read(name, text)[0].to_networkx().edges) == edges


@pytest.mark.parametrize("last", ["007", "+7", "x", str(2**64)])
def test_an_id_far_below_the_first_rows_keeps_its_spelling(read, last):
    graphs = read("e.txt", "".join(f"{node} {node + 1}\n" for node in range(100)) + f"7 {last}\n")
    assert (graphs.sizes[0], str(graphs.node_names[-1])) == (102, last)


def test_a_fault_far_below_the_first_rows_names_its_line(read):
    with pytest.raises(ValueError, match="line 103: 'target' is empty"):
        read("e.csv", "source,target\n\n" + "1,2\n" * 99 + "source,target\n1,\n")


@pytest.mark.parametrize(
    ("text", "targets"),
    [("CCO\nCCN\n", "None"), ("1.5,CCO\n-2,CCN\n", "[ 1.5 -2. ]"), ("CCO,\nCCN,0.5\nCCC,1\n", "[nan 0.5 1. ]")],
)
def test_molecules_without_a_header(read, text, targets):
    graphs = read("m.csv", text)
    assert (graphs.names[:2].tolist(), str(graphs.targets)) == (["CCO", "CCN"], targets)


def test_names_and_decimal_commas_without_a_header(read):
    graphs = read("m.csv", "m1,CCO,1\nm2,CCN,0\n")
    assert (graphs.names.tolist(), graphs.targets.tolist()) == (["m1", "m2"], [1, 0])
    assert read("m.csv", "CCO;1,5\nCCN;2,5\n").targets.tolist() == [1.5, 2.5]


def test_columns_are_kept(read):
    text = 'CMPD_CHEMBLID,smiles,a,b,pH,note,dose\nx,C,1,,7.4,1.50,"1,200"\ny,N,,0.5,7,n,"2,500"\n'
    graphs = read("m.csv", text, target=["a", "b"])
    assert (graphs.names.tolist(), str(graphs.targets.tolist())) == (["x", "y"], "[[1, nan], [None, 0.5]]")
    kept = {name: graphs.graph_data[name].tolist() for name in ("a", "pH", "note", "dose")}
    assert kept == {"a": [1, None], "pH": [7.4, 7], "note": ["1.50", "n"], "dose": ["1,200", "2,500"]}
    edges = read("e.csv", "graph,source,target,y,km\ng,1,2,a,5\nh,1,2,b,6\ng,2,3,a,7\n", target="y", edge_label=None)
    assert (edges.targets.tolist(), sorted(edges[[0]].edge_data["km"])) == (["a", "b"], [5, 5, 7, 7])


def test_a_file_is_read_like_a_set(read):
    first = gk.from_smiles(["CO"], node_label=["element", "charge"], hydrogens=True)
    assert read("m.smi", "[OH-]\n", like=first).node_labels.tolist() == [("O", -1), ("H", 0)]
    assert read("m.smi", "[OH-]\n", like=first, node_label="element").node_labels.tolist() == ["O", "H"]


@pytest.mark.parametrize("columns", [None, ["a", "b"]])
def test_the_index_of_pandas_is_not_an_end(read, columns):
    frame = pd.DataFrame([[5, 6], [6, 7], [7, 8], [8, 9]], columns=columns)
    assert read("e.csv", frame.to_csv()).node_names.tolist() == [5, 6, 7, 8, 9]
    assert read("e.csv", frame[1:].iloc[::-1].to_csv(), header=True).node_names.tolist() == [8, 9, 7, 6]
    assert read("e.parquet", frame.to_parquet()).node_names.tolist() == [5, 6, 7, 8, 9]


def test_a_stray_quote_swallows_no_rows(read):
    with pytest.raises(ValueError, match="line 3: a quotation mark"):
        read("m.tsv", 'smiles\tname\nC\ta\nCC\t"b\nCCC\tc\nCO\t"d\nCN\te\n')
    assert read("m.csv", 'smiles,name\nC,"two\nlines"\nCC,5" disk\n').names.tolist() == ["two\nlines", '5" disk']


def test_a_weight_is_not_an_end(read):
    with pytest.raises(ValueError, match="first two columns"):
        read("e.csv", "weight,a,b\n0.5,1,2\n", header=True, edge_label=None)


@pytest.mark.parametrize(("cell", "label"), [("Na", "Na"), ("-", "-"), ("NA", None)])
def test_a_label_that_looks_like_a_gap(read, cell, label):
    assert read("e.csv", f"source,target,label\n1,2,{cell}\n").edge_labels.tolist() == [label] * 2
