/* What the files of the lru_cache module share. */
#ifndef LRUBLOOM_API_LIVE_TABLE_H
#define LRUBLOOM_API_LIVE_TABLE_H

#include "api/glue/call.h"
#include "live/cache.h"

/* The live caches of a connection, by name.
 *
 * SQLite throws a virtual table's object away at any schema change, VACUUM or ROLLBACK, and later
 * connects a new one, telling it only its name. So the contents wait here. */

typedef struct NamedCache {
    LiveCache *live;
    LiveOptions options;
    char *schema;
    char *file; /* another database may be attached under the same schema name */
    char *name;
    int pending_changes; /* its creation and renames, while they can still be rolled back */
    bool needs_watching; /* a rollback might undo its table unnoticed: see live_table_watch() */
    int references;      /* from the catalog, tables, and statements that name it to a function */
    struct NamedCache *next;
} NamedCache;

/* The cache of that name and with those options, or NULL. */
NamedCache *catalog_find(Connection *connection, const char *schema, const char *name,
                         LiveOptions options);

/* Makes an empty cache, and gives the caller a reference to it. NULL on failure. */
NamedCache *catalog_create(Call *call, const char *schema, const char *name, LiveOptions options);

static inline NamedCache *catalog_hold(NamedCache *cache) {
    cache->references++;
    return cache;
}

void catalog_release(void *named_cache);

/* The contents as of this moment: what has expired is gone. */
LiveCache *catalog_contents(const NamedCache *cache);

/* Takes a name from sqlite3_malloc(), and returns the old one in exchange. */
char *catalog_rename(Connection *connection, NamedCache *cache, char *name);

/* Forgets the cache, which is freed with its last reference. */
void catalog_drop(Connection *connection, NamedCache *cache);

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

/* Call this before using the contents. It makes sure that they go if the table is rolled back. */
bool live_table_watch(Call *call, LiveTable *table);

/* cursor.c */
int live_table_plan(sqlite3_vtab *base, sqlite3_index_info *info);
int live_cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result);
int live_cursor_close(sqlite3_vtab_cursor *base);
int live_cursor_filter(sqlite3_vtab_cursor *base, int plan, const char *conditions, int argc,
                       sqlite3_value **argv);
int live_cursor_next(sqlite3_vtab_cursor *base);
int live_cursor_eof(sqlite3_vtab_cursor *base);
int live_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column);

/* operations.c */
int live_table_write(sqlite3_vtab *base, int argc, sqlite3_value **argv, sqlite3_int64 *rowid);
bool result_entry_value(Call *call, const LiveEntry *entry);
int live_functions_register(Connection *connection);

#endif
