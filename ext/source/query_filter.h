/* Cuts query parameters from URLs. */
#ifndef LRUBLOOM_SOURCE_QUERY_FILTER_H
#define LRUBLOOM_SOURCE_QUERY_FILTER_H

#include "base/buffer.h"
#include "source/description.h"
#include "trace/trace.h"

static inline bool query_filter_is_set(const QueryFilter *filter) {
    return filter->drops_all || filter->count > 0;
}

/* Shortens `*url`, which then lies where it did or in `scratch`. A ? with nothing left goes too. */
bool query_filter_apply(const QueryFilter *filter, Bytes *url, Buffer *scratch);

/* Which of a web log's keys are to become one. */
typedef struct KeyMerge {
    QueryFilter filter;
    bool of_variants; /* those for different browsers */
} KeyMerge;

/* Makes a trace with the merged keys, which borrows the other columns. Without rules, sizes that
 * rows lacked are filled in anew, unless the source had fills or was packed. With them, `family_of`
 * is still by the old ids. */
bool trace_merge_keys(Job *job, const Trace *trace, KeyMerge merge, Trace *merged);

#endif
