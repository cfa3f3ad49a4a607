/* W-TinyLFU (Einziger, Friedman and Manes, 2017): a key leaving the small LRU window enters the
 * main cache only if it has been more frequent than the key it would displace. In the main cache
 * a hit moves a key from probation to the protected segment. The window does not adapt. */
#include "cache/containers/frequency.h"
#include "cache/containers/segments.h"
#include "cache/order.h"

enum { WINDOW = 1, PROBATION, PROTECTED };

struct Order {
    Segments segments;
    Frequencies sketch;
    uint64_t window_capacity, main_capacity, protected_capacity;
};

/* How many objects of the mean size the cache holds. */
static uint64_t typical_entries(const Cache *cache) {
    const Trace *trace = cache->trace;
    if (!cache->in_bytes)
        return cache->capacity;
    uint64_t rows = 0;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < trace->count; i++) {
        bool is_object = trace_op_at(trace, i) == OP_GET || trace_op_at(trace, i) == OP_SET;
        rows += is_object;
        bytes += is_object ? (uint64_t)trace->sizes[i] : 0;
    }
    Uint128 entries = (Uint128)cache->capacity * rows / max_u64(bytes, 1);
    return entries < trace->keys.count ? (uint64_t)entries : trace->keys.count;
}

static bool start(Job *job, Order *tiny, const Cache *cache) {
    tiny->main_capacity = (uint64_t)((Uint128)cache->capacity * 99 / 100);
    tiny->window_capacity = cache->capacity - tiny->main_capacity;
    tiny->protected_capacity = (uint64_t)((Uint128)tiny->main_capacity * 8 / 10);
    return segments_start(job, &tiny->segments, cache) &&
           frequencies_start(job, &tiny->sketch, max_u64(typical_entries(cache), 1), cache->scale);
}

ALWAYS_INLINE void miss(Order *tiny, Use use) {
    frequency_count(&tiny->sketch, use.id);
}

ALWAYS_INLINE void hit(Order *tiny, Use use) {
    Segments *segments = &tiny->segments;
    frequency_count(&tiny->sketch, use.id);
    unsigned found_in = segments_resize(segments, use.cache, use.id, use.growth);
    if (found_in == PROBATION) {
        segments_remove(segments, use.cache, use.id);
        segment_append(segments, use.cache, PROTECTED, use.id);
    } else {
        queue_refresh(&segments->queues[found_in], use.id);
        if (use.growth == 0)
            return;
    }
    while (segment_used(segments, PROTECTED) > tiny->protected_capacity)
        segment_pass_on(segments, use.cache, PROTECTED, PROBATION);
}

/* The key that the newcomer pushes out of the window and that the main cache has no room for. */
ALWAYS_INLINE KeyId find_candidate(Order *tiny, Use use) {
    Segments *segments = &tiny->segments;
    while (segment_used(segments, WINDOW) + use.size > tiny->window_capacity &&
           !segment_is_empty(segments, WINDOW)) {
        KeyId oldest = segment_oldest(segments, WINDOW);
        uint64_t main_used = use.cache->used - segment_used(segments, WINDOW);
        if (main_used + cache_size_of(use.cache, oldest) > tiny->main_capacity)
            return oldest;
        segment_pass_on(segments, use.cache, WINDOW, PROBATION);
    }
    return NO_KEY;
}

/* A candidate that wins stays in the window, to meet the next rival if more room is needed. */
ALWAYS_INLINE KeyId evict(Order *tiny, Use use) {
    Segments *segments = &tiny->segments;
    KeyId candidate = find_candidate(tiny, use);
    unsigned rivals = segment_is_empty(segments, PROBATION) ? PROTECTED : PROBATION;
    if (segment_is_empty(segments, rivals) ||
        (candidate != NO_KEY && frequency_of(&tiny->sketch, candidate) <=
                                    frequency_of(&tiny->sketch, segment_oldest(segments, rivals))))
        return segment_take(segments, use.cache, WINDOW);
    return segment_take(segments, use.cache, rivals);
}

/* A newcomer larger than the window stays there alone, so that it is a candidate in its turn. */
ALWAYS_INLINE void insert(Order *tiny, Use use) {
    Segments *segments = &tiny->segments;
    while (segment_used(segments, WINDOW) + use.size > tiny->window_capacity &&
           !segment_is_empty(segments, WINDOW))
        segment_pass_on(segments, use.cache, WINDOW, PROBATION);
    segment_append(segments, use.cache, WINDOW, use.id);
}

ALWAYS_INLINE void withdraw(Order *tiny, Use use) {
    segments_remove(&tiny->segments, use.cache, use.id);
}

ALWAYS_INLINE void prefetch(const Order *tiny, KeyId id) {
    segments_prefetch(&tiny->segments, id);
    fetch_early(frequency_block(&tiny->sketch, frequency_hash(id)));
}

static const Ordering ordering = {start, hit, miss, evict, insert, withdraw, prefetch};

#include "cache/engine.h"

const Policy tinylfu_policy = {"tinylfu", &engine_replayer, .complexity = 10};
