#include "bloom/builder.h"

#include "base/hash.h"
#include "base/memory.h"
#include "bloom/schemes.h"
#include "bloom/sizing.h"

/* Returns whether the hash, which is not 0, was new. */
static bool insert(uint64_t *slots, uint64_t capacity, uint64_t hash) {
    uint64_t at = hash & (capacity - 1);
    while (slots[at] != 0 && slots[at] != hash)
        at = (at + 1) & (capacity - 1);
    bool is_new = slots[at] == 0;
    slots[at] = hash;
    return is_new;
}

static bool grow(Job *job, BloomBuilder *builder) {
    uint64_t capacity = max_u64(2 * builder->capacity, 2 * BUILDER_BATCH);
    uint64_t *slots = memory_allocate(job, capacity, sizeof *slots);
    if (!slots)
        return false;
    for (uint64_t at = 0; at < builder->capacity; at++) {
        if (builder->slots[at] != 0)
            insert(slots, capacity, builder->slots[at]);
        if (!job_step(job, at))
            return false;
    }
    memory_free(job, builder->slots);
    builder->slots = slots;
    builder->capacity = capacity;
    return true;
}

static bool insert_pending(Job *job, BloomBuilder *builder) {
    bool is_crowded = 8 * (builder->count + builder->pending_count) >= 5 * builder->capacity;
    if (is_crowded && !grow(job, builder))
        return false;
    for (uint32_t i = 0; i < builder->pending_count; i++)
        builder->count += insert(builder->slots, builder->capacity, builder->pending[i]);
    builder->pending_count = 0;
    return true;
}

bool bloom_builder_add(Job *job, BloomBuilder *builder, Bytes key) {
    uint64_t hash = hash_xxh3(key);
    if (hash == 0) {
        builder->has_zero_hash = true;
        return true;
    }
    if (builder->pending_count == BUILDER_BATCH && !insert_pending(job, builder))
        return false;
    if (builder->slots)
        __builtin_prefetch(&builder->slots[hash & (builder->capacity - 1)]);
    builder->pending[builder->pending_count++] = hash;
    return true;
}

bool bloom_builder_finish(Job *job, BloomBuilder *builder, double p, BloomFilter *filter) {
    if (!insert_pending(job, builder))
        return false;
    uint64_t keys = builder->count + builder->has_zero_hash;
    BloomShape shape = {0};
    if ((keys > 0 && !bloom_size_to_meet(job, keys, p, &shape)) ||
        !bloom_filter_create(job, shape, filter))
        return false;
    uint8_t *bits = filter->stored + BLOOM_HEADER_SIZE;
    if (builder->has_zero_hash)
        bloom_xxh3_add_hash(shape, bits, 0);
    for (uint64_t at = 0; at < builder->capacity; at++) {
        if (builder->slots[at] != 0)
            bloom_xxh3_add_hash(shape, bits, builder->slots[at]);
        if (!job_step(job, at))
            return false;
    }
    return true;
}
