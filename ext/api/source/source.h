/* A source is a table, a view, a query, 'file:path', a description or a packed trace. */
#ifndef LRUBLOOM_API_SOURCE_SOURCE_H
#define LRUBLOOM_API_SOURCE_SOURCE_H

#include "api/source/source_find.h"
#include "trace/trace.h"

/* Reads a source that has been found. */
bool source_load(Job *job, const Source *source, Needs needs, Trace *trace);

/* Reads the source that an argument names, once, into the call's memory. */
bool source_read(Call *call, int index, Needs needs, Trace *trace);

/* The same for text from elsewhere, which must last as long as the trace. Errors call it
 * `subject`. */
bool source_read_text(Call *call, const char *subject, const char *text, Needs needs, Trace *trace);

#endif
