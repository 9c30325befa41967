"""SMILES, MDL molfiles and RDKit molecules."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from gk._utils import segments
from gk._utils.optional import require
from gk._utils.workers import Workers
from gk.graphs import atoms
from gk.graphs.attributes import AttributeSelection, as_list, is_blank
from gk.graphs.columns import Columns
from gk.graphs.graphset import GraphSet
from gk.graphs.packing import pack
from gk.graphs.parsed import ParsedGraphs
from gk.graphs.reading import Invalid, MoleculeOptions

# A batch is large enough to hide NumPy's overhead, and small enough for RDKit's objects to stay in the cache.
_BATCH = 200
# A worker process takes as long to start as this many molecules take to parse.
_MOLECULES_PER_PROCESS = 3000
# Ranking the branches of a symmetric cage can take hours. This many steps take about a second.
_MOST_CIP_STEPS = 1_250_000


def from_smiles(
    smiles: Any,
    targets: Any = None,
    names: Any = None,
    *,
    skip_invalid: bool = False,
    hydrogens: bool = False,
    largest_fragment: bool = False,
    attributes: Sequence[str] = (),
    n_jobs: int | None = None,
    **choices: Any,
) -> GraphSet:
    """Packs SMILES strings or RDKit molecules.

    A bond's label is its type. An atom's is its element, marked with a charge (`O-`, `Fe+3`), a hydrogen on an
    aromatic heteroatom (`NH`), and a dot for each unpaired electron.

    Parameters
    ----------
    smiles : str, RDKit molecule, or an iterable of them
        The molecules.
    targets, names : one value for each molecule
        The names are by default the SMILES themselves.
    skip_invalid : bool
        Leave out what does not parse, with its target and name. A warning and the set's `skipped` list it.
    hydrogens : bool
        Make every hydrogen a node. By default only those are nodes that are not bonded to another element.
    largest_fragment : bool
        Keep only the fragment with the most heavy atoms, which drops counter-ions and solvents.
    attributes : list of names
        Optional attributes to keep although no choice names them: `chirality`, `isotope`, `hybridization` and
        `radicals` of atoms, and `stereo` and `conjugated` of bonds.
    n_jobs : int, optional
        The most processes that parse a long list. By default one for every core that this process may use.
    **choices
        As in `as_graphs`. Atoms always have `element`, `charge`, `aromatic`, `hydrogens`, `in_ring`, `degree` and,
        with coordinates, `position`. Bonds always have `order` and `in_ring`.

    Returns
    -------
    GraphSet

    Examples
    --------
    >>> gk.from_smiles(["CC(=O)[O-]", "c1cc[nH]c1"]).node_labels.tolist()
    ['C', 'C', 'O', 'O-', 'C', 'C', 'C', 'NH', 'C']
    """
    items, chosen = [smiles] if accepts(smiles) else list(smiles), AttributeSelection(**choices)
    for option, values in (("targets", targets), ("names", names)):
        if values is not None and len(values) != len(items):
            raise ValueError(f"There are {len(values)} {option} for {len(items)} molecules. Give one for each.")
    options = molecule_options(chosen, hydrogens, largest_fragment, attributes)
    parsed = parse_molecules(items, "row {}".format, options, None if names is None else list(names), n_jobs=n_jobs)
    graphs = pack(parsed, chosen, skip_invalid=skip_invalid)
    return graphs if targets is None else graphs.changed(targets=np.asarray(targets)[parsed.rows])


def accepts(item: Any) -> bool:
    return isinstance(item, str) or hasattr(item, "GetAtomWithIdx")


def is_smiles(text: str) -> bool:
    if find_spec("rdkit") is None:
        return False
    with require("rdkit.rdBase").BlockLogs():
        return _parse(text, require("rdkit.Chem"), MoleculeOptions(), molfile=False) is not None


def molecule_options(
    choices: AttributeSelection, hydrogens: bool = False, largest_fragment: bool = False, attributes: Sequence[str] = ()
) -> MoleculeOptions:
    """The options, with the optional attributes that the choices need."""
    asked = as_list(attributes) if isinstance(attributes, str) else list(attributes)
    known = [*atoms.USUAL_ATTRIBUTES, *atoms.OPTIONAL_ATTRIBUTES]
    if unknown := [name for name in asked if name not in known]:
        raise ValueError(f"Molecules have no attribute {unknown[0]!r}. Choose attributes from {known}.")
    asked += [name for name in choices.names if name not in ("weight", "attrs")]
    # If a choice is unknown, all attributes are fetched, so that the message can list them.
    fetch_all = any(name not in known for name in asked)
    optional = tuple(name for name in atoms.OPTIONAL_ATTRIBUTES if fetch_all or name in asked)
    return MoleculeOptions(bool(hydrogens), bool(largest_fragment), optional)


def also_keeping(names: Sequence[Any], options: MoleculeOptions | None = None) -> MoleculeOptions:
    """The options, or else the default ones, with the optional attributes that are among the `names`."""
    options = options or MoleculeOptions()
    kept = tuple(name for name in atoms.OPTIONAL_ATTRIBUTES if name in names or name in options.attributes)
    return options._replace(attributes=kept)


def parse_molecules(
    items: Sequence[Any],
    describe: Callable[[int], str],
    options: MoleculeOptions,
    names: Sequence[Any] | None = None,
    graph_data: Columns | None = None,
    *,
    molfiles: bool = False,
    n_jobs: int | None = None,
) -> ParsedGraphs:
    """The graphs of a list of SMILES and RDKit molecules, or else of the texts of `molfiles`.

    `describe` gives words for a row, and `molecule_options` makes the `options`. `names` and the columns of
    `graph_data` have a row for each item; a name of None or "" stands for the SMILES or the molecule's title.
    The result has the valid molecules, whose `rows` it knows, and lists the others as `invalid`.
    """
    parse = partial(_parse_batch, options=options, molfiles=molfiles)
    if len(items) <= _BATCH:
        graphs = parse(items)
    else:
        from gk._utils.processes import map_in_processes

        # Sending an RDKit molecule to another process costs as much as reading it here.
        is_text = not any(hasattr(item, "GetAtomWithIdx") for item in items)
        processes = min(Workers(n_jobs).threads, len(items) // _MOLECULES_PER_PROCESS) if is_text else 1
        batches = [items[run] for run in segments.batches(np.ones(len(items)), _BATCH)]
        graphs = ParsedGraphs.join(map_in_processes("Reading molecules", parse, batches, processes))
    rows = graphs.rows

    def name_of(row: int, own: Any) -> Any:
        return own if names is None or is_blank(names[row]) else names[row]

    graphs.names = list(map(name_of, rows, graphs.names or ()))
    graphs.invalid = [bad._replace(name=name_of(bad.row, bad.name), origin=describe(bad.row)) for bad in graphs.invalid]
    graphs.graph_data = {name: column[np.array(rows, np.intp)] for name, column in (graph_data or {}).items()}
    graphs.origin = lambda graph: describe(rows[graph])
    return graphs


def _parse_batch(items: Sequence[Any], options: MoleculeOptions, molfiles: bool) -> ParsedGraphs:
    chem, molecules, names, invalid = require("rdkit.Chem"), [], [], []
    with require("rdkit.rdBase").BlockLogs():
        for row, item in enumerate(items):
            molecule = _parse(item, chem, options, molfiles)
            if isinstance(item, str):
                name = (item.partition("\n")[0] if molfiles else item).strip()
            else:
                name = molecule.GetProp("_Name").strip() if molecule and molecule.HasProp("_Name") else ""
            if molecule is None:
                invalid.append(Invalid(row, name, "", _complaint(item, chem, molfiles)))
            elif (molecule := _prepared(molecule, chem, options)) is None:
                invalid.append(Invalid(row, name, "", "the molecule is too symmetric to rank its stereocentres"))
            else:
                molecules.append(molecule)
                names.append(name)
    graphs = atoms.as_columns(molecules, options)
    graphs.names, graphs.invalid = names, invalid
    return graphs


def _parse(item: Any, chem: Any, options: MoleculeOptions, molfile: bool, quick: bool = True) -> Any:
    """A sanitised molecule that may be changed, or None."""
    if molfile:
        # Two records whose $$$$ is missing would be read as the first alone.
        return None if item.count("\nM  END") > 1 else chem.MolFromMolBlock(item, removeHs=not options.hydrogens)
    if isinstance(item, str):
        text = item.strip()
        # RDKit would drop foreign letters, and take "" for a molecule.
        if not (text and text.isascii()):
            return None
        if not quick or options.attributes or "[H" in text or " " in text:
            return chem.MolFromSmiles(text, _smiles_settings(complete=True))
        # A third of RDKit's time goes to removing hydrogens and perceiving stereochemistry, which is not needed here.
        molecule = chem.MolFromSmiles(text, _smiles_settings(complete=False))
    else:
        molecule = chem.Mol(item) if accepts(item) else None
    # Sanitising also finds the aromatic rings of a Kekulé form.
    return None if molecule is None or chem.SanitizeMol(molecule, catchErrors=True) else molecule


@cache
def _smiles_settings(complete: bool) -> Any:
    settings = require("rdkit.Chem").SmilesParserParams()
    settings.sanitize = settings.removeHs = complete
    # RDKit would cut "CC O" short at the space, and take the rest for a name.
    settings.parseName = False
    return settings


def _prepared(molecule: Any, chem: Any, options: MoleculeOptions) -> Any:
    """The molecule as the options want it, or None if its stereocentres cannot be labelled."""
    if options.largest_fragment and len(chem.GetMolFrags(molecule)) > 1:
        molecule = max(chem.GetMolFrags(molecule, asMols=True), key=partial(_fragment_rank, chem=chem))
    if "chirality" in options.attributes or "stereo" in options.attributes:
        try:
            require("rdkit.Chem.rdCIPLabeler").AssignCIPLabels(molecule, maxRecursiveIterations=_MOST_CIP_STEPS)
        except RuntimeError:
            return None
    return chem.AddHs(molecule, addCoords=True) if options.hydrogens else molecule


def _fragment_rank(fragment: Any, chem: Any) -> tuple[int, int, str]:
    """The hydrogens, and then the canonical SMILES, settle a tie in the same way for every spelling."""
    spelling = chem.MolToSmiles(chem.RemoveHs(fragment))
    return fragment.GetNumHeavyAtoms(), fragment.GetNumAtoms(onlyExplicit=False), spelling


def _complaint(item: Any, chem: Any, molfile: bool) -> str:
    """Why an item is refused. Before release 2026.3, RDKit's reason cannot be taken from its log."""
    with getattr(require("rdkit.rdBase"), "CaptureErrorLog", nullcontext)() as log:
        _parse(item, chem, MoleculeOptions(), molfile, quick=False)
    reason = re.sub(r"^\[.*?\] ", "", log.messages.strip().partition("\n")[0]) if log else ""
    what = "the record" if molfile else repr(item) if isinstance(item, str) else f"the {type(item).__name__}"
    return f"{what} is not a valid molecule" + (f" ({reason})" if reason else "")
