/*   CREATE VIRTUAL TABLE temp.c USING lru_cache(capacity=3, policy=lru);
 *   ALTER TABLE c RENAME TO d;
 *   DROP TABLE d;
 *
 * Puts and deletes are never rolled back, but a table's creation and name are, and the contents
 * must follow them. The object that made such a change keeps what is needed to undo it.
 *
 * SQLite reports nothing more to a table once it is dropped. If that table had changes pending, a
 * rollback can bring it back and a second rollback undo it again. So until the transaction ends,
 * each cache that is opened for the first time is treated as if it had just been created. */
#include "api/live/table.h"

#include "api/families.h"
#include "api/glue/arguments.h"
#include "api/glue/query.h"
#include "cache/capacity.h"
#include "cache/policy.h"
#include "text/choice.h"
#include "text/units.h"

#include <limits.h>

#define EXAMPLE "lru_cache(capacity=1000, policy=lru, ttl=60)"

static const Signature table_signature = {"lru_cache", {"capacity", "policy", "ttl"}};

static bool parse_capacity(Job *job, Bytes text, LiveOptions *options) {
    if (!text.data)
        return job_fail(job, "capacity is missing; write " EXAMPLE);
    Capacity capacity;
    if (!capacity_parse(text, &capacity) || capacity.percentage.data)
        return job_fail(job,
                        "capacity must be a size such as '64MB' or a whole number of entries "
                        "from 0 up, not %s",
                        bytes_quote(text).text);
    options->capacity = capacity.amount;
    options->in_bytes = capacity.in_bytes;
    return true;
}

static bool parse_policy(Job *job, Bytes text, LiveOptions *options) {
    const char *policy_names[LIVE_S3FIFO + 1];
    for (size_t i = 0; i < COUNT_OF(policy_names); i++)
        policy_names[i] = policies[i]->name;
    int policy = LIVE_LRU;
    if (text.data && !choice_find(text, policy_names, COUNT_OF(policy_names), &policy))
        return choice_refuse(job, "policy", bytes_quote(text), policy_names,
                             COUNT_OF(policy_names));
    options->policy = (LivePolicy)policy;
    return true;
}

static bool parse_ttl(Job *job, Bytes text, LiveOptions *options) {
    options->ttl = 0;
    if (text.data && !(duration_parse(text, &options->ttl) && options->ttl > 0))
        return job_fail(job,
                        "ttl must be a duration such as '5m' or a number of seconds above 0, not "
                        "%s; leave it out for entries that never expire",
                        bytes_quote(text).text);
    return true;
}

static bool parse_options(Call *call, int argc, const char *const *argv, LiveOptions *options) {
    enum { CAPACITY, POLICY, TTL, OPTIONS };
    Bytes values[OPTIONS] = {{0}};
    return module_options(call, argc, argv, EXAMPLE, values) &&
           parse_capacity(&call->job, values[CAPACITY], options) &&
           parse_policy(&call->job, values[POLICY], options) &&
           parse_ttl(&call->job, values[TTL], options);
}

/* Without a rowid, SQLite names the row to change by its key. */
#define DECLARATION "CREATE TABLE x(key TEXT PRIMARY KEY, value) WITHOUT ROWID"

static PendingChange begin_change(NamedCache *cache) {
    return (PendingChange){true, cache->pending_changes++, INT_MAX};
}

static bool may_roll_back(sqlite3 *db, const char *schema) {
    return !sqlite3_get_autocommit(db) && sqlite3_txn_state(db, schema) == SQLITE_TXN_WRITE;
}

static NamedCache *open_cache(Call *call, const char *schema, const char *name, LiveOptions options,
                              bool is_new) {
    Connection *connection = call->connection;
    if (sqlite3_get_autocommit(connection->db))
        connection->has_lost_cache_history = false;
    NamedCache *cache = is_new ? NULL : catalog_find(connection, schema, name, options);
    if (cache)
        return catalog_hold(cache);
    cache = catalog_create(call, schema, name, options);
    if (cache)
        cache->needs_watching =
            (is_new || connection->has_lost_cache_history) && may_roll_back(connection->db, schema);
    return cache;
}

static int open_table(const Binding *binding, int argc, const char *const *argv, bool is_new,
                      sqlite3_vtab **result, char **error) {
    sqlite3 *db = binding->connection->db;
    int code = sqlite3_declare_vtab(db, DECLARATION);
    if (code != SQLITE_OK)
        return code;
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    sqlite3_vtab_config(db, SQLITE_VTAB_CONSTRAINT_SUPPORT, 1);
    LiveTable *table = sqlite3_malloc64(sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    *table = (LiveTable){.connection = binding->connection, .signature = binding->declaration};

    Call call;
    call_begin(&call, table->connection, table->signature);
    LiveOptions options;
    if (parse_options(&call, argc, argv, &options))
        table->cache = open_cache(&call, argv[ARGV_SCHEMA], argv[ARGV_NAME], options, is_new);
    if (table->cache) {
        if (is_new)
            table->creation = begin_change(table->cache);
        *result = &table->base;
    } else {
        code = call_report_to_table(&call, &table->base);
        *error = table->base.zErrMsg;
        sqlite3_free(table);
    }
    job_end(&call.job);
    return code;
}

static int live_table_create(sqlite3 *db, void *binding, int argc, const char *const *argv,
                             sqlite3_vtab **table, char **error) {
    (void)db;
    return open_table(binding, argc, argv, true, table, error);
}

static int live_table_connect(sqlite3 *db, void *binding, int argc, const char *const *argv,
                              sqlite3_vtab **table, char **error) {
    (void)db;
    return open_table(binding, argc, argv, false, table, error);
}

static int live_table_disconnect(sqlite3_vtab *base) {
    LiveTable *table = (LiveTable *)base;
    catalog_release(table->cache);
    sqlite3_free(table->old_name);
    sqlite3_free(table);
    return SQLITE_OK;
}

static int live_table_destroy(sqlite3_vtab *base) {
    LiveTable *table = (LiveTable *)base;
    table->connection->has_lost_cache_history |=
        table->cache->pending_changes > 0 || table->cache->needs_watching;
    catalog_drop(table->connection, table->cache);
    return live_table_disconnect(base);
}

/* SQLite reports rollbacks only to a table that has been written to, and not those to a savepoint
 * older than the table until it has reported a newer one. This statement does both and adds no
 * row. */
static bool join_transaction(Call *call, LiveTable *table) {
    NamedCache *cache = table->cache;
    Query *query = query_prepare(call, "the cache", "INSERT INTO \"%w\".\"%w\" SELECT 0, 0 WHERE 0",
                                 cache->schema, cache->name);
    bool has_row;
    if (!query || !query_step(query, &has_row))
        return false;
    query_finish(query);
    if (cache->needs_watching && cache->pending_changes == 0)
        table->creation = begin_change(cache);
    cache->needs_watching = false;
    return true;
}

bool live_table_watch(Call *call, LiveTable *table) {
    NamedCache *cache = table->cache;
    cache->needs_watching =
        cache->needs_watching && may_roll_back(table->connection->db, cache->schema);
    return !cache->needs_watching || join_transaction(call, table);
}

static int live_table_rename(sqlite3_vtab *base, const char *name) {
    LiveTable *table = (LiveTable *)base;
    Call call;
    call_begin(&call, table->connection, table->signature);
    int code = join_transaction(&call, table) ? SQLITE_OK : call_report_to_table(&call, base);
    job_end(&call.job);
    if (code != SQLITE_OK)
        return code;
    char *copy = sqlite3_mprintf("%s", name);
    if (!copy)
        return SQLITE_NOMEM;
    sqlite3_free(table->old_name);
    table->old_name = catalog_rename(table->connection, table->cache, copy);
    table->rename = begin_change(table->cache);
    return SQLITE_OK;
}

/* Its presence is what lets the table join a transaction. */
static int live_table_begin(sqlite3_vtab *base) {
    (void)base;
    return SQLITE_OK;
}

static int live_table_commit(sqlite3_vtab *base) {
    LiveTable *table = (LiveTable *)base;
    table->creation.is_pending = table->rename.is_pending = false;
    table->cache->needs_watching = table->connection->has_lost_cache_history = false;
    table->cache->pending_changes = 0;
    return SQLITE_OK;
}

static int live_table_savepoint(sqlite3_vtab *base, int savepoint) {
    LiveTable *table = (LiveTable *)base;
    if (savepoint < table->creation.earlier_savepoints)
        table->creation.earlier_savepoints = savepoint;
    if (savepoint < table->rename.earlier_savepoints)
        table->rename.earlier_savepoints = savepoint;
    return SQLITE_OK;
}

/* Whether to undo the change now. SQLite tells a cache's objects in any order, and the earliest
 * change that is undone decides the name. */
static bool take_back(NamedCache *cache, PendingChange *change, int savepoint) {
    if (!change->is_pending || savepoint >= change->earlier_savepoints)
        return false;
    change->is_pending = false;
    if (cache->pending_changes <= change->earlier_changes)
        return false;
    cache->pending_changes = change->earlier_changes;
    return true;
}

static int live_table_rollback_to(sqlite3_vtab *base, int savepoint) {
    LiveTable *table = (LiveTable *)base;
    if (take_back(table->cache, &table->rename, savepoint))
        table->old_name = catalog_rename(table->connection, table->cache, table->old_name);
    if (take_back(table->cache, &table->creation, savepoint))
        catalog_drop(table->connection, table->cache);
    return SQLITE_OK;
}

static int live_table_rollback(sqlite3_vtab *base) {
    ((LiveTable *)base)->connection->has_lost_cache_history = false;
    return live_table_rollback_to(base, -1);
}

static const sqlite3_module module = {
    .iVersion = 2,
    .xCreate = live_table_create,
    .xConnect = live_table_connect,
    .xBestIndex = live_table_plan,
    .xDisconnect = live_table_disconnect,
    .xDestroy = live_table_destroy,
    .xOpen = live_cursor_open,
    .xClose = live_cursor_close,
    .xFilter = live_cursor_filter,
    .xNext = live_cursor_next,
    .xEof = live_cursor_eof,
    .xColumn = live_cursor_column,
    .xUpdate = live_table_write,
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
    return code == SQLITE_OK ? live_functions_register(connection) : code;
}
