/* LRU: evict the key whose last request is oldest.
 *
 * The trace itself is the queue. The residents are the accesses from `oldest` on that no later
 * access to the same key has superseded, so a hit sets one bit and moves nothing. */
#include "cache/bitmap.h"
#include "cache/policy.h"

typedef struct Lru {
    Cache cache;
    uint32_t *after_last; /* by id: one past the position at which it was last stored or hit */
    uint64_t *superseded; /* a bit for each position */
    uint32_t oldest;
} Lru;

static bool start(Job *job, void *state) {
    Lru *lru = state;
    const Trace *trace = lru->cache.trace;
    lru->after_last = memory_allocate(job, trace->keys.count, sizeof *lru->after_last);
    lru->superseded = bitmap_allocate(job, trace->count);
    return job_ok(job);
}

static inline uint32_t next_current(const Lru *lru, uint32_t position) {
    return bitmap_find(lru->superseded, position, false);
}

ALWAYS_INLINE bool serve(void *state, Request request) {
    Lru *lru = state;
    uint32_t after_last = lru->after_last[request.id];
    if (after_last > lru->oldest) {
        bitmap_set(lru->superseded, after_last - 1);
        lru->after_last[request.id] = request.position + 1;
        return true;
    }
    if (!cache_admits(&lru->cache, request.size)) {
        bitmap_set(lru->superseded, request.position);
        return false;
    }
    while (!cache_has_room(&lru->cache, request.size)) {
        uint32_t victim = next_current(lru, lru->oldest);
        cache_note_eviction(&lru->cache, lru->cache.trace->ids[victim]);
        lru->oldest = victim + 1;
    }
    lru->after_last[request.id] = request.position + 1;
    cache_note_insertion(&lru->cache, request.id, request.size);
    return false;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    __builtin_prefetch(&((const Lru *)state)->after_last[id]);
}

static void replay(void *state, Span span) {
    Lru local = *(Lru *)state;
    cache_replay(&local, span, serve, prefetch);
    *(Lru *)state = local;
}

static KeyId *list_residents(const void *state, uint32_t position, KeyId *out) {
    const Lru *lru = state;
    for (uint32_t i = next_current(lru, lru->oldest); i < position; i = next_current(lru, i + 1))
        *out++ = lru->cache.trace->ids[i];
    return out;
}

const Policy lru_policy = {
    .name = "lru",
    .takes_bytes = true,
    .state_size = sizeof(Lru),
    .start = start,
    .replay = replay,
    .list_residents = list_residents,
};
