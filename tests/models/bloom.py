"""Bloom filters in plain Python, from their written rules. A key is bytes, or text for UTF-8."""

import ctypes
import decimal
import hashlib
import math
import struct

SCHEMES = ["sha256", "xxh3", "parquet"]
LIBXXHASH = ctypes.CDLL("libxxhash.so.0")
SALTS = [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
         0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31]


def xxhash(function, key):
    """From the system's own libxxhash, which shares no build with ours. XXH64's seed is 0."""
    call = getattr(LIBXXHASH, function)
    call.restype = ctypes.c_uint64
    return call(key, ctypes.c_size_t(len(key)), ctypes.c_uint64(0))


def sizing(n, p):
    """A row of the report sizing.json."""
    m = math.ceil(n * math.log(1 / p) / math.log(2) ** 2)
    k = max(1, round(m / n * math.log(2)))
    return {"n": n, "p": p, "m": m, "k": k, "bits_per_key": round(m / n, 2),
            "expected_fpr": round((1 - math.exp(-k * n / m)) ** k, 5)}


def mean_rate(n, m, k):
    """The exact false-positive rate of independent positions, averaged over sets of n keys.

    A probe meets j distinct bits in S(k, j) * m!/(m - j)! ways, S being Stirling's numbers of the
    second kind, and inclusion-exclusion gives the chance that all j are set.
    """
    with decimal.localcontext() as context:
        context.prec = 120
        all_clear = [(decimal.Decimal(m - i) / m) ** (k * n) for i in range(min(k, m) + 1)]
        rate = 0
        for j in range(1, min(k, m) + 1):
            signed = [(-1) ** i * math.comb(j, i) for i in range(j + 1)]
            ways = math.comb(m, j) * sum(c * (j - i) ** k for i, c in enumerate(signed))
            rate += ways * sum(c * all_clear[i] for i, c in enumerate(signed))
        return float(rate / m**k)


def sha256_positions(key, m, k):
    digest = hashlib.sha256(key).digest()
    h1, h2 = struct.unpack(">QQ", digest[:16])
    return [(h1 + i * (h2 | 1)) % m for i in range(k)]


def xxh3_positions(key, m, k):
    x = state = xxhash("XXH3_64bits", key)
    found = []
    while len(found) < k:
        high, low = divmod(x, 2**32)
        found += [x * m >> 64, (low << 32 | high) * m >> 64]
        x = state = (state + 0x9e3779b97f4a7c15) % 2**64
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9 % 2**64
        x = (x ^ x >> 27) * 0x94d049bb133111eb % 2**64
        x ^= x >> 31
    return found[:k]


def parquet_positions(key, m, k):
    high, low = divmod(xxhash("XXH64", key), 2**32)
    block = high * (m // 256) >> 32
    return [256 * block + 32 * j + (low * SALTS[j] % 2**32 >> 27) for j in range(k)]


def positions(key, m, k, scheme="sha256"):
    rule = {"sha256": sha256_positions, "xxh3": xxh3_positions, "parquet": parquet_positions}
    return rule[scheme](key.encode() if isinstance(key, str) else key, m, k)


class Filter:
    def __init__(self, m, k, keys=(), scheme="sha256"):
        self.m, self.k, self.scheme = m, k, scheme
        self.bits = bytearray((m + 7) // 8)
        for key in keys:
            self.add(key)

    def add(self, key):
        for j in positions(key, self.m, self.k, self.scheme):
            self.bits[j // 8] |= 1 << j % 8

    def __contains__(self, key):
        return all(self.bits[j // 8] >> j % 8 & 1
                   for j in positions(key, self.m, self.k, self.scheme))

    def bits_set(self):
        return bin(int.from_bytes(self.bits, "little")).count("1")

    def sha256_rate(self):
        """The exact share of all (h1, h2) that pass, taking every h1 at once as one big number."""
        m, bits = self.m, int.from_bytes(self.bits, "little")
        twice = bits << m | bits
        strides = range(m) if m % 2 else range(1, m, 2)
        passed = 0
        for stride in strides:
            starts = bits
            for i in range(1, self.k):
                starts &= twice >> i * stride % m
            passed += bin(starts).count("1")
        return passed / m / len(strides)

    def stored(self):
        header = struct.pack("<BxHQ", SCHEMES.index(self.scheme), self.k, self.m)
        return b"LBF\1" + header + self.bits
