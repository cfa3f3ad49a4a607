/*   SELECT key, value FROM c;
 *   SELECT value FROM c WHERE key IN ('a', 'b') AND key <> 'b';
 */
#include "api/live/cursor.h"

#include "api/glue/results.h"
#include "api/live/in_list.h"
#include "api/live/plan.h"
#include "api/live/table.h"
#include "api/live/value.h"

typedef struct Cursor {
    sqlite3_vtab_cursor base;
    Call call; /* of the present pass */
    LiveCache *cache;
    LiveScan scan;
    bool has_wanted; /* whether the pass looks up the wanted keys, rather than scanning */
    KeySet wanted, unwanted;
    size_t looked_up; /* how many of the wanted keys */
} Cursor;

int live_cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
    (void)table;
    return cursor_allocate(sizeof(Cursor), result);
}

static void end_pass(Cursor *cursor) {
    live_scan_end(&cursor->scan);
    job_end(&cursor->call.job);
    cursor->has_wanted = false;
    cursor->wanted = cursor->unwanted = (KeySet){0};
    cursor->looked_up = 0;
}

int live_cursor_close(sqlite3_vtab_cursor *base) {
    end_pass((Cursor *)base);
    sqlite3_free(base);
    return SQLITE_OK;
}

/* Narrows the wanted keys to those in `keys`. */
static void want_only(Cursor *cursor, KeySet keys) {
    size_t kept = 0;
    for (size_t i = 0; i < keys.count; i++)
        if (!cursor->has_wanted || key_set_contains(&cursor->wanted, keys.keys[i]))
            keys.keys[kept++] = keys.keys[i];
    keys.count = kept;
    cursor->wanted = keys;
    cursor->has_wanted = true;
}

static bool apply_condition(Cursor *cursor, Condition condition, sqlite3_value *value) {
    Job *job = &cursor->call.job;
    KeySet keys = {0};
    switch (condition) {
    case CONDITION_NOT_EQUAL: return key_set_add_value(job, &cursor->unwanted, value);
    case CONDITION_EQUAL: key_set_add_value(job, &keys, value); break;
    case CONDITION_IN: in_list_read(&cursor->call, value, &keys); break;
    default: return true;
    }
    if (job_ok(job))
        want_only(cursor, keys);
    return job_ok(job);
}

/* Moves on until the cursor is at a row to give, or has none left. */
static void settle(Cursor *cursor) {
    LiveScan *scan = &cursor->scan;
    for (;;) {
        if (scan->current && key_set_contains(&cursor->unwanted, entry_key(scan->current)))
            live_scan_next(scan);
        else if (!scan->current && cursor->looked_up < cursor->wanted.count)
            live_scan_entry(scan,
                            live_peek(cursor->cache, cursor->wanted.keys[cursor->looked_up++]));
        else
            return;
    }
}

static bool start_pass(Cursor *cursor, const char *conditions, int count, sqlite3_value **values) {
    for (int i = 0; i < count; i++)
        if (!apply_condition(cursor, (Condition)conditions[i], values[i]))
            return false;
    key_set_sort(&cursor->unwanted);
    if (!cursor->has_wanted && !live_scan_all(&cursor->call.job, &cursor->scan, cursor->cache))
        return false;
    settle(cursor);
    return true;
}

/* The usual query, which a join repeats for every row, needs no memory. */
static bool look_up_one(Cursor *cursor, sqlite3_value *value) {
    Key key;
    if (!value_key(&cursor->call.job, value, &key))
        return false;
    live_scan_entry(&cursor->scan, key.is_null ? NULL : live_peek(cursor->cache, key.bytes));
    return true;
}

int live_cursor_filter(sqlite3_vtab_cursor *base, int plan, const char *conditions, int argc,
                       sqlite3_value **argv) {
    (void)plan;
    Cursor *cursor = (Cursor *)base;
    LiveTable *table = (LiveTable *)base->pVtab;
    end_pass(cursor);
    call_begin(&cursor->call, table->connection, table->signature);
    cursor->cache = catalog_contents(table->cache);
    bool has_started = argc == 1 && conditions[0] == CONDITION_EQUAL
                           ? look_up_one(cursor, argv[0])
                           : start_pass(cursor, conditions, argc, argv);
    return has_started ? SQLITE_OK : call_report_to_table(&cursor->call, &table->base);
}

int live_cursor_next(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base;
    live_scan_next(&cursor->scan);
    settle(cursor);
    return SQLITE_OK;
}

int live_cursor_eof(sqlite3_vtab_cursor *base) {
    return !((Cursor *)base)->scan.current;
}

int live_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    Cursor *cursor = (Cursor *)base;
    const LiveEntry *entry = cursor->scan.current;
    cursor->call.context = context;
    if (column == COLUMN_KEY)
        result_key(&cursor->call, entry_key(entry), entry->is_blob_key);
    else
        result_entry_value(&cursor->call, entry);
    return SQLITE_OK;
}
