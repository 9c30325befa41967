"""gk, the pure-Python baseline and a peer side by side on one thread, with their values compared.

The peer is GraKeL, or for kernels that it lacks graphkit-learn, if that is installed.

usage: python -m bench.compare [DATA ...] [--only REGEX] [--chart FILE]
"""

import argparse
import re
import warnings
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import grakel
import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import gk
from bench import baselines
from bench.measure import best_time
from gk.kernels import BY_NAME

BASELINE_GRAPHS = 3


class Row(NamedTuple):
    kernel: gk.Kernel
    peer: Callable[[], Any] | None = None
    most_graphs: int | None = None
    most_peer_graphs: int | None = None
    same: bool = True  # False where the peer samples, hashes differently or computes something else
    vectors: bool = False


class GraphkitLearn(NamedTuple):
    """One of its kernels, which takes NetworkX graphs."""

    name: str
    params: dict[str, Any]

    def fit_transform(self, graphs: list[Any]) -> Any:
        reads = {"node_labels": graphs[0].nodes(data="label"), "edge_labels": graphs[0].edges(data="label")}
        labels = {name: ["label"] * any(item[-1] is not None for item in items) for name, items in reads.items()}
        plain = {"ds_infos": {"directed": False}, "parallel": None, "verbose": 0, "normalize": False}
        return getattr(import_module("gklearn.kernels"), self.name)(**self.params, **labels, **plain).fit_transform(
            graphs
        )


def graphkit_learn(name: str, **params: Any) -> Callable[[], GraphkitLearn] | None:
    if not find_spec("gklearn"):
        return None
    import_module("gklearn.kernels")  # so that the import is not timed
    return lambda: GraphkitLearn(name, params)


PLAIN = {"edge_labels": False}
ROWS = [
    Row(gk.LabelCount(relative=False), grakel.VertexHistogram),
    Row(gk.EdgeCount(node_labels=False), grakel.EdgeHistogram),
    Row(gk.ShortestPath(), grakel.ShortestPath),
    Row(gk.WeisfeilerLehman(5, **PLAIN), lambda: grakel.WeisfeilerLehman(n_iter=5)),
    Row(gk.WLAssignment(3, **PLAIN), lambda: grakel.WeisfeilerLehmanOptimalAssignment(n_iter=3), 700),
    Row(gk.VertexWalk(), None, 500),
    Row(
        gk.MarginalizedWalk(),
        graphkit_learn("Marginalized", p_quit=0.1, n_iteration=10, remove_totters=False),
        500,
        4,
        same=False,
    ),
    Row(gk.RandomWalk(0.01, **PLAIN), lambda: grakel.RandomWalkLabeled(lamda=0.01), 2000, 12, same=False),
    Row(gk.SubtreePattern()),
    Row(gk.Graphlet(5), lambda: grakel.GraphletSampling(k=5, sampling={"n_samples": 500}), 50, same=False),
    Row(gk.NSPDK(3, 4), grakel.NeighborhoodSubgraphPairwiseDistance, 400, same=False),
    Row(gk.SimplePath(5, "minimum", normalize="tanimoto"), graphkit_learn("PathUpToH", depth=5, k_func="MinMax"), 200),
    Row(gk.Treelet(), graphkit_learn("Treelet", sub_kernel=np.dot), 300, same=False),
    Row(gk.OddSubtree(3, **PLAIN), lambda: grakel.OddSth(h=3), 500, same=False),
    Row(gk.SubgraphMatching(4), lambda: grakel.SubgraphMatching(k=4), 12),
    Row(
        gk.SubgraphMatching(3, node_kernel=gk.Dirac(0.5)),
        lambda: grakel.SubgraphMatching(k=3, kv=lambda a, b: 1 if a == b else 0.5),
        8,
    ),
    Row(gk.PyramidMatch(3), lambda: grakel.PyramidMatch(L=4), 2000, same=False),
    Row(gk.GraphHopper(gk.Linear()), grakel.GraphHopper, 600, 8, vectors=True),
    Row(gk.WassersteinWL()),
    Row(gk.WassersteinWL(vectors=True), None, 300, vectors=True),
    Row(gk.MeanEmbedding(), None, 600, vectors=True),
    Row(gk.MeanEmbedding(n_components=1000), vectors=True),
    Row(gk.SlicedWL(width=1), vectors=True),
    Row(gk.Propagation(4), grakel.Propagation, 400, same=False),
    Row(gk.WLFramework(iterations=3, **PLAIN), lambda: grakel.WeisfeilerLehman(None, n_iter=3, **_ON_PATHS), 200),
    Row(gk.CoreFramework(gk.WeisfeilerLehman(5, **PLAIN)), lambda: grakel.CoreFramework(**_ON_COLOURS), 1000),
    Row(gk.Radial(width=10)),
]
# `Standardized` would learn another scaling from the baseline's few graphs, and has no formula of its own.
_COVERED = {gk.Standardized, *(type(row.kernel) for row in ROWS)}
ROWS += [Row(kind(), None, 500) for kind in BY_NAME.values() if kind not in _COVERED]
_ON_PATHS = {"base_graph_kernel": grakel.ShortestPath}
_ON_COLOURS = {"base_graph_kernel": grakel.WeisfeilerLehman}


def pairs(count: int) -> float:
    return count * (count + 1) / 2


def for_grakel(graph: Any, attribute: str) -> list[Any]:
    graph = nx.convert_node_labels_to_integers(graph).to_directed()
    bonds = {(u, v): label for u, v, label in graph.edges(data="label", default=0)}
    return [nx.to_numpy_array(graph), dict(graph.nodes(data=attribute, default=0)), bonds]


def against(ours: float, matrix: np.ndarray | None, count: int, job: Callable[[], Any]) -> tuple[str, float]:
    """Runs a rival on the first `count` graphs: its time a pair, gk's speed-up, and whether they agree."""
    seconds, theirs = best_time(job, runs=1)
    each, verdict = seconds / pairs(count), "-"
    if matrix is not None:
        scale = np.sqrt(np.outer(matrix.diagonal()[:count], matrix.diagonal()[:count]))
        verdict = "same" if (abs(matrix[:count, :count] - theirs) <= 1e-7 * scale).all() else "DIFFER"
    return f"{each * 1e6:>12,.2f} {each / ours:>9,.0f}x {verdict:<6}", each / ours


def compare(row: Row, graphs: gk.GraphSet, ratios: dict[str, float]) -> str:
    kernel, graphs = clone(row.kernel).set_params(n_jobs=1), graphs[: row.most_graphs]
    seconds, matrix = best_time(lambda: kernel.fit_transform(graphs))
    ours, objects = seconds / pairs(len(graphs)), [graph.to_networkx() for graph in graphs]
    few = objects[:BASELINE_GRAPHS]
    cells = [f"{type(kernel).__name__:<20} {len(graphs):>6,} {seconds:>7.3f} {ours * 1e6:>8.3f}"]
    cells.append(against(ours, matrix, len(few), lambda: baselines.gram(kernel, few))[0])
    if (peer := row.peer) is not None:
        if row.vectors:  # GraKeL's GraphHopper fails on isolated nodes
            objects = [graph for graph in objects if nx.is_connected(graph)]
            matrix = kernel(objects[: row.most_peer_graphs])
        inputs, is_grakel = objects[: row.most_peer_graphs], not isinstance(peer(), GraphkitLearn)
        if is_grakel:
            inputs = [for_grakel(graph, "attrs" if row.vectors else "label") for graph in inputs]
        text, ratio = against(ours, matrix if row.same else None, len(inputs), lambda: peer().fit_transform(inputs))
        cells.append(text)
        if is_grakel:
            ratios.setdefault(type(kernel).__name__, ratio)
    return " | ".join(cells)


def draw(ratios: dict[str, float], dataset: str, path: str) -> None:
    names = sorted(ratios, key=ratios.__getitem__)
    figure = Figure(figsize=(7, 0.9 + 0.28 * len(names)), layout="constrained")
    ax = figure.subplots()
    bars = ax.barh(names, [ratios[name] - 0.5 for name in names], left=0.5)
    ax.bar_label(bars, [f"{float(f'{ratios[name]:.2g}'):,.0f}x" for name in names], padding=3)
    ax.set(xscale="log", xlim=(0.5, 6 * max(ratios.values())), xlabel=f"times as fast as GraKeL on {dataset}, one core")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", help="data sets (default: 1,000 synthetic graphs)")
    parser.add_argument("--only", default="", help="a regular expression over the kernels' names")
    parser.add_argument("--chart", metavar="FILE", help="draws the ratios to GraKeL on the last data set")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    ratios: dict[str, float] = {}
    for path in arguments.data or [None]:
        graphs = gk.read(path) if path else gk.synthetic_molecules(1000)
        graphs = graphs[np.random.default_rng(0).permutation(len(graphs))]
        rivals = (f"{name + ' µs/pair':>16} {'ratio':>6} values" for name in ("Python", "peer"))
        title = str(path or "synthetic")[-20:]
        print(" | ".join([f"{title:<20} graphs {'gk s':>7} {'µs/pair':>8}", *rivals]))
        with threadpool_limits(1):
            for row in ROWS:
                if re.search(arguments.only, type(row.kernel).__name__) and (
                    graphs.node_attrs is not None or not row.vectors
                ):
                    print(compare(row, graphs, ratios), flush=True)
    if arguments.chart:
        draw(ratios, Path(title).name, arguments.chart)


if __name__ == "__main__":
    main()
