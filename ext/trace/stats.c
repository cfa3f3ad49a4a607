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

/* Counts the reads of each key, and adds up the size of its first. */
static bool count_reads(Job *job, const Trace *trace, uint32_t *counts, int64_t *first_sizes) {
    Uint128 sum = 0;
    bool has_sizes = trace->sizes != NULL;
    job_stage(job, "counting", trace->count);
    for (uint32_t i = 0; i < trace->count; i++) {
        if (op_is_read(trace_op_at(trace, i))) {
            bool is_first = counts[trace->ids[i]]++ == 0;
            if (has_sizes) {
                has_sizes = trace->sizes[i] != ABSENT;
                sum += (uint64_t)trace->sizes[i] * (is_first & has_sizes);
            }
        }
        if (!job_step(job, i))
            return false;
    }
    *first_sizes = has_sizes ? (int64_t)sum : ABSENT;
    return sum <= INT64_MAX || trace_refuse_total_size(job);
}

static void scale_up(const Trace *trace, TraceStats *stats) {
    stats->accesses = trace->reading.reads;
    stats->distinct_keys = min_u64(trace_scale_up(trace, stats->distinct_keys), stats->accesses);
    stats->one_hit_keys = min_u64(trace_scale_up(trace, stats->one_hit_keys), stats->accesses);
    stats->top10_accesses = 0;
    if (stats->distinct_bytes != ABSENT)
        stats->distinct_bytes = (int64_t)trace_scale_up(trace, (uint64_t)stats->distinct_bytes);
}

bool trace_measure(Job *job, const Trace *trace, TraceStats *stats) {
    *stats = (TraceStats){0};
    uint32_t *counts = memory_allocate(job, trace->keys.count, sizeof *counts);
    if (!counts || !count_reads(job, trace, counts, &stats->distinct_bytes))
        return false;
    uint32_t top[TOP] = {0};
    for (KeyId id = 0; id < trace->keys.count; id++) {
        stats->accesses += counts[id];
        stats->distinct_keys += counts[id] > 0;
        stats->one_hit_keys += counts[id] == 1;
        keep_if_top(top, counts[id]);
    }
    for (size_t i = 0; i < TOP; i++)
        stats->top10_accesses += top[i];
    memory_free(job, counts);
    if (trace->sample)
        scale_up(trace, stats);
    return true;
}
