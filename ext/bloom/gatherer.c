#include "bloom/gatherer.h"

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

static bool grow(Job *job, BloomGatherer *gatherer) {
    uint64_t capacity = max_u64(2 * gatherer->capacity, 2 * GATHERER_BATCH);
    uint64_t *slots = memory_allocate(job, capacity, sizeof *slots);
    if (!slots)
        return false;
    for (uint64_t at = 0; at < gatherer->capacity; at++) {
        if (gatherer->slots[at] != 0)
            insert(slots, capacity, gatherer->slots[at]);
        if (!job_step(job, at))
            return false;
    }
    memory_free(job, gatherer->slots);
    gatherer->slots = slots;
    gatherer->capacity = capacity;
    return true;
}

static bool admit_waiting(Job *job, BloomGatherer *gatherer) {
    bool is_crowded = 8 * (gatherer->count + gatherer->waiting_count) >= 5 * gatherer->capacity;
    if (is_crowded && !grow(job, gatherer))
        return false;
    for (uint32_t i = 0; i < gatherer->waiting_count; i++)
        gatherer->count += insert(gatherer->slots, gatherer->capacity, gatherer->waiting[i]);
    gatherer->waiting_count = 0;
    return true;
}

bool bloom_gatherer_add(Job *job, BloomGatherer *gatherer, Bytes key) {
    uint64_t hash = hash_xxh3(key);
    if (hash == 0) {
        gatherer->has_zero_hash = true;
        return true;
    }
    if (gatherer->waiting_count == GATHERER_BATCH && !admit_waiting(job, gatherer))
        return false;
    if (gatherer->slots)
        __builtin_prefetch(&gatherer->slots[hash & (gatherer->capacity - 1)]);
    gatherer->waiting[gatherer->waiting_count++] = hash;
    return true;
}

bool bloom_gatherer_finish(Job *job, BloomGatherer *gatherer, double p, BloomFilter *filter) {
    if (!admit_waiting(job, gatherer))
        return false;
    uint64_t keys = gatherer->count + gatherer->has_zero_hash;
    BloomShape shape = {0};
    if ((keys > 0 && !bloom_size_to_meet(job, keys, p, &shape)) ||
        !bloom_filter_create(job, shape, filter))
        return false;
    uint8_t *bits = filter->stored + BLOOM_HEADER_SIZE;
    if (gatherer->has_zero_hash)
        bloom_xxh3_add_hash(shape, bits, 0);
    for (uint64_t at = 0; at < gatherer->capacity; at++) {
        if (gatherer->slots[at] != 0)
            bloom_xxh3_add_hash(shape, bits, gatherer->slots[at]);
        if (!job_step(job, at))
            return false;
    }
    return true;
}
