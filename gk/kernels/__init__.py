"""Kernels between graphs. Naming one in `__all__` makes it `gk.Name`, and offers it on the command line."""

import re

from gk.kernels.base import Kernel as Kernel
from gk.kernels.counts import EdgeCount, LabelCount
from gk.kernels.edge_weights import EdgeWeights
from gk.kernels.frameworks import CoreFramework, WLFramework
from gk.kernels.graph_hopper import GraphHopper
from gk.kernels.graphlets import Graphlet
from gk.kernels.hellinger import Hellinger
from gk.kernels.nspdk import NSPDK
from gk.kernels.odd_subtree import OddSubtree
from gk.kernels.propagation import Propagation
from gk.kernels.pyramid_match import PyramidMatch
from gk.kernels.radial import Radial
from gk.kernels.shortest_path import ShortestPath
from gk.kernels.simple_path import SimplePath
from gk.kernels.subgraph_matching import SubgraphMatching
from gk.kernels.subtree import SubtreePattern
from gk.kernels.treelet import Treelet
from gk.kernels.vectors import MeanEmbedding, SlicedWL, WassersteinWL
from gk.kernels.views import Relabelled, Standardized
from gk.kernels.walks import MarginalizedWalk, RandomWalk, VertexWalk
from gk.kernels.weisfeiler_lehman import WeisfeilerLehman, WLAssignment

__all__ = [
    "NSPDK",
    "CoreFramework",
    "EdgeCount",
    "EdgeWeights",
    "GraphHopper",
    "Graphlet",
    "Hellinger",
    "LabelCount",
    "MarginalizedWalk",
    "MeanEmbedding",
    "OddSubtree",
    "Propagation",
    "PyramidMatch",
    "Radial",
    "RandomWalk",
    "Relabelled",
    "ShortestPath",
    "SimplePath",
    "SlicedWL",
    "Standardized",
    "SubgraphMatching",
    "SubtreePattern",
    "Treelet",
    "VertexWalk",
    "WLAssignment",
    "WLFramework",
    "WassersteinWL",
    "WeisfeilerLehman",
]

# By their names on the command line, such as wl-assignment. The tests and benchmarks run every kernel in here.
BY_NAME: dict[str, type[Kernel]] = {
    re.sub("(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "-", name).lower(): globals()[name] for name in __all__
}
