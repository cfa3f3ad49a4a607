/* What follows the ids in each version of a packed trace. See packed.c for the rest.
 *
 * A reader takes its part off the front of `rest`. False means that the job has failed, or else
 * that the part is malformed. */
#ifndef LRUBLOOM_TRACE_PACKED_VERSIONS_H
#define LRUBLOOM_TRACE_PACKED_VERSIONS_H

#include "base/buffer.h"
#include "trace/trace.h"

/* The flags. Version 1 has the first two. */
enum { HAS_SIZES = 1, HAS_TIMES = 2, HAS_OPS = 4, HAS_TTLS = 8, HAS_COSTS = 16, IS_SAMPLE = 32 };

bool packed_read_v1(Job *job, Bytes *rest, uint64_t flags, Needs needs, Trace *trace);

void packed_write_v2(const Trace *trace, Buffer *blob);
bool packed_read_v2(Job *job, Bytes *rest, uint64_t flags, Needs needs, Trace *trace);

#endif
