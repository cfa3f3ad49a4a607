/* A trace as a BLOB. */
#ifndef LRUBLOOM_TRACE_PACKED_H
#define LRUBLOOM_TRACE_PACKED_H

#include "base/buffer.h"
#include "trace/trace.h"

/* Fills an empty buffer. */
bool packed_write(const Trace *trace, Buffer *blob);

/* Checks all of a BLOB from anywhere, and copies it into a trace. Sizes and times that `needs`
 * ignores are left out. */
bool packed_read(Job *job, Bytes blob, Needs needs, Trace *trace);

#endif
