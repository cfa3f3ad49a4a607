/* Format version 1 is no longer written. After the ids it has, where the flags say so:
 *
 *   each size   varint of size + 1, or 0 if absent
 *   each time   a whole one below 2^53, or -1 if absent: varint of 2 * zigzag(its difference from
 *               the last such, at first 0); any other: the byte 1, then a little-endian double
 */
#include "trace/packed/versions.h"

#include "base/memory.h"

#include <math.h>

enum { REAL_TIME = 1 };

static uint64_t unzigzag(uint64_t code) {
    return code >> 1 ^ -(code & 1);
}

static bool read_sizes(Job *job, Bytes *rest, Need need, Trace *trace) {
    if (need && !(trace->sizes = memory_resize(job, NULL, trace->count, sizeof *trace->sizes)))
        return false;
    for (uint32_t i = 0; i < trace->count; i++) {
        uint64_t code;
        if (!take_varint(rest, &code) || code > (uint64_t)INT64_MAX + 1 || !job_step(job, i))
            return false;
        if (trace->sizes)
            trace->sizes[i] = (int64_t)(code - 1);
    }
    return true;
}

static bool take_time(Bytes *rest, uint64_t *last, double *time) {
    uint64_t code;
    if (!take_varint(rest, &code))
        return false;
    if (code % 2 == 0) {
        *last += unzigzag(code / 2);
        *time = (double)(int64_t)*last;
        return *time >= ABSENT;
    }
    if (code != REAL_TIME || rest->size < sizeof code)
        return false;
    code = load_le64(rest->data);
    memcpy(time, &code, sizeof code);
    *rest = bytes_after(*rest, sizeof code);
    return isfinite(*time) && *time >= 0;
}

static bool read_times(Job *job, Bytes *rest, Need need, Trace *trace) {
    if (need && !(trace->times = memory_resize(job, NULL, trace->count, sizeof *trace->times)))
        return false;
    uint64_t last = 0;
    for (uint32_t i = 0; i < trace->count; i++) {
        double time;
        if (!take_time(rest, &last, &time) || !job_step(job, i))
            return false;
        if (trace->times)
            trace->times[i] = time;
    }
    return true;
}

bool packed_read_v1(Job *job, Bytes *rest, uint64_t flags, Needs needs, Trace *trace) {
    return (!(flags & HAS_SIZES) || read_sizes(job, rest, needs.size, trace)) &&
           (!(flags & HAS_TIMES) || read_times(job, rest, needs.time, trace)) &&
           trace_survey(job, trace) && trace_trim_period(job, trace);
}
