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

/* Puts the rows under the filtered keys, and drops `next`. Sizes that rows lacked are filled in
 * anew, unless the source had fills or was packed. A failure leaves the trace unusable. */
bool trace_drop_query(Job *job, Trace *trace, const QueryFilter *filter);

#endif
