/* The state of one cache: which keys it holds, why it lacks the others, and its counts.
 *
 * The engine (engine.h) updates it for an eviction policy. A server's model decides for itself what
 * to store and remove, and updates it through the same calls. */
#ifndef LRUBLOOM_CACHE_CACHE_H
#define LRUBLOOM_CACHE_CACHE_H

#include "cache/description.h"
#include "trace/trace.h"

/* What a row found. Those before OUTCOME_HIT are the causes of a miss. */
typedef enum Outcome {
    OUTCOME_FIRST,   /* the key was never offered to the cache */
    OUTCOME_EVICTED, /* these three say how it last left */
    OUTCOME_EXPIRED,
    OUTCOME_DELETED,
    OUTCOME_REFUSED, /* by admission or size */
    OUTCOME_PASS,
    OUTCOME_HIT,
    OUTCOME_WRITE, /* the row is a set or a delete, and no read */
} Outcome;

enum { CAUSE_COUNT = OUTCOME_HIT };
static const char *const cause_names[CAUSE_COUNT] = {"first",   "evicted", "expired",
                                                     "deleted", "refused", "pass"};

/* One byte, so that a request costs one cache miss for the engine and most policies together. */
typedef struct KeyState {
    uint8_t mark : 4;    /* the policy's own; it starts at 0 and outlasts the key's stay */
    uint8_t expires : 1; /* the engine has a timer for it */
    uint8_t outcome : 3; /* what a get would find now */
} KeyState;

typedef struct Counts {
    uint64_t evictions, expirations;
    uint64_t bytes_written; /* meaningless unless every row has a size */

    /* In a sample: how many misses may be wrong because the server's model is scaled down. */
    double doubtful_misses;
    uint64_t shield_hits;
} Counts;

typedef struct Cache {
    const Trace *trace;
    const CacheDescription *description;
    uint64_t capacity; /* if in entries, never more than the trace has keys */
    bool in_bytes;
    const struct History *history; /* NULL unless it was started long before the first row */

    /* For a sample, its share of the real cache; otherwise 1. A policy's `capacity` is already
     * scaled by it. A server's is still the real setting, and its model does the scaling. */
    double scale;

    KeyState *keys; /* by id */
    Counts counts;
    KeyId first_evicted; /* since it was last set to NO_KEY */

    /* Kept by the engine alone. */
    uint64_t used;   /* in the capacity's unit */
    uint64_t *sizes; /* by id, as last stored; NULL if counting entries */

    /* Kept by servers alone. */
    uint64_t peak_bytes;
} Cache;

/* One row of the trace. */
typedef struct Request {
    uint32_t position;
    KeyId id;
    Op op;
    uint64_t size; /* in bytes; 0 if the trace has no sizes */
    double time;   /* 0 if the trace has no times */
    double ttl;    /* the row's, or else the cache's, or else NO_TTL */
} Request;

/* The rows from `begin` up to `end`. Each one's Outcome goes to `outcomes`, from outcomes[0] on. */
typedef struct Span {
    uint32_t begin, end;
    uint8_t *outcomes;

    /* NULL, or likewise for each row: above 0 if its key was held before the replay began, and is
     * still fresh for that many seconds. */
    const float *time_left;
} Span;

ALWAYS_INLINE Request request_at(const Trace *trace, uint32_t position, double default_ttl) {
    double ttl = trace->ttls ? trace->ttls[position] : 0;
    return (Request){.position = position,
                     .id = trace->ids[position],
                     .op = trace_op_at(trace, position),
                     .size = trace->sizes ? (uint64_t)trace->sizes[position] : 0,
                     .time = trace->times ? trace->times[position] : 0,
                     .ttl = ttl > 0 ? ttl : default_ttl};
}

/* The row's own cost, or 1. */
static inline double cost_of_miss(const Trace *trace, uint32_t position) {
    return trace->costs && trace->costs[position] >= 0 ? trace->costs[position] : 1;
}

/* Scales an amount from the real cache down to a sample's. */
static inline uint64_t cache_scale(const Cache *cache, uint64_t amount) {
    return cache->scale < 1 ? round_to_count(cache->scale * (double)amount) : amount;
}

/* The reverse. */
static inline uint64_t cache_unscale(const Cache *cache, uint64_t amount) {
    return cache->scale < 1 ? round_to_count((double)amount / cache->scale) : amount;
}

/* What a get of the key would find now. */
static inline Outcome cache_look_up(const Cache *cache, KeyId id) {
    return (Outcome)cache->keys[id].outcome;
}

static inline bool cache_holds(const Cache *cache, KeyId id) {
    return cache->keys[id].outcome == OUTCOME_HIT;
}

static inline unsigned cache_mark(const Cache *cache, KeyId id) {
    return cache->keys[id].mark;
}

static inline void cache_set_mark(Cache *cache, KeyId id, unsigned mark) {
    cache->keys[id].mark = mark & 15;
}

/* The room that a key takes, or took when it left. */
static inline uint64_t cache_size_of(const Cache *cache, KeyId id) {
    return cache->sizes ? cache->sizes[id] : 1;
}

/* The most keys that a policy's cache could hold. */
static inline uint64_t cache_most_keys(const Cache *cache) {
    return cache->in_bytes ? cache->trace->keys.count : cache->capacity;
}

/* Whether a key might leave otherwise than by eviction. */
static inline bool cache_has_removals(const Cache *cache) {
    return cache->trace->ops || description_expires(cache->description, cache->trace);
}

/* An object of `size` bytes was stored, or written over the resident one. */
static inline void cache_note_stored(Cache *cache, KeyId id, uint64_t size) {
    cache->keys[id].outcome = OUTCOME_HIT;
    cache->counts.bytes_written += size;
}

/* The key was evicted, expired, deleted or refused. Only the last applies to an absent key. */
ALWAYS_INLINE void cache_note_absent(Cache *cache, KeyId id, Outcome cause) {
    cache->keys[id].outcome = cause & 7;
    cache->counts.evictions += cause == OUTCOME_EVICTED;
    cache->counts.expirations += cause == OUTCOME_EXPIRED;
    if (cause == OUTCOME_EVICTED && cache->first_evicted == NO_KEY)
        cache->first_evicted = id;
}

/* How many rows ahead a replay starts to fetch a key's memory. */
enum { LOOKAHEAD = 16 };

/* For Prefetch callbacks. GCC drops a call to a function that does nothing but __builtin_prefetch,
 * unless something there is volatile. */
ALWAYS_INLINE void fetch_early(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("" ::);
}

/* Serves a row of any operation. For a get it returns what cache_look_up() gave before it. */
typedef Outcome Serve(void *state, Cache *cache, Request request);

/* Starts fetching what serving this key will read. */
typedef void Prefetch(const void *state, KeyId id);

/* Serves each row of a span. Callbacks that are ALWAYS_INLINE are compiled into the loop.
 * `prefetch` is NULL if `serve` looks ahead by itself. */
ALWAYS_INLINE void cache_serve_span(Cache *cache, void *state, Span span, Serve *serve,
                                    Prefetch *prefetch) {
    Trace trace = *cache->trace;
    if (cache->description->has_lazy_rows)
        trace.ttls = NULL; /* run.c applies them afterwards */
    const double default_ttl = cache->description->ttl;
    for (uint32_t i = span.begin; i < span.end; i++) {
        if (prefetch && i + LOOKAHEAD < trace.count) {
            __builtin_prefetch(&cache->keys[trace.ids[i + LOOKAHEAD]]);
            prefetch(state, trace.ids[i + LOOKAHEAD]);
        }
        Request request = request_at(&trace, i, default_ttl);
        const Op op = request.op;
        /* A key that was already held is put there now, by a set with the time that it has left. */
        const bool was_held = span.time_left && span.time_left[i - span.begin] > 0;
        if (was_held) {
            request.op = cache->description->invalidates ? OP_GET : OP_SET;
            if (request.ttl != NO_TTL)
                request.ttl = span.time_left[i - span.begin];
        }
        Outcome found = serve(state, cache, request);
        if (was_held)
            found = cache_holds(cache, request.id) ? OUTCOME_HIT : OUTCOME_REFUSED;
        *span.outcomes++ = (uint8_t)(op == OP_GET    ? found
                                     : op == OP_PASS ? OUTCOME_PASS
                                                     : OUTCOME_WRITE);
    }
}

#endif
