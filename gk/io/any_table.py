"""Tells what a table or a .txt file holds: molecules, a matrix, an edge list, or a set in a format of its own."""

from collections.abc import Iterable

from gk.graphs.parsed import ParsedGraphs
from gk.io import edge_lists, matrices, smiles_tables, text_sets
from gk.io.archives import Entry, suffix_of
from gk.io.formats import format_by_name
from gk.io.request import Request
from gk.io.tables import Sheet, table_text


def read_table(file: Entry, request: Request, nodes: Entry | None = None) -> Iterable[ParsedGraphs]:
    """`nodes` is the table of nodes that goes with a table of edges."""
    text, format = table_text(file), "edgelist" if nodes else request.format or format_by_name(file)
    if suffix_of(file) == ".parquet":
        # Its columns always have names, even if they are 0 and 1.
        request = request._replace(header=True)
    if format is None and text_sets.GSPAN_START.match(text):
        return text_sets.read_gspan(file, request)
    if format is None and text_sets.DGCNN_START.match(text):
        return text_sets.read_dgcnn(file, request)
    if format in (None, "smiles"):
        sheet = Sheet.of_file(text, file, request.delimiter)
        if format or smiles_tables.holds_smiles(sheet, request):
            return [smiles_tables.read_smiles(file, sheet, request, stated=bool(format))]
    sheet = edge_lists.edge_sheet(text, file, request)
    if format == "matrix" or (request.format is None and not nodes and matrices.holds_matrix(sheet, request.header)):
        return [matrices.read_text_matrix(sheet, request.header)]
    node_table = None if nodes is None else Sheet.read(nodes, request.delimiter).table()
    return [edge_lists.read_edge_list(file, text, sheet, request, node_table, stated=request.format == "edgelist")]
