/* 2Q (Johnson and Shasha, VLDB 1994): newcomers pass through the FIFO In and are remembered in
 * Out. Only a key that returns while it is remembered enters the LRU queue Hot. */
#include "cache/containers/segments.h"
#include "cache/order.h"

enum { IN = 1, HOT, OUT };

struct Order {
    Segments segments;
    uint64_t in_share, out_capacity;
    bool is_returning; /* the key that last missed was in Out */
};

static bool start(Job *job, Order *two, const Cache *cache) {
    two->in_share = cache->capacity / 4;
    two->out_capacity = cache->capacity / 2;
    return segments_start(job, &two->segments, cache);
}

ALWAYS_INLINE void hit(Order *two, Use use) {
    if (segments_resize(&two->segments, use.cache, use.id, use.growth) == HOT)
        queue_refresh(&two->segments.queues[HOT], use.id);
}

ALWAYS_INLINE void miss(Order *two, Use use) {
    two->is_returning = cache_mark(use.cache, use.id) == OUT;
    if (two->is_returning)
        segments_remove(&two->segments, use.cache, use.id);
}

ALWAYS_INLINE KeyId evict(Order *two, Use use) {
    Segments *segments = &two->segments;
    if (segment_used(segments, IN) <= two->in_share && !segment_is_empty(segments, HOT))
        return segment_take(segments, use.cache, HOT);
    KeyId victim = segment_take(segments, use.cache, IN);
    if (max_u64(cache_size_of(use.cache, victim), 1) <= two->out_capacity)
        segment_append(segments, use.cache, OUT, victim);
    while (segment_used(segments, OUT) > two->out_capacity)
        segment_take(segments, use.cache, OUT);
    return victim;
}

ALWAYS_INLINE void insert(Order *two, Use use) {
    segment_append(&two->segments, use.cache, two->is_returning ? HOT : IN, use.id);
}

ALWAYS_INLINE void withdraw(Order *two, Use use) {
    segments_remove(&two->segments, use.cache, use.id);
}

ALWAYS_INLINE void prefetch(const Order *two, KeyId id) {
    segments_prefetch(&two->segments, id);
}

ALWAYS_INLINE void prefetch_further(const Order *two, KeyId id) {
    segments_prefetch_neighbours(&two->segments, id);
}

static const Ordering ordering = {start,  hit,      miss,     evict,
                                  insert, withdraw, prefetch, .prefetch_further = prefetch_further};

#include "cache/engine.h"

const Policy two_queue_policy = {"2q", &engine_replayer, .complexity = 6};
