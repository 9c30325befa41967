"""Exact, fast graph kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gk import kernels
from gk._utils.stored import _restore as _restore
from gk._utils.version import __version__ as __version__
from gk.engine.features import Features
from gk.graphs import Graph, GraphSet, as_graphs, concatenate, from_smiles, synthetic_molecules
from gk.graphs.transforms import MorganLabels, VectorScaler
from gk.io import read
from gk.io import tu_writer as _tu_writer  # noqa: F401  (It supplies GraphSet.to_tu.)
from gk.io.storage import load, save
from gk.kernels import *  # noqa: F403
from gk.kernels import Kernel
from gk.kernels.base_kernels import BrownianBridge, Dirac, Fields, Gaussian, Linear
from gk.kernels.descriptors import Columns, PooledVectors
from gk.kernels.molecular import molecular_kernel
from gk.kernels.molecular_descriptors import MolecularDescriptors
from gk.kernels.node_properties import ArcStatistics, AtomProperties
from gk.learn.classifier import Classifier
from gk.learn.regressor import Regressor
from gk.pairwise.approximation import FeatureMap, Nystroem
from gk.pairwise.gram import gram, lazy_gram
from gk.pairwise.mmd import mmd
from gk.pairwise.nearest import nearest

if TYPE_CHECKING:
    from gk import datasets, nodes, plot
    from gk.learn.evaluation import evaluate
    from gk.learn.semi_supervised import SemiSupervisedClassifier
    from gk.learn.sklearn_kernel import SklearnKernel

__all__ = [
    "ArcStatistics",
    "AtomProperties",
    "BrownianBridge",
    "Classifier",
    "Columns",
    "Dirac",
    "FeatureMap",
    "Features",
    "Fields",
    "Gaussian",
    "Graph",
    "GraphSet",
    "Kernel",
    "Linear",
    "MolecularDescriptors",
    "MorganLabels",
    "Nystroem",
    "PooledVectors",
    "Regressor",
    "SemiSupervisedClassifier",
    "SklearnKernel",
    "VectorScaler",
    "as_graphs",
    "concatenate",
    "datasets",
    "evaluate",
    "from_smiles",
    "gram",
    "lazy_gram",
    "load",
    "mmd",
    "molecular_kernel",
    "nearest",
    "nodes",
    "plot",
    "read",
    "save",
    "synthetic_molecules",
]
__all__ += kernels.__all__

# These, and the modules in __all__, need libraries whose import takes longer than most Gram matrices.
_ON_DEMAND = {
    "evaluate": "gk.learn.evaluation",
    "SemiSupervisedClassifier": "gk.learn.semi_supervised",
    "SklearnKernel": "gk.learn.sklearn_kernel",
}


def __getattr__(name: str) -> Any:
    if name in _ON_DEMAND:
        return getattr(import_module(_ON_DEMAND[name]), name)
    if name in __all__:
        return import_module(f"gk.{name}")
    raise AttributeError(f"module 'gk' has no attribute {name!r}")
