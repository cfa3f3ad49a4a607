/* The shape that holds n keys, at least 1, at a false-positive rate p between 0 and 1. */
#ifndef LRUBLOOM_BLOOM_SIZING_H
#define LRUBLOOM_BLOOM_SIZING_H

#include "bloom/filter.h"

typedef struct BloomSizing {
    uint64_t n;
    double p;
    uint64_t m;
    uint32_t k;
    double bits_per_key;
    double expected_fpr;
} BloomSizing;

/* The textbook's formulas, rounded as the sizing report shows them. They are limits for large n. */
bool bloom_size_by_textbook(Job *job, uint64_t n, double p, BloomSizing *sizing);

/* An xxh3 shape whose rate, on average over sets of n keys, is at most p however small n is. */
bool bloom_size_to_meet(Job *job, uint64_t n, double p, BloomShape *shape);

enum { BUILDER_BATCH = 16 };

/* Keys on their way into a filter that will be sized for them once they are all known.
 * Only their distinct hashes are kept. Start with all zeros. */
typedef struct BloomBuilder {
    uint64_t *slots;   /* a set with linear probing; 0 is an empty slot */
    uint64_t capacity; /* a power of two, or 0 */
    uint64_t count;
    bool has_zero_hash;

    /* Hashes wait here while their slots are fetched into the cache. */
    uint32_t pending_count;
    uint64_t pending[BUILDER_BATCH];
} BloomBuilder;

bool bloom_builder_add(Job *job, BloomBuilder *builder, Bytes key);

/* An xxh3 filter of the keys that meets the rate p, or if there are none the shapeless filter. */
bool bloom_builder_finish(Job *job, BloomBuilder *builder, double p, BloomFilter *filter);

#endif
