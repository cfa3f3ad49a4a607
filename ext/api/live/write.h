/* Writing to an lru_cache table. This is a method of the module in module.c. */
#ifndef LRUBLOOM_API_LIVE_WRITE_H
#define LRUBLOOM_API_LIVE_WRITE_H

#include "api/glue/sqlite.h"

int live_table_write(sqlite3_vtab *base, int argc, sqlite3_value **argv, sqlite3_int64 *rowid);

#endif
