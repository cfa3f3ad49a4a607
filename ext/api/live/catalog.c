/* The catalog is a list with the most recently named cache first. That one is the right one
 * when a name appears twice: SQLite does not always say that it has undone a CREATE. */
#include "api/live/table.h"
#include "os/machine.h"

static const char *file_of(const Connection *connection, const char *schema) {
    const char *file = sqlite3_db_filename(connection->db, schema);
    return file ? file : "";
}

static NamedCache *find(const Connection *connection, const char *schema, const char *name) {
    NamedCache *cache = connection->live_caches;
    while (cache && (sqlite3_stricmp(cache->name, name) != 0 ||
                     sqlite3_stricmp(cache->schema, schema) != 0 ||
                     strcmp(cache->file, file_of(connection, schema)) != 0))
        cache = cache->next;
    return cache;
}

static void list_first(Connection *connection, NamedCache *cache) {
    cache->next = connection->live_caches;
    connection->live_caches = cache;
}

/* False if it has been dropped already. */
static bool unlist(Connection *connection, const NamedCache *cache) {
    for (NamedCache **link = &connection->live_caches; *link; link = &(*link)->next) {
        if (*link == cache) {
            *link = cache->next;
            return true;
        }
    }
    return false;
}

NamedCache *catalog_create(Call *call, const char *schema, const char *name, LiveOptions options) {
    Connection *connection = call->connection;
    NamedCache *cache = sqlite3_malloc64(sizeof *cache);
    if (cache) {
        *cache = (NamedCache){.live = live_create(&call->job, options),
                              .options = options,
                              .schema = sqlite3_mprintf("%s", schema),
                              .file = sqlite3_mprintf("%s", file_of(connection, schema)),
                              .name = sqlite3_mprintf("%s", name),
                              .references = 1};
        if (cache->live && cache->schema && cache->file && cache->name) {
            NamedCache *outdated = find(connection, schema, name);
            if (outdated)
                catalog_drop(connection, outdated);
            list_first(connection, cache);
            return catalog_hold(cache);
        }
        catalog_release(cache);
    }
    job_out_of_memory(&call->job);
    return NULL;
}

NamedCache *catalog_find(Connection *connection, const char *schema, const char *name,
                         LiveOptions options) {
    NamedCache *cache = find(connection, schema, name);
    /* Another connection may have replaced the table. */
    bool is_same = cache && cache->options.capacity == options.capacity &&
                   cache->options.in_bytes == options.in_bytes &&
                   cache->options.policy == options.policy && cache->options.ttl == options.ttl;
    return is_same ? cache : NULL;
}

void catalog_release(void *named_cache) {
    NamedCache *cache = named_cache;
    if (--cache->references > 0)
        return;
    if (cache->live)
        live_destroy(cache->live);
    sqlite3_free(cache->schema);
    sqlite3_free(cache->file);
    sqlite3_free(cache->name);
    sqlite3_free(cache);
}

/* This clock counts the time that the machine sleeps, and nobody can set it. */
LiveCache *catalog_contents(const NamedCache *cache) {
    if (cache->options.ttl > 0)
        live_set_time(cache->live, machine_seconds());
    return cache->live;
}

char *catalog_rename(Connection *connection, NamedCache *cache, char *name) {
    char *old_name = cache->name;
    cache->name = name;
    if (unlist(connection, cache))
        list_first(connection, cache);
    return old_name;
}

void catalog_drop(Connection *connection, NamedCache *cache) {
    if (unlist(connection, cache))
        catalog_release(cache);
}
