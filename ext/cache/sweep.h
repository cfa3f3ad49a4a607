/* Many caches over one trace, on all the threads allowed. */
#ifndef LRUBLOOM_CACHE_SWEEP_H
#define LRUBLOOM_CACHE_SWEEP_H

#include "cache/run.h"

enum { SWEEP_RUNS_MAX = 100000 };

/* What happened after the warm-up. The byte counts are kept only for capacities in bytes. */
typedef struct Totals {
    uint64_t accesses, hits, evictions;
    uint64_t bytes, missed_bytes;
} Totals;

/* Prepares each setup and gives its totals. The first `warmup` accesses are not counted. */
Totals *sweep(Job *job, Trace *trace, Setup *setups, size_t count, uint64_t warmup);

#endif
