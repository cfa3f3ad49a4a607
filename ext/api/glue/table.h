/* Table-valued functions, declared as data. One virtual-table module serves them all.
 *
 * The arguments are hidden columns after the visible ones. They and the job's memory last until
 * the pass over the table ends. The state starts as zeros. */
#ifndef LRUBLOOM_API_GLUE_TABLE_H
#define LRUBLOOM_API_GLUE_TABLE_H

#include "api/glue/call.h"

enum { COLUMNS_MAX = 16 };

typedef struct TableFunction {
    Signature signature;
    const char *columns[COLUMNS_MAX]; /* each a name and a type, as in CREATE TABLE */

    /* More columns, numbered on from those. `SELECT *` leaves them out, and so keeps its shape. */
    const char *hidden_columns[COLUMNS_MAX];

    bool is_pure;     /* it runs no SQL and reads no file, so a stored schema may use it */
    bool is_ordered;  /* the rows come in ascending order of the first column */
    bool is_numbered; /* the first column is the row's number, counting from 1 */

    /* `WHERE column = value` may supply this argument when it is left out. Unused if 0. */
    int implied_argument;
    int implying_column;
    const char *implied_default; /* the value that leaving it out stands for */

    size_t state_size;

    /* Reads the arguments and says how many rows there are, which `column` must then be able to
     * give in any order. A stream leaves `*rows` alone and has a `next`. */
    bool (*start)(Call *call, void *state, uint64_t *rows);

    /* Moves a stream to `row`, counting from 0, or finds that there is none. */
    bool (*next)(Call *call, void *state, uint64_t row, bool *has_row);

    /* Sets the call's result to one value of the row. */
    bool (*column)(Call *call, void *state, uint64_t row, int column);
} TableFunction;

/* False for a hidden column that the statement never reads, which `start` need not prepare. */
static inline bool table_reads_column(const Call *call, int column) {
    return !(call->unread_columns >> column & 1);
}

/* Returns an SQLite code. */
int table_register(Connection *connection, const TableFunction *function);

#endif
