/* One use of an SQL function: a scalar call, an aggregate's group, or a pass over a table. */
#ifndef LRUBLOOM_API_GLUE_CALL_H
#define LRUBLOOM_API_GLUE_CALL_H

#include "api/glue/connection.h"

enum { ARGUMENTS_MAX = 8 };

typedef struct Signature {
    const char *name;
    const char *arguments[ARGUMENTS_MAX]; /* their names, for errors and hidden columns */
    int required;                         /* how many of them must be passed */
} Signature;

typedef struct Call {
    Job job;
    Connection *connection;
    const Signature *signature;
    sqlite3_context *context; /* where a result goes */
    struct RowStore *store;   /* where it goes instead, if not NULL */
    int inner_code;           /* of a failed statement of the call's own, or 0 */
    uint32_t unread_columns;  /* of a table function; see table_reads_column() */
    int argc;
    sqlite3_value **argv; /* in a table function, NULL for each argument left out */
} Call;

int signature_argument_count(const Signature *signature);

/* End it with job_end(&call->job). */
static inline void call_begin(Call *call, Connection *connection, const Signature *signature) {
    job_begin(&call->job, &connection->host);
    call->connection = connection;
    call->signature = signature;
    call->store = NULL;
    call->inner_code = 0;
}

/* Hand the job's failure to SQLite, behind the function's name. The second returns the code that
 * a virtual table's method should. */
void call_report_to_context(Call *call, sqlite3_context *context);
int call_report_to_table(Call *call, sqlite3_vtab *table);

/* The body of an xOpen: a cursor of zeros, for sqlite3_free(). Returns an SQLite code. */
int cursor_allocate(size_t size, sqlite3_vtab_cursor **cursor);

#endif
