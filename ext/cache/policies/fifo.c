/* FIFO: evict the key that was inserted first. A hit changes nothing. */
#include "cache/ring.h"

typedef struct Fifo {
    Cache cache;
    Ring queue;
    bool *is_resident; /* by id */
} Fifo;

static bool start(Job *job, void *state) {
    Fifo *fifo = state;
    fifo->is_resident = memory_allocate(job, fifo->cache.trace->keys.count, sizeof(bool));
    return fifo->is_resident && ring_start(job, &fifo->queue, &fifo->cache);
}

ALWAYS_INLINE bool serve(void *state, Request request) {
    Fifo *fifo = state;
    if (fifo->is_resident[request.id])
        return true;
    if (!cache_admits(&fifo->cache, request.size))
        return false;
    while (!cache_has_room(&fifo->cache, request.size)) {
        KeyId victim = ring_take(&fifo->queue);
        fifo->is_resident[victim] = false;
        cache_note_eviction(&fifo->cache, victim);
    }
    fifo->is_resident[request.id] = true;
    ring_append(&fifo->queue, request.id);
    cache_note_insertion(&fifo->cache, request.id, request.size);
    return false;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    __builtin_prefetch(&((const Fifo *)state)->is_resident[id]);
}

static void replay(void *state, Span span) {
    Fifo local = *(Fifo *)state;
    cache_replay(&local, span, serve, prefetch);
    *(Fifo *)state = local;
}

static KeyId *list_residents(const void *state, uint32_t position, KeyId *out) {
    (void)position;
    return ring_list(((const Fifo *)state)->queue, out);
}

const Policy fifo_policy = {
    .name = "fifo",
    .takes_bytes = true,
    .state_size = sizeof(Fifo),
    .start = start,
    .replay = replay,
    .list_residents = list_residents,
};
