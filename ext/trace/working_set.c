#include "trace/working_set.h"

#include "base/memory.h"

#include <math.h>

bool working_set_measure(Job *job, const Trace *trace, double window, bool with_passes,
                         WorkingSet *set) {
    *set = (WorkingSet){0};
    /* By id, the position after the key's latest request. It is in use if that is past `oldest`. */
    uint32_t *after_latest = memory_allocate(job, trace->keys.count, sizeof *after_latest);
    uint32_t oldest = 0;
    uint32_t last_tenth = trace->count - trace->count / 10;
    for (uint32_t i = 0; after_latest && i < trace->count && job_step(job, i); i++) {
        for (; isfinite(window) && oldest < i && trace->times[oldest] + window <= trace->times[i];
             oldest++)
            set->last -= after_latest[trace->ids[oldest]] == oldest + 1;
        if (with_passes || trace_op_at(trace, i) != OP_PASS) {
            set->last += after_latest[trace->ids[i]] <= oldest;
            after_latest[trace->ids[i]] = i + 1;
        }
        set->most = max_u64(set->most, set->last);
        if (i < last_tenth)
            set->most_early = set->most;
    }
    *set = (WorkingSet){trace_scale_up(trace, set->most), trace_scale_up(trace, set->most_early),
                        trace_scale_up(trace, set->last)};
    memory_free(job, after_latest);
    return job_ok(job);
}

double longest_ttl(const Trace *trace, double ttl) {
    if (!trace->ttls)
        return ttl;
    double longest = 0;
    for (uint32_t i = 0; i < trace->count; i++) {
        Op op = trace_op_at(trace, i);
        if (op == OP_GET || op == OP_SET)
            longest = fmax(longest, trace->ttls[i] > 0 ? trace->ttls[i] : ttl);
    }
    return longest;
}
