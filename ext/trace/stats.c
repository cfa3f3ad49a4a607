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

/* Counts a pair of keys if they ascend, as text and as whole numbers. */
static void count_ascents(Bytes before, Bytes after, uint64_t *as_text, uint64_t *as_numbers) {
    size_t size = min_size(before.size, after.size);
    int order = size > 0 ? memcmp(before.data, after.data, size) : 0;
    *as_text += order < 0 || (order == 0 && before.size < after.size);
    *as_numbers += before.size < after.size || (before.size == after.size && order < 0);
}

/* Real traffic may be grouped, if each key is asked for in one short burst, or may ascend, if it is
 * a scan. It takes two signs of three to tell: the keys are grouped, they are in order, and a few
 * of them have far longer runs than the rest. */
bool trace_is_sorted_by_key(const Trace *trace) {
    enum { KEYS_MIN = 10, LONG_RUN_MIN = 20 };
    if (trace->reading.last_time > trace->reading.first_time || trace->keys.count < KEYS_MIN)
        return false;
    uint64_t runs = 1;
    uint64_t longest = 1;
    for (uint32_t i = 1, start = 0; i < trace->count; i++) {
        start = trace->ids[i] == trace->ids[i - 1] ? start : i;
        runs += start == i;
        longest = max_u64(longest, i - start + 1);
    }
    uint64_t adjacent_repeats = trace->count - runs;
    if (adjacent_repeats < max_u64(KEYS_MIN, trace->count / 20))
        return false;
    uint64_t as_text = 0;
    uint64_t as_numbers = 0;
    for (uint32_t i = 1; i < trace->count; i++)
        if (trace->ids[i] != trace->ids[i - 1])
            count_ascents(dictionary_key(&trace->keys, trace->ids[i - 1]),
                          dictionary_key(&trace->keys, trace->ids[i]), &as_text, &as_numbers);
    uint64_t changes = runs - 1;
    uint64_t in_order =
        max_u64(max_u64(as_text, changes - as_text), max_u64(as_numbers, changes - as_numbers));
    bool is_grouped = adjacent_repeats * 100 >= (trace->count - trace->keys.count) * UINT64_C(99);
    bool is_skewed = longest >= LONG_RUN_MIN && longest * runs >= trace->count * UINT64_C(5);
    return is_grouped ? is_skewed || in_order * 100 >= changes * 80
                      : is_skewed && in_order * 100 >= changes * 98;
}
