#include "trace/trace.h"

#include "base/memory.h"

#include <inttypes.h>

static bool refuse_absent(Job *job, uint32_t position, const char *what, const char *expectation) {
    return job_fail(job, "row %" PRIu32 " of the trace has no usable %s; it must be %s from 0 up",
                    position + 1, what, expectation);
}

bool trace_check_needs(Job *job, const Trace *trace, Needs needs) {
    int64_t total = 0;
    for (uint32_t i = 0; needs.size == NEED_REQUIRED && i < trace->count; i++) {
        if (trace_size_at(trace, i) < 0)
            return refuse_absent(job, i, "size", "a whole number of bytes");
        if (__builtin_add_overflow(total, trace->sizes[i], &total))
            return trace_refuse_total_size(job);
        if (!job_step(job, i))
            return false;
    }
    for (uint32_t i = 0; needs.time == NEED_REQUIRED && i < trace->count; i++) {
        if (trace_time_at(trace, i) < 0)
            return refuse_absent(job, i, "time", "a number of seconds");
        if (!job_step(job, i))
            return false;
    }
    return true;
}

/* An array with NO_KEY, which is also NEVER, for each key. */
static uint32_t *allocate_unset(Job *job, const Trace *trace) {
    uint32_t *array = memory_resize(job, NULL, trace->keys.count, sizeof *array);
    return array ? memset(array, 0xff, trace->keys.count * sizeof *array) : NULL;
}

bool trace_link_future(Job *job, Trace *trace) {
    if (trace->next)
        return true;
    uint32_t *upcoming = allocate_unset(job, trace);
    uint32_t *next = memory_resize(job, NULL, trace->count, sizeof *next);
    if (!upcoming || !next)
        return false;
    job_stage(job, "looking ahead", trace->count);
    for (uint32_t i = trace->count; i-- > 0;) {
        next[i] = upcoming[trace->ids[i]];
        upcoming[trace->ids[i]] = i;
        if (!job_step(job, i))
            return false;
    }
    memory_free(job, upcoming);
    trace->next = next;
    return true;
}

bool trace_select(Job *job, const Trace *trace, const uint32_t *positions, uint32_t count,
                  Trace *selection) {
    *selection = (Trace){.count = count, .ids = memory_resize(job, NULL, count, sizeof(KeyId))};
    if (trace->sizes)
        selection->sizes = memory_resize(job, NULL, count, sizeof *selection->sizes);
    if (trace->times)
        selection->times = memory_resize(job, NULL, count, sizeof *selection->times);
    KeyId *renamed = allocate_unset(job, trace);
    if (!job_ok(job))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        KeyId id = trace->ids[positions[i]];
        if (renamed[id] == NO_KEY) {
            renamed[id] = selection->keys.count;
            if (!dictionary_append(job, &selection->keys, dictionary_key(&trace->keys, id),
                                   dictionary_is_blob(&trace->keys, id)))
                return false;
        }
        selection->ids[i] = renamed[id];
        if (selection->sizes)
            selection->sizes[i] = trace_size_at(trace, positions[i]);
        if (selection->times)
            selection->times[i] = trace_time_at(trace, positions[i]);
        if (!job_step(job, i))
            return false;
    }
    memory_free(job, renamed);
    return true;
}
