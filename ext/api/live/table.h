/* The life of an lru_cache table: CREATE, DROP, RENAME, and the transactions around them.
 * These are methods of the module in module.c. */
#ifndef LRUBLOOM_API_LIVE_TABLE_H
#define LRUBLOOM_API_LIVE_TABLE_H

#include "api/live/catalog.h"

enum { COLUMN_KEY, COLUMN_VALUE };

/* A CREATE or RENAME that is not yet committed. */
typedef struct PendingChange {
    bool is_pending;
    int earlier_changes;    /* of the same cache */
    int earlier_savepoints; /* those numbered below this were opened before the change */
} PendingChange;

typedef struct LiveTable {
    sqlite3_vtab base;
    Connection *connection;
    const Signature *signature;
    NamedCache *cache;

    /* There is at most one rename, since SQLite connects a new object under the new name. */
    PendingChange creation, rename;
    char *old_name;
} LiveTable;

int live_table_create(sqlite3 *db, void *binding, int argc, const char *const *argv,
                      sqlite3_vtab **table, char **error);
int live_table_connect(sqlite3 *db, void *binding, int argc, const char *const *argv,
                       sqlite3_vtab **table, char **error);
int live_table_disconnect(sqlite3_vtab *base);
int live_table_destroy(sqlite3_vtab *base);
int live_table_rename(sqlite3_vtab *base, const char *name);

/* Call this before using the contents. It makes sure that they go if the table is rolled back. */
bool live_table_watch(Call *call, LiveTable *table);

int live_table_begin(sqlite3_vtab *base);
int live_table_commit(sqlite3_vtab *base);
int live_table_rollback(sqlite3_vtab *base);
int live_table_savepoint(sqlite3_vtab *base, int savepoint);
int live_table_rollback_to(sqlite3_vtab *base, int savepoint);

#endif
