/* Format versions 1 and 2:
 *
 *   'L' 'B' 'T' version
 *   flags       varint: 1 for sizes, 2 for times; in version 2 also 4 for ops, 8 for TTLs, 16
 *               for costs and 32 for a sample. Any other is refused.
 *   rows        varint
 *   keys        varint
 *   each key    varint of 2 * length + (1 if a BLOB), then its bytes, in order of first access
 *   each id     little-endian, in the fewest of 1 to 4 bytes that hold keys - 1
 *   the rest    as version1.c or version2.c has it
 *   checksum    XXH3-64 of all before it, little-endian
 */
#include "trace/packed/packed.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/stored.h"
#include "trace/packed/versions.h"

enum {
    NEWEST_VERSION = 2,
    V1_FLAGS = HAS_SIZES | HAS_TIMES,
    V2_FLAGS = V1_FLAGS | HAS_OPS | HAS_TTLS | HAS_COSTS | IS_SAMPLE,
    CHECKSUM_SIZE = 8,
};

static size_t id_width(uint64_t keys) {
    size_t width = 1;
    while (width < sizeof(KeyId) && keys > (uint64_t)1 << (8 * width))
        width++;
    return width;
}

static void write_keys(const Dictionary *keys, Buffer *blob) {
    for (KeyId id = 0; id < keys->count && job_step(blob->job, id); id++) {
        Bytes key = dictionary_key(keys, id);
        buffer_append_varint(blob, key_label(key.size, dictionary_is_blob(keys, id)));
        buffer_append(blob, key);
    }
}

static void write_ids(const Trace *trace, Buffer *blob) {
    size_t width = id_width(trace->keys.count);
    /* Each id is written whole, and the next covers its spare bytes. */
    uint8_t *at = buffer_extend(blob, trace->count * width + sizeof(KeyId));
    if (!at)
        return;
    blob->size -= sizeof(KeyId);
    for (uint32_t i = 0; i < trace->count && job_step(blob->job, i); i++)
        store_le32(at + i * width, trace->ids[i]);
}

bool packed_write(const Trace *trace, Buffer *blob) {
    uint64_t flags = (trace->sizes ? HAS_SIZES : 0) | (trace->times ? HAS_TIMES : 0) |
                     (trace->ops ? HAS_OPS : 0) | (trace->ttls ? HAS_TTLS : 0) |
                     (trace->costs ? HAS_COSTS : 0) | (trace->sample ? IS_SAMPLE : 0);
    uint8_t prefix[STORED_PREFIX_SIZE];
    stored_write_prefix(prefix, STORED_TRACE, NEWEST_VERSION);
    buffer_append(blob, (Bytes){prefix, sizeof prefix});
    buffer_append_varint(blob, flags);
    buffer_append_varint(blob, trace->count);
    buffer_append_varint(blob, trace->keys.count);
    write_keys(&trace->keys, blob);
    write_ids(trace, blob);
    packed_write_v2(trace, blob);
    uint8_t *checksum = buffer_extend(blob, CHECKSUM_SIZE);
    if (checksum)
        store_le64(checksum, hash_xxh3((Bytes){blob->data, blob->size - CHECKSUM_SIZE}));
    return job_ok(blob->job);
}

/* Each reader takes its section off the front of `rest`. False means that the job has failed, or
 * else that the section is malformed. */

static bool read_keys(Job *job, Bytes *rest, uint64_t count, Dictionary *keys) {
    for (uint64_t id = 0; id < count; id++) {
        uint64_t label;
        if (!take_varint(rest, &label) || label >> 1 > min_u64(rest->size, KEY_SIZE_MAX) ||
            !dictionary_append(job, keys, (Bytes){rest->data, label >> 1}, label & 1) ||
            !job_step(job, id))
            return false;
        *rest = bytes_after(*rest, label >> 1);
    }
    return true;
}

static bool read_ids(Job *job, Bytes *rest, Trace *trace) {
    size_t width = id_width(trace->keys.count);
    if (trace->count > rest->size / width)
        return false;
    KeyId *ids = trace->ids = memory_resize(job, NULL, trace->count, sizeof *ids);
    if (!ids)
        return false;
    const uint8_t *codes = rest->data; /* safe to read past, since the checksum follows */
    const uint32_t mask = UINT32_MAX >> (32 - 8 * width);
    const uint32_t count = trace->count;
    KeyId unseen = 0;
    for (uint32_t i = 0; i < count; i++) {
        KeyId id = ids[i] = load_le32(codes + i * width) & mask;
        if (id > unseen || !job_step(job, i))
            return false;
        unseen += id == unseen;
    }
    *rest = bytes_after(*rest, count * width);
    return unseen == trace->keys.count;
}

static bool read_contents(Job *job, Bytes blob, Needs needs, Trace *trace) {
    uint8_t version = blob.data[STORED_VERSION_AT];
    Bytes rest = bytes_after(blob, STORED_PREFIX_SIZE);
    uint64_t flags;
    uint64_t rows;
    uint64_t keys;
    if (!take_varint(&rest, &flags) || (version == 1 && flags > V1_FLAGS))
        return false;
    if (flags > V2_FLAGS)
        return job_fail(job, "this packed trace has parts that only a later release can read; "
                             "upgrade lrubloom");
    if (!take_varint(&rest, &rows) || rows > ACCESSES_MAX || !take_varint(&rest, &keys) ||
        keys > rows)
        return false;
    *trace = (Trace){.count = (uint32_t)rows};
    return read_keys(job, &rest, keys, &trace->keys) && read_ids(job, &rest, trace) &&
           (version == 1 ? packed_read_v1 : packed_read_v2)(job, &rest, flags, needs, trace) &&
           rest.size == 0;
}

bool packed_read(Job *job, Bytes blob, Needs needs, Trace *trace) {
    if (!stored_check_prefix(job, blob, STORED_TRACE, NEWEST_VERSION))
        return false;
    if (blob.size < STORED_PREFIX_SIZE + CHECKSUM_SIZE)
        return stored_damaged(job, STORED_TRACE, "it is cut short");
    blob.size -= CHECKSUM_SIZE;
    if (hash_xxh3(blob) != load_le64(blob.data + blob.size))
        return stored_damaged(job, STORED_TRACE, "it was cut short or altered");
    return read_contents(job, blob, needs, trace) ||
           stored_damaged(job, STORED_TRACE, "its contents contradict its header");
}
