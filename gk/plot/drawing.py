"""One graph with a colour on each node. A molecule is drawn as chemists draw it."""

import io
from typing import Any

import numpy as np

from gk._utils.optional import require
from gk.graphs import GraphSet
from gk.graphs.to_rdkit import molecule_bytes
from gk.plot.common import PLAIN_TEXT
from gk_core.common.arrays import Floats

# In a larger graph the nodes are too small to hold their labels, and only those with the largest values are named.
_MOST_NAMED_NODES, _NAMED_OF_MANY = 80, 10
# A weighted graph with more edges than this, such as a matrix of correlations, shows only its strongest.
_MOST_EDGES_A_NODE, _STRONG_EDGES_A_NODE = 5, 2
# The Kamada-Kawai layout draws rings and chains best, but is too slow for more nodes than this.
_MOST_KAMADA_KAWAI_NODES = 300
# RDKit's units, in which a bond is 1.5 long.
_DISC_WIDTH, _MARGIN, _LEAST_SIDE = 1.15, 1.2, 7
_PIXELS = 1600  # along the longer side of a molecule


def draw_graph(ax: Any, graph: GraphSet, values: Floats, **colouring: Any) -> Any:
    """`graph` is a set of one. It gives the coloured dots, for a colour bar."""
    networkx = require("networkx")
    network = networkx.convert_node_labels_to_integers(graph[0].to_networkx())
    if graph.weights is not None and network.number_of_edges() > _MOST_EDGES_A_NODE * len(network):
        edges = sorted((edge for edge in network.edges(data="weight") if edge[0] != edge[1]), key=lambda e: -abs(e[2]))
        network = networkx.create_empty_copy(network)
        network.add_weighted_edges_from(edges[: _STRONG_EDGES_A_NODE * len(network)])
        ax.text(0, 0, f"the {network.number_of_edges():,} strongest edges", color="0.4", transform=ax.transAxes)
    places, size = _layout(networkx, network), float(np.clip(12000 / max(len(network), 1), 8, 450))
    networkx.draw_networkx_edges(network, dict(enumerate(places)), ax=ax, edge_color="0.55", node_size=size)
    dots = ax.scatter(*places.T, c=values, s=size, edgecolors="0.3", zorder=3, **colouring)
    if graph.node_labels.present and len(network) <= _MOST_NAMED_NODES:
        brightness = dots.to_rgba(values)[:, :3] @ [0.3, 0.59, 0.11]
        for (x, y), label, light in zip(places, graph.node_labels.tolist(), brightness, strict=True):
            ink = "black" if light > 0.45 else "white"
            ax.text(x, y, str(label), ha="center", va="center", fontsize=8, color=ink, zorder=4, **PLAIN_TEXT)
    elif graph.node_labels.present:
        labels, box = (
            graph.node_labels.tolist(),
            {"boxstyle": "round,pad=0.1", "fc": "white", "ec": "none", "alpha": 0.8},
        )
        for node in np.argsort(-abs(values))[:_NAMED_OF_MANY]:
            ax.annotate(
                str(labels[node]), places[node], (5, 5), textcoords="offset points", fontsize=8, bbox=box, **PLAIN_TEXT
            )
    ax.set_aspect("equal", "datalim")
    ax.set_axis_off()
    return dots


def draw_molecule(ax: Any, graph: GraphSet, values: Floats, cmap: Any, vmin: float, vmax: float) -> Any:
    """As `draw_graph`, with RDKit's drawing laid over a disc for each atom."""
    molecule = _rebuilt(graph)
    require("rdkit.Chem.rdDepictor").Compute2DCoords(molecule)
    places = molecule.GetConformer().GetPositions()[:, :2]
    sides = np.maximum(np.ptp(places, axis=0) + 2 * _MARGIN, [_LEAST_SIDE, 0])
    middle, scale = (places.min(axis=0) + places.max(axis=0)) / 2, _PIXELS / sides.max()
    width, height = np.ceil(sides * scale).astype(int).tolist()
    canvas = require("rdkit.Chem.Draw.rdMolDraw2D").MolDraw2DCairo(width, height)
    options = canvas.drawOptions()
    options.useBWAtomPalette()
    options.clearBackground, options.prepareMolsBeforeDrawing, options.padding = False, False, 0
    options.bondLineWidth, options.maxFontSize, options.baseFontSize = 0.055 * scale, -1, 0.55
    corners = (require("rdkit.Geometry").Point2D(*(middle + sign * sides / 2)) for sign in (-1, 1))
    canvas.SetScale(width, height, *corners, molecule)
    canvas.DrawMolecule(molecule)
    canvas.FinishDrawing()
    centres = np.array([list(canvas.GetDrawCoords(atom)) for atom in range(len(places))])
    discs = require("matplotlib.collections").EllipseCollection(
        _DISC_WIDTH * scale,
        _DISC_WIDTH * scale,
        0,
        units="xy",
        offsets=centres,
        offset_transform=ax.transData,
        array=values,
        cmap=cmap,
        clim=(vmin, vmax),
    )
    ax.add_collection(discs)
    image = require("matplotlib.image").imread(io.BytesIO(canvas.GetDrawingText()))
    ax.imshow(image, extent=(0, width, height, 0), zorder=3)
    ax.set_axis_off()
    return discs


def _rebuilt(graph: GraphSet) -> Any:
    chem, molecule = require("rdkit.Chem"), next(molecule_bytes(graph)).to_rdkit()
    # A bond to a metal has become single, so valences may be odd.
    steps = chem.SanitizeFlags
    with require("rdkit.rdBase").BlockLogs():
        wanted = steps.SANITIZE_SYMMRINGS | steps.SANITIZE_KEKULIZE | steps.SANITIZE_FINDRADICALS
        chem.SanitizeMol(molecule, wanted, catchErrors=True)
    return molecule


def _layout(networkx: Any, graph: Any) -> Floats:
    simple = networkx.Graph(graph)
    if 2 < len(simple) <= _MOST_KAMADA_KAWAI_NODES:
        # The layout needs finite distances, so separate components are set about half the largest diameter apart.
        hops = networkx.floyd_warshall_numpy(simple, weight=None)
        hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() / 2 + 3
        places = networkx.kamada_kawai_layout(simple, dist={u: dict(enumerate(row)) for u, row in enumerate(hops)})
    else:
        places = networkx.spring_layout(simple, weight=None, seed=0)
    points = np.array([places[node] for node in simple], np.float64).reshape(-1, 2)
    # The longest axis is turned to lie across the picture.
    return np.asarray(points @ np.linalg.eigh(points.T @ points)[1][:, ::-1])
