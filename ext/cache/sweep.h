/* Many caches over one trace, on as many threads as the settings and the memory budget allow. */
#ifndef LRUBLOOM_CACHE_SWEEP_H
#define LRUBLOOM_CACHE_SWEEP_H

#include "cache/run.h"

enum { SWEEP_RUNS_MAX = 100000 };

/* What happened after the warm-up. A bound has only `accesses`, `hits` and `bytes`. */
typedef struct Totals {
    uint64_t accesses, hits;
    uint64_t late_accesses, late_hits; /* those of them in the second half of the trace's reads */
    Counts counts;
    uint64_t bytes, missed_bytes; /* if has_bytes */
    double missed_cost;           /* if the trace has costs; a row without one costs 1 */
    uint64_t peak_bytes;          /* of a server, over the warm-up too */
    bool has_bytes;               /* every row has a size, and they add up within 63 bits */
    bool is_exact;
} Totals;

/* Prepares each setup and gives its totals. The first `warmup` reads are not counted. */
Totals *sweep(Job *job, Trace *trace, Setup *setups, size_t count, uint64_t warmup);

#endif
