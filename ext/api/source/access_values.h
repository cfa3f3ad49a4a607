/* An access's key, size and time as SQL results. */
#ifndef LRUBLOOM_API_SOURCE_ACCESS_VALUES_H
#define LRUBLOOM_API_SOURCE_ACCESS_VALUES_H

#include "api/glue/arguments.h"
#include "api/glue/results.h"
#include "trace/trace.h"

static inline bool result_trace_key(Call *call, const Trace *trace, KeyId id) {
    return result_key(call, dictionary_key(&trace->keys, id), dictionary_is_blob(&trace->keys, id));
}

static inline bool result_size(Call *call, int64_t size) {
    return size == ABSENT || result_integer(call, size);
}

/* A whole time is an INTEGER, as it most likely was in the source. From 2^53 up it may have been
 * rounded, and must not pass for exact. */
static inline bool result_time(Call *call, double time) {
    Number number = number_of_real(time);
    return time == ABSENT ||
           (number.is_whole && time < 0x1p53 ? result_integer(call, number.integer)
                                             : result_real(call, time));
}

#endif
