/* Turns a stream of accesses into a Trace.
 *
 * The caller's thread only copies keys into batches. Once a trace outgrows its first batch, a
 * second thread looks them up, so that reading and hashing overlap. */
#ifndef LRUBLOOM_TRACE_BUILDER_H
#define LRUBLOOM_TRACE_BUILDER_H

#include "trace/trace.h"

typedef struct TraceBuilder TraceBuilder;

/* Sizes and times are kept unless `needs` ignores them, in columns that are made only once some row
 * has a value. Refusing an absent one is left to the caller, who knows its row or line. */
TraceBuilder *trace_builder_start(Job *job, Needs needs);

/* Keeps operations, TTLs and costs too. Call it before the first row. */
void trace_builder_keep_operations(TraceBuilder *builder);

/* Copies the access, and now and then checks for Ctrl-C. */
bool trace_builder_add(TraceBuilder *builder, const Access *access);

/* Frees the builder. The trace belongs to the job, and has the rows as they came, fills and all. */
bool trace_builder_finish(TraceBuilder *builder, Trace *trace);

#endif
