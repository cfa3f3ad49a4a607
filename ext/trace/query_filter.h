/* Cuts query parameters from URLs. */
#ifndef LRUBLOOM_TRACE_QUERY_FILTER_H
#define LRUBLOOM_TRACE_QUERY_FILTER_H

#include "base/buffer.h"
#include "trace/description.h"
#include "trace/trace.h"

/* Shortens `*url`, which then lies where it did or in `scratch`. A ? with nothing left goes too. */
bool query_filter_apply(const QueryFilter *filter, Bytes *url, Buffer *scratch);

/* The same rows under the filtered keys. The new trace has its own `ids` and `keys` and no `next`,
 * and shares the other arrays, so a size that was filled in stays as it was. */
bool trace_drop_query(Job *job, const Trace *trace, const QueryFilter *filter, Trace *filtered);

#endif
