"""The packed trace's bytes, from the format as docs/traces.md gives it."""

import struct

from model_bloom import xxhash


def varint(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def sealed(body):
    blob = b"LBT\1" + body
    return blob + struct.pack("<Q", xxhash("XXH3_64bits", blob))


def pack(rows):
    """Rows are (key, size, time), with None for an absent value."""
    keys, sizes, times = zip(*rows) if rows else ([], [], [])
    ids = {key: n for n, key in enumerate(dict.fromkeys(keys))}
    has_sizes, has_times = (any(v is not None for v in column) for column in (sizes, times))
    parts = [bytes([has_sizes + 2 * has_times]), varint(len(keys)), varint(len(ids))]
    for key in ids:
        data = key if isinstance(key, bytes) else key.encode()
        parts += [varint(2 * len(data) + isinstance(key, bytes)), data]
    width = max(1, ((len(ids) - 1).bit_length() + 7) // 8)
    parts += [ids[key].to_bytes(width, "little") for key in keys]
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
