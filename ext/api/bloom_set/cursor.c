/*   SELECT key FROM seen WHERE key IN ('ada', 'alan');
 *   SELECT user FROM visits WHERE NOT EXISTS (SELECT 1 FROM seen WHERE key = user);
 *   SELECT keys, bytes, fpr FROM bloom_set_stats('seen');
 *
 * A set does not keep its keys, so a row's `key` is the value that was asked for. Its rowid is the
 * key's hash, by which SQLite sees that two arms of an OR have found the same row. */
#include "api/bloom_set/store.h"
#include "api/glue/arguments.h"
#include "api/glue/query.h"
#include "api/glue/results.h"

#include <stdlib.h>

/* A probe for a pointer of this type fills in the BloomSetStats that it points to. That lets
 * bloom_set_stats leave it to SQLite to find a table by its name, and to lock it. */
#define SET_STATS_POINTER "lrubloom_set_stats"

typedef enum Plan { PLAN_SCAN, PLAN_ONE_KEY, PLAN_LIST } Plan;

/* A value that was found. Copying it with sqlite3_value_dup() would cost as much as the probe. */
typedef struct Match {
    uint64_t hash;
    int type;
    int64_t integer;
    double real;
    size_t offset, size; /* of the key, among the cursor's `keys` */
} Match;

typedef struct Cursor {
    sqlite3_vtab_cursor base;
    Match *matches;
    size_t count, capacity, current;
    char *keys;
    size_t keys_size, keys_capacity;
} Cursor;

static bool is_probe(sqlite3_index_info *info, int i) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    return constraint->usable && constraint->iColumn == 0 &&
           (constraint->op == SQLITE_INDEX_CONSTRAINT_EQ ||
            constraint->op == SQLITE_INDEX_CONSTRAINT_IS) &&
           sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") == 0;
}

int set_table_best_index(sqlite3_vtab *table, sqlite3_index_info *info) {
    (void)table;
    /* A scan is no error yet: another join order, or each arm of an OR, may have a key. */
    info->idxNum = PLAN_SCAN;
    info->estimatedCost = 1e50;
    for (int i = 0; i < info->nConstraint && info->idxNum == PLAN_SCAN; i++) {
        if (is_probe(info, i)) {
            info->idxNum = sqlite3_vtab_in(info, i, 1) ? PLAN_LIST : PLAN_ONE_KEY;
            info->estimatedCost = 1;
            info->estimatedRows = 1;
            info->aConstraintUsage[i].argvIndex = 1;
            info->aConstraintUsage[i].omit = true;
        }
    }
    return SQLITE_OK;
}

int set_cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
    SetStore *store = set_store_of(table);
    set_store_check_for_changes(store);
    int code = cursor_allocate(sizeof(Cursor), cursor);
    store->cursors += code == SQLITE_OK;
    return code;
}

int set_cursor_close(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base;
    set_store_of(base->pVtab)->cursors--;
    sqlite3_free(cursor->matches);
    sqlite3_free(cursor->keys);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

/* `array`, grown if it has no room for `count` items. NULL if out of memory. */
static void *reserve(void *array, size_t *capacity, size_t count, size_t item_size) {
    if (count <= *capacity)
        return array;
    array = sqlite3_realloc64(array, 2 * count * item_size);
    if (array)
        *capacity = 2 * count;
    return array;
}

static bool add_match(Job *job, Cursor *cursor, uint64_t hash, sqlite3_value *value, Bytes key) {
    Match *matches = reserve(cursor->matches, &cursor->capacity, cursor->count + 1, sizeof(Match));
    if (!matches)
        return job_out_of_memory(job);
    cursor->matches = matches;
    /* With a byte to spare, even empty keys have offsets of their own. */
    size_t offset = cursor->keys_size;
    if (2 * (offset + key.size + cursor->count * sizeof(Match)) > job->host->memory)
        return job_fail(job,
                        "the keys found need more than the memory budget; ask for fewer at once");
    char *keys = reserve(cursor->keys, &cursor->keys_capacity, offset + key.size + 1, 1);
    if (!keys)
        return job_out_of_memory(job);
    cursor->keys = keys;
    cursor->keys_size += key.size + 1;
    memcpy(keys + offset, key.data, key.size);
    Match *match = &matches[cursor->count++];
    *match = (Match){hash, sqlite3_value_type(value), .offset = offset, .size = key.size};
    if (match->type == SQLITE_INTEGER)
        match->integer = sqlite3_value_int64(value);
    else if (match->type == SQLITE_FLOAT)
        match->real = sqlite3_value_double(value);
    return true;
}

static bool probe(Job *job, Cursor *cursor, sqlite3_value *value) {
    BloomSet *set = &set_store_of(cursor->base.pVtab)->set;
    Key key;
    if (!value_key(job, value, &key))
        return false;
    if (key.is_null) {
        BloomSetStats *stats = sqlite3_value_pointer(value, SET_STATS_POINTER);
        return !stats || bloom_set_stats(job, set, stats);
    }
    uint64_t hash = bloom_set_hash(key.bytes);
    bool is_found;
    return bloom_set_contains(job, set, hash, &is_found) &&
           (!is_found || add_match(job, cursor, hash, value, key.bytes));
}

static int compare_offsets(const void *a, const void *b) {
    const Match *first = a;
    const Match *second = b;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static int compare_hashes(const void *a, const void *b) {
    const Match *first = a;
    const Match *second = b;
    if (first->hash == second->hash)
        return compare_offsets(a, b);
    return first->hash < second->hash ? -1 : 1;
}

/* A list may spell one key in several ways, such as 42 and '42'. The first stays. */
static void drop_repeated_matches(Cursor *cursor) {
    Match *matches = cursor->matches;
    qsort(matches, cursor->count, sizeof *matches, compare_hashes);
    size_t kept = 1;
    for (size_t i = 1; i < cursor->count; i++)
        if (matches[i].hash != matches[kept - 1].hash)
            matches[kept++] = matches[i];
    cursor->count = kept;
    qsort(matches, kept, sizeof *matches, compare_offsets);
}

static bool probe_list(Job *job, Cursor *cursor, sqlite3_value *list) {
    sqlite3_value *value;
    int code = sqlite3_vtab_in_first(list, &value);
    for (uint64_t step = 0; code == SQLITE_OK; step++, code = sqlite3_vtab_in_next(list, &value))
        if (!probe(job, cursor, value) || !job_step(job, step))
            return false;
    if (code != SQLITE_DONE)
        return code == SQLITE_NOMEM
                   ? job_out_of_memory(job)
                   : job_fail(job, "cannot read the list after IN: %s", sqlite3_errstr(code));
    if (cursor->count > 1)
        drop_repeated_matches(cursor);
    return true;
}

static bool run_plan(Job *job, Cursor *cursor, Plan plan, sqlite3_value **argv) {
    cursor->count = cursor->current = cursor->keys_size = 0;
    switch (plan) {
    case PLAN_ONE_KEY: return probe(job, cursor, argv[0]);
    case PLAN_LIST: return probe_list(job, cursor, argv[0]);
    default:
        return job_fail(job,
                        "cannot scan %s or DELETE from it, since it does not keep its keys; ask "
                        "for one with WHERE key = value, in the BINARY collation, or count them "
                        "with bloom_set_stats",
                        bytes_quote(bytes_of_text(set_store_of(cursor->base.pVtab)->name)).text);
    }
}

int set_cursor_filter(sqlite3_vtab_cursor *cursor, int plan, const char *plan_text, int argc,
                      sqlite3_value **argv) {
    (void)plan_text, (void)argc;
    SetStore *store = set_store_of(cursor->pVtab);
    Call call;
    if (set_store_begin_call(store, &call))
        run_plan(&call.job, (Cursor *)cursor, (Plan)plan, argv);
    return set_store_end_call(store, &call, cursor->pVtab);
}

int set_cursor_next(sqlite3_vtab_cursor *cursor) {
    ((Cursor *)cursor)->current++;
    return SQLITE_OK;
}

int set_cursor_eof(sqlite3_vtab_cursor *cursor) {
    return ((Cursor *)cursor)->current >= ((Cursor *)cursor)->count;
}

static const Match *current_match(sqlite3_vtab_cursor *cursor) {
    return &((Cursor *)cursor)->matches[((Cursor *)cursor)->current];
}

int set_cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column) {
    (void)column;
    const Match *match = current_match(cursor);
    const char *key = ((Cursor *)cursor)->keys + match->offset;
    switch (match->type) {
    case SQLITE_INTEGER: sqlite3_result_int64(context, match->integer); break;
    case SQLITE_FLOAT: sqlite3_result_double(context, match->real); break;
    case SQLITE_TEXT: sqlite3_result_text(context, key, (int)match->size, SQLITE_TRANSIENT); break;
    default: sqlite3_result_blob(context, key, (int)match->size, SQLITE_TRANSIENT);
    }
    return SQLITE_OK;
}

int set_cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
    *rowid = (sqlite3_int64)current_match(cursor)->hash;
    return SQLITE_OK;
}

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

const TableFunction set_stats_function = {
    {"bloom_set_stats", {"name"}, 1},
    {"keys INTEGER", "bytes INTEGER", "fpr REAL", "target_fpr REAL"},
    .state_size = sizeof(BloomSetStats),
    .start = stats_start,
    .column = stats_column,
};
