"""The packed trace's bytes, from the format as docs/reference/traces.md gives it."""

import functools
import operator
import struct

from models.bloom import xxhash


def varint(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def sealed(body, version=1):
    blob = b"LBT" + bytes([version]) + body
    return blob + struct.pack("<Q", xxhash("XXH3_64bits", blob))


def keys_and_ids(keys):
    ids = {key: n for n, key in enumerate(dict.fromkeys(keys))}
    parts = [varint(len(keys)), varint(len(ids))]
    for key in ids:
        data = key if isinstance(key, bytes) else key.encode()
        parts += [varint(2 * len(data) + isinstance(key, bytes)), data]
    width = max(1, ((len(ids) - 1).bit_length() + 7) // 8)
    return b"".join(parts + [ids[key].to_bytes(width, "little") for key in keys])


def bits(real):
    return struct.unpack("<q", struct.pack("<d", real))[0]


def block(words):
    base = min(words)
    used = functools.reduce(operator.or_, (word - base for word in words))
    shift = (used & -used).bit_length() - 1 if used else 0
    width = used.bit_length() - shift
    width = width if width <= 56 else 64
    fields = sum((word - base) >> shift << width * n for n, word in enumerate(words))
    return (struct.pack("<qBB", base, shift, width)
            + fields.to_bytes((width * len(words) + 7) // 8, "little"))


def record(format_name="", is_log=False, counts=(0,) * 8, period=(-1, -1)):
    return b"".join([varint(2 * len(format_name) + is_log), format_name.encode(),
                     *map(varint, counts), *(varint(bits(time) % 2**64) for time in period)])


def pack_version_2(rows, reading):
    """Rows are (key, size, time, op, ttl, cost), and `reading` is from record()."""
    keys, sizes, times, ops, ttls, costs = zip(*rows) if rows else [()] * 6
    columns = [[-1 if size is None else size for size in sizes],
               [bits(-1 if time is None else time) for time in times],
               [["get", "pass", "set", "delete"].index(op) for op in ops],
               [bits(ttl or 0) for ttl in ttls],
               [bits(-1 if cost is None else cost) for cost in costs]]
    flags, blocks = 0, []
    for n, (words, blank) in enumerate(zip(columns, [-1, bits(-1), 0, 0, bits(-1)])):
        if set(words) - {blank}:
            flags += 1 << n
            blocks += [block(words[at:at + 1024]) for at in range(0, len(words), 1024)]
    return sealed(varint(flags) + keys_and_ids(keys) + b"".join(blocks) + reading, 2)


def pack_reads(rows):
    """What trace_pack gives for rows of (key, size, time)."""
    times = [time for _, _, time in rows if time is not None] or [-1]
    return pack_version_2([(*row, "get", None, None) for row in rows],
                          record(period=(min(times), max(times))))


def pack(rows):
    """Version 1. Rows are (key, size, time), with None for an absent value."""
    keys, sizes, times = zip(*rows) if rows else ([], [], [])
    has_sizes, has_times = (any(v is not None for v in column) for column in (sizes, times))
    parts = [bytes([has_sizes + 2 * has_times]), keys_and_ids(keys)]
    if has_sizes:
        parts += [varint(0 if size is None else size + 1) for size in sizes]
    last = 0
    for time in [-1 if time is None else time for time in times] if has_times else []:
        if time == int(time) and time < 2**53:
            step, last = int(time) - last, int(time)
            parts.append(varint(2 * (2 * step if step >= 0 else -2 * step - 1)))
        else:
            parts.append(b"\1" + struct.pack("<d", time))
    return sealed(b"".join(parts))
