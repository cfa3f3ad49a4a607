/* S3-FIFO (Yang et al., SOSP 2023, as its authors revised it in 2024): newcomers wait in a small
 * queue, and reach the main one by being hit twice there, or by returning while a ghost queue
 * still remembers them. In the main queue each hit, up to three, buys another round. */
#include "cache/policies/s3fifo.h"

#include "cache/containers/queue.h"
#include "cache/containers/ring.h"
#include "cache/order.h"

enum { SMALL, MAIN };

/* A key's mark: its counter, and whether it is in the small queue or the ghost queue. */
enum { COUNTER_BITS = 3, IN_SMALL = 4, IN_GHOST = 8 };

struct Order {
    Ring rings[2];
    Queue ghost;
    uint64_t small_used;
    S3FifoShares shares;
    bool is_returning; /* the key that last missed was a ghost */
};

static bool start(Job *job, Order *s3, const Cache *cache) {
    s3->shares = s3fifo_shares(cache->capacity);
    return rings_start(job, s3->rings, COUNT_OF(s3->rings), cache) &&
           queues_start(job, &s3->ghost, 1, cache);
}

ALWAYS_INLINE void hit(Order *s3, Use use) {
    unsigned mark = cache_mark(use.cache, use.id);
    cache_set_mark(use.cache, use.id, mark + ((mark & COUNTER_BITS) < S3FIFO_COUNTER_MAX));
    if (mark & IN_SMALL)
        s3->small_used += use.growth;
}

ALWAYS_INLINE void miss(Order *s3, Use use) {
    s3->is_returning = cache_mark(use.cache, use.id) == IN_GHOST;
    if (s3->is_returning) {
        queue_remove(&s3->ghost, use.cache, use.id);
        cache_set_mark(use.cache, use.id, 0);
    }
}

ALWAYS_INLINE void remember(Order *s3, Cache *cache, KeyId id) {
    uint64_t size = cache_size_of(cache, id);
    if (size > s3->shares.ghost)
        return;
    while (s3->ghost.used + size > s3->shares.ghost)
        cache_set_mark(cache, queue_take(&s3->ghost, cache), 0);
    cache_set_mark(cache, id, IN_GHOST);
    queue_append(&s3->ghost, cache, id);
}

ALWAYS_INLINE KeyId evict_from_main(Order *s3, Cache *cache) {
    for (;;) {
        KeyId id = ring_take(&s3->rings[MAIN]);
        if (cache_mark(cache, id) == 0)
            return id;
        cache_set_mark(cache, id, cache_mark(cache, id) - 1);
        ring_append(&s3->rings[MAIN], id);
    }
}

ALWAYS_INLINE KeyId evict(Order *s3, Use use) {
    Cache *cache = use.cache;
    Ring *small = &s3->rings[SMALL];
    if (s3fifo_evicts_from_main(&s3->shares, cache->used - s3->small_used, ring_is_empty(small)))
        return evict_from_main(s3, cache);
    while (!ring_is_empty(small)) {
        KeyId id = ring_take(small);
        s3->small_used -= cache_size_of(cache, id);
        if ((cache_mark(cache, id) & COUNTER_BITS) < S3FIFO_PROMOTED_FROM) {
            remember(s3, cache, id);
            return id;
        }
        cache_set_mark(cache, id, 0);
        ring_append(&s3->rings[MAIN], id);
    }
    return evict_from_main(s3, cache);
}

ALWAYS_INLINE void insert(Order *s3, Use use) {
    if (s3fifo_enters_main(&s3->shares, s3->is_returning, s3->small_used)) {
        cache_set_mark(use.cache, use.id, 0);
        ring_append(&s3->rings[MAIN], use.id);
    } else {
        cache_set_mark(use.cache, use.id, IN_SMALL);
        ring_append(&s3->rings[SMALL], use.id);
        s3->small_used += use.size;
    }
}

ALWAYS_INLINE void withdraw(Order *s3, Use use) {
    if (ring_remove(&s3->rings[SMALL], use.id))
        s3->small_used -= cache_size_of(use.cache, use.id);
    else
        ring_remove(&s3->rings[MAIN], use.id);
}

ALWAYS_INLINE void prefetch(const Order *s3, KeyId id) {
    fetch_early(&s3->ghost.links[id]);
}

ALWAYS_INLINE KeyId guess_victim(const Order *s3, const Cache *cache) {
    (void)cache;
    return ring_peek(&s3->rings[SMALL]);
}

static const Ordering ordering = {start,  hit,      miss,     evict,
                                  insert, withdraw, prefetch, guess_victim};

#include "cache/engine.h"

const Policy s3fifo_policy = {"s3fifo", &engine_replayer, .complexity = 7};
