/* Reads the rows of a table, a view or a query as requests. */
#ifndef LRUBLOOM_API_SOURCE_TABLE_H
#define LRUBLOOM_API_SOURCE_TABLE_H

#include "api/glue/query.h"
#include "source/reader.h"
#include "trace/trace.h"

typedef struct SourceTable {
    const char *subject; /* what errors call it */
    Query *query;        /* of all its columns, and not yet run */

    /* Set only for a real table, which must be read in the order of the column `rowid`. */
    const char *rowid;
    const char *schema, *name;
} SourceTable;

/* Each of these uses up the table's query. The reader belongs to the call's job. */
Reader *source_table_open(const SourceTable *table, ReadOptions options);
bool source_table_load(const SourceTable *table, ReadOptions options, Trace *trace);

#endif
