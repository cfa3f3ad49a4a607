/* A queue of key ids in a circular array, for policies that take from the oldest end.
 *
 * A key removed from the middle leaves a hole. Holes never stay at the oldest end, and are squeezed
 * out when the array fills. It is then at most half full, so each removal costs constant time. */
#ifndef LRUBLOOM_CACHE_CONTAINERS_RING_H
#define LRUBLOOM_CACHE_CONTAINERS_RING_H

#include "cache/cache.h"

typedef struct Ring {
    KeyId *slots; /* NO_KEY in a hole */
    uint64_t mask;
    uint64_t taken, added;
    uint32_t *places; /* by id: its slot; NULL if the cache has no removals */
} Ring;

/* Starts `count` rings, of which a key is in at most one. Each could hold all the residents. */
bool rings_start(Job *job, Ring *rings, size_t count, const Cache *cache);

Ring ring_without_holes(Ring ring);

static inline bool ring_is_empty(const Ring *ring) {
    return ring->taken == ring->added;
}

ALWAYS_INLINE void ring_append(Ring *ring, KeyId id) {
    if (__builtin_expect(ring->places != NULL, false)) {
        if (ring->added - ring->taken > ring->mask)
            *ring = ring_without_holes(*ring);
        ring->places[id] = (uint32_t)(ring->added & ring->mask);
    }
    ring->slots[ring->added++ & ring->mask] = id;
}

ALWAYS_INLINE void ring_skip_holes(Ring *ring) {
    while (!ring_is_empty(ring) && ring->slots[ring->taken & ring->mask] == NO_KEY)
        ring->taken++;
}

ALWAYS_INLINE KeyId ring_take(Ring *ring) {
    KeyId id = ring->slots[ring->taken++ & ring->mask];
    if (__builtin_expect(ring->places != NULL, false))
        ring_skip_holes(ring);
    return id;
}

/* The key a few places from the oldest end, for prefetching, or NO_KEY. */
ALWAYS_INLINE KeyId ring_peek(const Ring *ring) {
    enum { DEPTH = 4 };
    return ring->added - ring->taken > DEPTH ? ring->slots[(ring->taken + DEPTH) & ring->mask]
                                             : NO_KEY;
}

/* Removes a key that is in one of the rings started together, if it is in this one. */
ALWAYS_INLINE bool ring_remove(Ring *ring, KeyId id) {
    uint32_t place = ring->places[id];
    if (((place - ring->taken) & ring->mask) >= ring->added - ring->taken ||
        ring->slots[place] != id)
        return false;
    ring->slots[place] = NO_KEY;
    ring_skip_holes(ring);
    return true;
}

#endif
