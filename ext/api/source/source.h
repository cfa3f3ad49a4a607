/* A source is a table, a view, a query, 'file:path', a description or a packed trace. The first
 * four are short for a description that has only `from` or `file`. */
#ifndef LRUBLOOM_API_SOURCE_SOURCE_H
#define LRUBLOOM_API_SOURCE_SOURCE_H

#include "api/source/table.h"

/* A source that has been found and not yet read. */
typedef struct Source {
    Bytes packed;            /* no `data` unless it is a BLOB */
    Description description; /* with files, unless there is a table or a BLOB */
    SourceTable table;       /* no `query` unless it is a table, a view or a query */
} Source;

/* Works out what an argument names. */
bool source_find(Call *call, int index, Source *source);

/* Reads a source that has been found. */
bool source_load(Job *job, const Source *source, Needs needs, Trace *trace);

/* Does both, and leaves the trace in the call's memory. */
bool source_read(Call *call, int index, Needs needs, Trace *trace);

/* The same for text from elsewhere, which must last as long as the trace. Errors call it
 * `subject`. */
bool source_read_text(Call *call, const char *subject, const char *text, Needs needs, Trace *trace);

#endif
