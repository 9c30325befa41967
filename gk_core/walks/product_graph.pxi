# The product graph of two automata g and h. Its states are the pairs of their states that are of equal kind.
#
# Its matrix W has one term for each pair of arc groups of equal kind. A small term is written out as a list of
# entries. A large one is implicit: it is applied as X -> P X P'ᵀ, by two sparse products that each transpose their
# result. A vector has 64 bits for each state: one double, or two floats when two systems are solved side by side.

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memset

from gk_core.common.base_kernel cimport Similarity
from gk_core.common.buffer cimport Buffer
from gk_core.common.simd cimport aligned, doubles4, floats2, floats8, padded, transpose, zero
from gk_core.common.types cimport code_t, offset_t
from gk_core.walks.layout cimport FEEDBACK, Arc, ArcGroup, Automaton, Block, Slot, precedes

include "../common/base_kernel.pxi"

cdef enum:
    # The first two choose between the forms of a term, in units of one value that an implicit term moves.
    ENTRY_COST = 10  # An entry is a scattered load and store. A higher cost makes more terms implicit.
    IMPLICIT_OVERHEAD = 400  # An implicit term has loops to set up. A higher cost writes more small terms out.
    MOST_FAVOURED = 1 << 22  # Larger terms are not favoured as entries, which saves memory and costs sweeps.

ctypedef fused lanes_t:
    doubles4
    floats8

cdef struct BlockPair:
    # The product states of a block of g and the `other` block of its kind in h, as a matrix.
    const Block* other
    offset_t first, height, stride
    bint is_padded

cdef struct Term:
    # An arc group of g, with the `other` group of its kind in h, or NULL if there is none.
    const ArcGroup* other
    offset_t first_value
    bint implicit

cdef struct Entry:
    code_t target, source
    double weight


@cython.final
cdef class ProductGraph:
    """Its memory is reused from pair to pair. `step_cost` is the rough work of applying W once."""

    cdef Similarity node_kernel, edge_kernel
    cdef bint weighs_nodes, weighs_edges
    cdef Automaton g, h
    cdef offset_t states, implicit_count, transposed_size, step_cost
    cdef offset_t phase_start[5]
    cdef BlockPair* pairs
    cdef Term* terms
    cdef code_t* implicit
    cdef Entry* entries
    cdef double* node_weights  # This is the diagonal of M, if `weighs_nodes`; otherwise M is I.
    cdef double* transposed
    cdef double* weighted
    cdef Buffer layout, entry_buffer, vector_buffer, edge_buffer, scratch

    def __cinit__(self, Similarity node_kernel, Similarity edge_kernel):
        self.node_kernel, self.edge_kernel = node_kernel, edge_kernel
        self.weighs_nodes, self.weighs_edges = node_kernel is not None, edge_kernel is not None
        self.layout, self.entry_buffer, self.vector_buffer = Buffer(), Buffer(), Buffer()
        self.edge_buffer, self.scratch = Buffer(), Buffer()

    cdef double* build(self, double favour, offset_t vectors) except NULL nogil:
        """Pairs g with h, and returns space for so many `vectors` of `states` doubles.

        A term is written out unless that costs `favour` times as much to apply.
        """
        cdef offset_t blocks = self.g.counts.blocks, groups = self.g.counts.groups
        cdef offset_t layout_bytes = blocks * sizeof(BlockPair) + groups * (sizeof(Term) + sizeof(code_t))
        self.pairs = <BlockPair*>self.layout.zeroed(layout_bytes)
        self.terms = <Term*>(self.pairs + blocks)
        self.implicit = <code_t*>(self.terms + groups)
        self.match_blocks()
        cdef offset_t entries = self.match_groups(favour)
        self.place_pairs()
        if self.states >> 31:
            with gil:
                raise MemoryError("Two graphs have over 2 billion pairs of nodes with equal labels. Use smaller ones.")
        cdef offset_t size = self.transposed_size + (vectors + 2 * self.weighs_nodes) * self.states
        self.transposed = <double*>aligned(self.vector_buffer.reserve(size * sizeof(double) + 64))
        self.node_weights = self.transposed + self.transposed_size + vectors * self.states
        self.weighted = self.node_weights + self.states
        if self.weighs_nodes:
            self.weigh_nodes()
        if self.weighs_edges:
            self.weigh_edges(entries)
        self.write_entries(entries)
        self.step_cost = 4 * self.states + 2 * entries + 2 * self.implicit_count * self.transposed_size + 100
        return self.transposed + self.transposed_size

    cdef void match_blocks(self) noexcept nogil:
        cdef offset_t i, j = 0
        for i in range(self.g.counts.blocks):
            while j < self.h.counts.blocks and self.h.blocks[j].kind < self.g.blocks[i].kind:
                j += 1
            if j < self.h.counts.blocks and self.h.blocks[j].kind == self.g.blocks[i].kind:
                self.pairs[i].other = &self.h.blocks[j]

    cdef offset_t match_groups(self, double favour) noexcept nogil:
        cdef offset_t i, j = 0, entries = 0, height, width, arc_pairs, cost
        cdef const ArcGroup* mine
        cdef const ArcGroup* other
        cdef bint favoured
        self.implicit_count = self.transposed_size = 0
        for i in range(self.g.counts.groups):
            mine = &self.g.groups[i]
            while j < self.h.counts.groups and precedes(&self.h.groups[j], mine):
                j += 1
            if j == self.h.counts.groups or precedes(mine, &self.h.groups[j]):
                continue
            other, arc_pairs = &self.h.groups[j], <offset_t>mine.size * self.h.groups[j].size
            height, width = padded(self.g.blocks[mine.tail_block].size), padded(self.h.blocks[other.head_block].size)
            cost = mine.size * width + other.size * height
            cost += 2 * height * (width + self.h.blocks[other.tail_block].size)
            cost += IMPLICIT_OVERHEAD
            favoured = arc_pairs < MOST_FAVOURED or favour == INFINITY
            if not self.weighs_edges and ENTRY_COST * arc_pairs > (favour if favoured else 1) * cost:
                self.terms[i] = Term(other, 0, True)
                self.pairs[mine.tail_block].is_padded = self.pairs[mine.head_block].is_padded = True
                self.implicit[self.implicit_count] = i
                self.implicit_count += 1
                self.transposed_size = max(self.transposed_size, height * width)
            else:
                self.terms[i] = Term(other, entries, False)
                entries += arc_pairs
        return entries

    cdef void place_pairs(self) noexcept nogil:
        """Block pairs that implicit terms touch come first, padded to whole vectors both ways."""
        cdef offset_t i, states = 0
        cdef BlockPair* pair
        cdef int is_padded
        for is_padded in range(1, -1, -1):
            for i in range(self.g.counts.blocks):
                pair = &self.pairs[i]
                if pair.other and pair.is_padded == is_padded:
                    pair.height = padded(self.g.blocks[i].size) if is_padded else self.g.blocks[i].size
                    pair.first, pair.stride = states, padded(pair.other.size) if is_padded else pair.other.size
                    states += pair.height * pair.stride
        self.states = (states + 7) & -8

    cdef int weigh_nodes(self) except -1 nogil:
        cdef offset_t i
        cdef const BlockPair* pair
        memset(self.node_weights, 0, self.states * sizeof(double))
        for i in range(self.g.counts.blocks):
            pair = &self.pairs[i]
            if pair.other:
                fill_similarities(
                    self.node_kernel, self.g.nodes + self.g.blocks[i].first, self.g.blocks[i].size,
                    self.h.nodes + pair.other.first, pair.other.size, self.node_weights + pair.first, pair.stride,
                    self.scratch,
                )
        return 0

    cdef int weigh_edges(self, offset_t entries) except -1 nogil:
        cdef double* values = <double*>self.edge_buffer.reserve(entries * sizeof(double))
        cdef const ArcGroup* other
        cdef offset_t i
        for i in range(self.g.counts.groups):
            other = self.terms[i].other
            if other:
                fill_similarities(
                    self.edge_kernel, self.g.edges + self.g.groups[i].first, self.g.groups[i].size,
                    self.h.edges + other.first, other.size,
                    values + self.terms[i].first_value, other.size, self.scratch,
                )
        return 0

    cdef int write_entries(self, offset_t count) except -1 nogil:
        """Writes the entries in the order of g's sweep, with both base kernels folded into the weights."""
        cdef Entry* out = <Entry*>self.entry_buffer.reserve(count * sizeof(Entry))
        cdef offset_t phase, i, j, arc, size
        cdef code_t target, source
        cdef double weight
        cdef const ArcGroup* mine
        cdef const Term* term
        cdef const Arc* others
        cdef const double* values
        self.entries = out
        for phase in range(4):
            self.phase_start[phase] = out - self.entries
            for i in range(self.g.counts.phase_start[phase], self.g.counts.phase_start[phase + 1]):
                arc = self.g.sweep[i]
                mine, term = &self.g.groups[self.g.group_of[arc]], &self.terms[self.g.group_of[arc]]
                if term.other == NULL or term.implicit:
                    continue
                others, size, weight = self.h.arcs + term.other.first, term.other.size, self.g.arcs[arc].weight
                target = self.pairs[mine.tail_block].first + self.pairs[mine.tail_block].stride * self.g.arcs[arc].tail
                source = self.pairs[mine.head_block].first + self.pairs[mine.head_block].stride * self.g.arcs[arc].head
                for j in range(size):
                    out[j] = Entry(target + others[j].tail, source + others[j].head, weight * others[j].weight)
                if self.weighs_edges:
                    values = <double*>self.edge_buffer.data + term.first_value + (arc - mine.first) * size
                    for j in range(size):
                        out[j].weight *= values[j]
                out += size
        self.phase_start[4] = count
        if self.weighs_nodes:
            for i in range(count):
                self.entries[i].weight *= self.node_weights[self.entries[i].source]
        return 0

    cdef void outer(self, const double* mine, const double* others, double* out) noexcept nogil:
        """out[state i of g, state j of h] = mine[i] others[j], and 0 in the padding."""
        cdef offset_t block, i, j
        cdef const BlockPair* pair
        cdef const double* columns
        cdef double* row
        cdef double value
        memset(out, 0, self.states * sizeof(double))
        for block in range(self.g.counts.blocks):
            pair = &self.pairs[block]
            if pair.other:
                columns = others + pair.other.first
                for i in range(self.g.blocks[block].size):
                    row, value = out + pair.first + i * pair.stride, mine[self.g.blocks[block].first + i]
                    for j in range(pair.other.size):
                        row[j] = value * columns[j]

    cdef inline void weigh(self, const double* x, double* out) noexcept nogil:
        """out = M x."""
        cdef offset_t i
        for i in range(self.states):
            out[i] = self.node_weights[i] * x[i] if self.weighs_nodes else x[i]

    cdef void transpose(self) noexcept nogil:
        """Turns W M into its transpose, if no term is implicit. A sweep then takes the same entries backwards."""
        cdef offset_t i, first = self.phase_start[1], count = self.phase_start[4]
        for i in range(count):
            self.entries[i].target, self.entries[i].source = self.entries[i].source, self.entries[i].target
        for i in range((count - first) // 2):
            self.entries[first + i], self.entries[count - 1 - i] = self.entries[count - 1 - i], self.entries[first + i]
        first += count
        self.phase_start[2], self.phase_start[3] = first - self.phase_start[3], first - self.phase_start[2]

    cdef inline void add_entries(self, int first_phase, int last_phase, const double* x, double* out) noexcept nogil:
        """With `out` equal to `x` and no feedback, this is forward substitution."""
        cdef offset_t first = self.phase_start[first_phase]
        add_entries(self.entries + first, self.phase_start[last_phase + 1] - first, x, out)

    cdef void add_step(self, int last_phase, const double* x, double* out) noexcept nogil:
        """out += the implicit terms and the entries up to a phase, applied to x."""
        self.add_entries(FEEDBACK, last_phase, x, out)
        if self.weighs_nodes and self.implicit_count:
            self.weigh(x, self.weighted)
            x = self.weighted
        add_implicit(self, <const doubles4*>x, <doubles4*>out)


ctypedef fused value_t:
    double
    floats2


cdef inline void add_entries(const Entry* entries, offset_t count, const value_t* x, value_t* out) noexcept nogil:
    """Reads four entries before it writes, for processors that hold loads back behind unresolved stores."""
    cdef offset_t i, k
    cdef Entry[4] few
    for i in range(0, count - 3, 4):
        for k in range(4):
            few[k] = entries[i + k]
        for k in range(4):
            add_entry(few[k], x, out)
    for i in range(count & -4, count):
        add_entry(entries[i], x, out)


cdef inline void add_entry(Entry entry, const value_t* x, value_t* out) noexcept nogil:
    if value_t is double:
        out[entry.target] += x[entry.source] * entry.weight
    else:
        out[entry.target] += x[entry.source] * <float>entry.weight


cdef inline void add_implicit(ProductGraph product, const lanes_t* x, lanes_t* out) noexcept nogil:
    cdef lanes_t* transposed = <lanes_t*>product.transposed
    cdef const ArcGroup* mine
    cdef const BlockPair* source
    cdef const BlockPair* target
    cdef offset_t i
    for i in range(product.implicit_count):
        mine = &product.g.groups[product.implicit[i]]
        source, target = &product.pairs[mine.head_block], &product.pairs[mine.tail_block]
        multiply_transposed(
            product.g.slots, product.g.chunk_start + mine.first_chunk, target.height // 4,
            x + source.first // 4, source.stride // 4, transposed, False,
        )
        multiply_transposed(
            product.h.slots, product.h.chunk_start + product.terms[product.implicit[i]].other.first_chunk,
            target.stride // 4, transposed, target.height // 4, out + target.first // 4, True,
        )


cdef inline void multiply_transposed(
    const Slot* slots, const code_t* chunk_start, offset_t chunks, const lanes_t* x, offset_t width,
    lanes_t* out, bint add,
) noexcept nogil:
    """out = (P x)ᵀ, or out += it. x is `width` vectors wide and out is `chunks` wide."""
    cdef offset_t chunk, depth
    cdef const Slot* first
    for chunk in range(chunks):
        first, depth = slots + chunk_start[chunk], (chunk_start[chunk + 1] - chunk_start[chunk]) // 4
        # With a constant depth, the compiler keeps the rows and their weights in registers.
        if depth == 1:
            multiply_chunk(first, 1, x, width, out + chunk, chunks, add)
        elif depth == 2:
            multiply_chunk(first, 2, x, width, out + chunk, chunks, add)
        elif depth == 3:
            multiply_chunk(first, 3, x, width, out + chunk, chunks, add)
        elif depth or not add:
            multiply_chunk(first, depth, x, width, out + chunk, chunks, add)


cdef inline void multiply_chunk(
    const Slot* slots, offset_t depth, const lanes_t* x, offset_t width, lanes_t* out, offset_t stride, bint add
) noexcept nogil:
    cdef lanes_t[4] sums
    cdef Slot[12] near
    cdef offset_t column, k, row
    if depth <= 3:
        for k in range(4 * depth):
            near[k] = slots[k]
        slots = near
    for column in range(width):
        for row in range(4):
            zero(sums[row])
        for k in range(depth):
            for row in range(4):
                if lanes_t is doubles4:
                    sums[row] += x[slots[4 * k + row].head * width + column] * slots[4 * k + row].weight
                else:
                    sums[row] += x[slots[4 * k + row].head * width + column] * slots[4 * k + row].float_weight
        transpose(sums[0], sums[1], sums[2], sums[3])
        for row in range(4):
            if add:
                out[(4 * column + row) * stride] += sums[row]
            else:
                out[(4 * column + row) * stride] = sums[row]
