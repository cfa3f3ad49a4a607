/*   SELECT coalesce(lru_get('c', 'a'), lru_put('c', 'a', 1)), lru_delete('c', 'b');
 *   INSERT OR IGNORE INTO c(key, value) VALUES ('a', 1);
 *   UPDATE OR REPLACE c SET key = 'b' WHERE key = 'a';
 *   SELECT hits, misses FROM lru_cache_stats('c');
 *
 * SQLite locks a table's database to write to it, but takes no lock to call a scalar function. */
#include "api/glue/arguments.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "api/live/table.h"
#include "live/entry.h"
#include "text/mask.h"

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

static bool live_row_read(Job *job, sqlite3_value *key, sqlite3_value *value, LiveRow *row) {
    if (!value_key(job, key, &row->key))
        return false;
    LiveItem *item = &row->item;
    *item = (LiveItem){.key = row->key.bytes,
                       .value = {(const uint8_t *)&row->scalar, sizeof row->scalar},
                       .is_blob_key = row->key.is_blob,
                       .value_type = (uint8_t)sqlite3_value_type(value)};
    switch (item->value_type) {
    case SQLITE_INTEGER: row->scalar.integer = sqlite3_value_int64(value); break;
    case SQLITE_FLOAT: row->scalar.real = sqlite3_value_double(value); break;
    case SQLITE_NULL: item->value.size = 0; break;
    default: item->value = value_bytes(value);
    }
    return item->value.data || job_out_of_memory(job);
}

static Scalar scalar_of(Bytes value) {
    Scalar scalar;
    memcpy(&scalar, value.data, sizeof scalar);
    return scalar;
}

bool result_entry_value(Call *call, const LiveEntry *entry) {
    Bytes value = entry_item(entry).value;
    switch (entry->value_type) {
    case SQLITE_INTEGER: return result_integer(call, scalar_of(value).integer);
    case SQLITE_FLOAT: return result_real(call, scalar_of(value).real);
    case SQLITE_TEXT: return result_text(call, value);
    case SQLITE_BLOB: return result_blob(call, value);
    default: return true;
    }
}

typedef struct Write {
    Call call;
    LiveCache *cache;
    int on_conflict;
    bool has_conflict;
    Key old_key; /* NULL in an INSERT */
    LiveRow row;
} Write;

static void insert_row(Write *write) {
    const LiveRow *row = &write->row;
    write->has_conflict = write->on_conflict == SQLITE_IGNORE &&
                          (row->key.is_null || live_peek(write->cache, row->key.bytes));
    if (!write->has_conflict && !row->key.is_null)
        live_put(&write->call.job, write->cache, &row->item);
}

static void update_row(Write *write) {
    Job *job = &write->call.job;
    const LiveRow *row = &write->row;
    if (row->key.is_null) {
        write->has_conflict = true;
        job_record_error(job, "a key cannot be set to NULL; DELETE the row instead");
    } else if (bytes_equal(write->old_key.bytes, row->key.bytes)) {
        live_put(job, write->cache, &row->item);
    } else if (write->on_conflict == SQLITE_REPLACE || !live_peek(write->cache, row->key.bytes)) {
        live_rekey(job, write->cache, write->old_key.bytes, &row->item);
    } else {
        write->has_conflict = true;
        job_record_error(job, "the key %s is in the cache already; use UPDATE OR REPLACE",
                         mask_quote_key(row->key.bytes).text);
    }
}

/* `argv` is the old key alone for a DELETE, and otherwise the old key, the new, and the columns. */
static void write_row(Write *write, int argc, sqlite3_value **argv) {
    Job *job = &write->call.job;
    if (!value_key(job, argv[0], &write->old_key))
        return;
    if (argc == 1) {
        live_remove(write->cache, write->old_key.bytes);
    } else if (live_row_read(job, argv[2 + COLUMN_KEY], argv[2 + COLUMN_VALUE], &write->row)) {
        if (write->old_key.is_null)
            insert_row(write);
        else
            update_row(write);
    }
}

/* SQLITE_CONSTRAINT has SQLite act on the statement's OR clause: IGNORE, for one, drops the error
 * and leaves the row out of changes(). */
static int result_code(Write *write, LiveTable *table) {
    if (write->has_conflict && write->on_conflict == SQLITE_IGNORE)
        return SQLITE_CONSTRAINT;
    if (job_ok(&write->call.job))
        return SQLITE_OK;
    int code = call_report_to_table(&write->call, &table->base);
    bool has_or_clause = write->on_conflict != SQLITE_ABORT;
    return code == SQLITE_ERROR && write->has_conflict && has_or_clause ? SQLITE_CONSTRAINT : code;
}

int live_table_write(sqlite3_vtab *base, int argc, sqlite3_value **argv, sqlite3_int64 *rowid) {
    LiveTable *table = (LiveTable *)base;
    sqlite3 *db = table->connection->db;
    *rowid = sqlite3_last_insert_rowid(db); /* which thus stays as it is */
    Write write;
    call_begin(&write.call, table->connection, table->signature);
    write.cache = catalog_contents(table->cache);
    write.on_conflict = sqlite3_vtab_on_conflict(db);
    write.has_conflict = false;
    if (live_table_watch(&write.call, table))
        write_row(&write, argc, argv);
    int code = result_code(&write, table);
    job_end(&write.call.job);
    return code;
}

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
