/* S3-FIFO (Yang et al., SOSP 2023, as its authors revised it in 2024): newcomers wait in a small
 * queue, and reach the main one by being hit twice there, or by returning while a ghost queue
 * still remembers them. In the main queue each hit, up to three, buys another round. */
#include "cache/queue.h"
#include "cache/ring.h"

/* A resident's state is RESIDENT plus its counter. */
enum { UNKNOWN, GHOST, RESIDENT, PROMOTED_FROM = RESIDENT + 2, STATE_MAX = RESIDENT + 3 };

typedef struct S3Fifo {
    Cache cache;
    Ring small, main;
    Queue ghost;
    uint64_t small_used, ghost_used;
    uint64_t small_share, ghost_capacity;
    bool has_been_full;
    uint8_t *states; /* by id */
} S3Fifo;

static bool start(Job *job, void *state) {
    S3Fifo *s3 = state;
    s3->small_share = max_u64(s3->cache.capacity / 10, 1);
    s3->ghost_capacity = (uint64_t)((Uint128)s3->cache.capacity * 9 / 10);
    s3->states = memory_allocate(job, s3->cache.trace->keys.count, 1);
    return s3->states && ring_start(job, &s3->small, &s3->cache) &&
           ring_start(job, &s3->main, &s3->cache) && queues_start(job, &s3->ghost, 1, &s3->cache);
}

/* For a key that has just left the ghost queue. */
ALWAYS_INLINE void forget(S3Fifo *s3, KeyId id) {
    s3->states[id] = UNKNOWN;
    s3->ghost_used -= cache_size_of(&s3->cache, id);
}

ALWAYS_INLINE void remember(S3Fifo *s3, KeyId id, uint64_t size) {
    s3->states[id] = UNKNOWN;
    if (size > s3->ghost_capacity)
        return;
    while (s3->ghost_used + size > s3->ghost_capacity)
        forget(s3, queue_take(&s3->ghost));
    s3->states[id] = GHOST;
    s3->ghost_used += size;
    queue_append(&s3->ghost, id);
}

ALWAYS_INLINE void evict_from_main(S3Fifo *s3) {
    KeyId id;
    while (s3->states[id = ring_take(&s3->main)] > RESIDENT) {
        s3->states[id]--;
        ring_append(&s3->main, id);
    }
    s3->states[id] = UNKNOWN;
    cache_note_eviction(&s3->cache, id);
}

/* Frees nothing if every key of the small queue is promoted. */
ALWAYS_INLINE void evict_from_small(S3Fifo *s3) {
    while (!ring_is_empty(&s3->small)) {
        KeyId id = ring_take(&s3->small);
        uint64_t size = cache_size_of(&s3->cache, id);
        s3->small_used -= size;
        if (s3->states[id] < PROMOTED_FROM) {
            cache_note_eviction(&s3->cache, id);
            remember(s3, id, size);
            return;
        }
        s3->states[id] = RESIDENT;
        ring_append(&s3->main, id);
    }
}

ALWAYS_INLINE bool serve(void *state, Request request) {
    S3Fifo *s3 = state;
    Cache *cache = &s3->cache;
    uint8_t found = s3->states[request.id];
    if (found >= RESIDENT) {
        s3->states[request.id] = (uint8_t)(found + (found < STATE_MAX));
        return true;
    }
    if (found == GHOST) {
        queue_remove(&s3->ghost, request.id);
        forget(s3, request.id);
    }
    if (!cache_admits(cache, request.size))
        return false;
    while (!cache_has_room(cache, request.size)) {
        s3->has_been_full = true;
        uint64_t main_used = cache->used - s3->small_used;
        if (main_used > cache->capacity - s3->small_share || ring_is_empty(&s3->small))
            evict_from_main(s3);
        else
            evict_from_small(s3);
    }
    if (found == GHOST || (!s3->has_been_full && s3->small_used >= s3->small_share)) {
        ring_append(&s3->main, request.id);
    } else {
        ring_append(&s3->small, request.id);
        s3->small_used += request.size;
    }
    s3->states[request.id] = RESIDENT;
    cache_note_insertion(cache, request.id, request.size);
    return false;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    const S3Fifo *s3 = state;
    __builtin_prefetch(&s3->states[id]);
    __builtin_prefetch(&s3->ghost.links[id]);
}

static void replay(void *state, Span span) {
    S3Fifo local = *(S3Fifo *)state;
    cache_replay(&local, span, serve, prefetch);
    *(S3Fifo *)state = local;
}

static KeyId *list_residents(const void *state, uint32_t position, KeyId *out) {
    (void)position;
    const S3Fifo *s3 = state;
    return ring_list(s3->main, ring_list(s3->small, out));
}

const Policy s3fifo_policy = {
    .name = "s3fifo",
    .takes_bytes = true,
    .state_size = sizeof(S3Fifo),
    .start = start,
    .replay = replay,
    .list_residents = list_residents,
};
