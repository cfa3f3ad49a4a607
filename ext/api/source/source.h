/* A source is a table, a view, a query, 'file:path', a description or a packed trace. */
#ifndef LRUBLOOM_API_SOURCE_SOURCE_H
#define LRUBLOOM_API_SOURCE_SOURCE_H

#include "api/glue/query.h"
#include "trace/description.h"
#include "trace/trace.h"

/* Reads the source that an argument names, once, into the call's memory. */
bool source_read(Call *call, int index, Needs needs, Trace *trace);

/* The same for text from elsewhere, which must last as long as the trace. Errors call it
 * `subject`. */
bool source_read_text(Call *call, const char *subject, const char *text, Needs needs, Trace *trace);

/* A source that has been found and not yet read. */
typedef struct Source {
    const char *subject;
    Bytes packed;            /* no `data` unless it is a BLOB */
    Description description; /* with files, unless there is a query or a BLOB */
    Query *query;            /* of all the columns; it has not been run */

    /* Set if the query is of a table, which must be read in the order of this column. */
    const char *rowid;
    const char *schema, *table;
} Source;

bool source_find(Call *call, int index, Source *source);

#endif
