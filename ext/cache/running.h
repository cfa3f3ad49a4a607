/* The hits of a cache that was already running when the trace began.
 *
 * Call history_infer() once for a trace, and put its result in each Setup. sweep() then gives the
 * totals of the running cache, with a range. */
#ifndef LRUBLOOM_CACHE_RUNNING_H
#define LRUBLOOM_CACHE_RUNNING_H

#include "cache/run.h"

/* What the past adds to a replay from empty is a few hits for each key, however hot it is. So for a
 * long trace it is measured on a sample of the keys, which takes a fraction of the time. */
typedef struct Miniature {
    const Trace *whole;
    Trace *trace;
    const History *history;
} Miniature;

/* `present` is the cache that wrote the log, or NULL if that is unknown. It matters only if the
 * trace has cache statuses. The history also suits a copy of the trace with other TTLs or ops.
 * `earlier` is another of the same trace, whose sample is used again, or NULL. */
const History *history_infer(Job *job, Trace *trace, const Setup *present, const History *earlier);

/* Whether running_totals() corrects the totals of an empty start. */
static inline bool running_needs_cold(const Setup *setup, const Trace *trace) {
    const Miniature *miniature = setup->history->miniature;
    return trace->sample || trace_census(trace) ||
           (miniature && miniature->whole == trace && !setup->cache.fleet);
}

/* Like run_start(), for a prepared setup that has a history. */
Run *running_start(Job *job, const Setup *setup, const Trace *trace, bool from_middle);

/* For sweep(). `totals` holds those of an empty start if they are needed, and otherwise
 * only its flags. This frees all of the job's memory. */
bool running_totals(Job *job, const Setup *setup, const Trace *trace, Totals *totals);

#endif
