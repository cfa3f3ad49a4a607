/* What an eviction policy is, and the parts that all of them share.
 *
 * A policy is one file in policies/ and a line in policy.c. Its state is a struct that begins with
 * a Cache and keeps flat arrays indexed by key id. Its heart is a `serve` function for one
 * access, which cache_replay() compiles into a loop with no hashing, allocation or calls. */
#ifndef LRUBLOOM_CACHE_POLICY_H
#define LRUBLOOM_CACHE_POLICY_H

#include "trace/trace.h"

typedef struct Cache {
    const Trace *trace;
    uint64_t capacity;      /* in entries, never more than the trace has keys */
    uint64_t used;          /* in the capacity's unit */
    uint64_t *stored_sizes; /* by id, as of the last insertion; NULL if counting entries */
    uint64_t evictions;
    KeyId first_evicted; /* since it was last set to NO_KEY */
} Cache;

/* The accesses from `begin` up to `end`. Whether each one hit goes to `hits`, from hits[0] on. */
typedef struct Span {
    uint32_t begin, end;
    bool *hits;
} Span;

typedef struct Policy {
    const char *name;
    bool takes_bytes;
    bool needs_future;          /* the trace's `next` */
    uint64_t smallest_capacity; /* below it, lru runs instead */
    size_t state_size;

    /* Sets up the state, which is zeros behind its Cache. */
    bool (*start)(Job *job, void *state);

    /* Spans follow one another from position 0. */
    void (*replay)(void *state, Span span);

    /* Writes the keys resident before the access at `position`, and returns their end. */
    KeyId *(*list_residents)(const void *state, uint32_t position, KeyId *out);
} Policy;

enum { POLICY_COUNT = 11 };

/* The first is lru. */
extern const Policy *const policies[POLICY_COUNT];

/* Whether an object could ever be stored. */
static inline bool cache_admits(const Cache *cache, uint64_t size) {
    return size <= cache->capacity && cache->capacity > 0;
}

static inline bool cache_has_room(const Cache *cache, uint64_t size) {
    return cache->used + size <= cache->capacity;
}

static inline uint64_t cache_size_of(const Cache *cache, KeyId id) {
    return cache->stored_sizes ? cache->stored_sizes[id] : 1;
}

static inline void cache_note_insertion(Cache *cache, KeyId id, uint64_t size) {
    cache->used += size;
    if (cache->stored_sizes)
        cache->stored_sizes[id] = size;
}

static inline void cache_note_eviction(Cache *cache, KeyId id) {
    cache->used -= cache_size_of(cache, id);
    cache->evictions++;
    if (cache->first_evicted == NO_KEY)
        cache->first_evicted = id;
}

typedef struct Request {
    uint32_t position;
    KeyId id;
    uint64_t size; /* 1 if counting entries */
} Request;

/* Serves one request, and says whether it was a hit. */
typedef bool Serve(void *state, Request request);

/* Starts fetching what serving this key will read. */
typedef void Prefetch(const void *state, KeyId id);

/* The replay loop. Pass it a local copy of the state, which can then live in registers. */
ALWAYS_INLINE void cache_replay(void *state, Span span, Serve *serve, Prefetch *prefetch) {
    enum { LOOKAHEAD = 16 };
    const Cache *cache = state;
    const KeyId *ids = cache->trace->ids;
    const int64_t *sizes = cache->trace->sizes;
    const uint32_t count = cache->trace->count;
    for (uint32_t i = span.begin; i < span.end; i++) {
        if (i + LOOKAHEAD < count)
            prefetch(state, ids[i + LOOKAHEAD]);
        uint64_t size = cache->stored_sizes ? (uint64_t)sizes[i] : 1;
        *span.hits++ = serve(state, (Request){i, ids[i], size});
    }
}

#endif
