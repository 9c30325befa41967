"""What `gk classify`, `gk nodes` and `gk evaluate` share: where classes come from, and how they are written."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

import numpy as np

from gk._utils.validation import check_float, check_int
from gk.cli import inputs, options
from gk.graphs import GraphSet
from gk.graphs.attributes import missing
from gk.io import output
from gk.learn.model import GraphModel
from gk.learn.targets import as_targets, stratified_share
from gk_core.common.arrays import Array, Flags


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="for random choices (default: %(default)s)")


def add_filling(parser: ArgumentParser) -> None:
    add_seed(parser)
    parser.add_argument(
        "--keep",
        type=float,
        metavar="N",
        help="a trial: keep this share (0.1) or number (20) of each class, and score the rest",
    )
    options.add_table_output(parser)


def graphs_and_targets(arguments: Namespace, several: bool = False) -> tuple[GraphSet, Array]:
    graphs = inputs.read(arguments.data, arguments)
    inputs.note_fixed_nodes(graphs)
    if graphs.targets is None and (columns := list(graphs.graph_data)):
        raise ValueError(f"The graphs have no targets. Choose --target from {columns}, or give --labels.")
    if graphs.targets is None and any("/" in str(name) for name in graphs.names):
        raise ValueError(
            "The graphs have no targets. If their folders are the classes, add --target folder. Or give --labels."
        )
    return graphs, as_targets(graphs.targets, len(graphs), "graph", several)


def given(arguments: Namespace, targets: Array) -> Flags:
    """Which targets the classifier may see."""
    known = ~missing(targets)
    if arguments.keep is None:
        if known.all() and arguments.labels is None:
            raise ValueError("Every class is known already. Leave some blank, give --labels, or try --keep 0.1.")
        return known
    random = np.random.default_rng(check_int("--seed", arguments.seed))
    keep = check_float("--keep", arguments.keep)
    if keep < 1:
        return stratified_share(targets, keep, random)
    if not keep.is_integer():
        raise ValueError(f"--keep must be a share below 1 or a whole number of labels for each class, not {keep:g}.")
    kept = stratified_share(targets, 0, random, least=int(keep))
    if (kept == known).all():
        raise ValueError(f"No class has more than {keep:g} members, so none is left to score. Keep fewer.")
    return kept


def report(arguments: Namespace, model: Any, names: Array, targets: Array, labelled: Flags) -> None:
    """The table goes to the output, and the account of it to the error stream."""
    status = np.where(labelled, "given", np.where(model.known_, "predicted", "unknown"))
    classes = np.where(model.known_, model.transduction_.astype(object), "")
    scores = np.round(np.hstack([model.scores_, model.probabilities_]), 4).tolist()
    with output.text_file(arguments.out, arguments.overwrite) as file:
        header = [
            "id",
            "class",
            "status",
            *(f"{kind}_{label}" for kind in ("score", "probability") for label in model.classes_),
        ]
        rows = zip(names.tolist(), classes.tolist(), status.tolist(), scores, strict=True)
        output.write_table(file, header, ([*first, *row] for *first, row in rows))
    counts = ", ".join(f"{(status == word).sum():,} {word}" for word in ("given", "predicted", "unknown"))
    sizes = [f"{count:,} {label}" for label, count in Counter(targets[labelled].tolist()).most_common()]
    choice = model.choice_ if isinstance(model, GraphModel) else f"Used {model.choice_}."
    print(f"{choice}\nClasses: {counts}.\nGiven: {', '.join(sizes)}.", file=sys.stderr)
    if (hidden := ~labelled & ~missing(targets)).any():
        accuracy = (model.transduction_[hidden] == targets[hidden]).mean()
        print(f"Accuracy on the {hidden.sum():,} hidden classes: {accuracy:.1%}.", file=sys.stderr)
