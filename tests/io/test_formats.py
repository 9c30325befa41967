import gzip
import json
import socket

import networkx as nx
import pytest

import gk
from bench import data
from gk.graphs.attributes import WhereKnown
from tests.examples import path
from tests.graphs.contents import contents

GRAPH = path("CÖN", [1.5, 2], "sd")
TEXTS = {
    "g.graphml": "\n".join(nx.generate_graphml(GRAPH)),
    "g.gexf": "\n".join(nx.generate_gexf(GRAPH)),
    "g.json": json.dumps(nx.node_link_data(GRAPH, edges="links"), indent=1),
    "g.gml": """Creator "graph [" graph [ node [ id 0 label "C" ] node [ id 1 label "Ö" ] node [ id 2 label "N" ]
        edge [ source 0 target 1 weight 1.5 label "s" ] edge [ source 1 target 2 weight 2 label "d" ] ]""",
    "g.dot": """graph { 0 [label=C]; 1 [label="Ö"]; node [label=N]
        0 -- 1 [weight=1.5, label=s]; "1":port -- 2 [weight="2", label=d] }""",
    "g.gxl": """<!DOCTYPE gxl SYSTEM "http://127.0.0.1:9/gxl.dtd"><gxl><graph edgemode="undirected">"""
    + "".join(f'<node id="{v}"><attr name="label"><string>{v}</string></attr></node>\n' for v in "CÖN")
    + "".join(
        f'<edge from="{u}" to="{v}"><attr name="label"><string>{label}</string></attr>'
        f'<attr name="weight"><float>{weight}</float></attr></edge>\n'
        for u, v, label, weight in [("C", "Ö", "s", 1.5), ("Ö", "N", "d", 2)]
    )
    + "</graph></gxl>",
}
MATRIX = "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1.5\n2 3 2"


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("reading used the network"))


@pytest.mark.parametrize("name", TEXTS)
def test_every_format_gives_the_same_graph(read, name):
    windows = "\ufeff" + TEXTS[name].replace("\n", "\r\n")
    for graphs in (
        read(name, TEXTS[name]),
        read(name.upper(), windows),
        read(f"{name}.gz", gzip.compress(windows.encode())),
    ):
        assert contents(graphs) == contents(GRAPH)
        assert graphs.names[0].lower() == "g"
    assert contents(read(name, TEXTS[name], node_label=None, edge_label=None, weight=None)) == contents(
        nx.path_graph(3)
    )


@pytest.mark.parametrize(
    ("name", "text"), [*TEXTS.items(), ("g.mtx", MATRIX), ("g.g6", "X}rM"), ("g.sdf", "a\nb\nc\nd")]
)
def test_a_broken_file_is_named(read, name, text, capfd):
    for content in (text[: len(text) * 2 // 3], "", "[1]", "<a/>", b"\xff\xfe\x80"):
        with pytest.raises(ValueError, match=name):
            read(name, content)
    assert capfd.readouterr() == ("", "")


def test_matrix_market_and_graph6(read):
    graphs = read("g.mtx", MATRIX)
    assert contents(graphs) == contents(path([None] * 3, [1.5, 2], kind=nx.DiGraph))
    assert graphs.node_names.tolist() == [1, 2, 3]
    assert contents(read("g.g6", ">>graph6<<Bw\n\n:Bd\n")) == contents([nx.cycle_graph(3), nx.path_graph(3)])


@pytest.mark.parametrize(("name", "write"), [("g.gml", nx.generate_gml), ("g.gexf", nx.generate_gexf)])
def test_ids_that_a_writer_repeats_are_no_labels(read, name, write):
    assert not read(name, "\n".join(write(nx.path_graph(3)))).node_labels.present


def test_graphml_defaults_and_several_graphs(read):
    text = """<graphml><key id="label" for="node"><default>C</default></key><key id="class" for="graph"/>
        <graph id="one"><data key="class">a</data><node id="1"/><node id="2"><data key="label">O</data></node></graph>
        <graph id="two"><node id="1"/></graph></graphml>"""
    graphs = read("g.graphml", text)
    assert (graphs.node_labels.tolist(), graphs.names.tolist()) == (["C", "O", "C"], ["one", "two"])
    assert graphs.targets.tolist() == ["a", None]


def test_nested_graphml_is_not_cut_short(read):
    with pytest.raises(ValueError, match="nest no graphs"):
        read("g.graphml", '<graphml><graph><node id="1"><graph><node id="2"/></graph></node></graph></graphml>')


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("digraph { a -> {b -> c} -> d }", ["ab", "ac", "bc", "bd", "cd"]),
        ("digraph { subgraph s { a -> b; a -> b } c }", ["ab", "ab"]),
        ("strict graph { a -- b; b -- a }", ["ab"]),
        ('digraph { "a:1" -> "node":n }', ["a:1node"]),
    ],
)
def test_dot_statements(read, text, edges):
    assert sorted(u + v for u, v in read("g.dot", text)[0].to_networkx().edges()) == edges


def test_json_layouts(read):
    by_position = {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}], "y": 0.5}
    by_name = by_position | {"links": [{"source": "a", "target": "b"}], "y": None}
    lines = f"{json.dumps(by_position)}\n{json.dumps(by_name)}\n"
    for graphs in (read("g.json", json.dumps([by_position, by_name])), read("g.jsonl", lines)):
        assert contents(graphs) == contents([nx.path_graph(2)] * 2)
        assert str(graphs.targets.tolist()) == "[0.5, nan]"


def test_undirected_joins_an_arc_with_its_reverse(read):
    graphs = read("g.dot", "digraph { a -> b -> a -> b -> c -> c }", directed=False)
    assert contents(graphs) == contents(nx.MultiGraph(["ab", "ab", "bc", "cc"]))


def test_an_unknown_name_needs_a_format(read):
    with pytest.raises(ValueError, match=r"--format.*graphml"):
        read("g.pkl", TEXTS["g.gml"])
    assert contents(read("g.pkl", TEXTS["g.gml"], format="gml")) == contents(GRAPH)


@pytest.mark.parametrize(
    ("name", "options", "graphs", "nodes", "arcs"),
    [
        ("mutag_1.igraph.graphml", {}, 1, 23, 2 * 27),
        ("mutag_2.igraph.graphml", {}, 1, 26, 2 * 28),
        ("login.yed.graphml", {}, 1, 4, 9),
        ("got.gephi.graphml", {}, 1, 107, 2 * 352),
        ("lesmiserables.gml", {"weight": "value"}, 1, 77, 2 * 254),
        ("polblogs.gml", {"node_label": "value", "edge_label": None}, 1, 1490, 19090),
        ("LesMiserables.gexf", {}, 1, 77, 254),
        ("letter_AP1_0000.gxl", {"node_attrs": ["x", "y"]}, 1, 6, 2 * 4),
        ("mutagenicity_molecule_1.gxl", {"node_label": "chem", "edge_label": "valence"}, 1, 43, 2 * 46),
        ("unix.dot", {}, 1, 41, 49),
        ("sr251256.g6", {}, 15, 15 * 25, 15 * 300),
        ("philo.networkx.json", {}, 1, 21, 2 * 27),
        ("miserables.d3.json", {"node_label": "group", "weight": "value"}, 1, 77, 2 * 254),
        ("dolphins.mtx", {}, 1, 62, 2 * 159),
        ("CA-GrQc.txt", {}, 1, 5242, 28980),
        ("solubility.test.sdf", {"target": "SOL_classification"}, 257, 3346, 2 * 3448),
        ("delaney-processed.csv", {"target": "measured log solubility in mols per litre"}, 1128, 14991, 2 * 15428),
    ],
)
def test_real_files(name, options, graphs, nodes, arcs):
    found = gk.read(data.find(f"formats/{name}"), **options)
    assert (len(found), found.node_start[-1], len(found.heads)) == (graphs, nodes, arcs)
    assert found.directed.any() == name.startswith(("login", "polblogs", "LesM", "unix"))


@pytest.mark.parametrize(
    "nodes", [list("abcdefghijklmnopqrstuvwxyz"), ["u", "v", "w"], ["a", "from", "to", "b"], ["node1", "node2", "x"]]
)
def test_an_edge_that_looks_like_a_header_is_an_edge(read, nodes):
    lines = "\n".join(nx.generate_edgelist(nx.path_graph(nodes), data=False))
    assert read("g.edgelist", lines).node_names.tolist() == nodes


@pytest.mark.parametrize("text", ["(0, 0) (1, 0) {}\n", "(0, 0) (1, 0)\n(0, 0) (0, 1)\n", "New York Los Angeles\n"])
def test_ids_with_spaces_are_not_cut_up(read, text):
    with pytest.raises(ValueError, match=r"line 1.*no spaces"):
        read("g.edgelist", text)


def test_ids_with_spaces_between_tabs(read):
    assert read("g.edgelist", "New York\tRome\t{}\n").node_names.tolist() == ["New York", "Rome"]


def test_a_table_of_classes_is_not_a_graph(read):
    with pytest.raises(ValueError, match="table of classes"):
        read("labels.csv", "id,class\n1,0\n2,1\n")


def test_an_exponent_without_a_sign_is_a_number_among_numbers(read):
    assert read("g.edgelist", "0 1 1e3\n1 2 2\n").weights.max() == 1000
    assert read("m.csv", "smiles,y\nC,1e3\nN,2\n").targets.tolist() == [1000, 2]
    assert read("m.csv", "smiles,y\nC,1e3\nN,2e5\n").targets.tolist() == ["1e3", "2e5"]
    with pytest.raises(ValueError, match=r"line 2.*not a plain number"):
        read("m.csv", "smiles,y\nC,>100\nN,2\n")


@pytest.mark.parametrize(("nodes", "labelled"), [([2, 0, 7], False), (["H", "C", "N"], True), ([0, 1], False)])
def test_gml_from_networkx_keeps_the_names_of_nodes(read, nodes, labelled):
    graphs = read("g.gml", "\n".join(nx.generate_gml(nx.path_graph(nodes))))
    assert (graphs.node_names.tolist(), graphs.node_labels.present) == (nodes, labelled)


def test_gml_labels_that_repeat_text_ids_count_as_none(read):
    assert not read("g.gml", 'graph [ node [ id "a" label "a" ] node [ id "b" label "b" ] ]').node_labels.present


def test_gml_numbers_lists_and_nesting(read):
    text = """graph [ class 2 # a comment with [
        node [ id 5 label "a &#38; ]" attrs 1 attrs 2.5 graphics [ id 9 x 1 ] ] node [ id 7 label "#" attrs 3 attrs 4 ]
        edge [ source 5 target 7 weight 1e-05 ] ]"""
    graphs = read("g.gml", text)
    assert (graphs.node_labels.tolist(), graphs.node_attrs.tolist()) == (["a & ]", "#"], [[1, 2.5], [3, 4]])
    assert (graphs.weights.tolist(), graphs.targets.tolist()) == ([1e-05, 1e-05], [2])


def test_real_numbers_on_edges_are_not_ignored_in_silence(read):
    text = "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 value 0.5 ] ]"
    with pytest.raises(ValueError, match="--weight value or --weight none"):
        read("g.gml", text)
    assert read("g.gml", text, weight="value").weights.tolist() == [0.5, 0.5]
    assert read("g.gml", text, weight=None).edge_data["value"].tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.graphml", '<graphml><graph edgedefault="undirected">{}<edge {} directed="true"/></graph></graphml>'),
        ("g.gexf", '<gexf xmlns="http://www.gexf.net/1.3"><graph>{}<edge {} type="directed"/></graph></gexf>'),
    ],
)
def test_arcs_among_edges(read, name, text):
    start = '<node id="a"/><node id="b"/><node id="c"/><edge source="a" target="b"/>'
    graph = read(name, text.format(start, 'source="b" target="c"'))[0].to_networkx()
    assert sorted(graph.edges) == [("a", "b"), ("b", "a"), ("b", "c")]


def test_gexf_lists_are_vectors(read):
    text = """<gexf><graph><attributes class="node"><attribute id="0" title="attrs" type="listdouble"/></attributes>
        <nodes><node id="a"><attvalues><attvalue for="0" value="[1, 2.5]"/></attvalues></node></nodes></graph></gexf>"""
    assert read("g.gexf", text).node_attrs.tolist() == [[1, 2.5]]


def test_gxl_types_are_labels_and_numbers_may_be_text(read):
    node = '<node id="{0}"><type x:href="s.gxl#{0}"/><attr name="n"><int>{0}</int></attr></node>'
    text = f'<gxl xmlns:x="http://www.w3.org/1999/xlink"><graph>{node.format("A")}{node.format("B")}</graph></gxl>'
    graphs = read("g.gxl", text)
    assert graphs.node_labels.tolist() == graphs.node_data["n"].tolist() == ["A", "B"]


def test_dot_with_several_graphs_and_deep_subgraphs(read):
    deep = "{" * 200 + "a" + "}" * 200
    graphs = read("g.dot", f"digraph one {{ y=1; subgraph s {{a b}} c -> subgraph s {{}} }} graph {{ {deep} }}")
    assert (graphs.names.tolist(), graphs.targets.tolist()) == (["one", "g:1"], [1, None])
    assert graphs.degrees.tolist() == [0, 0, 2, 0]
    with pytest.raises(ValueError, match="'1a' in line 3"):
        read("g.dot", "graph { a }\ngraph {\n 1a }")


def test_json_that_is_no_multigraph_has_one_edge_for_a_pair(read):
    text = json.dumps({"multigraph": False, "nodes": [0, 1], "edges": [{"source": v, "target": 1 - v} for v in (0, 1)]})
    assert contents(read("g.json", text.replace("{", '{"directed": false, ', 1))) == contents(nx.path_graph(2))


def test_matrix_market_with_commented_sizes_or_a_decimal_comma(read):
    assert contents(read("g.mtx", MATRIX.replace("3 3 2", "% 3 3 2"))) == contents(read("g.mtx", MATRIX))
    with pytest.raises(ValueError, match="line 3: '1 2 1,5'"):
        read("g.mtx", MATRIX.replace("1.5", "1,5"))


def test_graphml_in_any_order_with_a_prefix_and_with_yed_groups(read):
    text = """<g:graphml xmlns:g="g" xmlns:y="y"><g:key id="d"/><g:key id="class"/><g:graph edgedefault="directed">
        <g:edge source="b" target="a"/>
        <g:node id="a" yfiles.foldertype="group">
            <g:data key="d"> <y:Node><y:NodeLabel>A &amp; B<y:Model/> </y:NodeLabel>
            <y:NodeLabel>other</y:NodeLabel></y:Node> </g:data>
            <g:graph><g:node id="b"><g:data key="d"><y:NodeLabel>C</y:NodeLabel></g:data></g:node></g:graph>
        </g:node>
        <g:data key="class">x</g:data></g:graph></g:graphml>"""
    graphs = read("g.graphml", text)
    assert (graphs.node_labels.tolist(), graphs.targets.tolist()) == (["A & B", "C"], ["x"])
    assert (list(graphs[0].to_networkx().edges), list(graphs.node_data)) == ([("b", "a")], ["label"])
    for old, new, message in (
        ('source="b"', 'source="c"', "ends at 'c'"),
        ('<g:edge source="b" target="a"/>', '<g:node id="a"/>', "two nodes"),
    ):
        with pytest.raises(ValueError, match=message):
            read("g.graphml", text.replace(old, new))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 2\n2 1\n", "both triangles"),
        ("g.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2 0.5\n", "line 3.*pattern to real"),
        ("g.json", '{"nodes": [{"id": "1"}, {"id": "2"}], "links": [{"source": 1, "target": 1}]}', "ids or positions"),
        ("g.gml", '# a "note\ngraph [ name "a\nb"\nnode [ id 1 label two words ]\n]', "line 4: 'words' has no value"),
        ("g.gml", "graph [\nnode [ id 1 2 3 ]\n]", "line 2: '2' stands where a key should"),
        ("g.net", "*Vertices 2\n\n\n% a note\n*Edges\n1 x\n", "line 6"),
    ],
)
def test_a_file_that_contradicts_its_format(read, name, text, message):
    with pytest.raises(ValueError, match=message):
        read(name, text)


@pytest.mark.parametrize(("value", "directed"), [('"0"', False), ("false", False), ("1", True), ('"True"', True)])
def test_the_direction_of_gml(read, value, directed):
    text = f"graph [ directed {value} node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] ]"
    assert read("g.gml", text).directed.tolist() == [directed]


def test_gml_keeps_few_of_many_rare_attributes(read):
    nodes = "".join(f"node [ id {node} word{node} 0.5 kind {node % 2} ]" for node in range(300))
    graphs = read("g.gml", f"graph [ {nodes} ]", node_label=WhereKnown("word299"))
    assert (len(graphs.node_data), graphs.node_labels.tolist()[-2:]) == (102, [None, 0.5])


def test_graph6_asks_for_the_free_memory_once(read, monkeypatch):
    calls = []
    monkeypatch.setattr("gk.io.graph6.require_nodes", lambda count, file: calls.append(count))
    read("g.g6", "Bw\n" * 5)
    assert calls == [15]
