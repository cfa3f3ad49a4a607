/* Keys on their way into a filter that will be sized for them once they are all known.
 * Only their distinct hashes are kept. Start with all zeros. */
#ifndef LRUBLOOM_BLOOM_BUILDER_H
#define LRUBLOOM_BLOOM_BUILDER_H

#include "bloom/filter.h"

enum { BUILDER_BATCH = 16 };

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
