import csv

import networkx
import numpy as np
import pytest

import gk
from gk.cli import main

GRAPHS = gk.synthetic_molecules(30, mean_size=8)
OTHERS = gk.synthetic_molecules(20, mean_size=16, seed=1)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    GRAPHS.to_tu("set")
    OTHERS.to_tu("others")


def run(command, capsys):
    assert main(command.split()) == 0
    return capsys.readouterr()


@pytest.mark.parametrize(
    ("options", "kernel", "settings"),
    [
        ("", gk.WLAssignment(normalize="tanimoto"), {}),
        ("-p iterations=1 --threshold 0.5", gk.WLAssignment(1, normalize="tanimoto"), {"threshold": 0.5}),
        ("-p normalize=true --threshold 0.1 -n 2", gk.WLAssignment(normalize=True), {"threshold": 0.1, "k": 2}),
        ("-k weisfeiler-lehman", gk.WeisfeilerLehman(normalize=True), {}),
    ],
)
def test_nearest_writes_what_python_finds(capsys, options, kernel, settings):
    rows = list(csv.DictReader(run(f"nearest set {options}", capsys).out.splitlines()))
    _, scores = gk.nearest(kernel, GRAPHS, GRAPHS, **settings)
    assert [float(row["score"]) for row in rows] == np.concatenate(scores).tolist()


def test_no_hit_is_no_error(capsys):
    printed = run("nearest others set --threshold 0.99", capsys)
    assert printed.out.splitlines() == ["query,rank,match,score,target"]
    assert "20 of 20 queries have no hit" in printed.err


def test_compare(capsys, tmp_path):
    want = gk.mmd(gk.WLAssignment(normalize=True), GRAPHS, OTHERS, 99, 5)
    printed = run("compare set others --permutations 99 --seed 5 -o mmd.csv", capsys)
    assert printed.out.endswith(f"MMD² = {want.value:.6g}, p = 0.01 from 99 permutations\n")
    (row,) = csv.DictReader((tmp_path / "mmd.csv").read_text().splitlines())
    assert (float(row["mmd2"]), row["pvalue"]) == (pytest.approx(want.value), "0.01")


@pytest.mark.parametrize(
    "command", ["gram rich -f -o K.npy", "nearest rich", "compare rich rich", "plot rich -f -o K.png"]
)
def test_one_line_names_what_the_kernel_leaves_unread(capsys, command):
    graphs = [networkx.path_graph(size) for size in (2, 3, 4)]
    for graph in graphs:
        networkx.set_node_attributes(graph, 0.5, "x")
        networkx.set_edge_attributes(graph, 2.5, "weight")
    gk.as_graphs(graphs, node_attrs="x").to_tu("rich")
    (line,) = run(command, capsys).err.splitlines()
    assert "does not read the node vectors or edge weights" in line
    assert "does not read the node vectors of" in run(f"{command} -k sp", capsys).err
    assert not run(f"{command} -k sp -p node_kernel=Gaussian(1)", capsys).err
    assert not run(command.replace("rich", "set"), capsys).err


def test_nearest_gives_each_target_a_column(capsys, tmp_path):
    (tmp_path / "table.csv").write_text("smiles,a,b\nCCO,1.5,\nCCCCN,2.5,7.5\n")
    rows = run("nearest CCO table.csv --target a,b", capsys).out.splitlines()
    assert rows[:2] == ["query,rank,match,score,target_a,target_b", "CCO,1,CCO,1.0,1.5,"]
    assert rows[2].endswith(",2.5,7.5")


@pytest.mark.parametrize(("words", "advice"), [("CC(=O set", "not a valid SMILES"), ("set -k 5", "use --top 5")])
def test_nearest_names_common_slips(capsys, words, advice):
    assert main(["nearest", *words.split()]) == 1
    assert advice in capsys.readouterr().err
