"""Fill in the missing classes of the documents in one linked collection.

examples:
  gk nodes pages.csv --links links.csv -o classes.csv
  gk nodes cora/ --keep 20 -o trial.csv
  gk nodes blogs.gml --labels known.csv -k hub-authority -p alpha=0.95
  gk nodes cora/ --keep 0.05 -k '0.5*text(normalize=true) + 0.5*co-citation(normalize=true)'
"""

import sys
import warnings
from argparse import ArgumentParser, Namespace

import gk
from gk.cli import classes, inputs, options
from gk.cli.expressions import parse_kernel
from gk.graphs.attributes import AUTO
from gk.io.target_tables import read_labels
from gk.learn.targets import as_targets

_KERNELS = "text", "co-citation", "coupling", "hub-authority", "diffusion", "regularized-laplacian", "smoothed", "hops"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="LINQS files, tables of documents and links, or one graph")
    parser.add_argument("--links", metavar="FILE", help="the table of links that goes with a table of documents")
    parser.add_argument("--direction", choices=["left-to-right", "right-to-left"], help="which id links to which")
    parser.add_argument("--id-column", metavar="NAME", help="the column of ids (default: by its heading)")
    parser.add_argument("--text-column", action="append", metavar="NAME", help="a column of text; may be repeated")
    parser.add_argument(
        "--feature-columns",
        type=lambda text: text.split(","),
        metavar="NAMES",
        help="columns of numbers, beside any --text-column",
    )
    parser.add_argument("--target", metavar="NAME", help="the column or node attribute that holds the classes")
    parser.add_argument(
        "-k", "--kernel", metavar="NAME", help=f"{', '.join(_KERNELS)} (default: chosen from the labels)"
    )
    inputs.add_labels(parser)
    inputs.add_text_options(parser)
    options.add_settings(parser)
    classes.add_filling(parser)


def run(arguments: Namespace) -> None:
    kernel = None
    if arguments.kernel is not None:
        by_name = {name: getattr(gk.nodes, name.title().replace("-", "")) for name in _KERNELS}
        kernel = parse_kernel(arguments.kernel, by_name).set_params(**options.params_from(arguments, by_name))
    elif arguments.param:
        raise ValueError("-p sets a parameter of the kernel. Name one with -k.")
    reading = {name: getattr(arguments, name) for name in ("direction", "id_column", "text_column", "feature_columns")}
    reading |= inputs.options_of(arguments)
    reading["target"] = None if arguments.labels else arguments.target
    # The summary of the network, which is printed below, repeats what these warnings say.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        network = gk.nodes.read(arguments.data, arguments.links, **reading)
    found = network.targets
    if arguments.labels:
        found, _ = read_labels(
            arguments.labels, network.names, "node", arguments.target or AUTO, reading.get("encoding")
        )
    targets = as_targets(found, len(network), "node")
    labelled = classes.given(arguments, targets)
    model = gk.nodes.NodeClassifier(kernel, n_jobs=arguments.jobs).fit(network, targets, labelled=labelled)
    print(f"Read {repr(network).removeprefix('<Network: ').removesuffix('>')}.", file=sys.stderr)
    classes.report(arguments, model, network.names, targets, labelled)
