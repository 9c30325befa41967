"""GEXF and GXL, and what GraphML shares with them. The parser never fetches a DTD or an external entity."""

import re
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any, NamedTuple, Self
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gk.graphs.direction import Direction
from gk.graphs.parsed import ParsedGraphs
from gk.io.archives import TEXT_EXPANSION, Entry, read_bytes, read_text
from gk.io.records import Record, graph_of_records, whole_or_real, with_arcs, without_echoed_ids
from gk.io.request import Request

# ElementTree takes about this many bytes of memory for each byte of a file of graphs.
_TREE_EXPANSION = 16
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def truth(text: str) -> bool:
    return _TRUTH[text.strip().lower()]


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"[^][(),;|\s]+", text)]


_TYPES: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(["int", "integer", "long", "short", "byte", "biginteger"], int),
    **dict.fromkeys(["float", "double", "bigdecimal"], whole_or_real),
    **dict.fromkeys(["bool", "boolean"], truth),
    **dict.fromkeys(["listfloat", "listdouble", "listinteger", "listlong", "listshort", "listbyte"], _numbers),
}


class Key(NamedTuple):
    """A declared attribute."""

    name: str
    convert: Callable[[str], Any]

    @classmethod
    def of(cls, declaration: dict[str, str], name: str, type: str) -> Self:
        return cls(declaration.get(name, declaration["id"]), _TYPES.get(declaration.get(type, "").lower(), str))


def xml_of(file: Entry, expansion: float = TEXT_EXPANSION) -> str | bytes:
    """XML states its own encoding, unless the user does."""
    return (read_text(file) if file.encoding else read_bytes(file, expansion)).lstrip()


def root_of(file: Entry) -> Element:
    return ElementTree.fromstring(xml_of(file, _TREE_EXPANSION))


def read_gexf(file: Entry, request: Request) -> Iterator[ParsedGraphs]:
    for graph in root_of(file).findall("{*}graph"):
        prefix, usual = _namespace(graph), graph.get("defaultedgetype", "undirected")
        nodes, edges = list(graph.iter(prefix + "node")), list(graph.iter(prefix + "edge"))
        kinds = [edge.get("type", usual) for edge in edges]
        parsed = graph_of_records(
            _required(nodes, "id"),
            _gexf_records(graph, nodes, "node"),
            (_required(edges, "source"), _required(edges, "target")),
            _gexf_records(graph, edges, "edge"),
            Direction.stated(usual == "directed"),
            {},
            request,
            origin=str(file),
            incidental=("networkx_key",),
        )
        yield without_echoed_ids(with_arcs(parsed, [kind == "directed" for kind in kinds]))


def _gexf_records(graph: Element, elements: list[Element], kind: str) -> list[Record]:
    declared = graph.findall(f"{{*}}attributes[@class='{kind}']/{{*}}attribute")
    keys = {"weight": Key("weight", whole_or_real)}
    keys |= {key.attrib["id"]: Key.of(key.attrib, "title", "type") for key in declared}
    usual = [(keys[key.attrib["id"]], key.findtext("{*}default")) for key in declared]
    defaults, tag = {key.name: key.convert(text) for key, text in usual if text}, _namespace(graph) + "attvalues"
    records = []
    for element in elements:
        record = dict(defaults)
        if label := element.get("label"):
            record["label"] = label
        if weight := element.get("weight"):
            record["weight"] = whole_or_real(weight)
        stated: dict[str, list[Any]] = {}
        for value in (value for values in element.findall(tag) for value in values):
            name, convert = keys[value.get("for") or value.attrib["id"]]
            if text := value.get("value"):
                stated.setdefault(name, []).append(convert(text))
        # An attribute that changes over time has several values.
        records.append(record | {name: values[0] if len(values) == 1 else values for name, values in stated.items()})
    return records


def read_gxl(file: Entry, request: Request) -> Iterator[ParsedGraphs]:
    for graph in root_of(file).findall("{*}graph"):
        prefix = _namespace(graph)
        if graph.find(prefix + "rel") is not None or len(list(graph.iter(prefix + "graph"))) > 1:
            raise not_plain(file)
        nodes, edges = graph.findall(prefix + "node"), graph.findall(prefix + "edge")
        directed = not graph.get("edgemode", "directed").endswith("undirected")
        parsed = graph_of_records(
            _required(nodes, "id"),
            _gxl_records(nodes, prefix),
            (_required(edges, "from"), _required(edges, "to")),
            _gxl_records(edges, prefix),
            Direction.stated(directed),
            _gxl_attributes(graph, prefix),
            request,
            name=graph.get("id"),
            origin=str(file),
        )
        yield with_arcs(parsed, [truth(edge.get("isdirected", str(directed))) for edge in edges])


def _gxl_records(elements: list[Element], prefix: str) -> list[Record]:
    """An element's type in the schema is its label, unless it has one. Then it is the attribute `type`."""
    records = [_gxl_attributes(element, prefix) for element in elements]
    has_labels = any("label" in record for record in records)
    for element, record in zip(elements, records, strict=True):
        for reference in element.findall(prefix + "type"):
            link = reference.get("{http://www.w3.org/1999/xlink}href", "")
            record.setdefault("type" if has_labels else "label", link.rpartition("#")[2])
    return records


def _gxl_attributes(element: Element, prefix: str) -> Record:
    return {attr.attrib["name"]: _gxl_value(attr[-1]) for attr in element.findall(prefix + "attr") if len(attr)}


def _gxl_value(element: Element) -> Any:
    if len(element):
        return tuple(map(_gxl_value, element))
    text, convert = (element.text or "").strip(), _TYPES.get(element.tag.rpartition("}")[2].lower(), str)
    try:
        return float(text) if convert is whole_or_real else convert(text)
    except ValueError:
        # The IAM sets declare some text as numbers. It is refused later, if it is chosen as a weight or vector.
        return text


def _namespace(element: Element) -> str:
    """Versions and writers differ in it. A tag with its exact namespace is searched for in C, and {*} in Python."""
    return element.tag[: element.tag.find("}") + 1]


def _required(elements: list[Element], name: str) -> list[str]:
    values: list[Any] = list(map(Element.get, elements, repeat(name)))
    if None in values:
        raise KeyError(name)
    return values


def not_plain(file: Entry) -> ValueError:
    return ValueError(f"In {file}: there are hyperedges or nested graphs. Use plain edges, and nest no graphs.")
