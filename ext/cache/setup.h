/* A cache of one capacity: what it needs of a trace, and the totals of replaying it. */
#ifndef LRUBLOOM_CACHE_SETUP_H
#define LRUBLOOM_CACHE_SETUP_H

#include "cache/capacity.h"
#include "cache/policy.h"

typedef struct Setup {
    CacheDescription cache;
    Capacity capacity;
    bool wants_error; /* from a sample, find `hit_rate_error`, which takes more replays */
    const struct History *history; /* NULL for a cache that starts empty; see running.h */

    /* The totals of the same cache without its history, if they are known, and the capacity at
     * which they were taken. With a miniature, one nearby will do. */
    const struct Totals *cold;
    uint64_t cold_capacity;
} Setup;

/* What a replay counted after the warm-up. A bound has only `accesses`, `hits` and `bytes`. From
 * a sample, these are estimates for the whole source. */
typedef struct Totals {
    uint64_t accesses, hits;
    uint64_t late_accesses, late_hits; /* those of them in the second half of the trace's reads */
    uint64_t hits_low, hits_high;      /* with a history: a range that is right nine times in ten */
    Counts counts;
    uint64_t bytes, missed_bytes; /* if has_bytes */
    double missed_cost;           /* if the trace has costs; a row without one costs 1 */
    uint64_t peak_bytes;          /* of a server, over the warm-up too */
    double hit_rate_error;        /* of a sample, if the setup wants it: half of a 95% interval */
    bool has_bytes;               /* every row has a size, and they add up within 63 bits */
    bool is_exact;
} Totals;

static inline Setup setup_of(CacheDescription cache, Capacity capacity) {
    return (Setup){cache, capacity};
}

/* Whether it gives a bound on the hits and cannot be replayed: `optimal` in bytes. */
static inline bool setup_is_bound(const Setup *setup) {
    return setup->cache.policy->needs_future && setup->capacity.in_bytes;
}

/* Fails if its parts do not go together, whatever the trace. */
bool setup_check(Job *job, const Setup *setup);

/* Raises `needs` to what a setup requires of the trace. */
void setup_add_needs(const Setup *setup, Needs *needs);

/* Resolves a capacity in percent, and checks the setup against the trace. It may add `next` to the
 * trace, so call it before any other thread reads that. */
bool setup_prepare(Job *job, Setup *setup, Trace *trace);

/* False for a sample, a server's model, a bound, and for `optimal` where it may not be the best. */
bool setup_is_exact(const Setup *setup, const Trace *trace);

#endif
