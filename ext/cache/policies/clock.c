/* CLOCK: FIFO with a second chance. A hit marks the key, and a marked key that comes up for
 * eviction loses its mark and rejoins the queue. */
#include "cache/ring.h"

enum { GONE, UNMARKED, MARKED };

typedef struct Clock {
    Cache cache;
    Ring queue;
    uint8_t *marks; /* by id */
} Clock;

static bool start(Job *job, void *state) {
    Clock *clock = state;
    clock->marks = memory_allocate(job, clock->cache.trace->keys.count, 1);
    return clock->marks && ring_start(job, &clock->queue, &clock->cache);
}

ALWAYS_INLINE bool serve(void *state, Request request) {
    Clock *clock = state;
    if (clock->marks[request.id] != GONE) {
        clock->marks[request.id] = MARKED;
        return true;
    }
    if (!cache_admits(&clock->cache, request.size))
        return false;
    while (!cache_has_room(&clock->cache, request.size)) {
        KeyId oldest = ring_take(&clock->queue);
        if (--clock->marks[oldest] == GONE)
            cache_note_eviction(&clock->cache, oldest);
        else
            ring_append(&clock->queue, oldest);
    }
    clock->marks[request.id] = UNMARKED;
    ring_append(&clock->queue, request.id);
    cache_note_insertion(&clock->cache, request.id, request.size);
    return false;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    __builtin_prefetch(&((const Clock *)state)->marks[id]);
}

static void replay(void *state, Span span) {
    Clock local = *(Clock *)state;
    cache_replay(&local, span, serve, prefetch);
    *(Clock *)state = local;
}

static KeyId *list_residents(const void *state, uint32_t position, KeyId *out) {
    (void)position;
    return ring_list(((const Clock *)state)->queue, out);
}

const Policy clock_policy = {
    .name = "clock",
    .takes_bytes = true,
    .state_size = sizeof(Clock),
    .start = start,
    .replay = replay,
    .list_residents = list_residents,
};
