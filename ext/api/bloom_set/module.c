/*   CREATE VIRTUAL TABLE seen USING bloom_set(fpr=0.001);
 *   INSERT INTO seen(key) VALUES ('ada');
 *   SELECT count(*) FROM seen WHERE key = 'ada';
 *   SELECT keys, bytes, fpr FROM bloom_set_stats('seen');
 */
#include "api/bloom_set/module.h"

#include "api/bloom_set/table.h"
#include "api/glue/arguments.h"
#include "api/glue/query.h"
#include "api/glue/results.h"
#include "api/glue/table.h"

/* PRAGMA integrity_check reports the message as a finding, so damage is not an error here. */
static int check_integrity(sqlite3_vtab *table, const char *schema, const char *name, int is_quick,
                           char **finding) {
    (void)schema, (void)name, (void)is_quick;
    SetStore *store = set_store_of(table);
    set_store_check_for_changes(store);
    Call call;
    if (set_store_begin_call(store, &call))
        set_store_verify(&call.job, store);
    int code = set_store_end_call(store, &call, table);
    if (code != SQLITE_ERROR)
        return code;
    *finding = table->zErrMsg;
    table->zErrMsg = NULL;
    return SQLITE_OK;
}

/* Headers before SQLite 3.44 lack the last method of version 4, but the host may be newer. */
#if SQLITE_VERSION_NUMBER < 3044000
#define INTEGRITY_METHOD .xIntegrity
#else
#define INTEGRITY_METHOD .methods.xIntegrity
#endif

static const struct {
    sqlite3_module methods;
    int (*xIntegrity)(sqlite3_vtab *, const char *, const char *, int, char **);
} module = {.methods = {.iVersion = 4,
                        .xCreate = set_table_create,
                        .xConnect = set_table_connect,
                        .xBestIndex = set_table_best_index,
                        .xDisconnect = set_table_disconnect,
                        .xDestroy = set_table_destroy,
                        .xOpen = set_cursor_open,
                        .xClose = set_cursor_close,
                        .xFilter = set_cursor_filter,
                        .xNext = set_cursor_next,
                        .xEof = set_cursor_eof,
                        .xColumn = set_cursor_column,
                        .xRowid = set_cursor_rowid,
                        .xUpdate = set_table_update,
                        .xBegin = set_table_begin,
                        .xSync = set_table_sync,
                        .xCommit = set_table_end,
                        .xRollback = set_table_end,
                        .xRename = set_table_rename,
                        .xSavepoint = set_table_savepoint,
                        .xRelease = set_table_release,
                        .xRollbackTo = set_table_rollback_to,
                        .xShadowName = set_table_is_shadow},
            INTEGRITY_METHOD = check_integrity};

/* The probe of a set. A table of exactly that name comes before `schema.table`. */
static Query *prepare_probe(Call *call, const char *name) {
    const char *dot = strchr(name, '.');
    if (!dot || sqlite3_table_column_metadata(call->connection->db, NULL, name, NULL, NULL, NULL,
                                              NULL, NULL, NULL) == SQLITE_OK)
        return query_prepare(call, "the set", "SELECT 1 FROM \"%w\" AS s WHERE s.key = ?", name);
    return query_prepare(call, "the set", "SELECT 1 FROM \"%.*w\".\"%w\" AS s WHERE s.key = ?",
                         (int)(dot - name), name, dot + 1);
}

static bool stats_start(Call *call, void *state, uint64_t *rows) {
    BloomSetStats *stats = state;
    const char *name = NULL;
    Query *query = argument_text(call, 0, &name) ? prepare_probe(call, name) : NULL;
    if (!query)
        return false;
    sqlite3_bind_pointer(query->statement, 1, stats, SET_STATS_POINTER, NULL);
    bool has_row;
    if (!query_step(query, &has_row))
        return false;
    query_finish(query);
    *rows = 1;
    return stats->target_fpr > 0 ||
           argument_refuse(call, 0, "that of a table made with USING bloom_set");
}

static bool stats_column(Call *call, void *state, uint64_t row, int column) {
    (void)row;
    enum { KEYS, BYTES, FPR, TARGET_FPR };
    const BloomSetStats *stats = state;
    switch (column) {
    case KEYS: return result_count(call, stats->keys);
    case BYTES: return result_count(call, stats->bytes);
    case FPR: return result_real(call, stats->fpr);
    default: return result_real(call, stats->target_fpr);
    }
}

static const TableFunction stats_function = {
    {"bloom_set_stats", {"name"}, 1},
    {"keys INTEGER", "bytes INTEGER", "fpr REAL", "target_fpr REAL"},
    .state_size = sizeof(BloomSetStats),
    .start = stats_start,
    .column = stats_column,
};

/* SQLite drops the module after the last of its tables. */
static void drop_module(void *stores) {
    connection_release(((SetStores *)stores)->connection);
    sqlite3_free(stores);
}

int register_bloom_set(Connection *connection) {
    SetStores *stores = sqlite3_malloc64(sizeof *stores);
    if (!stores)
        return SQLITE_NOMEM;
    *stores = (SetStores){connection};
    connection->references++;
    int code =
        sqlite3_create_module_v2(connection->db, "bloom_set", &module.methods, stores, drop_module);
    return code == SQLITE_OK ? table_register(connection, &stats_function) : code;
}
