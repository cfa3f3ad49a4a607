/* The buckets of a set that are in memory: a chained hash table by id, and a list of the dirty
 * ones. It outlives jobs and owns its buckets. All zeros is an empty cache. */
#ifndef LRUBLOOM_BLOOM_SET_CACHE_H
#define LRUBLOOM_BLOOM_SET_CACHE_H

#include "bloom/set/bucket.h"

enum { SEARCH_BYTES = 24 }; /* how far a search usually strays from its first guess */

typedef struct BucketCache {
    Bucket **chains;
    size_t chain_count; /* a power of two, or 0 */
    size_t count;
    uint64_t bucket_bytes;
    uint64_t *dirty_ids; /* may still list buckets that have been saved or removed */
    size_t dirty_count;
    size_t dirty_capacity;
} BucketCache;

/* NULL if it is not in memory. Its fingerprints around `offset` are fetched meanwhile. */
static inline Bucket *bucket_cache_find(const BucketCache *cache, uint64_t id, size_t offset) {
    Bucket *bucket = cache->chains ? cache->chains[id & (cache->chain_count - 1)] : NULL;
    if (bucket) {
        __builtin_prefetch(bucket->fingerprints + offset - SEARCH_BYTES);
        __builtin_prefetch(bucket->fingerprints + offset + SEARCH_BYTES);
    }
    while (bucket && bucket->id != id)
        bucket = bucket->next;
    return bucket;
}

/* Makes sure that two more buckets can be added, and two marked dirty. */
bool bucket_cache_reserve(Job *job, BucketCache *cache);

/* Takes a bucket over from the job. */
void bucket_cache_add(Job *job, BucketCache *cache, Bucket *bucket);

void bucket_cache_mark_dirty(BucketCache *cache, Bucket *bucket);
void bucket_cache_sort_dirty(BucketCache *cache);

/* These free what they remove. */
void bucket_cache_remove(BucketCache *cache, Bucket *bucket);
void bucket_cache_clear(BucketCache *cache);

#endif
