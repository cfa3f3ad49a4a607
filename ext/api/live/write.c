/*   INSERT OR IGNORE INTO c(key, value) VALUES ('a', 1);
 *   UPDATE OR REPLACE c SET key = 'b' WHERE key = 'a';
 *   DELETE FROM c WHERE key = 'b';
 */
#include "api/live/write.h"

#include "api/live/table.h"
#include "api/live/value.h"
#include "text/mask.h"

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
