/* Works out what an argument names as a source, without reading it. */
#ifndef LRUBLOOM_API_SOURCE_SOURCE_FIND_H
#define LRUBLOOM_API_SOURCE_SOURCE_FIND_H

#include "api/glue/query.h"
#include "source/description.h"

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
bool source_find_text(Call *call, const char *subject, const char *text, Source *source);

#endif
