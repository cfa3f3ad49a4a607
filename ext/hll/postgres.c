/* The value of postgresql-hll, in storage version 1, with 2^p registers of w bits.
 *
 *     0   version * 16 + type
 *     1   (w - 1) * 32 + p
 *     2   64 if it may be sparse, plus a code for the most hashes it may hold explicitly
 *     3   empty: nothing
 *         explicit: the hashes, 8 big-endian bytes each, ascending as signed numbers
 *         sparse: index * 2^w + value in p + w bits, for each register above zero
 *         full: w bits for each register
 *
 * Fields run from the highest bit of each byte downwards, and zeros fill the last byte. */
#include "base/bit_stream.h"
#include "hll/foreign.h"

enum { VERSION = 1, HEADER_SIZE = 3, SERVER_PRECISION_MAX = 17 };
enum { UNDEFINED, EMPTY, EXPLICIT, SPARSE, FULL };

/* PostgreSQL unites only values whose settings agree, so exports have its defaults: five bits,
 * sparse allowed, and the automatic limit. Its estimator also overflows at six bits. */
enum { EXPORT_WIDTH = 5, EXPORT_VALUE_MAX = (1 << EXPORT_WIDTH) - 1, EXPORT_SETTINGS = 0x7f };

static uint32_t read_field(Bytes body, uint64_t position, unsigned width) {
    uint64_t word = __builtin_bswap64(load_le64_padded(body, position / 8));
    return (uint32_t)(word << position % 8 >> (64 - width));
}

/* `body` is zeros from `position` on, and has BIT_WRITER_SLACK bytes to spare. */
static void write_field(uint8_t *body, uint64_t position, unsigned width, uint64_t field) {
    uint8_t *at = body + position / 8;
    store_le64(at, __builtin_bswap64((uint64_t)*at << 56 | field << (64 - width - position % 8)));
}

static bool damaged(Job *job, const char *fault) {
    return job_fail(job, "the PostgreSQL value is damaged: %s; pass all its bytes, unchanged",
                    fault);
}

static bool import_explicit(Job *job, Bytes body, Hll *sketch) {
    if (body.size % 8 != 0)
        return damaged(job, "it ends in the middle of a hash");
    for (size_t at = 0; at < body.size; at += 8) {
        uint64_t hashed = load_be64(body.data + at);
        if (at > 0 && (int64_t)hashed <= (int64_t)load_be64(body.data + at - 8))
            return damaged(job, "its hashes are out of order");
        if (!hll_add_hash(job, sketch, hashed) || !job_step(job, at / 8))
            return false;
    }
    return true;
}

static bool import_register(Job *job, Hll *sketch, uint32_t index, uint32_t value) {
    if (value > register_value_max(sketch->precision))
        return damaged(job, "a register is larger than any hash could make it");
    return hll_raise_register(job, sketch, index, (uint8_t)value);
}

static bool import_sparse(Job *job, Bytes body, unsigned width, Hll *sketch) {
    unsigned pair_width = (unsigned)sketch->precision + width;
    uint64_t position = 0;
    for (uint32_t least_index = 0; position + pair_width <= body.size * 8; position += pair_width) {
        uint32_t pair = read_field(body, position, pair_width);
        if (pair == 0) /* a narrow pair fits the last byte's filling */
            break;
        if (pair >> width < least_index)
            return damaged(job, "its registers are out of order");
        if (!import_register(job, sketch, pair >> width, pair & ((1U << width) - 1)))
            return false;
        least_index = (pair >> width) + 1;
    }
    return (bytes_for_bits(position) == body.size && read_field(body, position, 8) == 0) ||
           damaged(job, "it is cut short or extended");
}

static bool import_full(Job *job, Bytes body, unsigned width, Hll *sketch) {
    uint32_t count = register_count(sketch->precision);
    if (body.size != count / 8 * width)
        return damaged(job, "it is cut short or extended");
    for (uint32_t index = 0; index < count; index++)
        if (!import_register(job, sketch, index, read_field(body, index * width, width)))
            return false;
    return true;
}

bool hll_import_postgres(Job *job, Bytes value, HllHash hash, Hll *sketch) {
    if (value.size < HEADER_SIZE || value.data[0] >> 4 != VERSION)
        return job_fail(job,
                        "a BLOB of %zu bytes is neither a Redis HyperLogLog nor a PostgreSQL hll "
                        "of storage version 1; pass the value's own bytes, not their hex",
                        value.size);
    int precision = value.data[1] & 31;
    unsigned width = (value.data[1] >> 5) + 1U;
    if (precision < HLL_PRECISION_MIN || precision > HLL_PRECISION_MAX)
        return job_fail(job,
                        "the PostgreSQL value has log2m %d, but a sketch's precision is from 4 to "
                        "18; build it again there within that range",
                        precision);
    if (value.data[2] >= 0x80)
        return damaged(job, "its settings are unknown");

    *sketch = (Hll){precision, hash};
    Bytes body = bytes_after(value, HEADER_SIZE);
    switch (value.data[0] & 15) {
    case UNDEFINED:
        return job_fail(job, "the PostgreSQL value is of the type 'undefined', which has no "
                             "count; leave it out, or build it again there");
    case EMPTY: return body.size == 0 || damaged(job, "it is empty, yet has a body");
    case EXPLICIT: return import_explicit(job, body, sketch);
    case SPARSE: return import_sparse(job, body, width, sketch);
    case FULL: return import_full(job, body, width, sketch);
    default: return damaged(job, "its type is unknown");
    }
}

/* An export is never explicit, since entries keep only part of each hash. */
bool hll_export_postgres(Hll *sketch, Buffer *out) {
    int precision = sketch->precision;
    if (precision > SERVER_PRECISION_MAX)
        return job_fail(out->job,
                        "PostgreSQL holds at most precision 17, not %d; fold it with "
                        "hll_union(sketch, hll_empty(17, '%s'))",
                        precision, hll_hash_names[sketch->hash]);
    if (!hll_make_dense(out->job, sketch, precision))
        return false;
    uint32_t count = register_count(precision);
    uint32_t above_zero = count - registers_histogram(sketch->registers, precision).of[0];
    unsigned pair_width = (unsigned)precision + EXPORT_WIDTH;
    bool is_full = above_zero * pair_width >= count * EXPORT_WIDTH;
    unsigned width = is_full ? EXPORT_WIDTH : pair_width;

    size_t size = HEADER_SIZE + bytes_for_bits((is_full ? count : above_zero) * width);
    uint8_t *value = buffer_extend(out, size + BIT_WRITER_SLACK);
    if (!value)
        return false;
    out->size -= BIT_WRITER_SLACK;
    memset(value, 0, size);
    value[0] = VERSION << 4 | (is_full ? FULL : above_zero > 0 ? SPARSE : EMPTY);
    value[1] = (uint8_t)((EXPORT_WIDTH - 1) << 5 | precision);
    value[2] = EXPORT_SETTINGS;

    uint64_t position = 0;
    for (uint32_t index = 0; index < count; index++) {
        uint64_t capped = min_u64(sketch->registers[index], EXPORT_VALUE_MAX);
        if (is_full || capped > 0) {
            write_field(value + HEADER_SIZE, position, width,
                        is_full ? capped : index << EXPORT_WIDTH | capped);
            position += width;
        }
    }
    return true;
}
