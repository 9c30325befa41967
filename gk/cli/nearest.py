"""Find the most similar graphs of a database for each query.

examples:
  gk nearest queries.csv library.sdf --top 5 -o hits.csv
  gk nearest 'CC(=O)Oc1ccccc1C(=O)O' library.sdf --threshold 0.6
  gk nearest MUTAG/ -k shortest-path -p normalize=tanimoto
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

import gk
from gk.cli import inputs, options
from gk.graphs.attributes import blanked, missing
from gk.io import output
from gk.learn.targets import target_names
from gk.pairwise.nearest import DEFAULT_HITS
from gk_core.common.arrays import Array


def configure(parser: ArgumentParser) -> None:
    inputs.add_data(parser)
    parser.add_argument("database", nargs="?", metavar="DATABASE", help="the graphs to search (default: DATA itself)")
    parser.add_argument(
        "-n",
        "--top",
        type=int,
        metavar="K",
        help=f"the most hits a query (default: {DEFAULT_HITS}, or all with --threshold)",
    )
    parser.add_argument("--threshold", type=float, metavar="SCORE", help="the least score of a hit")
    options.add_kernel(parser, normalize=True, default="wl-assignment(normalize=tanimoto)")
    options.add_table_output(parser)


def run(arguments: Namespace) -> None:
    if arguments.kernel.isdecimal():
        raise ValueError(f"-k names the kernel. For the number of hits, use --top {arguments.kernel}.")
    kernel = options.kernel_from(arguments)
    if arguments.database and inputs.is_molecule(arguments.database):
        raise ValueError(f"There is no file {arguments.database}. If it is the query, give it before the database.")
    if arguments.database and not Path(arguments.data).suffix:
        inputs.require_file_or_molecule(arguments.data)
    queries = (inputs.read_queries if arguments.database else inputs.read)(arguments.data, arguments)
    database = inputs.read(arguments.database, arguments) if arguments.database else queries
    options.note_unread(kernel, queries, database)
    settings = {"k": arguments.top, "threshold": arguments.threshold, "normalize": kernel.normalize}
    indices, scores = gk.nearest(kernel, queries, database, **settings)
    if arguments.threshold is not None and (lonely := sum(not len(found) for found in indices)):
        print(f"gk: note: {lonely:,} of {len(queries):,} queries have no hit at this threshold.", file=sys.stderr)
    if any(map(len, scores)) and not any(values.any() for values in scores):
        raise ValueError("No query is like any graph of the database. Check with gk info that their labels agree.")
    headings, targets = _targets(database)
    rows = (
        [query, rank, database.names[match], score, *targets[match]]
        for query, found, values in zip(queries.names.tolist(), indices, scores, strict=True)
        for rank, (match, score) in enumerate(zip(found.tolist(), values.tolist(), strict=True), 1)
    )
    with output.text_file(arguments.out, arguments.overwrite) as file:
        output.write_table(file, ["query", "rank", "match", "score", *headings], rows)


def _targets(graphs: gk.GraphSet) -> tuple[list[str], Array]:
    """The headings of the targets, and a row of them for each graph."""
    if (targets := graphs.targets) is None:
        return [], np.empty((len(graphs), 0))
    headings = ["target"] if targets.ndim == 1 else [f"target_{name}" for name in target_names(targets, graphs)]
    return headings, blanked(targets, missing(targets)).reshape(len(graphs), len(headings))
