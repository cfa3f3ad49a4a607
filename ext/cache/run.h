/* One cache working through one trace. Every simulation is built from this. */
#ifndef LRUBLOOM_CACHE_RUN_H
#define LRUBLOOM_CACHE_RUN_H

#include "cache/capacity.h"
#include "cache/policy.h"

enum { NO_TTL = -1, SPAN_MAX = 1 << 14 };

typedef struct Setup {
    const Policy *policy;
    Capacity capacity;
    double ttl; /* in seconds, or NO_TTL */
} Setup;

typedef struct Run {
    const Policy *policy;
    Cache *cache; /* the start of the policy's state */
    double ttl;
    double *loaded_at; /* by id; NULL without a TTL */
    uint32_t position; /* of the next access */
    bool hits[SPAN_MAX];
} Run;

/* Raises `needs` to what a setup requires of the trace. */
void setup_add_needs(const Setup *setup, Needs *needs);

/* Fits a setup to a trace that meets its needs. It may add to the trace, so it must come before
 * any thread reads that. */
bool setup_prepare(Job *job, Setup *setup, Trace *trace);

Run *run_start(Job *job, const Setup *setup, const Trace *trace);

/* Replays the next accesses: at most SPAN_MAX, and none from `end` on. The span's hits last until
 * the next call, and a stale entry is a miss among them. */
Span run_span(Run *run, uint32_t end);

/* Replays all the accesses before `end`. */
bool run_until(Job *job, Run *run, uint32_t end);

/* The resident keys, and their number. */
KeyId *run_residents(Job *job, const Run *run, uint64_t *count);

#endif
