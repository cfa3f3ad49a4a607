/* The live caches of a connection, by name.
 *
 * SQLite throws a virtual table's object away at any schema change, VACUUM or ROLLBACK, and later
 * connects a new one, telling it only its name. So the contents wait here. */
#ifndef LRUBLOOM_API_LIVE_CATALOG_H
#define LRUBLOOM_API_LIVE_CATALOG_H

#include "api/glue/call.h"
#include "live/cache.h"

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

#endif
