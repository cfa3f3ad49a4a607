/*   SELECT coalesce(lru_get('c', 'a'), lru_put('c', 'a', 1));
 *   SELECT lru_delete('c', 'a');
 *   SELECT hits, misses FROM lru_cache_stats('c');
 *
 * SQLite locks a table's database to write to it, and takes no lock to call a scalar function. */
#include "api/live/functions.h"

#include "api/glue/function.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "api/live/table.h"
#include "api/live/value.h"

enum { ARGUMENT_CACHE, ARGUMENT_KEY, ARGUMENT_VALUE };

/* Has SQLite look a table up by its own rules, and connect it, by planning a query on it.
 * Takes `sql`, which came from sqlite3_mprintf(). False if there is no such table. */
static bool look_up(Call *call, char *sql, const char *name, LiveTable **table) {
    Connection *connection = call->connection;
    connection->planned_table = NULL;
    sqlite3_stmt *statement = NULL;
    int code = sql ? sqlite3_prepare_v2(connection->db, sql, -1, &statement, NULL) : SQLITE_NOMEM;
    LiveTable *planned = code == SQLITE_OK ? connection->planned_table : NULL;
    /* A view of a cache plans it too. */
    *table = planned && sqlite3_stricmp(planned->cache->name, name) == 0 ? planned : NULL;
    if (code == SQLITE_NOMEM)
        job_out_of_memory(&call->job);
    else if (code == SQLITE_INTERRUPT)
        job_record_status(&call->job, STATUS_INTERRUPTED);
    else if (code != SQLITE_OK && code != SQLITE_ERROR)
        job_record_error(&call->job, "the schema cannot be read: %s", sqlite3_errstr(code));
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    return code != SQLITE_ERROR;
}

/* A table of exactly that name comes before `schema.table`. */
static bool argument_table(Call *call, LiveTable **table) {
    const char *name = NULL;
    if (!argument_text(call, ARGUMENT_CACHE, &name))
        return false;
    const char *dot = strchr(name, '.');
    if (!look_up(call, sqlite3_mprintf("SELECT 1 FROM \"%w\"", name), name, table) && dot) {
        int length = (int)(dot - name);
        look_up(call, sqlite3_mprintf("SELECT 1 FROM \"%.*w\".\"%w\"", length, name, dot + 1),
                dot + 1, table);
    }
    return *table || job_fail(&call->job,
                              "there is no lru_cache table called %s; make one with CREATE "
                              "VIRTUAL TABLE temp.name USING lru_cache(capacity=1000)",
                              bytes_quote(bytes_of_text(name)).text);
}

/* A scalar function's cache, or NULL. A constant name is looked up once in a statement. */
static LiveCache *cache_of(Call *call) {
    NamedCache *cache = sqlite3_get_auxdata(call->context, ARGUMENT_CACHE);
    if (!cache) {
        LiveTable *table;
        if (!argument_table(call, &table) || !live_table_watch(call, table))
            return NULL;
        cache = table->cache;
        sqlite3_set_auxdata(call->context, ARGUMENT_CACHE, catalog_hold(cache), catalog_release);
    }
    return catalog_contents(cache);
}

static bool lru_get(Call *call) {
    LiveCache *cache = cache_of(call);
    Key key;
    if (!cache || !value_key(&call->job, call->argv[ARGUMENT_KEY], &key))
        return false;
    const LiveEntry *entry = key.is_null ? NULL : live_get(cache, key.bytes);
    return !entry || result_entry_value(call, entry);
}

static bool lru_put(Call *call) {
    LiveCache *cache = cache_of(call);
    sqlite3_value *value = call->argv[ARGUMENT_VALUE];
    LiveRow row;
    return cache && live_row_read(&call->job, call->argv[ARGUMENT_KEY], value, &row) &&
           (row.key.is_null || live_put(&call->job, cache, &row.item)) && result_value(call, value);
}

static bool lru_delete(Call *call) {
    LiveCache *cache = cache_of(call);
    Key key;
    return cache && value_key(&call->job, call->argv[ARGUMENT_KEY], &key) &&
           result_integer(call, !key.is_null && live_remove(cache, key.bytes));
}

static const Function functions[] = {
    {{"lru_get", {"cache", "key"}, 2}, SQLITE_DIRECTONLY, .scalar = lru_get},
    {{"lru_put", {"cache", "key", "value"}, 3}, SQLITE_DIRECTONLY, .scalar = lru_put},
    {{"lru_delete", {"cache", "key"}, 2}, SQLITE_DIRECTONLY, .scalar = lru_delete},
};

static bool stats_start(Call *call, void *state, uint64_t *rows) {
    LiveTable *table;
    if (!argument_table(call, &table))
        return false;
    *(LiveStats *)state = live_stats(catalog_contents(table->cache));
    *rows = 1;
    return true;
}

static bool stats_column(Call *call, void *state, uint64_t row, int column) {
    (void)row;
    const LiveStats *stats = state;
    const uint64_t counts[] = {stats->entries, stats->bytes,     stats->hits,
                               stats->misses,  stats->evictions, stats->expirations};
    return result_count(call, counts[column]);
}

static const TableFunction stats_function = {
    {"lru_cache_stats", {"name"}, 1},
    {"entries INTEGER", "bytes INTEGER", "hits INTEGER", "misses INTEGER", "evictions INTEGER",
     "expirations INTEGER"},
    .state_size = sizeof(LiveStats),
    .start = stats_start,
    .column = stats_column,
};

int live_functions_register(Connection *connection) {
    int code = functions_register(connection, functions, COUNT_OF(functions));
    return code == SQLITE_OK ? table_register(connection, &stats_function) : code;
}
