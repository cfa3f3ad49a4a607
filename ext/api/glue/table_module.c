/* Declares a table function to SQLite, and steers the planner to a plan that passes every argument
 * that the query gives. */
#include "api/glue/table_module.h"

/* A pass is dear, which keeps it in a join's outer loop. Less dear is one that takes its implied
 * argument, so that an OR's arms, each with its own, beat a single pass with the default. A plan
 * that lacks an argument is not refused, since another join order, or each arm, may have it. */
static const double COST_OF_PASS = 1e9;
static const double COST_WITH_IMPLIED = 1e7;
static const double COST_OF_LACKING = 1e50;

/* Shown by EXPLAIN QUERY PLAN for a plan that leaves out the implied argument. */
static const char DEFAULT_LABEL[] = "lrubloom default";

enum { NOT_CONSTRAINED = -1, NOT_USABLE_YET = -2 };

/* The position of a usable `column = value` or `column IS value`, or why there is none. */
static int find_equality(const sqlite3_index_info *info, int column) {
    int found = NOT_CONSTRAINED;
    for (int i = 0; i < info->nConstraint && found < 0; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        if (constraint->iColumn == column && (constraint->op == SQLITE_INDEX_CONSTRAINT_EQ ||
                                              constraint->op == SQLITE_INDEX_CONSTRAINT_IS))
            found = constraint->usable ? i : NOT_USABLE_YET;
    }
    return found;
}

static void pass_value(sqlite3_index_info *info, int constraint, int plan_bit, bool is_rechecked) {
    info->idxNum |= plan_bit;
    info->aConstraintUsage[constraint].argvIndex = __builtin_popcount((unsigned)info->idxNum);
    info->aConstraintUsage[constraint].omit = !is_rechecked;
}

/* False if an argument comes from a table that this join order has not reached yet. */
static bool pass_arguments(const Table *table, sqlite3_index_info *info) {
    const TableFunction *function = table->function;
    for (int argument = 0; argument < table->argument_count; argument++) {
        int constraint = find_equality(info, table->visible_count + argument);
        if (constraint == NOT_USABLE_YET)
            return false;
        bool is_implied = constraint < 0 && argument > 0 && argument == function->implied_argument;
        if (is_implied)
            constraint = find_equality(info, function->implying_column);
        if (constraint >= 0)
            pass_value(info, constraint, 1 << argument, is_implied);
    }
    return true;
}

static bool lacks_implied(const TableFunction *function, int plan) {
    return function->implied_argument > 0 && !plan_has(plan, function->implied_argument);
}

static double cost_of(const TableFunction *function, const sqlite3_index_info *info) {
    int plan = info->idxNum;
    int required = (1 << function->signature.required) - 1;
    int implying = function->implied_argument > 0 ? find_equality(info, function->implying_column)
                                                  : NOT_CONSTRAINED;
    /* SQLite 3.40 costs an OR's arms without the arguments outside it, yet passes them later. */
    bool is_complete = (plan & required) == required || (implying >= 0 && !(plan & required));
    if (!is_complete || (implying == NOT_USABLE_YET && lacks_implied(function, plan)))
        return COST_OF_LACKING;
    if (implying >= 0 && info->aConstraintUsage[implying].argvIndex > 0)
        return COST_WITH_IMPLIED;
    /* Lookups must beat repeated passes, but not a single pass in the outer loop. */
    return plan & PLAN_LOOKUP ? COST_OF_PASS / 2 : COST_OF_PASS;
}

static int table_best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
    const Table *table = (Table *)base;
    const TableFunction *function = table->function;
    if (find_equality(info, table_guard_column(table)) != NOT_CONSTRAINED) {
        sqlite3_free(base->zErrMsg);
        base->zErrMsg = sqlite3_mprintf("too many arguments on %s() - max %d",
                                        function->signature.name, table->argument_count);
        return base->zErrMsg ? SQLITE_ERROR : SQLITE_NOMEM;
    }
    if (!pass_arguments(table, info))
        return SQLITE_CONSTRAINT;
    int number = function->is_numbered ? find_equality(info, 0) : NOT_CONSTRAINED;
    if (number >= 0)
        pass_value(info, number, PLAN_LOOKUP, true);
    if (lacks_implied(function, info->idxNum))
        info->idxStr = (char *)DEFAULT_LABEL;
    info->estimatedCost = cost_of(function, info);
    info->estimatedRows = number >= 0 ? 1 : 100;
    uint64_t hidden_read = info->colUsed >> (table_guard_column(table) + 1);
    info->idxNum |= (int)(hidden_read % (1 << COLUMNS_MAX)) << PLAN_HIDDEN_SHIFT;
    info->orderByConsumed = (function->is_ordered || function->is_numbered) &&
                            info->nOrderBy == 1 && info->aOrderBy[0].iColumn == 0 &&
                            !info->aOrderBy[0].desc;
    return SQLITE_OK;
}

/* Makes each CROSS JOIN a plain JOIN, and says whether there was any. */
static bool erase_crosses(char *sql) {
    bool has_erased = false;
    for (char *cross = sql; (cross = strcasestr(cross, "CROSS")); cross += 5) {
        if (sqlite3_strnicmp(cross + 5 + strspn(cross + 5, " \t\r\n"), "JOIN", 4) == 0) {
            memset(cross, ' ', 5);
            has_erased = true;
        }
    }
    return has_erased;
}

static int count_default(void *count, int columns, char **values, char **names) {
    (void)names;
    *(int *)count += strstr(values[columns - 1], DEFAULT_LABEL) != NULL;
    return 0;
}

/* How many more functions take their default as the statement is written than with plain joins. */
static int count_hidden_conditions(sqlite3 *db, const char *sql, int *count) {
    int crossed = 0;
    int plain = 0;
    char *as_written = sqlite3_mprintf("EXPLAIN QUERY PLAN %s", sql);
    char *uncrossed = sqlite3_mprintf("%s", as_written);
    int code = as_written && uncrossed ? SQLITE_OK : SQLITE_NOMEM;
    if (code == SQLITE_OK && erase_crosses(uncrossed)) {
        code = sqlite3_exec(db, as_written, count_default, &crossed, NULL);
        if (code == SQLITE_OK)
            code = sqlite3_exec(db, uncrossed, count_default, &plain, NULL);
    }
    sqlite3_free(as_written);
    sqlite3_free(uncrossed);
    *count = code == SQLITE_OK ? crossed - plain : 0;
    return code;
}

/* xBestIndex is not even told of a condition on a table to the right of a CROSS JOIN, so the only
 * way to learn of one is to plan the running statement again. */
bool plan_check_cross_joins(Call *call, const TableFunction *function) {
    sqlite3 *db = call->connection->db;
    for (sqlite3_stmt *running = NULL; (running = sqlite3_next_stmt(db, running));) {
        const char *sql = sqlite3_stmt_busy(running) ? sqlite3_sql(running) : NULL;
        int hidden = 0;
        if (sql && count_hidden_conditions(db, sql, &hidden) == SQLITE_NOMEM)
            return job_out_of_memory(&call->job);
        if (hidden > 0)
            return job_fail(&call->job,
                            "a CROSS JOIN hides the condition that would choose the %s; pass them "
                            "as argument %d, or use a plain JOIN",
                            function->signature.arguments[function->implied_argument],
                            function->implied_argument + 1);
    }
    return true;
}

static int count_columns(const char *const *columns) {
    int count = 0;
    while (count < COLUMNS_MAX && columns[count])
        count++;
    return count;
}

static int declare_columns(sqlite3 *db, const Table *table) {
    const TableFunction *function = table->function;
    sqlite3_str *schema = sqlite3_str_new(db);
    for (int i = 0; i < table->visible_count; i++)
        sqlite3_str_appendf(schema, "%s%s", i ? ", " : "CREATE TABLE x(", function->columns[i]);
    /* Under any other type, IN would turn an argument such as '007' into a number. */
    for (int i = 0; i < table->argument_count; i++)
        sqlite3_str_appendf(schema, ", \"%w\" BLOB HIDDEN", function->signature.arguments[i]);
    if (table->hidden_count > 0)
        sqlite3_str_appendall(schema, ", \"(end of arguments)\" HIDDEN");
    for (int i = 0; i < table->hidden_count; i++)
        sqlite3_str_appendf(schema, ", %s HIDDEN", function->hidden_columns[i]);
    sqlite3_str_appendall(schema, ")");
    char *sql = sqlite3_str_finish(schema);
    int code = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return code;
}

static int table_connect(sqlite3 *db, void *data, int argc, const char *const *argv,
                         sqlite3_vtab **result, char **error) {
    (void)argc;
    const Binding *binding = data;
    const TableFunction *function = binding->declaration;
    /* A schema edited by hand could hide the function behind a table of another name. */
    if (sqlite3_stricmp(argv[2], function->signature.name) != 0) {
        *error = sqlite3_mprintf("unsafe use of %s as a stored table", function->signature.name);
        return SQLITE_ERROR;
    }
    Table table = {.connection = binding->connection,
                   .function = function,
                   .visible_count = count_columns(function->columns),
                   .argument_count = signature_argument_count(&function->signature),
                   .hidden_count = count_columns(function->hidden_columns)};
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

/* Without xCreate, a module can be used only under its own name. */
static const sqlite3_module module = {
    .xConnect = table_connect,
    .xBestIndex = table_best_index,
    .xDisconnect = table_disconnect,
    .xOpen = table_open,
    .xClose = table_close,
    .xFilter = table_filter,
    .xNext = table_next,
    .xEof = table_eof,
    .xColumn = table_column,
    .xRowid = table_rowid,
};

int table_register(Connection *connection, const TableFunction *function) {
    Binding *binding = binding_create(connection, function);
    if (!binding)
        return SQLITE_NOMEM;
    return sqlite3_create_module_v2(connection->db, function->signature.name, &module, binding,
                                    binding_destroy);
}
