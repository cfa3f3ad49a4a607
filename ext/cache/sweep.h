/* Many caches over one trace, on as many threads as the settings and the memory budget allow. */
#ifndef LRUBLOOM_CACHE_SWEEP_H
#define LRUBLOOM_CACHE_SWEEP_H

#include "cache/run.h"

enum { SWEEP_RUNS_MAX = 100000 };

/* Prepares each setup and gives its totals. The first `warmup` reads are not counted. */
Totals *sweep(Job *job, Trace *trace, Setup *setups, size_t count, uint64_t warmup);

#endif
