/* Makes an access of each row of a table or query. */
#ifndef LRUBLOOM_API_SOURCE_SOURCE_COLUMNS_H
#define LRUBLOOM_API_SOURCE_SOURCE_COLUMNS_H

#include "api/glue/arguments.h"
#include "api/source/source_find.h"
#include "source/columns.h"

typedef struct SourceColumns {
    Job *job;
    const char *subject;
    Picks picks;
    uint64_t rows; /* so far */

    /* The latest row. It has no `repeats` if it is no request, as when its key is NULL. */
    Access access;
    Key key;
    Buffer joined_key;
} SourceColumns;

/* Finds the columns to read among those of the source's query. */
bool source_columns_find(const Source *source, Needs needs, SourceColumns *columns);

/* For source_columns_read(). */
bool source_columns_join_key(SourceColumns *columns, sqlite3_value **values);
bool source_columns_read_values(SourceColumns *columns, sqlite3_value **values);

/* Takes a value for each of the picks. */
ALWAYS_INLINE bool source_columns_read(SourceColumns *columns, sqlite3_value **values) {
    Access *access = &columns->access;
    columns->rows++;
    if (!(columns->picks.key_count == 1 ? value_key(columns->job, values[0], &columns->key)
                                        : source_columns_join_key(columns, values)))
        return false;
    /* Field by field: one wide copy would stall on the two narrow stores just made. */
    access->key.data = columns->key.bytes.data;
    access->key.size = columns->key.bytes.size;
    access->is_blob = columns->key.is_blob;
    access->repeats = !columns->key.is_null;
    return columns->picks.count == 1 || columns->key.is_null ||
           source_columns_read_values(columns, values);
}

/* The same for the row at which a query of all the columns stands. */
bool source_columns_read_row(SourceColumns *columns, const Query *query);

#endif
