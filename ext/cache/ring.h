/* A queue of key ids that are only ever taken from its oldest end. */
#ifndef LRUBLOOM_CACHE_RING_H
#define LRUBLOOM_CACHE_RING_H

#include "base/memory.h"
#include "cache/policy.h"

typedef struct Ring {
    KeyId *slots;
    uint64_t mask;
    uint64_t taken, added;
} Ring;

/* With room for as many keys as the cache can hold. */
static inline bool ring_start(Job *job, Ring *ring, const Cache *cache) {
    uint64_t most = cache->stored_sizes ? cache->trace->keys.count : cache->capacity;
    uint64_t size = power_of_two_from(most);
    *ring = (Ring){.slots = memory_resize(job, NULL, size, sizeof(KeyId)), .mask = size - 1};
    return ring->slots;
}

static inline bool ring_is_empty(const Ring *ring) {
    return ring->taken == ring->added;
}

static inline void ring_append(Ring *ring, KeyId id) {
    ring->slots[ring->added++ & ring->mask] = id;
}

static inline KeyId ring_take(Ring *ring) {
    return ring->slots[ring->taken++ & ring->mask];
}

/* Writes the keys, oldest first, and returns their end. */
static inline KeyId *ring_list(Ring ring, KeyId *out) {
    while (!ring_is_empty(&ring))
        *out++ = ring_take(&ring);
    return out;
}

#endif
