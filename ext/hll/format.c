#include "hll/format.h"

#include "base/gaps.h"
#include "base/stored.h"
#include "hll/offsets.h"

enum { VERSION = 1, PRECISION_AT = STORED_PREFIX_SIZE, HASH_AND_ENCODING_AT, HEADER_SIZE };

typedef enum Encoding { SHAPELESS, SPARSE, SPARSE_REGISTERS, DENSE } Encoding;

static uint32_t listed_register_limit(int precision) {
    return register_count(precision) / 8;
}

static uint32_t listed_register_end(int precision) {
    return register_count(precision) * REGISTER_VALUES;
}

static bool write_header(const Hll *sketch, Encoding encoding, Buffer *out) {
    enum { ROOM_FOR_A_FEW_KEYS = 64 }; /* which saves a tiny sketch its second allocation */
    uint8_t *header = buffer_extend(out, HEADER_SIZE + ROOM_FOR_A_FEW_KEYS);
    if (!header)
        return false;
    out->size -= ROOM_FOR_A_FEW_KEYS;
    stored_write_prefix(header, STORED_SKETCH, VERSION);
    header[PRECISION_AT] = (uint8_t)sketch->precision;
    header[HASH_AND_ENCODING_AT] = (uint8_t)(sketch->hash << 4 | encoding);
    return true;
}

static bool write_sparse(const Hll *sketch, Buffer *out) {
    GapWriter list;
    if (!write_header(sketch, SPARSE, out) ||
        !gaps_begin_writing(&list, out, sketch->entries.count, ENTRY_END))
        return false;
    EntryCursor cursor;
    entries_begin(&cursor, &sketch->entries);
    for (uint32_t entry; entries_next(&cursor, &entry);)
        gaps_write(&list, entry);
    gaps_end_writing(&list, out);
    return true;
}

static bool write_listed_registers(const Hll *sketch, uint32_t count, Buffer *out) {
    GapWriter list;
    if (!gaps_begin_writing(&list, out, count, listed_register_end(sketch->precision)))
        return false;
    for (uint32_t index = 0; index < register_count(sketch->precision); index++)
        if (sketch->registers[index] > 0)
            gaps_write(&list, index * REGISTER_VALUES + sketch->registers[index]);
    gaps_end_writing(&list, out);
    return true;
}

bool hll_write(const Hll *sketch, Buffer *out) {
    if (hll_is_shapeless(sketch))
        return write_header(sketch, SHAPELESS, out);
    if (!sketch->registers)
        return write_sparse(sketch, out);
    Histogram histogram = registers_histogram(sketch->registers, sketch->precision);
    uint32_t above_zero = register_count(sketch->precision) - histogram.of[0];
    if (above_zero == 0) /* there is one empty sketch of each shape */
        return write_sparse(sketch, out);
    if (above_zero <= listed_register_limit(sketch->precision))
        return write_header(sketch, SPARSE_REGISTERS, out) &&
               write_listed_registers(sketch, above_zero, out);
    return write_header(sketch, DENSE, out) &&
           offsets_write(out, sketch->registers, sketch->precision, &histogram);
}

/* The readers of a body return false if it is damaged, or if the job has failed. */

static bool read_entries(Job *job, Bytes body, Hll *sketch) {
    GapReader list;
    if (!gaps_begin_reading(&list, body, hll_entry_limit(sketch->precision), ENTRY_END) ||
        !entries_reserve(job, &sketch->entries, list.count))
        return false;
    for (uint32_t i = 0; i < list.count; i++) {
        uint64_t entry;
        if (!gaps_read(&list, &entry) || !entry_is_valid((uint32_t)entry) ||
            !entries_insert(job, &sketch->entries, (uint32_t)entry))
            return false;
    }
    return bits_are_finished(&list.bits);
}

static bool read_listed_registers(Job *job, Bytes body, Hll *sketch) {
    int precision = sketch->precision;
    GapReader list;
    if (!gaps_begin_reading(&list, body, listed_register_limit(precision),
                            listed_register_end(precision)))
        return false;
    for (uint32_t i = 0; i < list.count; i++) {
        uint64_t pair;
        if (!gaps_read(&list, &pair))
            return false;
        uint8_t value = pair % REGISTER_VALUES;
        if (value > register_value_max(precision) ||
            !hll_raise_register(job, sketch, (uint32_t)pair / REGISTER_VALUES, value))
            return false;
    }
    return bits_are_finished(&list.bits);
}

static bool read_offsets(Job *job, Bytes body, Hll *sketch) {
    if (!offsets_are_valid(body, sketch->precision) ||
        !hll_make_dense(job, sketch, sketch->precision))
        return false;
    offsets_read(body, sketch->registers, sketch->precision);
    return true;
}

static bool read_body(Job *job, Encoding encoding, Bytes body, Hll *sketch) {
    switch (encoding) {
    case SHAPELESS: return body.size == 0;
    case SPARSE: return read_entries(job, body, sketch);
    case SPARSE_REGISTERS: return read_listed_registers(job, body, sketch);
    default: return read_offsets(job, body, sketch);
    }
}

static Encoding encoding_of(Bytes blob) {
    return (Encoding)(blob.data[HASH_AND_ENCODING_AT] & 15);
}

/* Gives an empty sketch of the BLOB's shape. */
static bool read_header(Job *job, Bytes blob, Hll *sketch) {
    if (!stored_check_prefix(job, blob, STORED_SKETCH, VERSION))
        return false;
    if (blob.size < HEADER_SIZE)
        return stored_damaged(job, STORED_SKETCH, "it is cut short");
    int precision = blob.data[PRECISION_AT];
    int hash = blob.data[HASH_AND_ENCODING_AT] >> 4;
    Encoding encoding = encoding_of(blob);
    if (encoding > DENSE || hash >= HLL_HASH_COUNT)
        return stored_damaged(job, STORED_SKETCH, "its hash or encoding is unknown");
    if (encoding == SHAPELESS ? precision != 0 || hash != 0
                              : precision < HLL_PRECISION_MIN || precision > HLL_PRECISION_MAX)
        return stored_damaged(job, STORED_SKETCH, "its shape is impossible");
    *sketch = (Hll){precision, (HllHash)hash};
    return true;
}

bool hll_read(Job *job, Bytes blob, Hll *sketch) {
    return read_header(job, blob, sketch) &&
           (read_body(job, encoding_of(blob), bytes_after(blob, HEADER_SIZE), sketch) ||
            stored_damaged(job, STORED_SKETCH, "it is cut short, extended or altered"));
}

bool hll_stored_absorbs(Job *job, Bytes blob, Bytes key) {
    Hll shape;
    if (blob.size < HEADER_SIZE || encoding_of(blob) != DENSE || !read_header(job, blob, &shape))
        return false;
    Bytes body = bytes_after(blob, HEADER_SIZE);
    int precision = shape.precision;
    uint64_t hashed;
    return offsets_are_valid(body, precision) && hll_hash_key(job, shape.hash, key, &hashed) &&
           register_value(hashed, precision) <=
               offsets_read_one(body, precision, register_index(hashed, precision));
}

bool hll_unite_stored(Job *job, Hll *into, Bytes blob) {
    if (hll_is_shapeless(into))
        return hll_read(job, blob, into);
    Hll from;
    if (!hll_read(job, blob, &from) || !hll_unite(job, into, &from))
        return false;
    hll_free(job, &from);
    return true;
}

const char *hll_encoding_name(Bytes blob) {
    static const char *const names[] = {"shapeless", "sparse", "sparse_registers", "dense"};
    return names[encoding_of(blob)];
}
