/* How many keys are in use at once. */
#ifndef LRUBLOOM_TRACE_WORKING_SET_H
#define LRUBLOOM_TRACE_WORKING_SET_H

#include "trace/trace.h"

/* Numbers of distinct keys requested within a window of time. A sample's are scaled up. */
typedef struct WorkingSet {
    uint64_t most;       /* at any row */
    uint64_t most_early; /* at any row before the trace's last tenth */
    uint64_t last;       /* at its end */
} WorkingSet;

/* An infinite window needs no times. Passes count only if `with_passes`. */
bool working_set_measure(Job *job, const Trace *trace, double window, bool with_passes,
                         WorkingSet *set);

/* The longest that an entry could stay, given the TTL for rows that have none. */
double longest_ttl(const Trace *trace, double ttl);

#endif
