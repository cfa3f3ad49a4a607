/* Reading an lru_cache table. These are methods of the module in module.c. */
#ifndef LRUBLOOM_API_LIVE_CURSOR_H
#define LRUBLOOM_API_LIVE_CURSOR_H

#include "api/glue/sqlite.h"

int live_cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result);
int live_cursor_close(sqlite3_vtab_cursor *base);
int live_cursor_filter(sqlite3_vtab_cursor *base, int plan, const char *conditions, int argc,
                       sqlite3_value **argv);
int live_cursor_next(sqlite3_vtab_cursor *base);
int live_cursor_eof(sqlite3_vtab_cursor *base);
int live_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column);

#endif
