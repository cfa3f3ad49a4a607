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
    uint64_t renames; /* how many have been made and not undone */
    int references;   /* from the catalog, tables, and statements that name it to a function */
    struct NamedCache *next;
} NamedCache;

/* Each of these gives the caller a reference, or NULL after failing the call. The first makes an
 * empty cache; the second does so only if it knows of no such table. */
NamedCache *catalog_create(Call *call, const char *schema, const char *name, LiveOptions options);
NamedCache *catalog_open(Call *call, const char *schema, const char *name, LiveOptions options);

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
