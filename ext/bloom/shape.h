/* The shape of a Bloom filter: m bits, of which each key sets k, chosen by a scheme. */
#ifndef LRUBLOOM_BLOOM_SHAPE_H
#define LRUBLOOM_BLOOM_SHAPE_H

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

#endif
