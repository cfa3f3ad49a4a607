/*   CREATE VIRTUAL TABLE temp.c USING lru_cache(capacity=3, policy=lru);
 *   INSERT INTO c(key, value) VALUES ('a', 1);
 *   SELECT lru_get('c', 'a');
 *   SELECT key, value FROM c;
 *   UPDATE c SET value = 2 WHERE key = 'a';
 *   DELETE FROM c WHERE key = 'a';
 */
#include "api/families.h"
#include "api/glue/arguments.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "api/live/live_cache_table.h"

enum { COLUMN_KEY, COLUMN_VALUE };
enum { PLAN_ALL, PLAN_ONE_KEY };

/* Values. The cache holds their bytes and their SQLite type. */

typedef union Scalar {
    int64_t integer;
    double real;
} Scalar;

/* A number's bytes are put in `*scalar`. */
static bool pack_value(Job *job, sqlite3_value *value, Scalar *scalar, LiveItem *item) {
    item->value_type = (uint8_t)sqlite3_value_type(value);
    item->value = (Bytes){(const uint8_t *)scalar, sizeof *scalar};
    switch (item->value_type) {
    case SQLITE_INTEGER: scalar->integer = sqlite3_value_int64(value); break;
    case SQLITE_FLOAT: scalar->real = sqlite3_value_double(value); break;
    case SQLITE_NULL: item->value.size = 0; break;
    default: item->value = value_bytes(value);
    }
    return item->value.data || job_out_of_memory(job);
}

static Scalar scalar_of(const LiveItem *item) {
    Scalar scalar;
    memcpy(&scalar, item->value.data, sizeof scalar);
    return scalar;
}

static bool result_item_value(Call *call, const LiveItem *item) {
    switch (item->value_type) {
    case SQLITE_INTEGER: return result_integer(call, scalar_of(item).integer);
    case SQLITE_FLOAT: return result_real(call, scalar_of(item).real);
    case SQLITE_TEXT: return result_text(call, item->value);
    case SQLITE_BLOB: return result_blob(call, item->value);
    default: return true;
    }
}

/* Reading. */

typedef struct Cursor {
    sqlite3_vtab_cursor base;
    LiveScan scan;
} Cursor;

/* Ends a call made by one of the table's methods, and gives that method's result. */
static int end_call(Call *call, LiveTable *table) {
    int code = job_ok(&call->job) ? SQLITE_OK : call_report_to_table(call, &table->base);
    job_end(&call->job);
    return code;
}

static int table_best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
    const LiveTable *table = (LiveTable *)base;
    table->connection->planned_cache = table->cache;
    info->idxNum = PLAN_ALL;
    info->estimatedCost = 1e6;
    info->estimatedRows = 1000000;
    for (int i = 0; i < info->nConstraint && info->idxNum == PLAN_ALL; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        if (constraint->usable && constraint->iColumn == COLUMN_KEY &&
            constraint->op == SQLITE_INDEX_CONSTRAINT_EQ &&
            sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") == 0) {
            info->idxNum = PLAN_ONE_KEY;
            info->estimatedCost = 1;
            info->estimatedRows = 1;
            info->aConstraintUsage[i].argvIndex = 1;
            info->aConstraintUsage[i].omit = true; /* to us, 42.0 is the key '42' */
        }
    }
    return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
    (void)table;
    Cursor *cursor = sqlite3_malloc64(sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    *cursor = (Cursor){0};
    *result = &cursor->base;
    return SQLITE_OK;
}

static LiveScan *scan_of(sqlite3_vtab_cursor *cursor) {
    return &((Cursor *)cursor)->scan;
}

static int cursor_close(sqlite3_vtab_cursor *cursor) {
    live_scan_end(scan_of(cursor));
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int cursor_filter(sqlite3_vtab_cursor *cursor, int plan, const char *plan_text, int argc,
                         sqlite3_value **argv) {
    (void)plan_text, (void)argc;
    LiveTable *table = (LiveTable *)cursor->pVtab;
    Call call;
    call_begin(&call, table->connection, table->signature);
    Key key;
    if (plan == PLAN_ALL)
        live_scan_all(scan_of(cursor), table->cache->live);
    else if (value_key(&call.job, argv[0], &key) && !key.is_null)
        live_scan_key(scan_of(cursor), table->cache->live, key.bytes);
    else
        live_scan_end(scan_of(cursor));
    return end_call(&call, table);
}

static int cursor_next(sqlite3_vtab_cursor *cursor) {
    live_scan_next(scan_of(cursor));
    return SQLITE_OK;
}

static int cursor_eof(sqlite3_vtab_cursor *cursor) {
    return !live_scan_item(scan_of(cursor));
}

static int cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column) {
    const LiveItem *item = live_scan_item(scan_of(cursor));
    Call call = {.context = context}; /* a copied result needs no job */
    if (column == COLUMN_KEY)
        result_key(&call, item->key, item->is_blob_key);
    else
        result_item_value(&call, item);
    return SQLITE_OK;
}

/* Writing. */

static bool delete_row(Job *job, LiveCache *cache, sqlite3_value *old_key) {
    Key key;
    return value_key(job, old_key, &key) && live_remove(job, cache, key.bytes);
}

/* An INSERT has no old key. `may_overwrite` is false under OR IGNORE. */
static bool write_row(Job *job, LiveCache *cache, sqlite3_value *old_key, sqlite3_value **columns,
                      bool may_overwrite) {
    Key old;
    Key key;
    Scalar scalar;
    LiveItem item;
    if (!value_key(job, old_key, &old) || !value_key(job, columns[COLUMN_KEY], &key) ||
        !pack_value(job, columns[COLUMN_VALUE], &scalar, &item))
        return false;
    item.key = key.bytes;
    item.is_blob_key = key.is_blob;
    if (key.is_null)
        return old.is_null || job_fail(job, "a key cannot be set to NULL; DELETE the row instead");
    if (!old.is_null && bytes_equal(old.bytes, key.bytes))
        return live_put(job, cache, &item);
    if (!may_overwrite && live_contains(cache, key.bytes))
        return true;
    if (old.is_null)
        return live_put(job, cache, &item);
    if (live_contains(cache, key.bytes))
        return job_fail(job, "the key %s is in the cache already; DELETE it first",
                        bytes_quote(key.bytes).text);
    return live_rekey(job, cache, old.bytes, &item);
}

static int table_update(sqlite3_vtab *base, int argc, sqlite3_value **argv, sqlite3_int64 *rowid) {
    LiveTable *table = (LiveTable *)base;
    sqlite3 *db = table->connection->db;
    *rowid = sqlite3_last_insert_rowid(db); /* which thus stays as it is */
    Call call;
    call_begin(&call, table->connection, table->signature);
    if (argc == 1)
        delete_row(&call.job, table->cache->live, argv[0]);
    else
        write_row(&call.job, table->cache->live, argv[0], argv + 2,
                  sqlite3_vtab_on_conflict(db) != SQLITE_IGNORE);
    return end_call(&call, table);
}

/* lru_get. */

/* Has SQLite look a table up by its own rules, and connect it, by planning a query on it.
 * Takes `sql`, which came from sqlite3_mprintf(). False if there is no such table. */
static bool look_up(Call *call, char *sql, const char *name, NamedCache **cache) {
    Connection *connection = call->connection;
    connection->planned_cache = NULL;
    sqlite3_stmt *statement = NULL;
    int code = sql ? sqlite3_prepare_v2(connection->db, sql, -1, &statement, NULL) : SQLITE_NOMEM;
    NamedCache *planned = code == SQLITE_OK ? connection->planned_cache : NULL;
    /* A view of a cache plans it too. */
    *cache = planned && sqlite3_stricmp(planned->name, name) == 0 ? planned : NULL;
    if (code == SQLITE_NOMEM)
        job_out_of_memory(&call->job);
    else if (code == SQLITE_INTERRUPT)
        job_record_status(&call->job, STATUS_INTERRUPTED);
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    return code != SQLITE_ERROR;
}

/* A table of exactly that name comes before `schema.table`. */
static bool argument_cache(Call *call, int index, NamedCache **cache) {
    const char *name = NULL;
    if (!argument_text(call, index, &name))
        return false;
    const char *dot = strchr(name, '.');
    if (!look_up(call, sqlite3_mprintf("SELECT 1 FROM \"%w\"", name), name, cache) && dot) {
        int length = (int)(dot - name);
        look_up(call, sqlite3_mprintf("SELECT 1 FROM \"%.*w\".\"%w\"", length, name, dot + 1),
                dot + 1, cache);
    }
    return *cache || job_fail(&call->job,
                              "there is no lru_cache table called %s; make one with CREATE "
                              "VIRTUAL TABLE temp.name USING lru_cache(capacity=1000)",
                              bytes_quote(bytes_of_text(name)).text);
}

static bool get(Call *call) {
    NamedCache *cache = sqlite3_get_auxdata(call->context, 0);
    if (!cache) {
        if (!argument_cache(call, 0, &cache))
            return false;
        sqlite3_set_auxdata(call->context, 0, catalog_hold(cache), catalog_release);
    }
    Key key;
    const LiveItem *item = NULL;
    return value_key(&call->job, call->argv[1], &key) &&
           (key.is_null || live_get(&call->job, cache->live, key.bytes, &item)) &&
           (!item || result_item_value(call, item));
}

static const Function get_function = {
    {"lru_get", {"cache", "key"}, 2}, SQLITE_DIRECTONLY, .scalar = get};

static const Signature table_signature = {.name = "lru_cache"};

static const sqlite3_module module = {
    .iVersion = 2,
    .xCreate = live_table_create,
    .xConnect = live_table_connect,
    .xBestIndex = table_best_index,
    .xDisconnect = live_table_disconnect,
    .xDestroy = live_table_destroy,
    .xOpen = cursor_open,
    .xClose = cursor_close,
    .xFilter = cursor_filter,
    .xNext = cursor_next,
    .xEof = cursor_eof,
    .xColumn = cursor_column,
    .xUpdate = table_update,
    .xBegin = live_table_begin,
    .xCommit = live_table_commit,
    .xRollback = live_table_rollback,
    .xRename = live_table_rename,
    .xSavepoint = live_table_savepoint,
    .xRollbackTo = live_table_rollback_to,
};

/* SQLite drops the module after the last of its tables, as the connection closes. */
static void drop_module(void *binding) {
    Connection *connection = ((Binding *)binding)->connection;
    while (connection->live_caches)
        catalog_drop(connection, connection->live_caches);
    binding_destroy(binding);
}

int register_live_cache(Connection *connection) {
    Binding *binding = binding_create(connection, &table_signature);
    if (!binding)
        return SQLITE_NOMEM;
    int code = sqlite3_create_module_v2(connection->db, table_signature.name, &module, binding,
                                        drop_module);
    return code == SQLITE_OK ? functions_register(connection, &get_function, 1) : code;
}
