#include "bloom/set/bucket.h"

#include "base/memory.h"

/* Fingerprints are read and written as whole words, which may reach past the last. */
static size_t memory_size(uint32_t capacity, uint8_t stride) {
    return sizeof(Bucket) + (size_t)capacity * stride + sizeof(uint64_t);
}

size_t bucket_memory_size(const Bucket *bucket) {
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
