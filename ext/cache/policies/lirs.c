/* LIRS (Jiang and Zhang, SIGMETRICS 2002): a key turns hot by returning sooner than the stalest hot
 * key has. Hot keys fill nearly all the cache, and cold ones pass through a short queue.
 *
 * The paper's recency stack is never built. Its bottom is the stalest hot key's last access, and
 * it holds exactly the keys requested since, so the trace and a bit for each access stand in. */
#include "cache/bitmap.h"
#include "cache/queue.h"

enum { GONE, COLD, HOT };

typedef struct Lirs {
    Cache cache;
    uint8_t *states;      /* by id */
    uint32_t *after_last; /* by id: one past the position of its last access */
    uint64_t *hot_marks;  /* a bit for each position: the last access of a hot key */
    uint32_t bottom;      /* the first such position */
    uint64_t hot_room;    /* hot slots not yet taken */
    Queue cold;
    uint64_t cold_capacity;
} Lirs;

static bool start(Job *job, void *state) {
    Lirs *lirs = state;
    const Trace *trace = lirs->cache.trace;
    lirs->cold_capacity = max_u64(lirs->cache.capacity / 100, 2);
    lirs->hot_room = lirs->cache.capacity - lirs->cold_capacity;
    lirs->states = memory_allocate(job, trace->keys.count, 1);
    lirs->after_last = memory_allocate(job, trace->keys.count, sizeof *lirs->after_last);
    lirs->hot_marks = bitmap_allocate(job, trace->count);
    return job_ok(job) && queues_start(job, &lirs->cold, 1, &lirs->cache);
}

static inline void unmark_and_prune(Lirs *lirs, uint32_t position) {
    bitmap_clear(lirs->hot_marks, position);
    if (position == lirs->bottom)
        lirs->bottom = bitmap_find(lirs->hot_marks, position, true);
}

ALWAYS_INLINE void append_cold(Lirs *lirs, KeyId id) {
    if (lirs->cold.length == lirs->cold_capacity) {
        KeyId victim = queue_take(&lirs->cold);
        lirs->states[victim] = GONE;
        cache_note_eviction(&lirs->cache, victim);
    }
    lirs->states[id] = COLD;
    queue_append(&lirs->cold, id);
}

ALWAYS_INLINE bool serve(void *state, Request request) {
    Lirs *lirs = state;
    uint8_t found = lirs->states[request.id];
    uint32_t after_last = lirs->after_last[request.id];
    lirs->after_last[request.id] = request.position + 1;
    if (found == HOT) {
        bitmap_set(lirs->hot_marks, request.position);
        unmark_and_prune(lirs, after_last - 1);
        return true;
    }
    if (found == COLD) {
        if (after_last == request.position)
            return true; /* an immediate repeat changes nothing */
        queue_remove(&lirs->cold, request.id);
    } else {
        cache_note_insertion(&lirs->cache, request.id, 1);
    }
    if (lirs->hot_room == 0 && after_last <= lirs->bottom) {
        append_cold(lirs, request.id);
        return found == COLD;
    }
    lirs->states[request.id] = HOT;
    bitmap_set(lirs->hot_marks, request.position);
    if (lirs->hot_room > 0) {
        lirs->hot_room--;
    } else {
        append_cold(lirs, lirs->cache.trace->ids[lirs->bottom]);
        unmark_and_prune(lirs, lirs->bottom);
    }
    return found == COLD;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    const Lirs *lirs = state;
    __builtin_prefetch(&lirs->states[id]);
    __builtin_prefetch(&lirs->after_last[id]);
}

static void replay(void *state, Span span) {
    Lirs local = *(Lirs *)state;
    cache_replay(&local, span, serve, prefetch);
    *(Lirs *)state = local;
}

static KeyId *list_residents(const void *state, uint32_t position, KeyId *out) {
    const Lirs *lirs = state;
    out = queue_list(&lirs->cold, out);
    for (uint32_t i = lirs->bottom; i < position; i++)
        if (bitmap_has(lirs->hot_marks, i))
            *out++ = lirs->cache.trace->ids[i];
    return out;
}

const Policy lirs_policy = {
    .name = "lirs",
    .smallest_capacity = 3,
    .state_size = sizeof(Lirs),
    .start = start,
    .replay = replay,
    .list_residents = list_residents,
};
