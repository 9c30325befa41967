from gk_core.common.arrays import Codes, Floats, Offsets
from gk_core.common.csr_builder import CsrBuilder
from gk_core.common.vocabulary import Vocabulary

class GraphletCounter:
    def __init__(self, node_start: Offsets, arc_start: Offsets, heads: Codes, size: int) -> None: ...
    def count(self, graphs: slice, shape_of_mask: Codes, shapes: int) -> Floats: ...

def count_triples(
    node_start: Offsets,
    arc_start: Offsets,
    heads: Codes,
    labels: Codes,
    arc_labels: Codes,
    vocabulary: Vocabulary,
    builder: CsrBuilder,
) -> None: ...
def first_repeat(node_start: Offsets, arc_start: Offsets, heads: Codes) -> int: ...
