/* SIEVE (Zhang et al., NSDI 2024): a hand moves from the oldest key to the newest, clearing the
 * marks that hits have set and evicting the unmarked. Survivors stay where they are.
 *
 * The queue is kept as two rings, cut at the hand, so nothing is ever removed from a middle. */
#include "cache/ring.h"

enum { GONE, UNMARKED, MARKED };

typedef struct Sieve {
    Cache cache;
    Ring passed;    /* from the oldest key up to the hand */
    Ring ahead;     /* from the hand to the newest key */
    uint8_t *marks; /* by id */
} Sieve;

static bool start(Job *job, void *state) {
    Sieve *sieve = state;
    sieve->marks = memory_allocate(job, sieve->cache.trace->keys.count, 1);
    return sieve->marks && ring_start(job, &sieve->passed, &sieve->cache) &&
           ring_start(job, &sieve->ahead, &sieve->cache);
}

ALWAYS_INLINE void move_hand(Sieve *sieve) {
    KeyId id = ring_take(&sieve->ahead);
    if (--sieve->marks[id] == GONE)
        cache_note_eviction(&sieve->cache, id);
    else
        ring_append(&sieve->passed, id);
    if (ring_is_empty(&sieve->ahead)) {
        Ring empty = sieve->ahead;
        sieve->ahead = sieve->passed;
        sieve->passed = empty;
    }
}

ALWAYS_INLINE bool serve(void *state, Request request) {
    Sieve *sieve = state;
    if (sieve->marks[request.id] != GONE) {
        sieve->marks[request.id] = MARKED;
        return true;
    }
    if (!cache_admits(&sieve->cache, request.size))
        return false;
    while (!cache_has_room(&sieve->cache, request.size))
        move_hand(sieve);
    sieve->marks[request.id] = UNMARKED;
    ring_append(&sieve->ahead, request.id);
    cache_note_insertion(&sieve->cache, request.id, request.size);
    return false;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    __builtin_prefetch(&((const Sieve *)state)->marks[id]);
}

static void replay(void *state, Span span) {
    Sieve local = *(Sieve *)state;
    cache_replay(&local, span, serve, prefetch);
    *(Sieve *)state = local;
}

static KeyId *list_residents(const void *state, uint32_t position, KeyId *out) {
    (void)position;
    const Sieve *sieve = state;
    return ring_list(sieve->ahead, ring_list(sieve->passed, out));
}

const Policy sieve_policy = {
    .name = "sieve",
    .takes_bytes = true,
    .state_size = sizeof(Sieve),
    .start = start,
    .replay = replay,
    .list_residents = list_residents,
};
