/* 2Q (Johnson and Shasha, VLDB 1994): newcomers pass through the FIFO In and are remembered in
 * Out. Only a key that returns while it is remembered enters the LRU queue Hot. */
#include "cache/segments.h"

enum { IN = 1, HOT, OUT };

typedef struct TwoQueue {
    Cache cache;
    Segments segments;
} TwoQueue;

static bool start(Job *job, void *state) {
    TwoQueue *two = state;
    return segments_start(job, &two->segments, &two->cache);
}

ALWAYS_INLINE void evict(TwoQueue *two) {
    Segments *segments = &two->segments;
    uint64_t in_share = two->cache.capacity / 4;
    uint64_t out_capacity = two->cache.capacity / 2;
    if (segment_length(segments, IN) <= in_share && segment_length(segments, HOT) > 0) {
        cache_note_eviction(&two->cache, segment_take(segments, HOT));
        return;
    }
    KeyId victim = segment_take(segments, IN);
    cache_note_eviction(&two->cache, victim);
    segment_append(segments, OUT, victim);
    if (segment_length(segments, OUT) > out_capacity)
        segment_take(segments, OUT);
}

ALWAYS_INLINE bool serve(void *state, Request request) {
    TwoQueue *two = state;
    Segments *segments = &two->segments;
    uint8_t found_in = segments->of[request.id];
    if (found_in == HOT)
        queue_refresh(&segments->queues[HOT], request.id);
    if (found_in == HOT || found_in == IN)
        return true;
    if (found_in == OUT)
        segment_remove(segments, OUT, request.id);
    if (!cache_has_room(&two->cache, 1))
        evict(two);
    segment_append(segments, found_in == OUT ? HOT : IN, request.id);
    cache_note_insertion(&two->cache, request.id, 1);
    return false;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    segments_prefetch(&((const TwoQueue *)state)->segments, id);
}

static void replay(void *state, Span span) {
    TwoQueue local = *(TwoQueue *)state;
    cache_replay(&local, span, serve, prefetch);
    *(TwoQueue *)state = local;
}

static KeyId *list_residents(const void *state, uint32_t position, KeyId *out) {
    (void)position;
    return segments_list(&((const TwoQueue *)state)->segments, HOT, out);
}

const Policy two_queue_policy = {
    .name = "2q",
    .smallest_capacity = 1,
    .state_size = sizeof(TwoQueue),
    .start = start,
    .replay = replay,
    .list_residents = list_residents,
};
