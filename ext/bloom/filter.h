/* A Bloom filter, and its stored form. */
#ifndef LRUBLOOM_BLOOM_FILTER_H
#define LRUBLOOM_BLOOM_FILTER_H

#include "base/job.h"
#include "bloom/schemes.h"

extern const char *const bloom_scheme_names[BLOOM_SCHEMES];

typedef struct BloomFilter {
    BloomShape shape;
    const uint8_t *bits; /* bit j is 1 << (j % 8) of byte j / 8 */
    uint8_t *stored;     /* its BLOB, a block of the job; NULL if `bits` are only borrowed */
} BloomFilter;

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

typedef struct BloomStats {
    uint64_t bits_set;
    double keys; /* an estimate; infinite if every bit is set */
    double fpr;  /* the chance that this very filter passes a key it was never given */
} BloomStats;

bool bloom_filter_stats(Job *job, const BloomFilter *filter, BloomStats *stats);

#endif
