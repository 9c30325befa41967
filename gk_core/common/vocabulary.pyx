"""Numbers sequences of integers. Keys are compared whole, so two keys never share a number."""

cimport cython
from libc.stdint cimport INT32_MAX, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from gk_core.common.buffer cimport Buffer
from gk_core.common.simd cimport prefetch
from gk_core.common.sorting cimport sort
from gk_core.common.types cimport code_t, offset_t

import numpy as np

cdef enum:
    # This many keys are looked up together, which is enough to overlap their cache misses.
    BLOCK = 256
    # About this many keys stay in the cache. With more, it pays to fetch the keys ahead as well as their slots.
    CACHED_KEYS = 20000


cdef inline uint32_t digest(const code_t* key, offset_t length) noexcept nogil:
    cdef uint64_t state = length
    cdef offset_t i
    for i in range(length):
        state = ((state << 23 | state >> 41) ^ <uint32_t>key[i]) * 0x9E3779B97F4A7C15ULL
    return state >> 32


cdef inline bint equal(const code_t* a, const code_t* b, offset_t length) noexcept nogil:
    cdef offset_t i
    for i in range(length):
        if a[i] != b[i]:
            return False
    return True


@cython.final
cdef class Vocabulary:
    """Numbers keys in order of first sight.

    Keys of `base` keep their numbers and new ones follow. `base` is only read, so a fitted
    kernel can serve many threads.
    """

    def __cinit__(self, Vocabulary base=None):
        self.base, self.extends = base, base is not None
        self.first = base.end if self.extends else 0
        self.slots, self.starts, self.words = Buffer(), Buffer(), Buffer()
        self.mask = 255
        self.slots.zeroed((self.mask + 1) * sizeof(Slot))
        self.starts.zeroed(sizeof(offset_t))

    @property
    def end(self):
        """The first number that is not given out."""
        return self.first + self.count

    def keys(self):
        """This vocabulary's own keys as (starts, words), in the order of their numbers."""
        starts = np.array(<offset_t[:self.count + 1]><offset_t*>self.starts.data)
        self.words.reserve((starts[self.count] + 1) * sizeof(code_t))
        return starts, np.array(<code_t[:starts[self.count] + 1]><code_t*>self.words.data)[:starts[self.count]]

    def lengths(self):
        """The number of words in each of this vocabulary's own keys."""
        return np.diff(<offset_t[:self.count + 1]><offset_t*>self.starts.data)

    def expect(self, offset_t keys, offset_t words):
        """Saves growing step by step."""
        self.make_room(keys, words)

    def number(self, const code_t[:, ::1] keys):
        """The number of each row, new ones added."""
        cdef code_t[::1] numbers = np.empty(keys.shape[0], np.int32)
        cdef offset_t[BLOCK + 1] starts
        cdef offset_t i, row = 0
        with nogil:
            for i in range(min(BLOCK, keys.shape[0]) + 1):
                starts[i] = i * keys.shape[1]
            while row < keys.shape[0]:
                self.add_all(&keys[row, 0], starts, min(BLOCK, keys.shape[0] - row), &numbers[row])
                row += BLOCK
        return numbers.base

    def sibling(self):
        """An empty vocabulary with the same base, for another thread to fill."""
        return Vocabulary(self.base)

    def merge(self, Vocabulary sibling not None, code_t[::1] numbers, offset_t plain_words=-1):
        """Adds the keys of a sibling in their order, and changes `numbers` in place from its numbering to this one.

        Unless `plain_words` is -1, the words of a key after that many are the sorted numbers of earlier keys.
        """
        cdef Buffer renumbered_buffer = Buffer(), key_buffer = Buffer(), part_buffer = Buffer()
        cdef code_t* renumbered = <code_t*>renumbered_buffer.reserve(sibling.count * sizeof(code_t))
        cdef const offset_t* starts = <offset_t*>sibling.starts.data
        cdef const code_t* words = <code_t*>sibling.words.data
        cdef offset_t i, length, entry = 0
        cdef code_t* key
        cdef int64_t* parts
        with nogil:
            while plain_words < 0 and entry < sibling.count:
                self.add_all(words, starts + entry, min(BLOCK, sibling.count - entry), renumbered + entry)
                entry += BLOCK
            while entry < sibling.count:
                length = starts[entry + 1] - starts[entry]
                key = <code_t*>key_buffer.reserve(length * sizeof(code_t))
                parts = <int64_t*>part_buffer.reserve(length * sizeof(int64_t))
                memcpy(key, words + starts[entry], length * sizeof(code_t))
                for i in range(plain_words, length):
                    parts[i] = key[i] if key[i] < self.first else renumbered[key[i] - self.first]
                sort(parts + plain_words, length - plain_words)
                for i in range(plain_words, length):
                    key[i] = parts[i]
                renumbered[entry] = self.add(key, length)
                entry += 1
            for i in range(numbers.shape[0]):
                if numbers[i] >= self.first:
                    numbers[i] = renumbered[numbers[i] - self.first]

    cdef const code_t* key(self, code_t number, offset_t* length) noexcept nogil:
        """The key that has this number. Sets its `length`."""
        if number < self.first:
            return self.base.key(number, length)
        cdef const offset_t* start = <offset_t*>self.starts.data + number - self.first
        length[0] = start[1] - start[0]
        return <code_t*>self.words.data + start[0]

    cdef code_t find(self, const code_t* key, offset_t length) noexcept nogil:
        """The number of a key, or -1."""
        cdef code_t entry = self.probe(key, length, digest(key, length)).entry
        if entry:
            return self.first + entry - 1
        return self.base.find(key, length) if self.extends else -1

    cdef code_t add(self, const code_t* key, offset_t length) except -1 nogil:
        self.make_room(1, length)
        return self.insert(key, length, digest(key, length))

    cdef int add_all(self, const code_t* keys, const offset_t* starts, offset_t count, code_t* out) except -1 nogil:
        """Hashes all keys first, so that their slots are in cache by the time they are probed."""
        cdef offset_t i, entry
        self.make_room(count, starts[count] - starts[0])
        for i in range(count):
            out[i] = digest(keys + starts[i], starts[i + 1] - starts[i])
            prefetch(<Slot*>self.slots.data + (<uint32_t>out[i] & self.mask))
        if self.count > CACHED_KEYS:
            for i in range(count):
                entry = (<Slot*>self.slots.data)[<uint32_t>out[i] & self.mask].entry
                prefetch(<code_t*>self.words.data + (<offset_t*>self.starts.data)[max(entry - 1, 0)])
        for i in range(count):
            out[i] = self.insert(keys + starts[i], starts[i + 1] - starts[i], out[i])
        return 0

    cdef inline code_t insert(self, const code_t* key, offset_t length, uint32_t hash) noexcept nogil:
        cdef code_t known = self.base.find(key, length) if self.extends else -1
        if known >= 0:
            return known
        cdef Slot* slot = self.probe(key, length, hash)
        cdef offset_t* start = <offset_t*>self.starts.data + self.count
        if not slot.entry:
            memcpy(<code_t*>self.words.data + start[0], key, length * sizeof(code_t))
            start[1] = start[0] + length
            self.count += 1
            slot.hash, slot.entry = hash, self.count
        return self.first + slot.entry - 1

    cdef inline Slot* probe(self, const code_t* key, offset_t length, uint32_t hash) noexcept nogil:
        """The slot that holds the key, or the empty one where it belongs."""
        cdef Slot* slots = <Slot*>self.slots.data
        cdef const offset_t* start
        cdef size_t at = hash & self.mask
        while slots[at].entry:
            if slots[at].hash == hash:
                start = <offset_t*>self.starts.data + slots[at].entry - 1
                if start[1] - start[0] == length and equal(<code_t*>self.words.data + start[0], key, length):
                    break
            at = (at + 1) & self.mask
        return slots + at

    cdef int make_room(self, offset_t keys, offset_t words) except -1 nogil:
        if self.first + self.count + keys >= INT32_MAX:
            with gil:
                raise MemoryError("The graphs have over 2 billion distinct features. Use fewer graphs.")
        cdef offset_t* starts = <offset_t*>self.starts.reserve((self.count + keys + 1) * sizeof(offset_t))
        self.words.reserve((starts[self.count] + words) * sizeof(code_t))
        cdef size_t mask = self.mask
        while <size_t>(self.count + keys) > mask // 2:
            mask = 2 * mask + 1
        if mask > self.mask:
            self.rehash(mask)
        return 0

    cdef int rehash(self, size_t mask) except -1 nogil:
        cdef size_t i, at
        cdef const Slot* old = <Slot*>self.slots.data
        cdef Slot* slots
        with gil:
            larger = Buffer()
            with nogil:
                slots = <Slot*>larger.zeroed((mask + 1) * sizeof(Slot))
                for i in range(self.mask + 1):
                    if old[i].entry:
                        at = old[i].hash & mask
                        while slots[at].entry:
                            at = (at + 1) & mask
                        slots[at] = old[i]
            self.slots, self.mask = larger, mask
        return 0
