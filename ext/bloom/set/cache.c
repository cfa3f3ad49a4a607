#include "bloom/set/cache.h"

#include "base/memory.h"

#include <stdlib.h>

enum { RESERVE = 2, FIRST_CAPACITY = 16 };

/* A set's ids are consecutive, and so need no hashing. */
static Bucket **chain_of(const BucketCache *cache, uint64_t id) {
    return &cache->chains[id & (cache->chain_count - 1)];
}

static void link_bucket(BucketCache *cache, Bucket *bucket) {
    Bucket **chain = chain_of(cache, bucket->id);
    bucket->next = *chain;
    *chain = bucket;
}

static void free_array(void *array) {
    if (array)
        memory_free_detached(array);
}

static bool grow_chains(Job *job, BucketCache *cache) {
    BucketCache old = *cache;
    size_t chain_count = max_u64(2 * old.chain_count, FIRST_CAPACITY);
    Bucket **chains = memory_allocate(job, chain_count, sizeof(Bucket *));
    if (!chains)
        return false;
    memory_detach(job, chains);
    cache->chains = chains;
    cache->chain_count = chain_count;
    for (size_t i = 0; i < old.chain_count; i++) {
        for (Bucket *bucket = old.chains[i], *next; bucket; bucket = next) {
            next = bucket->next;
            link_bucket(cache, bucket);
        }
    }
    free_array(old.chains);
    return true;
}

static bool grow_dirty_ids(Job *job, BucketCache *cache) {
    size_t capacity = max_u64(2 * cache->dirty_capacity, FIRST_CAPACITY);
    uint64_t *ids = memory_allocate(job, capacity, sizeof *ids);
    if (!ids)
        return false;
    memory_detach(job, ids);
    for (size_t i = 0; i < cache->dirty_count; i++)
        ids[i] = cache->dirty_ids[i];
    free_array(cache->dirty_ids);
    cache->dirty_ids = ids;
    cache->dirty_capacity = capacity;
    return true;
}

bool bucket_cache_reserve(Job *job, BucketCache *cache) {
    return (cache->count + RESERVE <= cache->chain_count || grow_chains(job, cache)) &&
           (cache->dirty_count + RESERVE <= cache->dirty_capacity || grow_dirty_ids(job, cache));
}

void bucket_cache_add(Job *job, BucketCache *cache, Bucket *bucket) {
    memory_detach(job, bucket);
    link_bucket(cache, bucket);
    cache->count++;
    cache->bucket_bytes += bucket_memory_size(bucket);
}

void bucket_cache_mark_dirty(BucketCache *cache, Bucket *bucket) {
    if (!bucket->is_dirty)
        cache->dirty_ids[cache->dirty_count++] = bucket->id;
    bucket->is_dirty = true;
}

static int compare_ids(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

void bucket_cache_sort_dirty(BucketCache *cache) {
    qsort(cache->dirty_ids, cache->dirty_count, sizeof *cache->dirty_ids, compare_ids);
}

void bucket_cache_remove(BucketCache *cache, Bucket *bucket) {
    Bucket **link = chain_of(cache, bucket->id);
    while (*link != bucket)
        link = &(*link)->next;
    *link = bucket->next;
    cache->count--;
    cache->bucket_bytes -= bucket_memory_size(bucket);
    memory_free_detached(bucket);
}

void bucket_cache_clear(BucketCache *cache) {
    for (size_t i = 0; i < cache->chain_count; i++) {
        for (Bucket *bucket = cache->chains[i], *next; bucket; bucket = next) {
            next = bucket->next;
            memory_free_detached(bucket);
        }
    }
    free_array(cache->chains);
    free_array(cache->dirty_ids);
    *cache = (BucketCache){0};
}
