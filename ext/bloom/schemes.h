/* The shape of a Bloom filter, and the schemes that turn a key into bits. A filter has m bits, and
 * each key sets k of them. Most callers want filter.h instead. */
#ifndef LRUBLOOM_BLOOM_SCHEMES_H
#define LRUBLOOM_BLOOM_SCHEMES_H

#include "base/bytes.h"

/* Stored filters hold these numbers. */
typedef enum BloomScheme { BLOOM_SHA256, BLOOM_XXH3, BLOOM_PARQUET, BLOOM_SCHEMES } BloomScheme;

/* Parquet's rule reaches 2^32 blocks, and no rate that a double holds asks for a larger k. */
#define BLOOM_M_MAX ((uint64_t)1 << 40)
enum { BLOOM_K_MAX = 2048 };

/* All zeros is the shape of the shapeless filter, which has no bits and contains nothing. */
typedef struct BloomShape {
    uint64_t m;
    uint32_t k;
    BloomScheme scheme;
} BloomShape;

static inline bool bloom_is_shapeless(BloomShape shape) {
    return shape.m == 0;
}

static inline bool bloom_shapes_equal(BloomShape a, BloomShape b) {
    return a.m == b.m && a.k == b.k && a.scheme == b.scheme;
}

static inline uint64_t bloom_bits_size(BloomShape shape) {
    return (shape.m + 7) / 8;
}

/* How many bytes a pass over a bit array covers between looks at Ctrl-C. */
enum { BLOOM_STRIDE = 1 << 20 };

static inline void bit_set(uint8_t *bits, uint64_t position) {
    bits[position / 8] |= (uint8_t)(1 << position % 8);
}

static inline bool bit_is_set(const uint8_t *bits, uint64_t position) {
    return bits[position / 8] >> position % 8 & 1;
}

void bloom_sha256_add(BloomShape shape, uint8_t *bits, Bytes key);
bool bloom_sha256_contains(BloomShape shape, const uint8_t *bits, Bytes key);

/* Under sha256, a key's positions are even steps round a ring of m bits, for any m up to 2^63. */
typedef struct BloomWalk {
    uint64_t position;
    uint64_t stride;
    uint64_t m;
} BloomWalk;

BloomWalk bloom_sha256_walk(Bytes key, uint64_t m);

static inline uint64_t bloom_walk_next(BloomWalk *walk) {
    uint64_t position = walk->position;
    uint64_t next = position + walk->stride;
    walk->position = next < walk->m ? next : next - walk->m;
    return position;
}

void bloom_xxh3_add(BloomShape shape, uint8_t *bits, Bytes key);
void bloom_xxh3_add_hash(BloomShape shape, uint8_t *bits, uint64_t hash);
bool bloom_xxh3_contains(BloomShape shape, const uint8_t *bits, Bytes key);

/* What each key adds to an xxh3 filter's false-positive rate, however many bits there are: a
 * non-member may have the same 64-bit hash, or one a few steps along the same random stream. */
#define XXH3_RATE_PER_KEY 0x1p-62

enum { PARQUET_WORDS = 8, PARQUET_BLOCK_SIZE = 32, PARQUET_BLOCK_BITS = 256 };

void bloom_parquet_add(BloomShape shape, uint8_t *bits, Bytes key);
bool bloom_parquet_contains(BloomShape shape, const uint8_t *bits, Bytes key);

/* What those two do on a processor without AVX2. */
void bloom_parquet_add_portable(BloomShape shape, uint8_t *bits, Bytes key);
bool bloom_parquet_contains_portable(BloomShape shape, const uint8_t *bits, Bytes key);

#endif
