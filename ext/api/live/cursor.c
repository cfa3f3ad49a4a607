/*   SELECT key, value FROM c;
 *   SELECT value FROM c WHERE key IN (42.0, 'a', x'61') AND key <> 'b';
 *
 * SQLite would tell 42.0 from '42' and x'61' from 'a', which are the same keys. So the table
 * compares keys itself wherever SQLite lets it. */
#include "api/glue/arguments.h"
#include "api/glue/call.h"
#include "api/glue/connection.h"
#include "api/glue/query.h"
#include "api/glue/results.h"
#include "api/live/table.h"
#include "base/memory.h"
#include "text/number.h"

#include <stdlib.h>

/* A plan's text has one of these letters for each argument of xFilter. */
typedef enum Condition {
    CONDITION_NONE,
    CONDITION_EQUAL = 'e',
    CONDITION_IN = 'i',
    CONDITION_NOT_EQUAL = 'n',
    CONDITION_LEFT_TO_SQLITE = 's',
} Condition;

enum { PLAN_SCAN, PLAN_LOOK_UP };

/* A scan with a condition costs less than one without, and more than half as much. SQLite then
 * runs `key = 42.0 OR value > 1` as a look-up and a scan, but never scans twice for an OR. */
enum { COST_LOOK_UP = 1, COST_FILTERED_SCAN = 600000, COST_SCAN = 1000000 };

static Condition condition_of(sqlite3_index_info *info, int i) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    if (!constraint->usable || constraint->op == SQLITE_INDEX_CONSTRAINT_LIMIT ||
        constraint->op == SQLITE_INDEX_CONSTRAINT_OFFSET)
        return CONDITION_NONE;
    bool is_list = sqlite3_vtab_in(info, i, -1);
    if (constraint->iColumn == COLUMN_KEY &&
        sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") == 0) {
        switch (constraint->op) {
        case SQLITE_INDEX_CONSTRAINT_EQ: return is_list ? CONDITION_IN : CONDITION_EQUAL;
        case SQLITE_INDEX_CONSTRAINT_IS: return CONDITION_EQUAL;
        case SQLITE_INDEX_CONSTRAINT_NE:
        case SQLITE_INDEX_CONSTRAINT_ISNOT: return CONDITION_NOT_EQUAL;
        default: break;
        }
    }
    /* To take on an equality that is part of a list would be to scan once for each element. */
    bool may_be_listed = constraint->op == SQLITE_INDEX_CONSTRAINT_EQ;
    sqlite3_value *constant;
    return may_be_listed && sqlite3_vtab_rhs_value(info, i, &constant) != SQLITE_OK
               ? CONDITION_NONE
               : CONDITION_LEFT_TO_SQLITE;
}

int live_table_plan(sqlite3_vtab *base, sqlite3_index_info *info) {
    LiveTable *table = (LiveTable *)base;
    table->connection->planned_table = table;
    char *conditions = sqlite3_malloc(info->nConstraint + 1);
    if (!conditions)
        return SQLITE_NOMEM;
    int count = 0;
    info->idxNum = PLAN_SCAN;
    for (int i = 0; i < info->nConstraint; i++) {
        Condition condition = condition_of(info, i);
        if (condition == CONDITION_NONE)
            continue;
        conditions[count++] = (char)condition;
        info->aConstraintUsage[i].argvIndex = count;
        /* SQLite must test <> and IS NOT again: it does not say what their collation is. */
        if (condition == CONDITION_EQUAL || condition == CONDITION_IN) {
            info->aConstraintUsage[i].omit = true;
            sqlite3_vtab_in(info, i, true);
            info->idxNum = PLAN_LOOK_UP;
        }
    }
    conditions[count] = '\0';
    info->idxStr = conditions;
    info->needToFreeIdxStr = true;
    int scan_cost = count > 0 ? COST_FILTERED_SCAN : COST_SCAN;
    info->estimatedRows = info->idxNum == PLAN_LOOK_UP ? COST_LOOK_UP : scan_cost;
    info->estimatedCost = (double)info->estimatedRows;
    return SQLITE_OK;
}

/* The keys on the right of `key = ...` or `key IN (...)`. It starts as zeros, and its memory is the
 * job's. */
typedef struct KeySet {
    Bytes *keys;
    size_t count, capacity;
} KeySet;

/* Appends a copy of the key. The set is out of order until key_set_sort(). */
static bool key_set_add(Job *job, KeySet *set, Bytes key) {
    Bytes *keys = memory_reserve(job, set->keys, &set->capacity, set->count + 1, sizeof *keys);
    if (!keys)
        return false;
    set->keys = keys;
    uint8_t *copy = memory_resize(job, NULL, key.size, 1);
    if (copy)
        keys[set->count++] = (Bytes){memcpy(copy, key.data, key.size), key.size};
    return copy;
}

static bool key_set_add_value(Job *job, KeySet *set, sqlite3_value *value) {
    Key key;
    return value_key(job, value, &key) && (key.is_null || key_set_add(job, set, key.bytes));
}

static int compare_keys(const void *left, const void *right) {
    const Bytes *a = left;
    const Bytes *b = right;
    int order = memcmp(a->data, b->data, min_u64(a->size, b->size));
    return order != 0 ? order : (a->size > b->size) - (a->size < b->size);
}

static void key_set_sort(KeySet *set) {
    if (set->count == 0)
        return;
    qsort(set->keys, set->count, sizeof *set->keys, compare_keys);
    size_t distinct = 1;
    for (size_t i = 1; i < set->count; i++)
        if (!bytes_equal(set->keys[i], set->keys[distinct - 1]))
            set->keys[distinct++] = set->keys[i];
    set->count = distinct;
}

static bool key_set_contains(const KeySet *set, Bytes key) {
    return set->count > 0 && bsearch(&key, set->keys, set->count, sizeof key, compare_keys);
}

/* SQLite gives a list the affinity of the column, TEXT, before the table sees it. So 42.0, which
 * is the key '42', arrives as '42.0', which is another key. The column cannot do without its
 * affinity: `key NOT IN (1, 2)`, which SQLite evaluates itself, would then hold for the key '1'.
 *
 * What is left to tell the two apart is the statement, with its parameters filled in. A listed
 * text stands for each real number there that prints as that text. It stands for itself if there
 * is no such number, or if the statement has it in quotes too. */

/* What the running statements say of the listed keys. */
typedef struct Literals {
    Job *job;
    const KeySet *listed;
    KeySet printed; /* those that are the text of a real number */
    KeySet quoted;  /* those that are string literals */
    KeySet meant;   /* the keys of those real numbers */
} Literals;

static bool is_real(Bytes text, Number *number) {
    bool has_mark = memchr(text.data, '.', text.size) || memchr(text.data, 'e', text.size) ||
                    memchr(text.data, 'E', text.size);
    return has_mark && number_parse(text, number);
}

/* Older versions of SQLite print 15 digits, and newer ones 17. */
static void note_real(Literals *literals, double real) {
    for (int digits = 15; digits <= 17; digits += 2) {
        NumberText printed;
        sqlite3_snprintf(sizeof printed.text, printed.text, "%!.*g", digits, real);
        if (key_set_contains(literals->listed, bytes_of_text(printed.text))) {
            key_set_add(literals->job, &literals->printed, bytes_of_text(printed.text));
            key_set_add(literals->job, &literals->meant, bytes_of_text(number_format(real).text));
        }
    }
}

static void note_literals(Literals *literals, const char *sql) {
    bool is_negated = false;
    for (Bytes token; (token = sql_next_token(&sql)).size > 0 && job_ok(literals->job);) {
        Number number;
        if (token.data[0] == '\'' && token.size >= 2) {
            Bytes text = {token.data + 1, token.size - 2};
            if (key_set_contains(literals->listed, text))
                key_set_add(literals->job, &literals->quoted, text);
        } else if (is_real(token, &number)) {
            note_real(literals, is_negated ? -number.real : number.real);
        }
        is_negated = token.data[0] == '-';
    }
}

static bool restore_reals(Call *call, KeySet *keys) {
    Literals literals = {.job = &call->job, .listed = keys};
    sqlite3_stmt *statement = NULL;
    while ((statement = sqlite3_next_stmt(call->connection->db, statement))) {
        if (!sqlite3_stmt_busy(statement) || !sqlite3_sql(statement))
            continue;
        char *sql = sqlite3_expanded_sql(statement);
        if (!sql)
            return job_out_of_memory(&call->job);
        note_literals(&literals, sql);
        sqlite3_free(sql);
    }
    key_set_sort(&literals.printed);
    key_set_sort(&literals.quoted);
    for (const Bytes *key = keys->keys; key < keys->keys + keys->count; key++)
        if (!key_set_contains(&literals.printed, *key) || key_set_contains(&literals.quoted, *key))
            key_set_add(&call->job, &literals.meant, *key);
    *keys = literals.meant;
    key_set_sort(keys);
    return job_ok(&call->job);
}

static bool in_list_read(Call *call, sqlite3_value *list, KeySet *keys) {
    bool may_hide_reals = false;
    sqlite3_value *value;
    int code = sqlite3_vtab_in_first(list, &value);
    for (; code == SQLITE_OK; code = sqlite3_vtab_in_next(list, &value)) {
        bool is_text = sqlite3_value_type(value) == SQLITE_TEXT;
        if (!key_set_add_value(&call->job, keys, value))
            return false;
        Number number;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a text has just been added */
        may_hide_reals |= is_text && is_real(keys->keys[keys->count - 1], &number);
    }
    if (code == SQLITE_NOMEM)
        return job_out_of_memory(&call->job);
    if (code != SQLITE_DONE)
        return job_fail(&call->job, "the list after IN cannot be read: %s", sqlite3_errstr(code));
    key_set_sort(keys);
    return !may_hide_reals || restore_reals(call, keys);
}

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
