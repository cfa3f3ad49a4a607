/* A source is a table, a view, a query, 'file:path' or a packed trace. */
#ifndef LRUBLOOM_API_SOURCE_SOURCE_H
#define LRUBLOOM_API_SOURCE_SOURCE_H

#include "api/glue/call.h"
#include "trace/trace.h"

/* Reads the source that an argument names, once, into the call's memory. */
bool source_read(Call *call, int index, Needs needs, Trace *trace);

#endif
