/* Belady's optimal rule: evict the key whose next request is furthest away.
 *
 * A resident is a bit at the position of its next request, so a request hits if its own bit is set,
 * and the victim is the highest bit. Each level above the first has a bit for each word below that
 * is not zero. Bits in the past need no clearing, since some bit in the future is always higher. */
#include "cache/bitmap.h"
#include "cache/ring.h"

enum { LEVELS_MAX = 6 }; /* 64^6 positions */

typedef struct Optimal {
    Cache cache;
    uint64_t *levels[LEVELS_MAX];
    int level_count;
    Ring finished; /* residents that will never be requested again */
} Optimal;

static bool start(Job *job, void *state) {
    Optimal *optimal = state;
    uint64_t highest = optimal->cache.trace->count;
    do {
        optimal->levels[optimal->level_count++] = bitmap_allocate(job, highest);
        highest /= 64;
    } while (highest > 0);
    return job_ok(job) && ring_start(job, &optimal->finished, &optimal->cache);
}

ALWAYS_INLINE void await(Optimal *optimal, uint32_t position) {
    for (int level = 0; level < optimal->level_count; level++, position /= 64)
        bitmap_set(optimal->levels[level], position);
}

ALWAYS_INLINE uint32_t take_furthest(Optimal *optimal) {
    uint32_t furthest = 0;
    for (int level = optimal->level_count; level-- > 0;)
        furthest = furthest * 64 + 63 - (uint32_t)__builtin_clzll(optimal->levels[level][furthest]);
    uint64_t has_emptied = 1;
    uint32_t bit = furthest;
    for (int level = 0; level < optimal->level_count; level++, bit /= 64) {
        uint64_t *word = &optimal->levels[level][bit / 64];
        *word ^= has_emptied << bit % 64;
        has_emptied = *word == 0;
    }
    return furthest;
}

ALWAYS_INLINE bool serve(void *state, Request request) {
    Optimal *optimal = state;
    const Trace *trace = optimal->cache.trace;
    bool is_hit = bitmap_has(optimal->levels[0], request.position);
    if (!is_hit) {
        if (!cache_has_room(&optimal->cache, 1))
            cache_note_eviction(&optimal->cache, ring_is_empty(&optimal->finished)
                                                     ? trace->ids[take_furthest(optimal)]
                                                     : ring_take(&optimal->finished));
        cache_note_insertion(&optimal->cache, request.id, 1);
    }
    if (trace->next[request.position] == NEVER)
        ring_append(&optimal->finished, request.id);
    else
        await(optimal, trace->next[request.position]);
    return is_hit;
}

/* Nothing here is indexed by id. */
ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    (void)state, (void)id;
}

static void replay(void *state, Span span) {
    Optimal local = *(Optimal *)state;
    cache_replay(&local, span, serve, prefetch);
    *(Optimal *)state = local;
}

static KeyId *list_residents(const void *state, uint32_t position, KeyId *out) {
    const Optimal *optimal = state;
    const Trace *trace = optimal->cache.trace;
    out = ring_list(optimal->finished, out);
    for (uint32_t i = trace->count; i-- > position;)
        if (bitmap_has(optimal->levels[0], i))
            *out++ = trace->ids[i];
    return out;
}

const Policy optimal_policy = {
    .name = "optimal",
    .needs_future = true,
    .smallest_capacity = 1,
    .state_size = sizeof(Optimal),
    .start = start,
    .replay = replay,
    .list_residents = list_residents,
};
