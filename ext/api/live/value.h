/* SQL values in a live cache, which holds their bytes and their SQLite type. */
#ifndef LRUBLOOM_API_LIVE_VALUE_H
#define LRUBLOOM_API_LIVE_VALUE_H

#include "api/glue/arguments.h"
#include "live/entry.h"

typedef union Scalar {
    int64_t integer;
    double real;
} Scalar;

/* A key and a value on their way in. `item` points into the rest, so it must not be copied. */
typedef struct LiveRow {
    LiveItem item;
    Key key;
    Scalar scalar;
} LiveRow;

bool live_row_read(Job *job, sqlite3_value *key, sqlite3_value *value, LiveRow *row);

bool result_entry_value(Call *call, const LiveEntry *entry);

#endif
