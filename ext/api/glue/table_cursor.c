/* A pass is a function's work on one set of arguments. In a join's inner loop SQLite filters again
 * for every outer row, so a pass is used again for as long as it can give the rows asked for. */
#include "api/glue/arguments.h"
#include "api/glue/guard.h"
#include "api/glue/results.h"
#include "api/glue/table_module.h"
#include "base/hash.h"
#include "base/memory.h"

typedef struct Pass {
    void *state;                             /* NULL unless the pass has started well */
    sqlite3_value *arguments[ARGUMENTS_MAX]; /* our copies, or NULL */
    uint64_t rows;                           /* of a stream: so far */
    bool is_counted;                         /* `rows` is final */
    bool is_stored;
    RowStore store;
    uint64_t first_rowid; /* 0 until it is asked for */
} Pass;

typedef struct Cursor {
    sqlite3_vtab_cursor base;
    Call call;
    Pass pass;
    uint64_t row, end; /* the rows still to give */
    bool has_passed_guard;
} Cursor;

int table_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
    (void)table;
    return cursor_allocate(sizeof(Cursor), result);
}

static const Table *table_of(const Cursor *cursor) {
    return (const Table *)cursor->base.pVtab;
}

static void end_pass(Cursor *cursor) {
    job_end(&cursor->call.job);
    for (int i = 0; i < ARGUMENTS_MAX; i++)
        sqlite3_value_free(cursor->pass.arguments[i]);
    cursor->pass = (Pass){0};
}

int table_close(sqlite3_vtab_cursor *base) {
    end_pass((Cursor *)base);
    sqlite3_free(base);
    return SQLITE_OK;
}

static bool refuse_missing(Call *call, int argument) {
    bool may_be_lost = argument == 0 && sqlite3_libversion_number() / 1000 == 3040;
    return job_fail(&call->job, "%s is missing; pass it as argument %d%s",
                    call->signature->arguments[argument], argument + 1,
                    may_be_lost ? ", or if this is the right of a RIGHT JOIN, where SQLite 3.40 "
                                  "loses arguments, swap the sides"
                                : "");
}

static bool start_pass(Cursor *cursor, int plan, sqlite3_value **argv, bool is_stored) {
    const Table *table = table_of(cursor);
    const TableFunction *function = table->function;
    Call *call = &cursor->call;
    Pass *pass = &cursor->pass;
    end_pass(cursor);
    call_begin(call, table->connection, &function->signature);
    if (!function->is_pure && !cursor->has_passed_guard && !guard_check(call, true))
        return false;
    cursor->has_passed_guard = true;
    call->argc = table->argument_count;
    call->argv = pass->arguments;
    call->unread_columns = ~(uint32_t)(plan >> PLAN_HIDDEN_SHIFT) << table->visible_count;
    for (int i = 0; i < table->argument_count; i++) {
        if (plan_has(plan, i)) {
            pass->arguments[i] = sqlite3_value_dup(*argv++);
            if (!pass->arguments[i])
                return job_out_of_memory(&call->job);
        } else if (i < function->signature.required) {
            return refuse_missing(call, i);
        } else if (i > 0 && i == function->implied_argument &&
                   !plan_check_cross_joins(call, function)) {
            return false;
        }
    }
    void *state = memory_allocate(&call->job, 1, function->state_size);
    if (!state || !function->start(call, state, &pass->rows))
        return false;
    pass->state = state;
    pass->is_counted = !function->next;
    pass->is_stored = is_stored;
    pass->store.values.job = &call->job;
    return true;
}

static bool same_value(sqlite3_value *a, sqlite3_value *b) {
    int type = sqlite3_value_type(a);
    if (type != sqlite3_value_type(b))
        return false;
    if (type != SQLITE_TEXT && type != SQLITE_BLOB)
        return sqlite3_value_int64(a) == sqlite3_value_int64(b) &&
               sqlite3_value_double(a) == sqlite3_value_double(b);
    Bytes first = value_bytes(a);
    Bytes second = value_bytes(b);
    return first.data && second.data && bytes_equal(first, second);
}

static bool has_arguments(const Pass *pass, int plan, sqlite3_value **argv) {
    for (int i = 0; i < ARGUMENTS_MAX; i++) {
        sqlite3_value *before = pass->arguments[i];
        if (plan_has(plan, i) ? !before || !same_value(before, *argv++) : before != NULL)
            return false;
    }
    return pass->state;
}

/* Whether the pass has gone by a row, and cannot give it again. */
static bool has_lost(const Cursor *cursor, uint64_t row) {
    const Pass *pass = &cursor->pass;
    bool is_current = row + 1 == pass->rows && !pass->is_counted;
    return table_of(cursor)->function->next && !pass->is_stored && row < pass->rows && !is_current;
}

/* Moves a stream on until it has the cursor's row, or has ended. */
ALWAYS_INLINE bool reach_row(Cursor *cursor) {
    const Table *table = table_of(cursor);
    Call *call = &cursor->call;
    Pass *pass = &cursor->pass;
    while (!pass->is_counted && pass->rows <= cursor->row) {
        bool has_row = false;
        if (!table->function->next(call, pass->state, pass->rows, &has_row))
            return false;
        if (has_row && pass->is_stored &&
            !row_store_append(&pass->store, call, table->function, pass->state,
                              table->visible_count + table->hidden_count))
            return false;
        if (pass->rows < cursor->row && !job_step(&call->job, pass->rows))
            return false;
        pass->rows += has_row;
        pass->is_counted = !has_row;
    }
    return true;
}

int table_eof(sqlite3_vtab_cursor *base) {
    const Cursor *cursor = (Cursor *)base;
    return cursor->row >= min_u64(cursor->end, cursor->pass.rows);
}

static int move_to(Cursor *cursor, uint64_t row) {
    cursor->row = row;
    if (row < cursor->end && !reach_row(cursor))
        return call_report_to_table(&cursor->call, cursor->base.pVtab);
    /* The row may be about to be printed. */
    bool is_midstream = row > 0 && cursor->end == UINT64_MAX && !cursor->pass.is_counted;
    if (cursor->call.job.progress.is_drawn && !is_midstream)
        progress_erase(&cursor->call.job.progress);
    return SQLITE_OK;
}

/* The number in `n = value`, or 0 if no row can have it. */
static bool read_row_number(sqlite3_value *value, uint64_t *row_number) {
    Number number;
    if (sqlite3_value_type(value) == SQLITE_TEXT && !value_bytes(value).data)
        return false;
    bool is_valid = value_number(value, &number) && number_is_whole_within(number, 1, INT64_MAX);
    *row_number = is_valid ? (uint64_t)number.integer : 0;
    return true;
}

int table_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                 sqlite3_value **argv) {
    (void)plan_text;
    Cursor *cursor = (Cursor *)base;
    bool is_lookup = plan & PLAN_LOOKUP;
    cursor->end = UINT64_MAX;
    if (is_lookup && !read_row_number(argv[argc - 1], &cursor->end))
        return SQLITE_NOMEM;
    /* An empty range starts past every row, where it loses none. */
    uint64_t row = is_lookup ? cursor->end - 1 : 0;
    bool is_same = has_arguments(&cursor->pass, plan, argv);
    if ((!is_same || has_lost(cursor, row)) &&
        !start_pass(cursor, plan, argv, is_same && is_lookup))
        return call_report_to_table(&cursor->call, base->pVtab);
    return move_to(cursor, row);
}

int table_next(sqlite3_vtab_cursor *base) {
    return move_to((Cursor *)base, ((Cursor *)base)->row + 1);
}

/* Reading an argument that was left out is an error. Otherwise `WHERE warmup BETWEEN 1 AND 5`
 * would run with the default and then quietly find no row. */
static bool read_argument(Call *call, int index) {
    const char *name = call->signature->arguments[index];
    if (!call->argv[index])
        return job_fail(&call->job, "%s is an argument that was not passed; set it with %s = value",
                        name, name);
    sqlite3_result_value(call->context, call->argv[index]);
    return true;
}

ALWAYS_INLINE bool read_column(Cursor *cursor, int column) {
    const Table *table = table_of(cursor);
    if (column >= table->visible_count) {
        if (column < table_guard_column(table))
            return read_argument(&cursor->call, column - table->visible_count);
        if (column == table_guard_column(table))
            return true;
        column -= table->argument_count + 1;
    }
    if (cursor->pass.is_stored)
        return result_stored(&cursor->call, &cursor->pass.store, cursor->row, column);
    return table->function->column(&cursor->call, cursor->pass.state, cursor->row, column);
}

int table_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    Cursor *cursor = (Cursor *)base;
    cursor->call.context = context;
    if (!read_column(cursor, column))
        call_report_to_context(&cursor->call, context);
    return SQLITE_OK;
}

/* Values that SQLite holds equal, such as 3 and 3.0, hash alike. */
static bool hash_value(sqlite3_value *value, uint64_t *hash) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
        Bytes bytes = value_bytes(value);
        *hash = bytes.data ? hash_xxh3(bytes) + (type == SQLITE_BLOB) : 0;
        return bytes.data;
    }
    double real = sqlite3_value_double(value);
    memcpy(hash, &real, sizeof real);
    *hash = hash_mix(*hash + (type == SQLITE_NULL)) ^ (uint64_t)sqlite3_value_int64(value);
    return true;
}

static bool hash_arguments(const Cursor *cursor, uint64_t *sum) {
    const TableFunction *function = table_of(cursor)->function;
    for (int i = 0; i < ARGUMENTS_MAX; i++) {
        uint64_t hash = 0;
        if (cursor->pass.arguments[i] && !hash_value(cursor->pass.arguments[i], &hash))
            return false;
        if (!cursor->pass.arguments[i] && function->implied_default &&
            i == function->implied_argument)
            hash = hash_xxh3(bytes_of_text(function->implied_default));
        *sum = hash_mix(*sum + 1) ^ hash;
    }
    return true;
}

/* OR plans and outer joins know a row again by its rowid, in another pass. So the same arguments
 * must give the same rowids, and other arguments others. */
int table_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
    Cursor *cursor = (Cursor *)base;
    uint64_t hash = 0;
    if (cursor->pass.first_rowid == 0) {
        if (!hash_arguments(cursor, &hash))
            return SQLITE_NOMEM;
        cursor->pass.first_rowid = hash_mix(hash) / 4 + 1;
    }
    *rowid = (sqlite3_int64)cursor->pass.first_rowid + (sqlite3_int64)cursor->row;
    return SQLITE_OK;
}
