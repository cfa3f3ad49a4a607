#include "api/bloom_set/store.h"

#include "base/memory.h"

static const Signature signature = {"bloom_set", {"fpr"}};

/* These run while SQLite is opening a savepoint. None may need a statement journal, which would
 * open that savepoint early and put the remaining writes inside it. */
static const char *const statement_formats[SET_STATEMENTS] = {
    [SET_READ] = "SELECT data FROM %s WHERE id = ?",
    [SET_WRITE] = "REPLACE INTO %s(id, data) VALUES (?, ?)",
    [SET_DELETE] = "DELETE FROM %s WHERE id BETWEEN ? AND ?",
};

static sqlite3 *database_of(const SetStore *store) {
    return store->stores->connection->db;
}

/* Fails the job if SQLite's code is an error. */
static bool check(Job *job, SetStore *store, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (code == SQLITE_NOMEM)
        return job_out_of_memory(job);
    store->sqlite_code = code;
    return job_fail(job, "cannot use the shadow table of %s: %s",
                    bytes_quote(bytes_of_text(store->name)).text,
                    sqlite3_errmsg(database_of(store)));
}

/* The same for a statement of ours, which a sound shadow table never finds fault with. */
static bool check_statement(Job *job, SetStore *store, int code) {
    if (code != SQLITE_ERROR)
        return check(job, store, code);
    set_explain_damage(job, store->name, sqlite3_errmsg(database_of(store)));
    return false;
}

bool set_store_execute(Job *job, SetStore *store, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    int code = sql ? sqlite3_exec(database_of(store), sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return check(job, store, code);
}

/* The statement, with a row's id as its first parameter. */
static sqlite3_stmt *statement_for(Job *job, SetStore *store, SetStatement which, uint64_t id) {
    sqlite3_stmt **statement = &store->statements[which];
    if (!*statement) {
        char *sql = sqlite3_mprintf(statement_formats[which], store->shadow);
        int code = sql ? sqlite3_prepare_v3(database_of(store), sql, -1, SQLITE_PREPARE_PERSISTENT,
                                            statement, NULL)
                       : SQLITE_NOMEM;
        sqlite3_free(sql);
        if (!check_statement(job, store, code))
            return NULL;
    }
    sqlite3_bind_int64(*statement, 1, (sqlite3_int64)id);
    return *statement;
}

/* What is not a BLOB is read as an empty one. */
static bool copy_column(Job *job, sqlite3_stmt *statement, Bytes *row) {
    bool is_blob = sqlite3_column_type(statement, 0) == SQLITE_BLOB;
    size_t size = is_blob ? (size_t)sqlite3_column_bytes(statement, 0) : 0;
    const void *data = size > 0 ? sqlite3_column_blob(statement, 0) : "";
    if (!data)
        return job_out_of_memory(job);
    uint8_t *copy = memory_resize(job, NULL, size, 1);
    if (copy)
        *row = (Bytes){memcpy(copy, data, size), size};
    return copy;
}

static bool read_row(Job *job, void *store, uint64_t id, Bytes *row) {
    sqlite3_stmt *statement = statement_for(job, store, SET_READ, id);
    if (!statement)
        return false;
    int code = sqlite3_step(statement);
    bool is_done =
        code == SQLITE_ROW ? copy_column(job, statement, row) : check_statement(job, store, code);
    sqlite3_reset(statement);
    return is_done;
}

static bool run(Job *job, SetStore *store, sqlite3_stmt *statement) {
    sqlite3_int64 users_rowid = sqlite3_last_insert_rowid(database_of(store));
    bool is_done = check_statement(job, store, sqlite3_step(statement));
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    sqlite3_set_last_insert_rowid(database_of(store), users_rowid);
    return is_done;
}

static bool write_row(Job *job, void *store, uint64_t id, Bytes row) {
    sqlite3_stmt *statement = statement_for(job, store, SET_WRITE, id);
    return statement &&
           check(job, store,
                 sqlite3_bind_blob64(statement, 2, row.data, row.size, SQLITE_STATIC)) &&
           run(job, store, statement);
}

static bool delete_rows(Job *job, void *store, uint64_t first_id, uint64_t last_id) {
    sqlite3_stmt *statement = statement_for(job, store, SET_DELETE, first_id);
    return statement &&
           check(job, store, sqlite3_bind_int64(statement, 2, (sqlite3_int64)last_id)) &&
           run(job, store, statement);
}

static const SetStorage shadow_table = {read_row, write_row, delete_rows};

static void finalize_statements(SetStore *store) {
    for (int i = 0; i < SET_STATEMENTS; i++) {
        sqlite3_finalize(store->statements[i]);
        store->statements[i] = NULL;
    }
}

static SetStore *create_store(SetStores *stores, const char *schema, const char *name) {
    SetStore *store = sqlite3_malloc64(sizeof *store);
    if (!store)
        return NULL;
    *store = (SetStore){.stores = stores,
                        .next = stores->first,
                        .references = 1,
                        .schema = sqlite3_mprintf("%s", schema),
                        .name = sqlite3_mprintf("%s", name),
                        .shadow = sqlite3_mprintf("\"%w\".\"%w_" SHADOW_SUFFIX "\"", schema, name)};
    store->set = (BloomSet){&shadow_table, store, store->name};
    stores->first = store;
    if (store->schema && store->name && store->shadow)
        return store;
    set_store_close(store);
    return NULL;
}

SetStore *set_store_open(SetStores *stores, const char *schema, const char *name) {
    for (SetStore *store = stores->first; store; store = store->next) {
        if (sqlite3_stricmp(store->schema, schema) == 0 &&
            sqlite3_stricmp(store->name, name) == 0) {
            store->references++;
            set_store_forget_if_saved(store); /* the name may now be another table's */
            return store;
        }
    }
    return create_store(stores, schema, name);
}

void set_store_close(SetStore *store) {
    if (--store->references > 0)
        return;
    SetStore **link = &store->stores->first;
    while (*link != store)
        link = &(*link)->next;
    *link = store->next;
    bloom_set_forget(&store->set);
    finalize_statements(store);
    sqlite3_free(store->schema);
    sqlite3_free(store->name);
    sqlite3_free(store->shadow);
    sqlite3_free(store);
}

bool set_store_begin_call(SetStore *store, Call *call) {
    call_begin(call, store->stores->connection, &signature);
    return store->calls++ == 0 ||
           job_fail(&call->job,
                    "%s is used by its own shadow table; drop the trigger or view that does so",
                    bytes_quote(bytes_of_text(store->name)).text);
}

int set_store_end_call(SetStore *store, Call *call, sqlite3_vtab *table) {
    int code = job_ok(&call->job) ? SQLITE_OK : call_report_to_table(call, table);
    if (code == SQLITE_ERROR && store->sqlite_code != SQLITE_OK)
        code = store->sqlite_code;
    store->sqlite_code = SQLITE_OK;
    job_end(&call->job);
    /* A statement that leads back to the set would keep the connection from closing. */
    if (--store->calls == 0 && code != SQLITE_OK)
        finalize_statements(store);
    if (store->must_forget)
        set_store_forget(store);
    return code;
}

/* A write of ours that fails can roll the transaction back while the set is still in use. */
void set_store_forget(SetStore *store) {
    store->must_forget = store->calls > 0;
    if (!store->must_forget)
        bloom_set_forget(&store->set);
}

void set_store_forget_if_saved(SetStore *store) {
    if (store->calls == 0 && !bloom_set_is_dirty(&store->set))
        set_store_forget(store);
}

/* sqlite3_deserialize() can swap the whole database between two statements, and leaves no sign of
 * it: the data version starts again, and prepared statements live on with the old root pages. */
static bool may_have_been_replaced(const SetStore *store) {
    sqlite3_vfs *vfs = NULL;
    sqlite3_file_control(database_of(store), store->schema, SQLITE_FCNTL_VFS_POINTER, &vfs);
    return vfs && strcmp(vfs->zName, "memdb") == 0;
}

void set_store_check_for_changes(SetStore *store) {
    if (store->calls > 0 || bloom_set_is_dirty(&store->set))
        return;
    unsigned version = 0;
    sqlite3_file_control(database_of(store), store->schema, SQLITE_FCNTL_DATA_VERSION, &version);
    bool is_suspect = store->cursors == 0 && may_have_been_replaced(store);
    if (is_suspect)
        finalize_statements(store);
    if (is_suspect || version != store->data_version)
        set_store_forget(store);
    store->data_version = version;
}

bool set_store_verify(Job *job, SetStore *store) {
    return bloom_set_verify(job, &shadow_table, store, store->name);
}
