/* Feeds the rows of a table or query to a trace builder. */
#ifndef LRUBLOOM_API_SOURCE_SOURCE_ROWS_H
#define LRUBLOOM_API_SOURCE_SOURCE_ROWS_H

#include "api/glue/query.h"
#include "trace/builder.h"

typedef struct Feed {
    Call *call;
    const char *subject; /* the argument's name */
    Needs needs;
    TraceBuilder *builder;

    /* Where each value is in a row. A size or time that is not read is at -1. */
    int key_at, size_at, time_at;
    uint64_t rows;
} Feed;

/* Reads a query's rows in its own order, and finishes it. */
bool feed_query(Feed *feed, Query *query);

/* Reads a table in rowid order. `all` is `SELECT *` from it, which is finished without running. */
bool feed_table(Feed *feed, Query *all, const char *schema, const char *table);

#endif
