"""What the commands share that make a model, or that use a saved one."""

import sys
from argparse import ArgumentParser, Namespace
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

import gk
from gk._utils import segments
from gk.cli import classes, inputs, options
from gk.graphs import GraphSet
from gk.graphs.attributes import missing, simplified
from gk.io.storage import is_saved
from gk.io.targets import columns_of_targets
from gk.learn.model import SupervisedModel
from gk.learn.targets import is_classification
from gk_core.common.arrays import Array

AUTO_KERNEL = "auto"
_MOST_LISTED = 5


def add_choices(parser: ArgumentParser, normalize: bool = False) -> None:
    """The options that say which model to make."""
    options.add_kernel(parser, normalize, default=AUTO_KERNEL)
    parser.add_argument("--columns", metavar="A,B", help="other columns to learn from, such as a temperature")
    parser.add_argument(
        "--tune",
        nargs="?",
        const=True,
        default=False,
        type=lambda text: text.replace(" ", "").replace("-", "_").split(","),
        metavar="A,B",
        help="also learn these parameters of the kernel (default: all that have a derivative)",
    )
    parser.add_argument("--task", choices=["classification", "regression"], help="default: by the targets")
    classes.add_seed(parser)


def add_saved(parser: ArgumentParser) -> None:
    """The arguments MODEL and DATA."""
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file from gk fit or gk.save")
    inputs.add_data(parser)
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="threads (default: every core)")
    options.add_table_output(parser)


def training_set(arguments: Namespace) -> GraphSet:
    """The graphs that have a target, with it."""
    graphs, targets = classes.graphs_and_targets(arguments, several=True)
    graphs, unknown = graphs.changed(targets=targets), missing(targets).reshape(len(graphs), -1).all(axis=1)
    if unknown.all():
        raise ValueError("No graph has a target. Name a column that is not blank with --target.")
    if unknown.any():
        print(f"Left out {unknown.sum():,} graphs that have no target.", file=sys.stderr)
    return graphs[np.flatnonzero(~unknown)] if unknown.any() else graphs


def model_from(arguments: Namespace, graphs: GraphSet) -> SupervisedModel:
    kernel = None
    if arguments.kernel != AUTO_KERNEL:
        kernel = options.kernel_from(Namespace(**vars(arguments) | {"normalize": False}))
        options.note_unread(kernel, graphs)
    elif arguments.param:
        raise ValueError("-p sets a parameter of a kernel. Name that with -k, or leave out -p.")
    assert graphs.targets is not None
    kind = gk.Classifier if is_classification(graphs.targets, arguments.task) else gk.Regressor
    return kind(kernel, columns=_columns(arguments.columns, graphs), tune=arguments.tune, n_jobs=arguments.jobs)


def _columns(text: str | None, graphs: GraphSet) -> list[Any] | None:
    if text is None:
        return None
    names = [column_named(name, graphs) for name in ([text] if text in graphs.graph_data else text.split(","))]
    if leaks := columns_of_targets({name: graphs.graph_columns[name] for name in names}, graphs.targets):
        raise ValueError(f"The column {leaks[0]!r} holds the target itself. Take it out of --columns.")
    return names


def column_named(name: str, graphs: GraphSet) -> Any:
    """As with --target, case and spaces need not match."""
    found = [own for own in graphs.graph_data if simplified(own) == simplified(name)]
    if not found:
        raise ValueError(f"The graphs have no column {name.strip()!r}. They have: {list(graphs.graph_data)}.")
    return name if name in found else found[0]


def load(arguments: Namespace) -> Any:
    is_data = arguments.model.exists() and not is_saved(arguments.model)
    model = None if is_data else gk.load(arguments.model)
    if not (isinstance(model, SupervisedModel) and model.__sklearn_is_fitted__()):
        raise ValueError(f"{arguments.model} holds no fitted Regressor or Classifier. Give a file from gk fit first.")
    return model.set_params(n_jobs=arguments.jobs or -1, verbose=None)


def read_new(arguments: Namespace, model: Any, with_targets: bool = False) -> GraphSet:
    """DATA, read as the model's training set was."""
    arguments, are_molecules = copy(arguments), model.like_.is_molecules
    if are_molecules:
        inputs.require_file_or_molecule(arguments.data)
    if not with_targets:
        arguments.read_target = None
    elif (remembered := getattr(model, "target_option_", None)) is not None:
        vars(arguments).setdefault("read_target", remembered)
    graphs = None
    if (column := getattr(model, "smiles_column_", None)) is not None:
        # A table may have several columns of SMILES. Another file need not have this one.
        try:
            alike = Namespace(**{"read_smiles_column": column} | vars(arguments))
            graphs = inputs.read_queries(arguments.data, alike, model.like_)
        except ValueError as error:
            if "--smiles-column" not in str(error):
                raise
    graphs = inputs.read_queries(arguments.data, arguments, model.like_) if graphs is None else graphs
    if are_molecules and not graphs.is_molecules and model.kernel is None:
        raise ValueError(
            f"The model learnt from molecules, and {arguments.data} holds other graphs. Give SMILES or SDF."
        )
    note_unseen_labels(graphs, model.like_)
    return graphs


def note_unseen_labels(graphs: GraphSet, like: GraphSet) -> None:
    """Says in a line which graphs have labels that the model has never met."""
    sides = (
        ("node", graphs.node_labels, like.node_labels, graphs.node_start),
        ("edge", graphs.edge_labels, like.edge_labels, graphs.first_arcs),
    )
    for kind, labels, known, starts in sides:
        if not known.present:
            continue
        labels = labels.compacted()
        is_new = np.array([value not in known.code_of for value in labels.values])
        counts = segments.reduce(np.add, is_new[labels.codes].astype(np.int64), starts)
        if not counts.any():
            continue
        unseen = [repr(value) for value, new in zip(labels.values, is_new, strict=True) if new]
        listed = ", ".join(unseen[:_MOST_LISTED]) + ", …" * (len(unseen) > _MOST_LISTED)
        if (counts == segments.sizes_of(starts)).all():
            usual = ", ".join(map(repr, known.values[:_MOST_LISTED]))
            line = f"these graphs share no {kind} label with the training graphs, so the results mean little. "
            line += f"They have {listed}, and the model knows such as {usual}"
        else:
            line = f"{np.count_nonzero(counts):,} of {len(graphs):,} graphs have {kind} labels that no training graph "
            line += f"has ({listed}), so trust their results less. The first is {graphs.names[(counts > 0).argmax()]}"
        print(f"gk: warning: {line}.", file=sys.stderr)
        return


def chosen_graphs(graphs: GraphSet, names: list[str]) -> list[int]:
    own = list(map(str, graphs.names.tolist()))
    if unknown := [name for name in names if name not in own]:
        raise ValueError(f"There is no graph {unknown[0]!r}. Their names begin: {', '.join(own[:3])}.")
    return list(map(own.index, names))


def suffixes(model: Any) -> list[str]:
    """What tells the columns of each target apart."""
    return [f"_{name}" for name in model.target_names_] if model.several_targets_ else [""]


def predictions(model: Any, graphs: GraphSet) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The headings, and a row for each graph."""
    columns: list[tuple[str, Array]] = []
    if isinstance(model, gk.Regressor):
        means, deviations = (part.reshape(len(graphs), -1).T for part in model.predict(graphs, return_std=True))
        for suffix, mean, deviation in zip(suffixes(model), means, deviations, strict=True):
            columns += [(f"prediction{suffix}", mean), (f"std{suffix}", deviation)]
    else:
        chances = model.predict_proba(graphs)
        decided = model.decide(chances).reshape(len(graphs), -1).T
        parts = (chances, model.classes_) if model.several_targets_ else ([chances], [model.classes_])
        for suffix, column, table, labels in zip(suffixes(model), decided, *parts, strict=True):
            columns.append((f"class{suffix}", column))
            columns += [(f"probability{suffix}_{label}", some) for label, some in zip(labels, table.T, strict=True)]
    return [name for name, _ in columns], list(zip(*(column.tolist() for _, column in columns), strict=True))
