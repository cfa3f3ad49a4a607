/* The virtual-table module behind table.h. table_module.c declares a function to SQLite and
 * answers the query planner, and table_cursor.c gives the rows.
 *
 * The declared columns are the visible ones, the arguments, a guard, and the hidden results.
 * SQLite assigns positional arguments to hidden columns in order, and the guard catches one too
 * many. */
#ifndef LRUBLOOM_API_GLUE_TABLE_MODULE_H
#define LRUBLOOM_API_GLUE_TABLE_MODULE_H

#include "api/glue/table.h"

typedef struct Table {
    sqlite3_vtab base;
    Connection *connection;
    const TableFunction *function;
    int visible_count, argument_count, hidden_count;
} Table;

static inline int table_guard_column(const Table *table) {
    return table->visible_count + table->argument_count;
}

/* From its lowest bit up, a plan tells which arguments are passed, whether a row's number follows
 * their values, and which hidden results the statement reads. */
enum { PLAN_LOOKUP = 1 << ARGUMENTS_MAX, PLAN_HIDDEN_SHIFT = ARGUMENTS_MAX + 1 };

static inline bool plan_has(int plan, int argument) {
    return plan >> argument & 1;
}

/* For a plan that leaves out the implied argument. Fails if that is only because a CROSS JOIN kept
 * its condition from the planner. */
bool plan_check_cross_joins(Call *call, const TableFunction *function);

int table_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result);
int table_close(sqlite3_vtab_cursor *base);
int table_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                 sqlite3_value **argv);
int table_next(sqlite3_vtab_cursor *base);
int table_eof(sqlite3_vtab_cursor *base);
int table_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column);
int table_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid);

#endif
