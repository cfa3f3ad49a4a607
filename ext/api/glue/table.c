#include "api/glue/table.h"

#include "base/memory.h"

typedef struct Table {
    sqlite3_vtab base;
    Connection *connection;
    const TableFunction *function;
    int column_count; /* the visible ones */
    int argument_count;
    sqlite3_int64 last_rowid; /* never reset: an OR plan drops rows whose rowid it has seen */
} Table;

typedef struct Cursor {
    sqlite3_vtab_cursor base;
    Call call;
    sqlite3_value *arguments[ARGUMENTS_MAX]; /* our copies, or NULL */
    void *state;                             /* NULL unless a pass has started well */
    uint64_t row, rows;
    bool has_row;
    sqlite3_int64 rowid;
} Cursor;

/* A plan is a set of arguments, one bit for each that is passed. */
static bool plan_has(int plan, int argument) {
    return plan >> argument & 1;
}

static int declare_columns(sqlite3 *db, Table *table) {
    const TableFunction *function = table->function;
    sqlite3_str *schema = sqlite3_str_new(db);
    for (int i = 0; i < COLUMNS_MAX && function->columns[i]; i++, table->column_count++)
        sqlite3_str_appendf(schema, "%s%s", i ? ", " : "CREATE TABLE x(", function->columns[i]);
    for (int i = 0; i < table->argument_count; i++)
        sqlite3_str_appendf(schema, ", \"%w\" HIDDEN", function->signature.arguments[i]);
    for (int i = 0; i < COLUMNS_MAX && function->hidden_columns[i]; i++)
        sqlite3_str_appendf(schema, ", %s HIDDEN", function->hidden_columns[i]);
    sqlite3_str_appendall(schema, ")");
    char *sql = sqlite3_str_finish(schema);
    int code = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return code;
}

static int table_connect(sqlite3 *db, void *data, int argc, const char *const *argv,
                         sqlite3_vtab **result, char **error) {
    (void)argc, (void)argv, (void)error;
    const Binding *binding = data;
    const TableFunction *function = binding->declaration;
    Table table = {.connection = binding->connection,
                   .function = function,
                   .argument_count = signature_argument_count(&function->signature)};
    int code = declare_columns(db, &table);
    if (code != SQLITE_OK)
        return code;
    sqlite3_vtab_config(db, function->is_pure ? SQLITE_VTAB_INNOCUOUS : SQLITE_VTAB_DIRECTONLY);
    Table *copy = sqlite3_malloc64(sizeof table);
    if (!copy)
        return SQLITE_NOMEM;
    *copy = table;
    *result = &copy->base;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *table) {
    sqlite3_free(table);
    return SQLITE_OK;
}

enum { NOT_CONSTRAINED = -1, NOT_USABLE_YET = -2 };

/* The position of a usable `column = value` among the constraints, or why there is none. */
static int find_equality(const sqlite3_index_info *info, int column) {
    int found = NOT_CONSTRAINED;
    for (int i = 0; i < info->nConstraint && found < 0; i++)
        if (info->aConstraint[i].iColumn == column &&
            info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ)
            found = info->aConstraint[i].usable ? i : NOT_USABLE_YET;
    return found;
}

static int table_best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
    const Table *table = (Table *)base;
    const TableFunction *function = table->function;
    /* A pass is dear, which keeps it in a join's outer loop. */
    info->estimatedCost = 1e9;
    info->estimatedRows = 100;
    int passed = 0;
    for (int argument = 0; argument < table->argument_count; argument++) {
        int constraint = find_equality(info, table->column_count + argument);
        if (constraint == NOT_USABLE_YET)
            return SQLITE_CONSTRAINT;
        bool is_implied = constraint < 0 && argument > 0 && argument == function->implied_argument;
        if (is_implied)
            constraint = find_equality(info, function->implying_column);
        if (constraint >= 0) {
            info->idxNum |= 1 << argument;
            info->aConstraintUsage[constraint].argvIndex = ++passed;
            info->aConstraintUsage[constraint].omit = !is_implied;
        } else if (constraint == NOT_USABLE_YET || argument < function->signature.required) {
            /* No error yet: another join order, or each arm of an OR, may have the argument. */
            info->estimatedCost = 1e50;
        }
    }
    info->orderByConsumed = function->is_ordered && info->nOrderBy == 1 &&
                            info->aOrderBy[0].iColumn == 0 && !info->aOrderBy[0].desc;
    return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
    (void)table;
    Cursor *cursor = sqlite3_malloc64(sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    memset(cursor, 0, sizeof *cursor);
    *result = &cursor->base;
    return SQLITE_OK;
}

static const Table *table_of(const Cursor *cursor) {
    return (const Table *)cursor->base.pVtab;
}

static void end_pass(Cursor *cursor) {
    job_end(&cursor->call.job);
    for (int i = 0; i < ARGUMENTS_MAX; i++) {
        sqlite3_value_free(cursor->arguments[i]);
        cursor->arguments[i] = NULL;
    }
    cursor->state = NULL;
    cursor->rows = 0;
}

static int cursor_close(sqlite3_vtab_cursor *cursor) {
    end_pass((Cursor *)cursor);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static bool same_value(sqlite3_value *a, sqlite3_value *b) {
    int type = sqlite3_value_type(a);
    if (type != sqlite3_value_type(b))
        return false;
    if (type != SQLITE_TEXT && type != SQLITE_BLOB)
        return sqlite3_value_int64(a) == sqlite3_value_int64(b) &&
               sqlite3_value_double(a) == sqlite3_value_double(b);
    /* The size comes first, since asking for it may recode the text. */
    Bytes first = {.size = (size_t)sqlite3_value_bytes(a)};
    Bytes second = {.size = (size_t)sqlite3_value_bytes(b)};
    first.data = sqlite3_value_blob(a);
    second.data = sqlite3_value_blob(b);
    return first.data && second.data && bytes_equal(first, second);
}

/* In a join's inner loop a pass starts again for every outer row, often with the same arguments. */
static bool can_rewind(const Cursor *cursor, int plan, sqlite3_value **argv) {
    if (!cursor->state || table_of(cursor)->function->next)
        return false;
    for (int i = 0; i < ARGUMENTS_MAX; i++) {
        sqlite3_value *before = cursor->arguments[i];
        if (plan_has(plan, i) ? !before || !same_value(before, *argv++) : before != NULL)
            return false;
    }
    return true;
}

static bool start_pass(Cursor *cursor, int plan, sqlite3_value **argv) {
    const Table *table = table_of(cursor);
    const Signature *signature = &table->function->signature;
    Call *call = &cursor->call;
    end_pass(cursor);
    call_begin(call, table->connection, signature);
    call->argc = table->argument_count;
    call->argv = cursor->arguments;
    for (int i = 0; i < table->argument_count; i++) {
        if (plan_has(plan, i)) {
            cursor->arguments[i] = sqlite3_value_dup(*argv++);
            if (!cursor->arguments[i])
                return job_out_of_memory(&call->job);
        } else if (i < signature->required) {
            return job_fail(&call->job, "%s is missing; pass it as argument %d",
                            signature->arguments[i], i + 1);
        }
    }
    void *state = memory_allocate(&call->job, 1, table->function->state_size);
    if (!state || !table->function->start(call, state, &cursor->rows))
        return false;
    cursor->state = state;
    return true;
}

static int move_to(Cursor *cursor, uint64_t row) {
    const TableFunction *function = table_of(cursor)->function;
    cursor->row = row;
    cursor->rowid = ++((Table *)cursor->base.pVtab)->last_rowid;
    cursor->has_row = row < cursor->rows;
    if (function->next && !function->next(&cursor->call, cursor->state, row, &cursor->has_row))
        return call_report_to_table(&cursor->call, cursor->base.pVtab);
    /* The row may be about to be printed. */
    if (cursor->call.job.progress.is_drawn && (row == 0 || !cursor->has_row))
        progress_erase(&cursor->call.job.progress);
    return SQLITE_OK;
}

static int cursor_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                         sqlite3_value **argv) {
    (void)plan_text, (void)argc;
    Cursor *cursor = (Cursor *)base;
    if (!can_rewind(cursor, plan, argv) && !start_pass(cursor, plan, argv))
        return call_report_to_table(&cursor->call, base->pVtab);
    return move_to(cursor, 0);
}

static int cursor_next(sqlite3_vtab_cursor *cursor) {
    return move_to((Cursor *)cursor, ((Cursor *)cursor)->row + 1);
}

static int cursor_eof(sqlite3_vtab_cursor *cursor) {
    return !((Cursor *)cursor)->has_row;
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

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    Cursor *cursor = (Cursor *)base;
    const Table *table = table_of(cursor);
    Call *call = &cursor->call;
    call->context = context;
    if (column >= table->column_count + table->argument_count) {
        if (!table->function->column(call, cursor->state, cursor->row,
                                     column - table->argument_count))
            call_report_to_context(call, context);
        return SQLITE_OK;
    }
    bool ok = column < table->column_count
                  ? table->function->column(call, cursor->state, cursor->row, column)
                  : read_argument(call, column - table->column_count);
    if (!ok)
        call_report_to_context(call, context);
    return SQLITE_OK;
}

static int cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
    *rowid = ((Cursor *)cursor)->rowid;
    return SQLITE_OK;
}

/* Without xCreate, a module can be used only under its own name. */
static const sqlite3_module module = {
    .xConnect = table_connect,
    .xBestIndex = table_best_index,
    .xDisconnect = table_disconnect,
    .xOpen = cursor_open,
    .xClose = cursor_close,
    .xFilter = cursor_filter,
    .xNext = cursor_next,
    .xEof = cursor_eof,
    .xColumn = cursor_column,
    .xRowid = cursor_rowid,
};

int table_register(Connection *connection, const TableFunction *function) {
    Binding *binding = binding_create(connection, function);
    if (!binding)
        return SQLITE_NOMEM;
    return sqlite3_create_module_v2(connection->db, function->signature.name, &module, binding,
                                    binding_destroy);
}
