"""Describe a set of graphs: counts, labels, classes and oddities.

examples:
  gk info MUTAG.zip
  gk info molecules.csv --target solubility
  gk info drawings/ --node-attrs x,y
"""

from argparse import ArgumentParser, Namespace

from gk.cli import inputs
from gk.graphs import GraphSet
from gk.graphs.summary import summarise
from gk.io.targets import columns_of_targets


def configure(parser: ArgumentParser) -> None:
    inputs.add_data(parser)


def run(arguments: Namespace) -> None:
    graphs = inputs.read(arguments.data, arguments)
    inputs.note_fixed_nodes(graphs)
    for name, text in (summarise(graphs) | _columns(graphs)).items():
        print(f"{name:<16}{text}")


def _columns(graphs: GraphSet) -> dict[str, str]:
    """Which of the graphs' own attributes are the targets, and which others --target could name."""
    used = columns_of_targets(graphs.graph_columns, graphs.targets)
    lists = {"target column": used, "unused columns": [name for name in graphs.graph_data if name not in used]}
    return {heading: ", ".join(map(str, names)) for heading, names in lists.items() if names}
