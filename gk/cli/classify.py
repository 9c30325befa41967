"""Fill in the missing classes of a set of graphs. By default it learns a mix of kernels.

examples:
  gk classify molecules.csv --target activity -o classes.csv
  gk classify MUTAG/ --labels known.csv -k shortest-path -o classes.csv
  gk classify MUTAG/ --keep 0.1 -o trial.csv
"""

from argparse import ArgumentParser, Namespace

import gk
from gk.cli import classes, inputs, models, options


def configure(parser: ArgumentParser) -> None:
    inputs.add_data(parser)
    options.add_kernel(parser, normalize=True, default=models.AUTO_KERNEL)
    classes.add_filling(parser)


def run(arguments: Namespace) -> None:
    graphs, targets = classes.graphs_and_targets(arguments)
    kernel = None
    if arguments.kernel == models.AUTO_KERNEL and arguments.param:
        arguments.kernel = "weisfeiler-lehman"
    if arguments.kernel != models.AUTO_KERNEL:
        kernel = options.kernel_from(arguments)
        options.note_unread(kernel, graphs)
    labelled = classes.given(arguments, targets)
    model = gk.SemiSupervisedClassifier(kernel, n_jobs=arguments.jobs, verbose=False).fit(
        graphs, targets, labelled=labelled
    )
    classes.report(arguments, model, graphs.names, targets, labelled)
