/* A Bloom filter: m bits, of which each key sets k, chosen by a scheme. */
#ifndef LRUBLOOM_BLOOM_FILTER_H
#define LRUBLOOM_BLOOM_FILTER_H

#include "base/job.h"

/* Stored filters hold these numbers. */
typedef enum BloomScheme { BLOOM_SHA256, BLOOM_XXH3, BLOOM_PARQUET, BLOOM_SCHEMES } BloomScheme;
extern const char *const bloom_scheme_names[BLOOM_SCHEMES];

/* Parquet's rule reaches 2^32 blocks, and no rate that a double holds asks for a larger k. */
#define BLOOM_M_MAX ((uint64_t)1 << 40)
enum { BLOOM_K_MAX = 2048 };

/* All zeros is the shape of the shapeless filter, which has no bits and contains nothing. */
typedef struct BloomShape {
    uint64_t m;
    uint32_t k;
    BloomScheme scheme;
} BloomShape;

typedef struct BloomFilter {
    BloomShape shape;
    const uint8_t *bits; /* bit j is 1 << (j % 8) of byte j / 8 */
    uint8_t *stored;     /* its BLOB, a block of the job; NULL if `bits` are only borrowed */
} BloomFilter;

static inline bool bloom_is_shapeless(BloomShape shape) {
    return shape.m == 0;
}

static inline bool bloom_shapes_equal(BloomShape a, BloomShape b) {
    return a.m == b.m && a.k == b.k && a.scheme == b.scheme;
}

static inline uint64_t bloom_bits_size(BloomShape shape) {
    return (shape.m + 7) / 8;
}

enum { BLOOM_HEADER_SIZE = 16 };

static inline uint64_t bloom_stored_size(BloomShape shape) {
    return BLOOM_HEADER_SIZE + bloom_bits_size(shape);
}

/* Fails unless the scheme can work with this m and k, which must be from 1 to their limits. */
bool bloom_shape_check(Job *job, BloomShape shape);

/* A filter with no key in it, of a shape that has been checked. */
bool bloom_filter_create(Job *job, BloomShape shape, BloomFilter *filter);

/* The validator. It takes constant time, and the filter borrows from `blob`. */
bool bloom_filter_read(Job *job, Bytes blob, BloomFilter *filter);

/* A filter that borrows a bare bit array, if that fits the shape. */
bool bloom_filter_of_bits(Job *job, BloomShape shape, Bytes bits, BloomFilter *filter);

/* The filter must have a shape, and bits of its own. */
void bloom_filter_add(BloomFilter *filter, Bytes key);

bool bloom_filter_contains(const BloomFilter *filter, Bytes key);

/* Adds the keys of `other`. A `sum` that is all zeros becomes a copy of it. */
bool bloom_filter_unite(Job *job, BloomFilter *sum, const BloomFilter *other);

#endif
