/* LRU: evict the key whose last request is oldest.
 *
 * The trace itself is the queue. A bit marks the last request of each resident, so a hit changes
 * two bits and moves nothing. */
#include "cache/containers/bitmap.h"
#include "cache/order.h"

struct Order {
    uint32_t *last;    /* by id: the position of a resident's last request */
    uint64_t *current; /* a bit at each such position, from `oldest` on */
    uint32_t oldest;
};

static bool start(Job *job, Order *lru, const Cache *cache) {
    lru->last = memory_resize(job, NULL, cache->trace->keys.count, sizeof *lru->last);
    lru->current = bitmap_allocate(job, cache->trace->count);
    return job_ok(job);
}

ALWAYS_INLINE void insert(Order *lru, Use use) {
    lru->last[use.id] = use.position;
    bitmap_set(lru->current, use.position);
}

ALWAYS_INLINE void withdraw(Order *lru, Use use) {
    bitmap_clear(lru->current, lru->last[use.id]);
}

ALWAYS_INLINE void hit(Order *lru, Use use) {
    withdraw(lru, use);
    insert(lru, use);
}

ALWAYS_INLINE KeyId evict(Order *lru, Use use) {
    uint32_t position = bitmap_find(lru->current, lru->oldest);
    lru->oldest = position + 1;
    return use.cache->trace->ids[position];
}

ALWAYS_INLINE void prefetch(const Order *lru, KeyId id) {
    fetch_early(&lru->last[id]);
}

/* The third oldest resident, if its bit is within the next 64. */
ALWAYS_INLINE KeyId guess_victim(const Order *lru, const Cache *cache) {
    uint64_t upcoming = bitmap_window(lru->current, lru->oldest);
    upcoming &= upcoming - 1;
    upcoming &= upcoming - 1;
    return upcoming ? cache->trace->ids[lru->oldest + (uint32_t)__builtin_ctzll(upcoming)] : NO_KEY;
}

static const Ordering ordering = {start,
                                  .hit = hit,
                                  .evict = evict,
                                  .insert = insert,
                                  .remove = withdraw,
                                  .prefetch = prefetch,
                                  .guess_victim = guess_victim};

#include "cache/engine.h"

const Policy lru_policy = {"lru", &engine_replayer, .has_short_memory = true, .complexity = 1};
