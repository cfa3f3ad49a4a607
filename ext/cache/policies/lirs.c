/* LIRS (Jiang and Zhang, SIGMETRICS 2002): a key turns hot by returning sooner than the stalest hot
 * key has. Hot keys fill nearly all the cache, and cold ones pass through a short queue.
 *
 * The paper's recency stack is never built. Its bottom is the stalest hot key's last request, and
 * it holds exactly the keys requested since, so the trace and one bit for each row replace it. */
#include "cache/containers/bitmap.h"
#include "cache/containers/queue.h"
#include "cache/order.h"

enum { COLD, HOT };

struct Order {
    uint32_t *after_last; /* by id: one past the position of its last use, or 0 if forgotten */
    uint64_t *hot_marks;  /* a bit for each position: the last use of a hot key */
    uint32_t bottom;      /* the first such position, or NEVER */
    uint32_t hot_count;
    uint64_t hot_used, hot_capacity;
    Queue cold;
    KeyId previous; /* the key used last */
};

static bool start(Job *job, Order *lirs, const Cache *cache) {
    const Trace *trace = cache->trace;
    lirs->hot_capacity = cache->capacity - max_u64(cache->capacity / 100, 2);
    lirs->bottom = NEVER;
    lirs->after_last = memory_allocate(job, trace->keys.count, sizeof *lirs->after_last);
    lirs->hot_marks = bitmap_allocate(job, trace->count);
    return job_ok(job) && queues_start(job, &lirs->cold, 1, cache);
}

/* Clears a hot key's bit, and moves the bottom up if it was there. A later bit must be set. */
ALWAYS_INLINE void unmark_and_prune(Order *lirs, uint32_t position) {
    bitmap_clear(lirs->hot_marks, position);
    if (position == lirs->bottom)
        lirs->bottom = bitmap_find(lirs->hot_marks, position);
}

ALWAYS_INLINE void leave_hot(Order *lirs, Cache *cache, KeyId id, uint32_t position) {
    lirs->hot_used -= cache_size_of(cache, id);
    if (--lirs->hot_count == 0)
        lirs->bottom = NEVER;
    unmark_and_prune(lirs, position);
}

ALWAYS_INLINE void append_cold(Order *lirs, Cache *cache, KeyId id) {
    cache_set_mark(cache, id, COLD);
    queue_append(&lirs->cold, cache, id);
}

ALWAYS_INLINE void cool_stalest(Order *lirs, Cache *cache) {
    KeyId id = cache->trace->ids[lirs->bottom];
    leave_hot(lirs, cache, id, lirs->bottom);
    append_cold(lirs, cache, id);
}

ALWAYS_INLINE void cool_overflow(Order *lirs, Cache *cache) {
    while (lirs->hot_used > lirs->hot_capacity)
        cool_stalest(lirs, cache);
}

/* Puts a key that is in no queue on top of the stack. It turns hot if it was in the stack. */
ALWAYS_INLINE void push(Order *lirs, Use use, bool is_hot_anyway) {
    bool was_in_stack = lirs->after_last[use.id] > lirs->bottom;
    lirs->after_last[use.id] = use.position + 1;
    lirs->previous = use.id;
    if (!was_in_stack && !is_hot_anyway) {
        append_cold(lirs, use.cache, use.id);
        return;
    }
    cache_set_mark(use.cache, use.id, HOT);
    bitmap_set(lirs->hot_marks, use.position);
    if (lirs->hot_count++ == 0)
        lirs->bottom = use.position;
    lirs->hot_used += use.size;
    cool_overflow(lirs, use.cache);
}

ALWAYS_INLINE void hit(Order *lirs, Use use) {
    if (cache_mark(use.cache, use.id) == HOT) {
        bitmap_set(lirs->hot_marks, use.position);
        unmark_and_prune(lirs, lirs->after_last[use.id] - 1);
        lirs->after_last[use.id] = use.position + 1;
        lirs->previous = use.id;
        lirs->hot_used += use.growth;
        if (use.growth != 0)
            cool_overflow(lirs, use.cache);
        return;
    }
    lirs->cold.used += use.growth;
    if (use.id != lirs->previous) { /* an immediate repeat changes nothing */
        queue_remove(&lirs->cold, use.cache, use.id);
        push(lirs, use, false);
    }
}

ALWAYS_INLINE KeyId evict(Order *lirs, Use use) {
    if (queue_is_empty(&lirs->cold))
        cool_stalest(lirs, use.cache);
    return queue_take(&lirs->cold, use.cache);
}

ALWAYS_INLINE void insert(Order *lirs, Use use) {
    push(lirs, use, lirs->hot_used + use.size <= lirs->hot_capacity);
}

ALWAYS_INLINE void withdraw(Order *lirs, Use use) {
    if (cache_mark(use.cache, use.id) == HOT)
        leave_hot(lirs, use.cache, use.id, lirs->after_last[use.id] - 1);
    else
        queue_remove(&lirs->cold, use.cache, use.id);
    lirs->after_last[use.id] = 0;
}

ALWAYS_INLINE void prefetch(const Order *lirs, KeyId id) {
    fetch_early(&lirs->after_last[id]);
    fetch_early(&lirs->cold.links[id]);
}

static const Ordering ordering = {
    start, .hit = hit, .evict = evict, .insert = insert, .remove = withdraw, .prefetch = prefetch};

#include "cache/engine.h"

const Policy lirs_policy = {"lirs", &engine_replayer, .smallest_capacity = 3, .complexity = 9};
