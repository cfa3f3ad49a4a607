/* What a trace's reads are like, before any cache sees them. */
#ifndef LRUBLOOM_TRACE_STATS_H
#define LRUBLOOM_TRACE_STATS_H

#include "trace/trace.h"

typedef struct TraceStats {
    uint64_t accesses;
    uint64_t distinct_keys;
    uint64_t top10_accesses; /* to the ten most frequent keys; 0 for a sample, which lacks them */
    uint64_t one_hit_keys;   /* requested exactly once */
    int64_t distinct_bytes;  /* the sum of each key's first size; ABSENT if any access has none */
} TraceStats;

/* For a sample, estimates of the whole source's. Its `accesses` are exact. */
bool trace_measure(Job *job, const Trace *trace, TraceStats *stats);

/* Whether a trace with no order in time has been sorted or grouped by key, as by sort(1), GROUP BY
 * or a scan of an index. Every repeat then follows its key's last use, and one entry hits them all.
 */
bool trace_is_sorted_by_key(const Trace *trace);

#endif
