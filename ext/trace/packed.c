/* Format version 1:
 *
 *   'L' 'B' 'T' 1
 *   flags       1 byte: 1 if there are sizes, plus 2 if there are times
 *   accesses    varint
 *   keys        varint
 *   each key    varint of 2 * length + (1 if a BLOB), then its bytes, in order of first access
 *   each id     little-endian, in the fewest of 1 to 4 bytes that hold keys - 1
 *   each size   varint of size + 1, or 0 if absent
 *   each time   a whole one below 2^53, or -1 if absent: varint of 2 * zigzag(its difference from
 *               the last such, at first 0); any other: the byte 1, then a little-endian double
 *   checksum    XXH3-64 of all before it, little-endian
 */
#include "trace/packed.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/stored.h"

#include <math.h>

enum { VERSION = 1, HAS_SIZES = 1, HAS_TIMES = 2, REAL_TIME = 1, CHECKSUM_SIZE = 8 };

static size_t id_width(uint64_t keys) {
    size_t width = 1;
    while (width < sizeof(KeyId) && keys > (uint64_t)1 << (8 * width))
        width++;
    return width;
}

static uint64_t zigzag(uint64_t difference) {
    return difference << 1 ^ -(difference >> 63);
}

static uint64_t unzigzag(uint64_t code) {
    return code >> 1 ^ -(code & 1);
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

static void write_sizes(const Trace *trace, Buffer *blob) {
    for (uint32_t i = 0; i < trace->count && job_step(blob->job, i); i++)
        buffer_append_varint(blob, (uint64_t)trace->sizes[i] + 1);
}

static void write_times(const Trace *trace, Buffer *blob) {
    uint64_t last = 0;
    for (uint32_t i = 0; i < trace->count && job_step(blob->job, i); i++) {
        Number time = number_of_real(trace->times[i]);
        if (time.is_whole && time.real < 0x1p53) {
            buffer_append_varint(blob, 2 * zigzag((uint64_t)time.integer - last));
            last = (uint64_t)time.integer;
        } else {
            uint64_t bits;
            uint8_t code[1 + sizeof bits] = {REAL_TIME};
            memcpy(&bits, &time.real, sizeof bits);
            store_le64(code + 1, bits);
            buffer_append(blob, (Bytes){code, sizeof code});
        }
    }
}

bool packed_write(const Trace *trace, Buffer *blob) {
    uint8_t header[STORED_PREFIX_SIZE + 1];
    stored_write_prefix(header, STORED_TRACE, VERSION);
    header[STORED_PREFIX_SIZE] = (trace->sizes ? HAS_SIZES : 0) | (trace->times ? HAS_TIMES : 0);
    buffer_append(blob, (Bytes){header, sizeof header});
    buffer_append_varint(blob, trace->count);
    buffer_append_varint(blob, trace->keys.count);
    write_keys(&trace->keys, blob);
    write_ids(trace, blob);
    if (trace->sizes)
        write_sizes(trace, blob);
    if (trace->times)
        write_times(trace, blob);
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

static bool read_sizes(Job *job, Bytes *rest, Need need, Trace *trace) {
    if (need && !(trace->sizes = memory_resize(job, NULL, trace->count, sizeof *trace->sizes)))
        return false;
    for (uint32_t i = 0; i < trace->count; i++) {
        uint64_t code;
        if (!take_varint(rest, &code) || code > (uint64_t)INT64_MAX + 1 || !job_step(job, i))
            return false;
        if (trace->sizes)
            trace->sizes[i] = (int64_t)(code - 1);
    }
    return true;
}

static bool take_time(Bytes *rest, uint64_t *last, double *time) {
    uint64_t code;
    if (!take_varint(rest, &code))
        return false;
    if (code % 2 == 0) {
        *last += unzigzag(code / 2);
        *time = (double)(int64_t)*last;
        return *time >= ABSENT;
    }
    if (code != REAL_TIME || rest->size < sizeof code)
        return false;
    code = load_le64(rest->data);
    memcpy(time, &code, sizeof code);
    *rest = bytes_after(*rest, sizeof code);
    return isfinite(*time) && *time >= 0;
}

static bool read_times(Job *job, Bytes *rest, Need need, Trace *trace) {
    if (need && !(trace->times = memory_resize(job, NULL, trace->count, sizeof *trace->times)))
        return false;
    uint64_t last = 0;
    for (uint32_t i = 0; i < trace->count; i++) {
        double time;
        if (!take_time(rest, &last, &time) || !job_step(job, i))
            return false;
        if (trace->times)
            trace->times[i] = time;
    }
    return true;
}

static bool read_contents(Job *job, Bytes rest, Needs needs, Trace *trace) {
    uint64_t flags;
    uint64_t accesses;
    uint64_t keys;
    if (!take_varint(&rest, &flags) || flags > (HAS_SIZES | HAS_TIMES) ||
        !take_varint(&rest, &accesses) || accesses > ACCESSES_MAX || !take_varint(&rest, &keys) ||
        keys > accesses)
        return false;
    *trace = (Trace){.count = (uint32_t)accesses};
    return read_keys(job, &rest, keys, &trace->keys) && read_ids(job, &rest, trace) &&
           (!(flags & HAS_SIZES) || read_sizes(job, &rest, needs.size, trace)) &&
           (!(flags & HAS_TIMES) || read_times(job, &rest, needs.time, trace)) && rest.size == 0;
}

bool packed_read(Job *job, Bytes blob, Needs needs, Trace *trace) {
    if (!stored_check_prefix(job, blob, STORED_TRACE, VERSION))
        return false;
    if (blob.size < STORED_PREFIX_SIZE + CHECKSUM_SIZE)
        return stored_damaged(job, STORED_TRACE, "it is cut short");
    blob.size -= CHECKSUM_SIZE;
    if (hash_xxh3(blob) != load_le64(blob.data + blob.size))
        return stored_damaged(job, STORED_TRACE, "it was cut short or altered");
    return read_contents(job, bytes_after(blob, STORED_PREFIX_SIZE), needs, trace) ||
           stored_damaged(job, STORED_TRACE, "its contents contradict its header");
}
