"""Every job but the Gram matrix, through Python and the command line, at a small size, a usual one and ten times that.

`bench.matrix` does the same for the kernels. All data is synthetic, and times are in milliseconds.
A job whose time grows by much more than ten is a cliff, unless its result does too.

usage: python -m bench.jobs [--only REGEX]
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
from rdkit import Chem

import gk
from bench import networks
from bench.measure import best_time

SCALES = {"small": 1, "usual": 10, "ten times": 100}
SMALL_MOLECULES, SMALL_EDGES = 40, 1000
_PARTS = ["C", "CC", "C(C)", "C(=O)", "N", "O", "C(Cl)", "c1ccc(cc1)", "C(O)", "C1CCN(CC1)"]
_WRITERS: dict[str, Callable[[Any, str], Any]] = {
    "edges": partial(nx.write_edgelist, data=False),
    "csv": lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path, index=False),
    "parquet": lambda graph, path: nx.to_pandas_edgelist(graph).to_parquet(path),
    "xlsx": lambda graph, path: nx.to_pandas_edgelist(graph).to_excel(path, index=False),
    "graphml": nx.write_graphml,
    "gml": nx.write_gml,
    "gexf": nx.write_gexf,
    "net": lambda graph, path: Path(path).write_text(
        f"*Vertices {len(graph)}\n*Edges\n" + "".join(f"{u + 1} {v + 1}\n" for u, v in graph.edges)
    ),
    "s6": nx.write_sparse6,
    "adjlist": nx.write_adjlist,
    "dot": lambda graph, path: Path(path).write_text("graph {" + "".join(f"{u}--{v};" for u, v in graph.edges) + "}"),
    "sif": lambda graph, path: Path(path).write_text("".join(f"{u} pp {v}\n" for u, v in graph.edges)),
    "gspan": lambda graph, path: Path(path).write_text(
        "t # 0\n" + "".join(f"v {v} 1\n" for v in graph) + "".join(f"e {u} {v} 1\n" for u, v in graph.edges)
    ),
    "json": lambda graph, path: Path(path).write_text(json.dumps(nx.node_link_data(graph, edges="edges"))),
    "gxl": lambda graph, path: Path(path).write_text(
        "<gxl><graph edgemode='undirected'>"
        + "".join([*(f"<node id='n{v}'/>" for v in graph), *(f"<edge from='n{u}' to='n{v}'/>" for u, v in graph.edges)])
        + "</graph></gxl>"
    ),
    "mat": lambda graph, path: scipy.io.savemat(path, {"A": nx.to_scipy_sparse_array(graph, dtype=float)}),
    "mtx": lambda graph, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph)),
    "npz": lambda graph, path: scipy.sparse.save_npz(path, nx.to_scipy_sparse_array(graph)),
}


def command(*words: str) -> Callable[[], Any]:
    return partial(subprocess.run, [sys.executable, "-m", "gk", *words], check=True, capture_output=True)


def jobs(scale: int) -> Iterator[tuple[str, Callable[[], Callable[[], Any]]]]:
    """Each name comes with what sets the job up, and gives the part to be timed."""
    random = np.random.default_rng(0)
    graph = cache(lambda: nx.gnm_random_graph(scale * SMALL_EDGES // 5, scale * SMALL_EDGES, 0))

    def reading(suffix: str) -> Callable[[], Any]:
        _WRITERS[suffix](graph(), f"graph.{suffix}")
        return partial(gk.read, f"graph.{suffix}")

    yield from ((f"read {suffix}", partial(reading, suffix)) for suffix in _WRITERS)

    smiles = ["C" + "".join(random.choice(_PARTS, random.integers(4, 12))) for _ in range(scale * SMALL_MOLECULES)]
    y = [text.count("O") - 0.1 * len(text) + random.normal(0, 0.2) for text in smiles]
    pd.DataFrame({"smiles": smiles, "y": y}).to_csv("table.csv", index=False)
    graphs, search = gk.read("table.csv"), gk.WLAssignment(normalize="tanimoto")
    model = cache(lambda: gk.Regressor().fit(graphs))

    def saved(job: Callable[[], Any]) -> Callable[[], Any]:
        gk.save(model(), "model.gk")
        return job

    def reading_set(name: str, write: Callable[[str], Any]) -> Callable[[], Any]:
        write(name)
        return partial(gk.read, name)

    def write_sdf(path: str) -> None:
        Path(path).write_text("".join(Chem.MolToMolBlock(Chem.MolFromSmiles(text)) + "$$$$\n" for text in smiles))

    def write_graph6(path: str) -> None:
        Path(path).write_bytes(b"".join(nx.to_graph6_bytes(graph.to_networkx(), header=False) for graph in graphs))

    def write_matrices(path: str) -> None:
        Path(path).mkdir()
        for index, graph in enumerate(graphs):
            np.savetxt(f"{path}/{index}.csv", nx.to_numpy_array(graph.to_networkx()), delimiter=",")

    def packed(job: Callable[[], Any]) -> Callable[[], Any]:
        gk.save(graphs, "set.gk")
        return job

    def labelling() -> Callable[[], Any]:
        network = networks.planted(scale * SMALL_EDGES // 5, scale * SMALL_EDGES, 5)
        return partial(gk.nodes.NodeClassifier().fit, network, labelled=np.arange(len(network)) % 101 < 10)

    walks = gk.MarginalizedWalk(node_kernel=gk.Dirac(0.5))
    yield "read smiles", lambda: partial(gk.read, "table.csv")
    yield "read sdf", partial(reading_set, "table.sdf", write_sdf)
    yield "read graph6", partial(reading_set, "set.g6", write_graph6)
    yield "read tu", partial(reading_set, f"tu{scale}", graphs.to_tu)
    yield "read matrices", partial(reading_set, f"matrices{scale}", write_matrices)
    yield "label nodes", labelling
    yield "fit classes", lambda: partial(gk.Classifier().fit, graphs, graphs.targets > np.median(y))
    yield "evaluate a kernel", lambda: partial(gk.evaluate, search, graphs)
    yield "fit", lambda: partial(gk.Regressor().fit, graphs)
    yield "predict one", lambda: partial(model().predict, smiles[0], return_std=True)
    yield "predict all", lambda: partial(model().predict, graphs, return_std=True)
    yield "explain", lambda: partial(model().explain, smiles[0])
    yield "suggest 10", lambda: partial(model().suggest, graphs, 10)
    yield "gradient, 20 rows", lambda: partial(walks.gradient, graphs[:20], graphs)
    yield "mmd", lambda: partial(gk.mmd, search, graphs[::2], graphs[1::2])
    yield "save", lambda: partial(gk.save, model(), "model.gk")
    yield "load", lambda: saved(partial(gk.load, "model.gk"))
    yield "gk pack", lambda: command("pack", "table.csv", "-fo", "set.gk")
    yield "gk fit", lambda: command("fit", "table.csv", "-fo", "other.gk")
    yield "gk predict one", lambda: saved(command("predict", "model.gk", smiles[0]))
    yield "gk predict all", lambda: saved(command("predict", "model.gk", "table.csv"))
    yield "gk explain", lambda: saved(command("explain", "model.gk", smiles[0]))
    yield "gk suggest", lambda: saved(command("suggest", "model.gk", "table.csv"))
    yield "gk nearest one", lambda: packed(command("nearest", smiles[0], "set.gk"))
    yield "gk compare", lambda: command("compare", "table.csv", "table.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression over the jobs' names")
    only, seconds = parser.parse_args().only, dict[str, list[float]]()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for scale in SCALES.values():
            for name, set_up in jobs(scale):
                if re.search(only, name):
                    seconds.setdefault(name, []).append(best_time(set_up(), runs=3, seconds=1)[0])
    print(f"| job | {' | '.join(SCALES)} | growth |\n|---|--:|--:|--:|--:|")
    for name, times in seconds.items():
        print(f"| {name} | {' | '.join(f'{1e3 * time:,.1f}' for time in times)} | {times[2] / times[1]:.1f} |")


if __name__ == "__main__":
    main()
