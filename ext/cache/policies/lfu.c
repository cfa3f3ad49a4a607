/* LFU: evict the key with the fewest requests since it was inserted, and among equals the one
 * whose last request is oldest. There is a list for each count. */
#include "cache/queue.h"

typedef struct Lfu {
    Cache cache;
    Link *links;
    uint32_t *counts; /* by id; 0 if not resident */
    KeyId anchors;    /* the list for a count is anchored at anchors + count */
    uint32_t highest; /* the lists up to this count have been started */
    uint32_t ceiling; /* counting past this could change no eviction */
} Lfu;

static bool start(Job *job, void *state) {
    Lfu *lfu = state;
    const Trace *trace = lfu->cache.trace;
    /* The residents' counts add up to at most the accesses, so a full cache always holds a key
     * below the first bound. No key can pass the second. */
    lfu->ceiling = (uint32_t)min_u64(trace->count / lfu->cache.capacity + 1,
                                     trace->count - trace->keys.count + 1);
    lfu->anchors = trace->keys.count;
    lfu->counts = memory_allocate(job, trace->keys.count, sizeof *lfu->counts);
    lfu->links = links_allocate(job, &lfu->cache, lfu->ceiling + 1);
    return job_ok(job);
}

ALWAYS_INLINE void set_count(Lfu *lfu, KeyId id, uint32_t count) {
    if (count > lfu->highest)
        links_start_anchor(lfu->links, lfu->anchors + ++lfu->highest);
    lfu->counts[id] = count;
    links_append(lfu->links, lfu->anchors + count, id);
}

/* The search is no longer than the victim's count, so its hits have paid for it. */
ALWAYS_INLINE void evict(Lfu *lfu) {
    KeyId anchor = lfu->anchors + 1;
    while (lfu->links[anchor].newer == anchor)
        anchor++;
    KeyId victim = lfu->links[anchor].newer;
    links_remove(lfu->links, victim);
    lfu->counts[victim] = 0;
    cache_note_eviction(&lfu->cache, victim);
}

ALWAYS_INLINE bool serve(void *state, Request request) {
    Lfu *lfu = state;
    uint32_t count = lfu->counts[request.id];
    if (count == lfu->ceiling)
        return true;
    if (count > 0) {
        links_remove(lfu->links, request.id);
    } else {
        if (!cache_has_room(&lfu->cache, 1))
            evict(lfu);
        cache_note_insertion(&lfu->cache, request.id, 1);
    }
    set_count(lfu, request.id, count + 1);
    return count > 0;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    const Lfu *lfu = state;
    __builtin_prefetch(&lfu->counts[id]);
    __builtin_prefetch(&lfu->links[id]);
}

static void replay(void *state, Span span) {
    Lfu local = *(Lfu *)state;
    cache_replay(&local, span, serve, prefetch);
    *(Lfu *)state = local;
}

static KeyId *list_residents(const void *state, uint32_t position, KeyId *out) {
    (void)position;
    const Lfu *lfu = state;
    for (uint32_t count = 1; count <= lfu->highest; count++)
        out = links_list(lfu->links, lfu->anchors + count, out);
    return out;
}

const Policy lfu_policy = {
    .name = "lfu",
    .smallest_capacity = 1,
    .state_size = sizeof(Lfu),
    .start = start,
    .replay = replay,
    .list_residents = list_residents,
};
