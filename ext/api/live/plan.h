/* Which of a query's conditions the table takes on.
 *
 * SQLite would tell 42.0 from '42' and x'61' from 'a', which are the same keys. So the table tests
 * keys for equality itself wherever SQLite lets it. */
#ifndef LRUBLOOM_API_LIVE_PLAN_H
#define LRUBLOOM_API_LIVE_PLAN_H

#include "api/glue/sqlite.h"

/* A plan's text has one of these letters for each argument of xFilter. */
typedef enum Condition {
    CONDITION_NONE,
    CONDITION_EQUAL = 'e',
    CONDITION_IN = 'i',
    CONDITION_NOT_EQUAL = 'n',
    CONDITION_LEFT_TO_SQLITE = 's',
} Condition;

int live_table_plan(sqlite3_vtab *base, sqlite3_index_info *info);

#endif
