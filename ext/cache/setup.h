/* A cache of one capacity, and what it asks of a trace. */
#ifndef LRUBLOOM_CACHE_SETUP_H
#define LRUBLOOM_CACHE_SETUP_H

#include "cache/capacity.h"
#include "servers/description_json.h"

typedef struct Setup {
    CacheDescription cache;
    Capacity capacity;
    double stale_after; /* seconds until an entry must be reloaded in place, or NO_TTL */
    bool wants_error;   /* a sample is to give an interval, which takes two more replays */
} Setup;

static inline Setup setup_of(CacheDescription cache, Capacity capacity) {
    return (Setup){cache, capacity, NO_TTL};
}

/* Whether it gives a bound on the hits and cannot be replayed: `optimal` in bytes. */
static inline bool setup_is_bound(const Setup *setup) {
    return setup->cache.policy->needs_future && setup->capacity.in_bytes;
}

/* Fails if its parts do not go together, whatever the trace. */
bool setup_check(Job *job, const Setup *setup);

/* Raises `needs` to what a setup requires of the trace. */
void setup_add_needs(const Setup *setup, Needs *needs);

/* Fits a setup to a trace that meets its needs, or says why it cannot. It may add to the trace, so
 * it must come before any thread reads that. */
bool setup_prepare(Job *job, Setup *setup, Trace *trace);

/* False for a sample, a server's model, a bound, and for `optimal` where it may not be the best. */
bool setup_is_exact(const Setup *setup, const Trace *trace);

#endif
