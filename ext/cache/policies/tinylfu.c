/* W-TinyLFU (Einziger, Friedman and Manes, 2017): a key leaving the small LRU window enters the
 * main cache only if it has been more frequent than the key it would displace. In the main cache
 * a hit moves a key from probation to the protected segment. The window does not adapt. */
#include "cache/frequency.h"
#include "cache/segments.h"

enum { WINDOW = 1, PROBATION, PROTECTED };

typedef struct TinyLfu {
    Cache cache;
    Segments segments;
    Frequencies sketch;
    uint64_t window_capacity, protected_capacity;
} TinyLfu;

static bool start(Job *job, void *state) {
    TinyLfu *tiny = state;
    uint64_t main_capacity = tiny->cache.capacity * 99 / 100;
    tiny->window_capacity = tiny->cache.capacity - main_capacity;
    tiny->protected_capacity = main_capacity * 8 / 10;
    return segments_start(job, &tiny->segments, &tiny->cache) &&
           frequencies_start(job, &tiny->sketch, tiny->cache.capacity);
}

ALWAYS_INLINE void leave_window(TinyLfu *tiny) {
    Segments *segments = &tiny->segments;
    KeyId candidate = segment_take(segments, WINDOW);
    if (!cache_has_room(&tiny->cache, 1)) {
        KeyId rival = queue_oldest(&segments->queues[PROBATION]);
        if (segment_length(segments, PROBATION) == 0 ||
            frequency_of(&tiny->sketch, candidate) <= frequency_of(&tiny->sketch, rival)) {
            cache_note_eviction(&tiny->cache, candidate);
            return;
        }
        cache_note_eviction(&tiny->cache, segment_take(segments, PROBATION));
    }
    segment_append(segments, PROBATION, candidate);
}

ALWAYS_INLINE bool serve(void *state, Request request) {
    TinyLfu *tiny = state;
    Segments *segments = &tiny->segments;
    frequency_count(&tiny->sketch, request.id);
    uint8_t found_in = segments->of[request.id];
    if (found_in == NO_SEGMENT) {
        if (segment_length(segments, WINDOW) == tiny->window_capacity)
            leave_window(tiny);
        segment_append(segments, WINDOW, request.id);
        cache_note_insertion(&tiny->cache, request.id, 1);
        return false;
    }
    if (found_in != PROBATION) {
        queue_refresh(&segments->queues[found_in], request.id);
        return true;
    }
    segment_remove(segments, PROBATION, request.id);
    segment_append(segments, PROTECTED, request.id);
    if (segment_length(segments, PROTECTED) > tiny->protected_capacity)
        segment_append(segments, PROBATION, segment_take(segments, PROTECTED));
    return true;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    const TinyLfu *tiny = state;
    segments_prefetch(&tiny->segments, id);
    __builtin_prefetch(frequency_block(&tiny->sketch, frequency_hash(id)));
}

static void replay(void *state, Span span) {
    TinyLfu local = *(TinyLfu *)state;
    cache_replay(&local, span, serve, prefetch);
    *(TinyLfu *)state = local;
}

static KeyId *list_residents(const void *state, uint32_t position, KeyId *out) {
    (void)position;
    return segments_list(&((const TinyLfu *)state)->segments, PROTECTED, out);
}

const Policy tinylfu_policy = {
    .name = "tinylfu",
    .smallest_capacity = 1,
    .state_size = sizeof(TinyLfu),
    .start = start,
    .replay = replay,
    .list_residents = list_residents,
};
