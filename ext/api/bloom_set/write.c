/*   INSERT INTO seen(key) SELECT user FROM visits;
 *   INSERT OR IGNORE INTO seen(key) VALUES ('ada');  -- changes() is 0 if it was there
 *
 * New keys wait in memory, and are saved before a commit and before any savepoint, a statement's
 * too. All that is in memory is thus newer than every savepoint, and a rollback simply forgets it
 * while SQLite restores the shadow table. */
#include "api/bloom_set/table.h"
#include "api/glue/arguments.h"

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

int set_table_update(sqlite3_vtab *table, int argc, sqlite3_value **argv, sqlite3_int64 *rowid) {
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

int set_table_begin(sqlite3_vtab *table) {
    set_store_check_for_changes(set_store_of(table));
    set_store_forget_if_saved(set_store_of(table));
    return SQLITE_OK;
}

int set_table_sync(sqlite3_vtab *table) {
    SetStore *store = set_store_of(table);
    Call call;
    if (set_store_begin_call(store, &call))
        bloom_set_save(&call.job, &store->set);
    return set_store_end_call(store, &call, table);
}

/* After a commit or a rollback. */
int set_table_end(sqlite3_vtab *base) {
    SetTable *table = (SetTable *)base;
    table->awaits_savepoint = false;
    table->savepoints = 0;
    set_store_forget(table->store);
    return SQLITE_OK;
}

/* Savepoints are numbered from 0. One that comes during a call is for a statement of our own. */
int set_table_savepoint(sqlite3_vtab *base, int savepoint) {
    SetTable *table = (SetTable *)base;
    int code = table->store->calls > 0 ? SQLITE_OK : set_table_sync(base);
    table->savepoints = code == SQLITE_OK ? savepoint + 1 : savepoint;
    table->awaits_savepoint = false;
    return code;
}

int set_table_release(sqlite3_vtab *table, int savepoint) {
    ((SetTable *)table)->savepoints = savepoint;
    return SQLITE_OK;
}

/* If any table fails to open a statement's savepoint, all are still rolled back to it. The keys in
 * memory are then older than the savepoint, and must stay. */
int set_table_rollback_to(sqlite3_vtab *base, int savepoint) {
    SetTable *table = (SetTable *)base;
    if (savepoint < table->savepoints) {
        table->savepoints = savepoint + 1;
        if (table->store->calls == 0)
            set_store_forget(table->store);
    }
    return SQLITE_OK;
}
