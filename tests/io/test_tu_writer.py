import signal
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import gk
from bench import data
from tests.examples import graph_lists, path
from tests.graphs.contents import contents


def check_round_trip(graphs):
    with tempfile.TemporaryDirectory() as folder:
        graphs.to_tu(Path(folder, "set"))
        back = gk.read(folder)
    assert contents(back) == contents(graphs)
    for name in ("names", "node_names", "targets", "node_attrs", "edge_attrs"):
        ours, theirs = getattr(graphs, name), getattr(back, name)
        if ours is not None and ours.size:
            assert str(theirs.tolist()) == str(ours.tolist())


@given(graph_lists)
def test_any_graphs_come_back(objects):
    check_round_trip(gk.as_graphs(objects, node_attrs="attrs", edge_attrs="attrs"))


@pytest.mark.parametrize(
    "targets", [[1, -1, 1], [1.0, 2.0, 3.0], [0.1, np.nan, 3], ["a", "b", "a"], [1, None, 0], [[1, 2], [3, 4], [5, 6]]]
)
def test_targets_and_odd_graphs_come_back(targets):
    graphs = gk.as_graphs([nx.Graph(), path([("C", 1), "1", 1.5]), nx.Graph()])
    check_round_trip(replace(graphs, targets=np.array(targets)))


def test_equal_parallel_edges_and_empty_sets_come_back():
    for objects in (nx.MultiGraph([(0, 1)] * 2), [nx.Graph()], []):
        check_round_trip(gk.as_graphs(objects))


def test_a_real_set_comes_back():
    check_round_trip(gk.read(data.find("tu/Cuneiform")))


def test_the_tables_are_plain_tu(write_tu, tmp_path):
    folder = write_tu()
    gk.read(folder).to_tu(tmp_path / "copy")
    for file in folder.iterdir():
        assert (tmp_path / "copy" / file.name.replace("toy", "copy")).read_text() == file.read_text()


def test_nothing_is_overwritten_or_half_written(tmp_path, monkeypatch):
    with pytest.raises(FileExistsError):
        gk.as_graphs(path("CO")).to_tu(tmp_path)
    with pytest.raises(TypeError, match="node label frozenset"):
        gk.as_graphs(path([frozenset()])).to_tu(tmp_path / "set")

    def fail(*_):
        raise OSError("disk full")

    monkeypatch.setattr(Path, "write_text", fail)
    with pytest.raises(OSError, match="disk full"):
        gk.as_graphs(path("CO")).to_tu(tmp_path / "set")
    assert not list(tmp_path.iterdir())


def test_a_terminated_run_leaves_no_draft(tmp_path):
    program = """
import pathlib, signal, sys, gk

def terminate(path, *arguments):
    print(*sorted(file.name for file in path.parent.iterdir()), flush=True)
    signal.raise_signal(signal.SIGTERM)

graphs = gk.synthetic_molecules(2)
pathlib.Path.write_text = terminate
graphs.to_tu(sys.argv[1])
"""
    run = subprocess.run([sys.executable, "-c", program, tmp_path / "set"], capture_output=True, text=True)
    assert (run.returncode, list(tmp_path.iterdir())) == (-signal.SIGTERM, [])
    assert "set_A.txt" in run.stdout.split()
