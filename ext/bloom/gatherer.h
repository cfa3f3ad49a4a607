/* Keys on their way into a filter that will be sized for them once they are all known.
 * Only their distinct hashes are kept. Start with all zeros. */
#ifndef LRUBLOOM_BLOOM_GATHERER_H
#define LRUBLOOM_BLOOM_GATHERER_H

#include "bloom/filter.h"

enum { GATHERER_BATCH = 16 };

typedef struct BloomGatherer {
    uint64_t *slots;   /* a set with linear probing; 0 is an empty slot */
    uint64_t capacity; /* a power of two, or 0 */
    uint64_t count;
    bool has_zero_hash;

    /* Hashes wait here while their slots are fetched into the cache. */
    uint32_t waiting_count;
    uint64_t waiting[GATHERER_BATCH];
} BloomGatherer;

bool bloom_gatherer_add(Job *job, BloomGatherer *gatherer, Bytes key);

/* An xxh3 filter of the keys that meets the rate p, or if there are none the shapeless filter. */
bool bloom_gatherer_finish(Job *job, BloomGatherer *gatherer, double p, BloomFilter *filter);

#endif
