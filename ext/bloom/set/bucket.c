#include "bloom/set/bucket.h"

#include "base/memory.h"

#include <stdlib.h>

/* Fingerprints are read and written as whole words, which may reach past the last. */
static size_t memory_size(uint32_t capacity, uint8_t stride) {
    return sizeof(Bucket) + (size_t)capacity * stride + sizeof(uint64_t);
}

static size_t bucket_memory_size(const Bucket *bucket) {
    return memory_size(bucket->capacity, bucket->stride);
}

Bucket *bucket_create(Job *job, uint64_t id, int width, uint32_t count) {
    uint32_t capacity = count + count / 4 + 8;
    uint8_t stride = bucket_stride(width);
    Bucket *bucket = memory_allocate(job, memory_size(capacity, stride), 1);
    if (bucket)
        *bucket =
            (Bucket){.id = id, .capacity = capacity, .width = (uint8_t)width, .stride = stride};
    return bucket;
}

Bucket *bucket_copy_larger(Job *job, const Bucket *bucket) {
    Bucket *copy = bucket_create(job, bucket->id, bucket->width, bucket->count);
    if (!copy)
        return NULL;
    uint32_t capacity = copy->capacity;
    memcpy(copy, bucket, bucket_memory_size(bucket));
    copy->capacity = capacity;
    return copy;
}

/* The number of fingerprints below this one. They are spread evenly, so the first guess is near. */
static uint32_t rank(const Bucket *bucket, uint64_t fingerprint) {
    uint32_t at = (uint32_t)((Uint128)fingerprint * bucket->count >> bucket->width);
    while (at < bucket->count && bucket_at(bucket, at) < fingerprint)
        at++;
    while (at > 0 && bucket_at(bucket, at - 1) >= fingerprint)
        at--;
    return at;
}

bool bucket_find(const Bucket *bucket, uint64_t fingerprint, uint32_t *position) {
    uint32_t at = *position = rank(bucket, fingerprint);
    uint64_t below = at > 0 ? bucket_at(bucket, at - 1) : 0;
    uint64_t above = at < bucket->count ? bucket_at(bucket, at) : 0; /* 0 matches nothing */
    return fingerprint - below < fingerprint_radius(below) ||
           above - fingerprint < fingerprint_radius(above);
}

void bucket_insert(Bucket *bucket, uint32_t position, uint64_t fingerprint) {
    size_t stride = bucket->stride;
    uint8_t *at = bucket->fingerprints + position * stride;
    memmove(at + stride, at, (bucket->count++ - position) * stride);
    for (size_t i = 0; i < stride; i++)
        at[i] = (uint8_t)(fingerprint >> 8 * i);
}

bool bucket_split(Job *job, const Bucket *bucket, Bucket *halves[2]) {
    uint64_t middle = UINT64_C(1) << (bucket->width - 1);
    uint32_t lower_count = rank(bucket, middle);
    halves[0] = bucket_create(job, 2 * bucket->id, bucket->width, lower_count);
    halves[1] = bucket_create(job, 2 * bucket->id + 1, bucket->width, bucket->count - lower_count);
    if (!halves[0] || !halves[1])
        return false;
    for (uint32_t i = 0; i < bucket->count; i++) {
        uint64_t fingerprint = bucket_at(bucket, i);
        if (fingerprint == middle) { /* it has no bit left, and matches the whole of both halves */
            bucket_append(halves[0], middle);
            bucket_append(halves[1], middle);
        } else {
            bucket_append(halves[fingerprint > middle], (fingerprint & (middle - 1)) << 1);
        }
    }
    return true;
}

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

static bool grow_chains(Job *job, BucketCache *cache) {
    BucketCache old = *cache;
    size_t chain_count = max_u64(2 * old.chain_count, FIRST_CAPACITY);
    Bucket **chains = memory_allocate_detached(job, chain_count, sizeof(Bucket *));
    if (!chains)
        return false;
    cache->chains = chains;
    cache->chain_count = chain_count;
    for (size_t i = 0; i < old.chain_count; i++) {
        for (Bucket *bucket = old.chains[i], *next; bucket; bucket = next) {
            next = bucket->next;
            link_bucket(cache, bucket);
        }
    }
    memory_free_detached(old.chains);
    return true;
}

static bool grow_dirty_ids(Job *job, BucketCache *cache) {
    size_t capacity = max_u64(2 * cache->dirty_capacity, FIRST_CAPACITY);
    uint64_t *ids = memory_allocate_detached(job, capacity, sizeof *ids);
    if (!ids)
        return false;
    for (size_t i = 0; i < cache->dirty_count; i++)
        ids[i] = cache->dirty_ids[i];
    memory_free_detached(cache->dirty_ids);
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
    memory_free_detached(cache->chains);
    memory_free_detached(cache->dirty_ids);
    *cache = (BucketCache){0};
}
