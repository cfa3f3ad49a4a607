/* A trace as a BLOB. */
#ifndef LRUBLOOM_TRACE_PACKED_PACKED_H
#define LRUBLOOM_TRACE_PACKED_PACKED_H

#include "base/buffer.h"
#include "trace/trace.h"

/* Writes a surveyed trace into an empty buffer, in format version 2. */
bool packed_write(const Trace *trace, Buffer *blob);

/* Checks a BLOB from anywhere, and copies it into a surveyed trace. Sizes and times that `needs`
 * ignores are left out, but for times that TTLs depend on. */
bool packed_read(Job *job, Bytes blob, Needs needs, Trace *trace);

#endif
