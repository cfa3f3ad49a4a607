#include "trace/stats.h"

#include "base/memory.h"

enum { TOP = 10 };

/* `top` ascends. */
static void keep_if_top(uint32_t top[TOP], uint32_t count) {
    if (count <= top[0])
        return;
    size_t place = 0;
    for (; place + 1 < TOP && top[place + 1] < count; place++)
        top[place] = top[place + 1];
    top[place] = count;
}

static bool add_up_first_sizes(Job *job, const Trace *trace, int64_t *sum) {
    KeyId unseen = 0;
    *sum = trace->sizes ? 0 : ABSENT;
    for (uint32_t i = 0; i < trace->count && *sum != ABSENT; i++) {
        bool is_first = trace->ids[i] == unseen;
        unseen += is_first;
        if (trace_size_at(trace, i) == ABSENT)
            *sum = ABSENT;
        else if (__builtin_add_overflow(*sum, is_first ? trace_size_at(trace, i) : 0, sum))
            return trace_refuse_total_size(job);
        if (!job_step(job, i))
            return false;
    }
    return true;
}

bool trace_measure(Job *job, const Trace *trace, TraceStats *stats) {
    *stats = (TraceStats){.accesses = trace->count, .distinct_keys = trace->keys.count};
    uint32_t *counts = memory_allocate(job, trace->keys.count, sizeof *counts);
    if (!counts)
        return false;
    job_stage(job, "counting", trace->count);
    for (uint32_t i = 0; i < trace->count; i++) {
        counts[trace->ids[i]]++;
        if (!job_step(job, i))
            return false;
    }
    uint32_t top[TOP] = {0};
    for (KeyId id = 0; id < trace->keys.count; id++) {
        stats->one_hit_keys += counts[id] == 1;
        keep_if_top(top, counts[id]);
    }
    for (size_t i = 0; i < TOP; i++)
        stats->top10_accesses += top[i];
    memory_free(job, counts);
    return add_up_first_sizes(job, trace, &stats->distinct_bytes);
}
