/* ARC (Megiddo and Modha, FAST 2003): keys seen once live in T1, keys seen again in T2, and the
 * ghosts of each in B1 and B2. A request for a ghost moves T1's target size its list's way. */
#include "cache/containers/segments.h"
#include "cache/order.h"

enum { T1 = 1, T2, B1, B2 };

struct Order {
    Segments lists;
    double target;     /* the paper's p */
    unsigned found_in; /* where the current request's key was */
};

static bool start(Job *job, Order *arc, const Cache *cache) {
    return segments_start(job, &arc->lists, cache);
}

ALWAYS_INLINE void hit(Order *arc, Use use) {
    arc->found_in = segments_resize(&arc->lists, use.cache, use.id, use.growth);
    if (arc->found_in == T2) {
        queue_refresh(&arc->lists.queues[T2], use.id);
        return;
    }
    segments_remove(&arc->lists, use.cache, use.id);
    segment_append(&arc->lists, use.cache, T2, use.id);
}

ALWAYS_INLINE void adapt(Order *arc, double capacity) {
    double b1 = (double)max_u64(segment_used(&arc->lists, B1), 1);
    double b2 = (double)max_u64(segment_used(&arc->lists, B2), 1);
    if (arc->found_in == B1)
        arc->target += b2 > b1 ? b2 / b1 : 1;
    else
        arc->target -= b1 > b2 ? b1 / b2 : 1;
    arc->target = arc->target < 0 ? 0 : arc->target > capacity ? capacity : arc->target;
}

ALWAYS_INLINE void miss(Order *arc, Use use) {
    arc->found_in = cache_mark(use.cache, use.id);
    if (arc->found_in != NO_SEGMENT) {
        adapt(arc, (double)use.cache->capacity);
        segments_remove(&arc->lists, use.cache, use.id);
    }
}

/* Turns a resident into a ghost. */
ALWAYS_INLINE KeyId demote(Order *arc, Cache *cache) {
    Segments *lists = &arc->lists;
    double t1 = (double)segment_used(lists, T1);
    bool t1_is_over = t1 > arc->target ||
                      (t1 == arc->target && arc->found_in == B2 && !segment_is_empty(lists, T1));
    if (t1_is_over || segment_is_empty(lists, T2))
        return segment_pass_on(lists, cache, T1, B1);
    return segment_pass_on(lists, cache, T2, B2);
}

ALWAYS_INLINE KeyId evict(Order *arc, Use use) {
    Segments *lists = &arc->lists;
    Cache *cache = use.cache;
    uint64_t ghosts = segment_used(lists, B1) + segment_used(lists, B2);
    if (arc->found_in != NO_SEGMENT)
        return demote(arc, cache);
    if (segment_used(lists, T1) + segment_used(lists, B1) >= cache->capacity) {
        if (segment_is_empty(lists, B1))
            return segment_take(lists, cache, T1);
        segment_take(lists, cache, B1);
    } else if (cache->used + ghosts >= 2 * cache->capacity && !segment_is_empty(lists, B2)) {
        segment_take(lists, cache, B2);
    }
    return demote(arc, cache);
}

ALWAYS_INLINE void insert(Order *arc, Use use) {
    segment_append(&arc->lists, use.cache, arc->found_in == NO_SEGMENT ? T1 : T2, use.id);
}

ALWAYS_INLINE void withdraw(Order *arc, Use use) {
    segments_remove(&arc->lists, use.cache, use.id);
}

ALWAYS_INLINE void prefetch(const Order *arc, KeyId id) {
    segments_prefetch(&arc->lists, id);
}

ALWAYS_INLINE void prefetch_further(const Order *arc, KeyId id) {
    segments_prefetch_neighbours(&arc->lists, id);
}

static const Ordering ordering = {start,  hit,      miss,     evict,
                                  insert, withdraw, prefetch, .prefetch_further = prefetch_further};

#include "cache/engine.h"

const Policy arc_policy = {"arc", &engine_replayer, .complexity = 8};
