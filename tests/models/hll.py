"""HyperLogLog from its definitions: hashes, registers, estimators and the three byte formats."""

import math
import struct
from collections import Counter

from models.bloom import xxhash

MASK = 2**64 - 1
HASHES = ["xxh3", "redis", "postgres", "postgres_int4", "postgres_int8"]


def murmur2(data):
    c = 0xc6a4a7935bd1e995
    h = 0xadc83b19 ^ len(data) * c & MASK
    whole = len(data) // 8 * 8
    for word, in struct.iter_unpack("<Q", data[:whole]):
        word = word * c & MASK
        h = (h ^ (word ^ word >> 47) * c) * c & MASK
    if data[whole:]:
        h = (h ^ int.from_bytes(data[whole:], "little")) * c & MASK
    h = (h ^ h >> 47) * c & MASK
    return h ^ h >> 47


def hashes(keys, hash_name):
    function = {"redis": murmur2, "xxh3": lambda key: xxhash("XXH3_64bits", key)}[hash_name]
    return [function(key if isinstance(key, bytes) else str(key).encode()) for key in keys]


def register_value(hashed, precision):
    rest = hashed >> precision
    return (rest & -rest).bit_length() if rest else 65 - precision


def registers(hashed_keys, precision):
    result = [0] * 2**precision
    for hashed in hashed_keys:
        index = hashed % 2**precision
        result[index] = max(result[index], register_value(hashed, precision))
    return result


def random_registers(rng, keys, precision):
    """As about this many keys would leave them: P(value <= v) = exp(-keys / m / 2^v)."""
    rate = keys / 2**precision
    return [min(max(math.ceil(math.log2(rate / rng.expovariate(1))), 0), 65 - precision)
            for _ in range(2**precision)]


def linear(values):
    m, zeros = len(values), values.count(0)
    return -m * math.log(zeros / m) if zeros else None


def loglog(values):
    return 0.39701 * len(values) * 2 ** (sum(values) / len(values))


def hyperloglog(values):
    m = len(values)
    raw = 0.7213 / (1 + 1.079 / m) * m * m / math.fsum(2.0**-value for value in values)
    return linear(values) if raw <= 2.5 * m and 0 in values else raw


def best(values):
    """Ertl's estimator, arXiv:1702.01284."""
    m, counts = len(values), Counter(values)
    q = 64 - (m.bit_length() - 1)
    if counts[0] == m:
        return 0
    x, y = counts[0] / m, 1 - counts[q + 1] / m
    sigma = x + sum(x ** 2**k * 2 ** (k - 1) for k in range(1, 60))
    tau = (1 - y - sum((1 - y ** 2**-k) ** 2 * 2**-k for k in range(1, 60))) / 3
    middle = sum(counts[value] * 2**-value for value in range(1, q + 1))
    return m * m / (2 * math.log(2) * (m * sigma + middle + m * tau * 2**-q))


def joint_likelihood(pairs, precision, only_a, only_b, shared):
    """The log-likelihood of a Counter of register pairs, from their joint distribution."""
    def at_most(keys, value):
        if value < 0:
            return 0
        return 1 if value > 64 - precision else math.exp(-keys / 2 ** (precision + value))

    def both_at_most(a, b):
        return at_most(only_a, a) * at_most(only_b, b) * at_most(shared, min(a, b))

    return sum(count * math.log(max(1e-300, both_at_most(a, b) - both_at_most(a - 1, b)
                                    - both_at_most(a, b - 1) + both_at_most(a - 1, b - 1)))
               for (a, b), count in pairs.items())


def likeliest_parts(a, b):
    """The numbers of keys only in a, only in b and shared, by a compass search."""
    pairs, precision = Counter(zip(a, b)), len(a).bit_length() - 1
    parts = [best(a) / 2, best(b) / 2, min(best(a), best(b)) / 2]
    moves = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (-1, -1, 1)]
    step = parts[2]
    while step > 0.01:
        nearby = [[max(part + sign * step * unit, 0) for part, unit in zip(parts, move)]
                  for move in moves for sign in (1, -1)]
        top = max([parts, *nearby], key=lambda point: joint_likelihood(pairs, precision, *point))
        if top is parts:
            step /= 2
        parts = top
    return parts


def low_first(number, width):
    return "".join(str(number >> bit & 1) for bit in range(width))


def pack_low_first(bits):
    return int("0" + bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def gaps(numbers, end):
    numbers = sorted(numbers)
    k = (end // len(numbers)).bit_length() - 1 if numbers else 0
    skipped = [number - before - 1 for before, number in zip([-1, *numbers], numbers)]
    return varint(len(numbers)) + pack_low_first(
        "".join("0" * (gap >> k) + "1" + low_first(gap, k) for gap in skipped))


def offsets(values):
    m, counts = len(values), Counter(values)
    highest_base = 65 - (m.bit_length() - 1) - 6
    base = max(range(highest_base + 1), key=lambda low: sum(counts[low + i] for i in range(7)))
    in_order = [values[bit * m // 8 + byte] for byte in range(m // 8) for bit in range(8)]
    codes = [value - base if 0 <= value - base < 7 else 7 for value in in_order]
    planes = "".join(str(code >> plane & 1) for plane in range(3) for code in codes)
    outliers = "".join(low_first(value, 6) for value, code in zip(in_order, codes) if code == 7)
    return bytes([base]) + pack_low_first(planes + outliers)


ENTRY_END = 2**28 + 2**24
SHAPELESS = b"LBH\1\0\0"
SPARSE, SPARSE_REGISTERS, DENSE = 1, 2, 3


def header(precision, hash_name, encoding):
    return b"LBH\1" + bytes([precision, HASHES.index(hash_name) * 16 + encoding])


def entry(hashed):
    if hashed % 2**28 >= 2**18:
        return hashed % 2**28
    return 2**28 + register_value(hashed, 18) * 2**18 + hashed % 2**18


def entry_limit(precision):
    return 3 * 2**precision // (31 - precision)


def stored_registers(values, hash_name="xxh3"):
    precision = len(values).bit_length() - 1
    pairs = [index * 64 + value for index, value in enumerate(values) if value]
    if len(pairs) <= len(values) // 8:
        return header(precision, hash_name, SPARSE_REGISTERS) + gaps(pairs, 64 * len(values))
    return header(precision, hash_name, DENSE) + offsets(values)


def stored_hashes(hashed_keys, precision=14, hash_name="xxh3"):
    entries = set(map(entry, hashed_keys))
    if len(entries) <= entry_limit(precision):
        return header(precision, hash_name, SPARSE) + gaps(entries, ENTRY_END)
    return stored_registers(registers(hashed_keys, precision), hash_name)


def stored(keys, precision=14, hash_name="xxh3"):
    """The BLOB of a sketch of these keys."""
    return stored_hashes(hashes(keys, hash_name), precision, hash_name)


def redis_value(encoding, body):
    return b"HYLL" + bytes([encoding]) + bytes(10) + b"\x80" + body


def redis_dense(values):
    return redis_value(0, pack_low_first("".join(low_first(value, 6) for value in values)))


def redis_registers(value):
    body = value[16:]
    if value[4] == 0:
        return [int.from_bytes(body[at:at + 3], "little") >> shift & 63
                for at in range(0, len(body), 3) for shift in (0, 6, 12, 18)]
    values, codes = [], iter(body)
    for code in codes:
        if code >= 0x80:
            values += [(code >> 2 & 31) + 1] * (code % 4 + 1)
        else:
            values += [0] * (code + 1 if code < 0x40 else code % 64 * 256 + next(codes) + 1)
    return values


def postgres_value(kind, precision, width, fields, field_width):
    bits = "".join(f"{field:0{field_width}b}" for field in fields)
    bits += "0" * (-len(bits) % 8)
    return (bytes([0x10 + kind, (width - 1) * 32 + precision, 0x7f])
            + int("0" + bits, 2).to_bytes(len(bits) // 8, "big"))


def postgres_explicit(hashed_keys, precision):
    return postgres_value(2, precision, 5, sorted(hashed_keys, key=lambda h: h ^ 2**63), 64)


def postgres_registers(value):
    kind, precision, width = value[0] % 16, value[1] % 32, value[1] // 32 + 1
    bits = "".join(f"{byte:08b}" for byte in value[3:])
    size = {1: 1, 2: 64, 3: precision + width, 4: width}[kind]
    fields = [int(bits[at:at + size], 2) for at in range(0, len(bits) - size + 1, size)]
    if kind == 4:
        return fields
    if kind == 2:
        return registers([hashed for hashed in fields if hashed >> precision], precision)
    listed = dict(divmod(field, 2**width) for field in fields if field)
    return [listed.get(index, 0) for index in range(2**precision)]
