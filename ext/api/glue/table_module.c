#include "api/glue/table_module.h"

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
