"""A bloom_set from its written rules: a set of hash prefixes, each a string of 0s and 1s."""

import ctypes
import struct
from fractions import Fraction

from models.bloom import LIBXXHASH, xxhash
from models.hll import gaps


def sealed(body, row_id):
    """A row, with its checksum."""
    LIBXXHASH.XXH3_64bits_withSeed.restype = ctypes.c_uint64
    digest = LIBXXHASH.XXH3_64bits_withSeed(body, ctypes.c_size_t(len(body)),
                                            ctypes.c_uint64(row_id))
    return body + struct.pack("<I", digest % 2**32)


def header(target, keys, buckets, matched=0, size=0):
    return sealed(b"LBS\1" + struct.pack("<d4Q", target, keys, buckets, matched, size), 0)


def hash_bits(key):
    return f"{xxhash('XXH3_64bits', key if isinstance(key, bytes) else str(key).encode()):064b}"


class Set:
    def __init__(self, target, keys=()):
        self.target = target
        self.kept_bits = next(bits for bits in range(64) if 2048 / 2**bits <= target)
        self.prefixes = set()
        self.buckets = 1
        for key in keys:
            self.add(key)

    def __contains__(self, key):
        bits = hash_bits(key)
        return any(bits[:length] in self.prefixes for length in range(self.kept_bits, 65))

    def bucket_of(self, bits):
        return next(row_id for depth in range(64)
                    if (row_id := int("1" + bits[:depth], 2)) >= self.buckets)

    def add(self, key):
        if key in self:
            return
        self.buckets = len(self.prefixes) // 64 + 1
        bits = hash_bits(key)
        depth = self.bucket_of(bits).bit_length() - 1
        self.prefixes.add(bits[:depth + self.kept_bits])

    def fpr(self):
        return sum(Fraction(1, 2**len(prefix)) for prefix in self.prefixes)

    def rows(self):
        """The shadow table. No prefix may be shorter than its bucket's."""
        width = self.kept_bits + 1
        fingerprints = {row_id: [] for row_id in range(self.buckets, 2 * self.buckets)}
        for prefix in self.prefixes:
            row_id = self.bucket_of(prefix)
            rest = prefix[row_id.bit_length() - 1:]
            fingerprints[row_id].append(int((rest + "1").ljust(width, "0"), 2))
        rows = [(row_id, sealed(gaps(numbers, 2**width), row_id))
                for row_id, numbers in fingerprints.items()]
        size = 48 + sum(len(data) for _, data in rows)
        return [(0, header(self.target, len(self.prefixes), self.buckets,
                           int(self.fpr() * 2**64), size)), *rows]
