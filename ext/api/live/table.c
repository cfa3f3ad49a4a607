/*   CREATE VIRTUAL TABLE temp.c USING lru_cache(capacity=3, policy=lru);
 *   ALTER TABLE c RENAME TO d;
 *   DROP TABLE d;
 *
 * A cache's contents are never rolled back, but its name is, and the contents must follow it. */
#include "api/live/table.h"

#include "api/live/options.h"

#include <limits.h>

enum { ARGV_SCHEMA = 1, ARGV_NAME, ARGV_OPTIONS };

/* Without a rowid, SQLite names the row to change by its key. */
#define DECLARATION "CREATE TABLE x(key TEXT PRIMARY KEY, value) WITHOUT ROWID"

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
    if (live_options_parse(&call.job, argc - ARGV_OPTIONS, argv + ARGV_OPTIONS, &options))
        table->cache = is_new ? catalog_create(&call, argv[ARGV_SCHEMA], argv[ARGV_NAME], options)
                              : catalog_open(&call, argv[ARGV_SCHEMA], argv[ARGV_NAME], options);
    if (table->cache) {
        *result = &table->base;
    } else {
        code = call_report_to_table(&call, &table->base);
        *error = table->base.zErrMsg;
        sqlite3_free(table);
    }
    job_end(&call.job);
    return code;
}

int live_table_create(sqlite3 *db, void *binding, int argc, const char *const *argv,
                      sqlite3_vtab **table, char **error) {
    (void)db;
    return open_table(binding, argc, argv, true, table, error);
}

int live_table_connect(sqlite3 *db, void *binding, int argc, const char *const *argv,
                       sqlite3_vtab **table, char **error) {
    (void)db;
    return open_table(binding, argc, argv, false, table, error);
}

int live_table_disconnect(sqlite3_vtab *base) {
    LiveTable *table = (LiveTable *)base;
    catalog_release(table->cache);
    sqlite3_free(table->old_name);
    sqlite3_free(table);
    return SQLITE_OK;
}

int live_table_destroy(sqlite3_vtab *base) {
    LiveTable *table = (LiveTable *)base;
    catalog_drop(table->connection, table->cache);
    return live_table_disconnect(base);
}

/* SQLite tells a table how a transaction ends only if a statement has written to it. */
static int join_transaction(const LiveTable *table) {
    char *sql = sqlite3_mprintf("DELETE FROM \"%w\".\"%w\" WHERE 0", table->cache->schema,
                                table->cache->name);
    int code = sql ? sqlite3_exec(table->connection->db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return code;
}

int live_table_rename(sqlite3_vtab *base, const char *name) {
    LiveTable *table = (LiveTable *)base;
    int code = join_transaction(table);
    if (code != SQLITE_OK)
        return code;
    char *copy = sqlite3_mprintf("%s", name);
    if (!copy)
        return SQLITE_NOMEM;
    table->old_name = catalog_rename(table->connection, table->cache, copy);
    table->renames_before = table->cache->renames++;
    table->savepoints_before = INT_MAX;
    return SQLITE_OK;
}

/* Its presence is what lets the table join a transaction. */
int live_table_begin(sqlite3_vtab *base) {
    (void)base;
    return SQLITE_OK;
}

int live_table_commit(sqlite3_vtab *base) {
    LiveTable *table = (LiveTable *)base;
    sqlite3_free(table->old_name);
    table->old_name = NULL;
    return SQLITE_OK;
}

/* Of several renames of one cache, the earliest decides, in whatever order they are undone. */
int live_table_rollback(sqlite3_vtab *base) {
    LiveTable *table = (LiveTable *)base;
    if (table->old_name && table->cache->renames > table->renames_before) {
        table->cache->renames = table->renames_before;
        table->old_name = catalog_rename(table->connection, table->cache, table->old_name);
    }
    return live_table_commit(base);
}

int live_table_savepoint(sqlite3_vtab *base, int savepoint) {
    LiveTable *table = (LiveTable *)base;
    if (savepoint < table->savepoints_before)
        table->savepoints_before = savepoint;
    return SQLITE_OK;
}

int live_table_rollback_to(sqlite3_vtab *base, int savepoint) {
    bool undoes_rename = savepoint < ((LiveTable *)base)->savepoints_before;
    return undoes_rename ? live_table_rollback(base) : SQLITE_OK;
}
