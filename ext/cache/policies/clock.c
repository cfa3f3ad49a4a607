/* CLOCK: FIFO with a second chance. A hit marks the key, and a marked key that comes up for
 * eviction loses its mark and rejoins the queue. */
#include "cache/containers/ring.h"
#include "cache/order.h"

struct Order {
    Ring queue;
};

static bool start(Job *job, Order *clock, const Cache *cache) {
    return rings_start(job, &clock->queue, 1, cache);
}

ALWAYS_INLINE void hit(Order *clock, Use use) {
    (void)clock;
    cache_set_mark(use.cache, use.id, true);
}

ALWAYS_INLINE KeyId evict(Order *clock, Use use) {
    for (;;) {
        KeyId oldest = ring_take(&clock->queue);
        if (!cache_mark(use.cache, oldest))
            return oldest;
        cache_set_mark(use.cache, oldest, false);
        ring_append(&clock->queue, oldest);
    }
}

ALWAYS_INLINE void insert(Order *clock, Use use) {
    cache_set_mark(use.cache, use.id, false);
    ring_append(&clock->queue, use.id);
}

ALWAYS_INLINE void withdraw(Order *clock, Use use) {
    ring_remove(&clock->queue, use.id);
}

ALWAYS_INLINE KeyId guess_victim(const Order *clock, const Cache *cache) {
    (void)cache;
    return ring_peek(&clock->queue);
}

static const Ordering ordering = {start,
                                  .hit = hit,
                                  .evict = evict,
                                  .insert = insert,
                                  .remove = withdraw,
                                  .guess_victim = guess_victim};

#include "cache/engine.h"

const Policy clock_policy = {"clock", &engine_replayer, .has_short_memory = true, .complexity = 3};
