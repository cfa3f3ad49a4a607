/* The stored filter, version 1. Numbers are little-endian.
 *
 *   0   1   2   3   4        5   6       8           16
 *   +---+---+---+---+--------+---+-------+-----------+----------------------+
 *   | L | B | F | 1 | scheme | 0 |   k   |     m     | bits: ceil(m / 8)    |
 *   +---+---+---+---+--------+---+-------+-----------+----------------------+
 *
 * The spare bits of the last byte are zero. In the shapeless filter, scheme, k and m are zero.
 * There is no checksum or count of keys: each probe validates its filter anew, so it must be
 * quick, and equal sets of keys give equal bytes. */
#include "bloom/filter.h"

#include "base/memory.h"
#include "base/stored.h"
#include "bloom/schemes.h"

#include <inttypes.h>

enum { VERSION = 1, SCHEME_AT = 4, RESERVED_AT = 5, K_AT = 6, M_AT = 8 };

const char *const bloom_scheme_names[BLOOM_SCHEMES] = {"sha256", "xxh3", "parquet"};

static bool suits_scheme(BloomShape shape) {
    return shape.scheme != BLOOM_PARQUET ||
           (shape.k == PARQUET_WORDS && shape.m % PARQUET_BLOCK_BITS == 0);
}

bool bloom_shape_check(Job *job, BloomShape shape) {
    uint64_t blocks = (shape.m + PARQUET_BLOCK_BITS - 1) / PARQUET_BLOCK_BITS;
    return suits_scheme(shape) ||
           job_fail(job,
                    "the parquet scheme needs k = 8 and m a multiple of 256, not m = %" PRIu64
                    ", k = %" PRIu32 "; use m = %" PRIu64 ", k = 8",
                    shape.m, shape.k, blocks * PARQUET_BLOCK_BITS);
}

bool bloom_filter_create(Job *job, BloomShape shape, BloomFilter *filter) {
    uint8_t *stored = memory_allocate(job, bloom_stored_size(shape), 1);
    if (!stored)
        return false;
    stored_write_prefix(stored, STORED_FILTER, VERSION);
    stored[SCHEME_AT] = (uint8_t)shape.scheme;
    stored[K_AT] = (uint8_t)shape.k;
    stored[K_AT + 1] = (uint8_t)(shape.k >> 8);
    store_le64(stored + M_AT, shape.m);
    *filter = (BloomFilter){shape, stored + BLOOM_HEADER_SIZE, stored};
    return true;
}

static bool is_possible(BloomShape shape) {
    if (bloom_is_shapeless(shape))
        return bloom_shapes_equal(shape, (BloomShape){0});
    return shape.m <= BLOOM_M_MAX && shape.k >= 1 && shape.k <= BLOOM_K_MAX &&
           shape.scheme < BLOOM_SCHEMES && suits_scheme(shape);
}

static bool has_spare_bit_set(BloomShape shape, Bytes bits) {
    return shape.m % 8 != 0 && bits.data[bits.size - 1] >> shape.m % 8 != 0;
}

bool bloom_filter_read(Job *job, Bytes blob, BloomFilter *filter) {
    if (!stored_check_prefix(job, blob, STORED_FILTER, VERSION))
        return false;
    if (blob.size < BLOOM_HEADER_SIZE)
        return stored_damaged(job, STORED_FILTER, "it is cut short");
    const uint8_t *header = blob.data;
    BloomShape shape = {.m = load_le64(header + M_AT),
                        .k = header[K_AT] | (uint32_t)header[K_AT + 1] << 8,
                        .scheme = header[SCHEME_AT]};
    if (header[RESERVED_AT] != 0 || !is_possible(shape))
        return stored_damaged(job, STORED_FILTER, "its header gives no possible shape");
    Bytes bits = bytes_after(blob, BLOOM_HEADER_SIZE);
    if (bits.size < bloom_bits_size(shape))
        return stored_damaged(job, STORED_FILTER, "it is cut short");
    if (bits.size > bloom_bits_size(shape) || has_spare_bit_set(shape, bits))
        return stored_damaged(job, STORED_FILTER, "it goes on past its last bit");
    *filter = (BloomFilter){shape, bits.data};
    return true;
}

bool bloom_filter_of_bits(Job *job, BloomShape shape, Bytes bits, BloomFilter *filter) {
    if (bits.size != bloom_bits_size(shape))
        return job_fail(job,
                        "bits must be %" PRIu64 " bytes for m = %" PRIu64
                        ", not %zu; pass the bare bit array and the m it was built with",
                        bloom_bits_size(shape), shape.m, bits.size);
    if (has_spare_bit_set(shape, bits))
        return job_fail(job,
                        "bits has a bit set beyond m = %" PRIu64 "; pass the m it was built with",
                        shape.m);
    *filter = (BloomFilter){shape, bits.data};
    return true;
}

void bloom_filter_add(BloomFilter *filter, Bytes key) {
    uint8_t *bits = filter->stored + BLOOM_HEADER_SIZE;
    switch (filter->shape.scheme) {
    case BLOOM_SHA256: bloom_sha256_add(filter->shape, bits, key); break;
    case BLOOM_XXH3: bloom_xxh3_add(filter->shape, bits, key); break;
    default: bloom_parquet_add(filter->shape, bits, key);
    }
}

bool bloom_filter_contains(const BloomFilter *filter, Bytes key) {
    if (bloom_is_shapeless(filter->shape))
        return false;
    switch (filter->shape.scheme) {
    case BLOOM_SHA256: return bloom_sha256_contains(filter->shape, filter->bits, key);
    case BLOOM_XXH3: return bloom_xxh3_contains(filter->shape, filter->bits, key);
    default: return bloom_parquet_contains(filter->shape, filter->bits, key);
    }
}

static bool refuse_unlike(Job *job, BloomShape a, BloomShape b) {
    return job_fail(job,
                    "the filters differ in shape, one with m = %" PRIu64 ", k = %" PRIu32
                    ", %s and one with m = %" PRIu64 ", k = %" PRIu32
                    ", %s; take m and k for all the keys from bloom_sizing, and build each "
                    "part with bloom_build(key, m, k, scheme)",
                    a.m, a.k, bloom_scheme_names[a.scheme], b.m, b.k, bloom_scheme_names[b.scheme]);
}

static void merge_bits(uint8_t *restrict sum, const uint8_t *restrict other, uint64_t size) {
    for (uint64_t i = 0; i < size; i++)
        sum[i] |= other[i];
}

bool bloom_filter_unite(Job *job, BloomFilter *sum, const BloomFilter *other) {
    if (bloom_is_shapeless(other->shape))
        return true;
    if (!sum->stored && !bloom_filter_create(job, other->shape, sum))
        return false;
    if (!bloom_shapes_equal(sum->shape, other->shape))
        return refuse_unlike(job, sum->shape, other->shape);
    uint64_t size = bloom_bits_size(sum->shape);
    for (uint64_t at = 0; at < size; at += BLOOM_STRIDE) {
        if (at > 0 && !job_advance(job, BLOOM_STRIDE))
            return false;
        merge_bits(sum->stored + BLOOM_HEADER_SIZE + at, other->bits + at,
                   min_u64(size - at, BLOOM_STRIDE));
    }
    return true;
}
