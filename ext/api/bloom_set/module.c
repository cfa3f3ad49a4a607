/*   CREATE VIRTUAL TABLE seen USING bloom_set(fpr=0.001);
 *   INSERT OR IGNORE INTO seen(key) VALUES ('ada');  -- changes() is 0 if it was there
 *   ALTER TABLE seen RENAME TO visited;
 *
 * New keys wait in memory. They are saved before a commit and before every savepoint, including a
 * statement's own. So whatever is in memory is newer than any savepoint, and a rollback just
 * forgets it while SQLite restores the shadow table. */
#include "api/bloom_set/store.h"
#include "api/glue/arguments.h"

#define DEFAULT_TARGET 0.01

static bool parse_target(Call *call, int argc, const char *const *argv, double *target) {
    Bytes text = {0};
    Number number = {DEFAULT_TARGET};
    if (!module_options(call, argc, argv, "bloom_set(fpr=0.001)", &text))
        return false;
    if (text.data && !(number_parse(text, &number) && set_target_is_valid(number.real)))
        return job_fail(&call->job, "fpr must be a number from %s to below 1, not %s",
                        number_format(SET_TARGET_MIN).text, bytes_quote(text).text);
    *target = number.real;
    return true;
}

static int set_table_disconnect(sqlite3_vtab *table) {
    set_store_close(set_store_of(table));
    sqlite3_free(table->zErrMsg);
    sqlite3_free(table);
    return SQLITE_OK;
}

static int set_table_connect(sqlite3 *db, void *stores, int argc, const char *const *argv,
                             sqlite3_vtab **table, char **error) {
    (void)argc, (void)error;
    /* The column has no type, or SQLite would turn the key 42.0 into '42.0'. */
    int code = sqlite3_declare_vtab(db, "CREATE TABLE x(key)");
    if (code != SQLITE_OK)
        return code;
    sqlite3_vtab_config(db, SQLITE_VTAB_CONSTRAINT_SUPPORT, 1);
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    SetTable *created = sqlite3_malloc64(sizeof *created);
    SetStore *store = created ? set_store_open(stores, argv[ARGV_SCHEMA], argv[ARGV_NAME]) : NULL;
    if (!store) {
        sqlite3_free(created);
        return SQLITE_NOMEM;
    }
    *created = (SetTable){.store = store};
    *table = &created->base;
    return SQLITE_OK;
}

static int set_table_create(sqlite3 *db, void *stores, int argc, const char *const *argv,
                            sqlite3_vtab **table, char **error) {
    int code = set_table_connect(db, stores, argc, argv, table, error);
    if (code != SQLITE_OK)
        return code;
    ((SetTable *)*table)->awaits_savepoint = true;
    SetStore *store = set_store_of(*table);
    Call call;
    double target;
    if (set_store_begin_call(store, &call) && parse_target(&call, argc, argv, &target) &&
        set_store_execute(&call.job, store, "CREATE TABLE %s(id INTEGER PRIMARY KEY, data BLOB)",
                          store->shadow))
        bloom_set_create(&call.job, &store->set, target);
    code = set_store_end_call(store, &call, *table);
    if (code != SQLITE_OK) {
        *error = (*table)->zErrMsg;
        (*table)->zErrMsg = NULL;
        set_table_disconnect(*table);
        *table = NULL;
    }
    return code;
}

static int set_table_destroy(sqlite3_vtab *table) {
    SetStore *store = set_store_of(table);
    Call call;
    if (set_store_begin_call(store, &call) &&
        set_store_execute(&call.job, store, "DROP TABLE IF EXISTS %s", store->shadow))
        set_store_forget(store);
    int code = set_store_end_call(store, &call, table);
    return code == SQLITE_OK ? set_table_disconnect(table) : code;
}

/* SQLite then connects the table anew, under its new name. */
static int set_table_rename(sqlite3_vtab *table, const char *name) {
    SetStore *store = set_store_of(table);
    Call call;
    if (set_store_begin_call(store, &call) && bloom_set_save(&call.job, &store->set) &&
        set_store_execute(&call.job, store, "ALTER TABLE %s RENAME TO \"%w_" SHADOW_SUFFIX "\"",
                          store->shadow, name))
        set_store_forget(store);
    return set_store_end_call(store, &call, table);
}

static int set_table_is_shadow(const char *suffix) {
    return sqlite3_stricmp(suffix, SHADOW_SUFFIX) == 0;
}

/* SQLite tells a table of no rollback to a savepoint older than the table, until it has told it of
 * a newer savepoint. This statement opens one and does nothing else. */
static bool provoke_savepoint(Job *job, SetTable *table) {
    SetStore *store = table->store;
    if (!set_store_execute(job, store, "INSERT INTO %s(id) SELECT 0 WHERE 0", store->shadow))
        return false;
    table->awaits_savepoint = false;
    return true;
}

/* False if the key is NULL, or was there already, or the job has failed. */
static bool insert(Job *job, SetTable *table, sqlite3_value *value) {
    Key key;
    bool is_new;
    return value_key(job, value, &key) && !key.is_null &&
           (!table->awaits_savepoint || provoke_savepoint(job, table)) &&
           bloom_set_add(job, &table->store->set, bloom_set_hash(key.bytes), &is_new) && is_new;
}

static int set_table_update(sqlite3_vtab *table, int argc, sqlite3_value **argv,
                            sqlite3_int64 *rowid) {
    enum { OLD_ROWID, NEW_ROWID, KEY };
    SetStore *store = set_store_of(table);
    sqlite3 *db = store->stores->connection->db;
    *rowid = sqlite3_last_insert_rowid(db); /* which thus stays as it is */
    bool ignores_repeats = sqlite3_vtab_on_conflict(db) == SQLITE_IGNORE;
    bool is_new = false;
    Call call;
    if (set_store_begin_call(store, &call)) {
        if (argc > KEY && sqlite3_value_type(argv[OLD_ROWID]) == SQLITE_NULL)
            is_new = insert(&call.job, (SetTable *)table, argv[KEY]);
        else
            job_record_error(&call.job,
                             "cannot DELETE or UPDATE a key of %s, since keys may share their "
                             "bits; drop the set and add the others again",
                             bytes_quote(bytes_of_text(store->name)).text);
    }
    int code = set_store_end_call(store, &call, table);
    return code == SQLITE_OK && !is_new && ignores_repeats ? SQLITE_CONSTRAINT : code;
}

static int set_table_begin(sqlite3_vtab *table) {
    set_store_check_for_changes(set_store_of(table));
    set_store_forget_if_saved(set_store_of(table));
    return SQLITE_OK;
}

static int set_table_sync(sqlite3_vtab *table) {
    SetStore *store = set_store_of(table);
    Call call;
    if (set_store_begin_call(store, &call))
        bloom_set_save(&call.job, &store->set);
    return set_store_end_call(store, &call, table);
}

/* After a commit or a rollback. */
static int set_table_end(sqlite3_vtab *base) {
    SetTable *table = (SetTable *)base;
    table->awaits_savepoint = false;
    table->savepoints = 0;
    set_store_forget(table->store);
    return SQLITE_OK;
}

/* Savepoints are numbered from 0. One that comes during a call is for a statement of our own. */
static int set_table_savepoint(sqlite3_vtab *base, int savepoint) {
    SetTable *table = (SetTable *)base;
    int code = table->store->calls > 0 ? SQLITE_OK : set_table_sync(base);
    table->savepoints = code == SQLITE_OK ? savepoint + 1 : savepoint;
    table->awaits_savepoint = false;
    return code;
}

static int set_table_release(sqlite3_vtab *table, int savepoint) {
    ((SetTable *)table)->savepoints = savepoint;
    return SQLITE_OK;
}

/* If any table fails to open a statement's savepoint, all are still rolled back to it. The keys in
 * memory are then older than the savepoint, and must stay. */
static int set_table_rollback_to(sqlite3_vtab *base, int savepoint) {
    SetTable *table = (SetTable *)base;
    if (savepoint < table->savepoints) {
        table->savepoints = savepoint + 1;
        if (table->store->calls == 0)
            set_store_forget(table->store);
    }
    return SQLITE_OK;
}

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
    return code == SQLITE_OK ? table_register(connection, &set_stats_function) : code;
}
