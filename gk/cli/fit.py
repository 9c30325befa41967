"""Learn to predict classes or quantities, and save the model. By default it learns a mix of kernels.

examples:
  gk fit solubility.csv --target logS -o model.gk
  gk fit tox21.csv --target NR-AR,SR-p53 --skip-invalid -o model.gk
  gk fit rates.csv --target rate --columns temperature,solvent -k 'wl + sp' -o model.gk
  gk fit solubility.csv --target logS -k molecular --tune -o model.gk
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import gk
from gk.cli import inputs, models, options
from gk.io.targets import columns_of_targets


def configure(parser: ArgumentParser) -> None:
    inputs.add_data(parser)
    parser.add_argument("-o", "--out", type=Path, required=True, metavar="FILE", help="the model, such as model.gk")
    options.add_overwrite(parser)
    models.add_choices(parser)


def run(arguments: Namespace) -> None:
    graphs, given = models.training_set(arguments), inputs.options_of(arguments)
    model = models.model_from(arguments, graphs)
    # In a terminal the model shows its progress, and prints its choice itself.
    model.fit(graphs)
    vars(model).update(smiles_column_=given.get("smiles_column"), target_option_=given.get("target"))
    gk.save(model, arguments.out, overwrite=arguments.overwrite)
    if not (sys.stderr.isatty() and sys.stdout.isatty()):
        print(model.choice_)
    of = ", ".join(map(str, columns_of_targets(graphs.graph_columns, graphs.targets)))
    print(f"Saved the {type(model).__name__}{of and f' of {of}'} in {arguments.out}.", file=sys.stderr)
