/* One cache working through one trace. Every simulation is built from this. */
#ifndef LRUBLOOM_CACHE_RUN_H
#define LRUBLOOM_CACHE_RUN_H

#include "cache/history.h"
#include "cache/setup.h"

enum { SPAN_MAX = 1 << 14 };

typedef struct Run {
    Setup setup;
    Cache cache;
    const Replayer *replayer;
    void *state;       /* the replayer's */
    double *stale_at;  /* by id; NULL unless entries go stale in place */
    uint32_t position; /* of the next row */
    bool has_missed;   /* the row before that, in a trace of prompts */
    uint8_t outcomes[SPAN_MAX];

    /* For a cache that was already running. */
    Arrivals arrivals; /* those that are still to come */
    double horizon;
    float *time_left;    /* for a Span */
    uint32_t held_count; /* the arrivals so far that it held */
} Run;

/* The share of the source's keys that the trace has. */
static inline double trace_scale(const Trace *trace) {
    return trace->sample ? trace->sample->scale : 1;
}

/* Fails for a bound, which cannot be replayed row by row. */
bool run_check(Job *job, const Setup *setup);

/* The setup must have been prepared. */
Run *run_start(Job *job, const Setup *setup, const Trace *trace);

/* The same in a cache of `scale` times the capacity. run_start() uses the scale of the sample. */
Run *run_start_scaled(Job *job, const Setup *setup, const Trace *trace, double scale);

/* A run from `arrivals.begin`, in a cache that holds those arrivals that are within its horizon. */
Run *run_start_warm(Job *job, const Setup *setup, const Trace *trace, Arrivals arrivals,
                    double horizon);

/* Replays the next rows: at most SPAN_MAX, and none from `end` on. The span's outcomes last until
 * the next call. */
Span run_span(Run *run, uint32_t end);

/* Replays all the rows before `end`. */
bool run_until(Job *job, Run *run, uint32_t end);

/* The same, and adds their reads to `totals`, in which `has_bytes` is set. It takes the cache's
 * counts as they then stand. */
bool run_count(Job *job, Run *run, uint32_t end, Totals *totals);

/* Ends the run, and gives the resident keys and their number. A policy's next victim is first. */
KeyId *run_take_residents(Job *job, Run *run, uint64_t *count);

/* How many reads the whole source has. */
uint64_t count_reads(const Trace *trace);

/* The position just after this many of the whole source's reads, or the end if it has fewer. */
uint32_t position_after_reads(const Trace *trace, uint64_t reads);

#endif
