/* The fingerprints of the keys whose hashes begin with one prefix, in ascending order.
 *
 * A fingerprint is a number of `width` bits: the hash's bits after the prefix, then a one, then
 * zeros. A new one has no zeros. Each split moves its first bit into the prefix and appends a zero:
 *
 *     prefix 10    0 1 1 0 1 [1]        prefix 100    1 1 0 1 [1] 0
 *
 * So a fingerprint matches a range of hashes, and is the midpoint of that range. The ranges of a
 * bucket never overlap. */
#ifndef LRUBLOOM_BLOOM_SET_BUCKET_H
#define LRUBLOOM_BLOOM_SET_BUCKET_H

#include "base/job.h"

typedef struct Bucket {
    struct Bucket *next; /* in its chain of the cache */
    uint64_t id;         /* a one, then the prefix */
    uint32_t count;
    uint32_t capacity;
    uint32_t stored_size; /* the bytes of it that the set's header counts */
    bool is_dirty;
    uint8_t width;
    uint8_t stride; /* bytes from one fingerprint to the next */
    uint8_t fingerprints[];
} Bucket;

/* The length of a bucket's prefix. */
static inline int bucket_depth(uint64_t id) {
    return 63 - __builtin_clzll(id);
}

static inline uint8_t bucket_stride(int width) {
    return (uint8_t)((width + 7) / 8);
}

/* The new fingerprint of a hash that belongs to the bucket. */
static inline uint64_t bucket_fingerprint_of(const Bucket *bucket, uint64_t hash) {
    return hash << bucket_depth(bucket->id) >> (64 - bucket->width) | 1;
}

/* Half the length of the range that a fingerprint matches. */
static inline uint64_t fingerprint_radius(uint64_t fingerprint) {
    return fingerprint & -fingerprint;
}

static inline uint64_t bucket_at(const Bucket *bucket, size_t index) {
    uint64_t word = load_le64(bucket->fingerprints + index * bucket->stride);
    return word & ((UINT64_C(1) << bucket->width) - 1);
}

/* There must be room, and the fingerprint must be the largest so far. */
static inline void bucket_append(Bucket *bucket, uint64_t fingerprint) {
    store_le64(bucket->fingerprints + (size_t)bucket->count++ * bucket->stride, fingerprint);
}

/* An empty bucket in the job's memory, with room for `count` fingerprints and some more. */
Bucket *bucket_create(Job *job, uint64_t id, int width, uint32_t count);

/* A copy of a full bucket, with more room. */
Bucket *bucket_copy_larger(Job *job, const Bucket *bucket);

/* Whether a new fingerprint is matched. `*position` is where it would be inserted. */
bool bucket_find(const Bucket *bucket, uint64_t fingerprint, uint32_t *position);

/* There must be room. */
void bucket_insert(Bucket *bucket, uint32_t position, uint64_t fingerprint);

/* Makes the two buckets, with prefixes a bit longer, that match the same hashes as this one. */
bool bucket_split(Job *job, const Bucket *bucket, Bucket *halves[2]);

/* The buckets of a set that are in memory: a chained hash table by id, and a list of the dirty
 * ones. It outlives jobs and owns its buckets. All zeros is an empty cache. */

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
