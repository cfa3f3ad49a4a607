/* The hits of a cache that was already running when the trace began.
 *
 * Call history_infer() once for a trace, and put its result in each Setup. sweep() then gives the
 * totals of the running cache, with a range. */
#ifndef LRUBLOOM_CACHE_RUNNING_H
#define LRUBLOOM_CACHE_RUNNING_H

#include "cache/run.h"

/* `present` is the cache that wrote the log, or NULL if that is unknown. It matters only if the
 * trace has cache statuses. The history also suits a copy of the trace with other TTLs or ops. */
const History *history_infer(Job *job, Trace *trace, const Setup *present);

/* Like run_start(), for a prepared setup that has a history. */
Run *running_start(Job *job, const Setup *setup, const Trace *trace);

/* For sweep(). For a sample, `totals` holds the estimate from an empty start, which is corrected.
 * Otherwise it has only its flags. This frees all of the job's memory. */
bool running_totals(Job *job, const Setup *setup, const Trace *trace, Totals *totals);

#endif
