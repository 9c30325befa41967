"""Reading and converting, each beside the least that it could cost."""

import numpy as np
import pandas as pd
import pytest

import gk
from bench import data
from bench.measure import best_time


def test_reading_costs_at_most_twice_loadtxt(report):
    folder = data.find("tu/NCI1")
    files = list(folder.glob("NCI1_*.txt"))
    floor, _ = best_time(lambda: [np.loadtxt(file, np.int64, delimiter=",") for file in files])
    ours, _ = best_time(lambda: gk.read(folder))
    report(f"{ours * 1e3:.0f} ms, {ours / floor:.2f}x loadtxt")
    assert ours < 2 * floor


def test_converting_costs_little_more_than_iterating(report):
    objects = [graph.to_networkx() for graph in data.sample("synthetic")]

    def iterate():
        for graph in objects:
            yield (
                [d["label"] for _, d in graph.nodes(data=True)],
                [d["label"] for *_, d in graph.edges(data=True)],
            )

    floor, _ = best_time(lambda: list(iterate()))
    ours, _ = best_time(lambda: gk.as_graphs(objects))
    report(f"{ours * 1e3:.0f} ms, {ours / floor:.2f}x one pass over nodes and edges")
    assert ours < 2 * floor


# The start of a file, a node, an edge and the end; igraph's reader; and how many times its time gk may take.
FORMATS = {
    "edges": ("", "", "{} {}\n", "", "Read_Edgelist", 1.5),
    "gml": (
        "graph [ directed 1\n",
        'node [ id {} label "t" ]\n',
        "edge [ source {} target {} ]\n",
        "]",
        "Read_GML",
        1.5,
    ),
    "graphml": (
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="l" for="node" attr.name="label" '
        'attr.type="string"/><graph edgedefault="directed">\n',
        '<node id="n{}"><data key="l">t</data></node>\n',
        '<edge source="n{}" target="n{}"/>\n',
        "</graph></graphml>",
        "Read_GraphML",
        3,
    ),
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_large_file_beside_igraph(report, known_shortfall, tmp_path, suffix):
    import igraph

    start, node, edge, end, reader, most = FORMATS[suffix]
    pairs = np.random.default_rng(0).integers(40_000, size=(200_000, 2)).tolist()
    path = tmp_path / f"large.{suffix}"
    path.write_text("".join([start, *map(node.format, range(40_000)), *(edge.format(*pair) for pair in pairs), end]))
    floor, _ = best_time(lambda: getattr(igraph.Graph, reader)(str(path)))
    ours, _ = best_time(lambda: gk.read(path, directed=True))
    report(f"{ours * 1e3:.0f} ms, {ours / floor:.2f}x igraph")
    assert ours < most * floor
    known_shortfall(ours < 1.5 * floor, "1.5x")


def test_smiles_beside_rdkit(report, known_shortfall):
    from rdkit import Chem

    smiles = pd.read_csv(data.find("molecules/lipophilicity.csv"))["smiles"].tolist()
    floor, _ = best_time(lambda: sum(Chem.MolFromSmiles(text) is not None for text in smiles))
    ours, _ = best_time(lambda: gk.from_smiles(smiles, n_jobs=1))
    report(f"{ours / len(smiles) * 1e6:.0f} µs a molecule, {ours / floor:.2f}x RDKit's parse")
    assert ours < 2.5 * floor
    known_shortfall(ours < 1.5 * floor, "1.5x")
