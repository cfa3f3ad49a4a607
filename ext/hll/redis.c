/* The string that Redis keeps for PFADD. It always has 16,384 registers.
 *
 *     0    "HYLL"
 *     4    0 dense, 1 sparse
 *     5    three zeros
 *     8    the last count, in 8 bytes; the top bit of the last means that it is stale
 *     16   dense: six bits a register, from the lowest bit of each byte upwards
 *          sparse: runs of equal registers
 *
 *     00nnnnnn            n + 1 zeros
 *     01nnnnnn nnnnnnnn   n + 1 zeros
 *     1vvvvvnn            n + 1 registers of value v + 1
 */
#include "base/bit_stream.h"
#include "hll/foreign.h"

enum { PRECISION = 14, REGISTERS = 1 << PRECISION };
enum { MAGIC_SIZE = 4, ENCODING_AT = 4, HEADER_SIZE = 16 };
enum { DENSE, SPARSE };
enum { LONG_ZEROS = 0x40, VALUES = 0x80 };
enum { SHORT_ZEROS_MAX = 64, VALUE_RUN_MAX = 4, SPARSE_VALUE_MAX = 32 };
enum { DENSE_BODY_SIZE = REGISTERS * REGISTER_BITS / 8 };

/* Redis's default for hll-sparse-max-bytes. */
enum { SPARSE_SIZE_MAX = 3000 };

/* Redis believes the count that it finds here, so ours is marked stale. */
static const uint8_t dense_header[HEADER_SIZE] = {'H', 'Y', 'L', 'L', DENSE, [15] = 0x80};

bool hll_is_redis_value(Bytes value) {
    return value.size >= MAGIC_SIZE && memcmp(value.data, dense_header, MAGIC_SIZE) == 0;
}

static bool damaged(Job *job, const char *fault) {
    return job_fail(job,
                    "the Redis value is damaged: %s; pass exactly the bytes that GET returns, "
                    "with no newline after them",
                    fault);
}

static bool import_dense(Job *job, Bytes body, Hll *sketch) {
    if (body.size != DENSE_BODY_SIZE)
        return damaged(job, "it is dense, but not 12304 bytes long");
    BitReader reader = {body};
    for (uint32_t index = 0; index < REGISTERS; index++) {
        uint8_t value = (uint8_t)bits_read(&reader, REGISTER_BITS);
        if (value > register_value_max(PRECISION))
            return damaged(job, "a register is larger than any hash could make it");
        if (!hll_raise_register(job, sketch, index, value))
            return false;
    }
    return true;
}

static bool import_sparse(Job *job, Bytes body, Hll *sketch) {
    uint32_t index = 0;
    size_t at = 0;
    while (at < body.size && index < REGISTERS) {
        uint8_t code = body.data[at++];
        if (code >= VALUES) {
            uint8_t value = (uint8_t)((code >> 2 & 31) + 1);
            for (uint32_t end = index + (code & 3U) + 1; index < end; index++)
                if (index < REGISTERS && !hll_raise_register(job, sketch, index, value))
                    return false;
        } else if (code < LONG_ZEROS) {
            index += code + 1U;
        } else if (at < body.size) {
            index += (code & 63U) * 256 + body.data[at++] + 1;
        }
    }
    return (index == REGISTERS && at == body.size) ||
           damaged(job, "its runs do not add up to 16384 registers");
}

bool hll_import_redis(Job *job, Bytes value, Hll *sketch) {
    if (!hll_is_redis_value(value))
        return damaged(job, "it does not begin with HYLL");
    if (value.size < HEADER_SIZE)
        return damaged(job, "it is cut short");
    *sketch = (Hll){PRECISION, HLL_REDIS};
    switch (load_le32(value.data + ENCODING_AT)) {
    case DENSE: return import_dense(job, bytes_after(value, HEADER_SIZE), sketch);
    case SPARSE: return import_sparse(job, bytes_after(value, HEADER_SIZE), sketch);
    default: return damaged(job, "its encoding is unknown");
    }
}

/* Returns the size of the body, or 0 if Redis itself would have turned dense. */
static size_t export_sparse(const uint8_t *registers, uint8_t *body) {
    size_t size = 0;
    for (size_t index = 0; index < REGISTERS;) {
        uint8_t value = registers[index];
        size_t end = value > 0 ? min_u64(index + VALUE_RUN_MAX, REGISTERS) : REGISTERS;
        size_t repeats = 0;
        while (++index < end && registers[index] == value)
            repeats++;
        if (value > 0) {
            body[size++] = (uint8_t)(VALUES | (value - 1U) << 2 | repeats);
        } else {
            if (repeats >= SHORT_ZEROS_MAX)
                body[size++] = (uint8_t)(LONG_ZEROS | repeats >> 8);
            body[size++] = (uint8_t)repeats;
        }
        if (value > SPARSE_VALUE_MAX || HEADER_SIZE + size > SPARSE_SIZE_MAX)
            return 0;
    }
    return size;
}

bool hll_export_redis(Hll *sketch, Buffer *out) {
    if (sketch->precision != PRECISION)
        return job_fail(out->job, "Redis holds only precision 14, not %d; %s", sketch->precision,
                        sketch->precision > PRECISION
                            ? "fold it with hll_union(sketch, hll_empty(14, 'redis'))"
                            : "build it again with hll_build(key, 14, 'redis')");
    size_t start = out->size;
    uint8_t *value = buffer_extend(out, HEADER_SIZE + DENSE_BODY_SIZE + BIT_WRITER_SLACK);
    if (!value || !hll_make_dense(out->job, sketch, PRECISION))
        return false;
    memcpy(value, dense_header, HEADER_SIZE);
    size_t body_size = export_sparse(sketch->registers, value + HEADER_SIZE);
    if (body_size > 0) {
        value[ENCODING_AT] = SPARSE;
    } else {
        BitWriter writer = {value + HEADER_SIZE};
        for (size_t index = 0; index < REGISTERS; index++)
            bits_write(&writer, sketch->registers[index], REGISTER_BITS);
        body_size = DENSE_BODY_SIZE;
    }
    out->size = start + HEADER_SIZE + body_size;
    return true;
}
