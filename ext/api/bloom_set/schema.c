/*   CREATE VIRTUAL TABLE seen USING bloom_set(fpr=0.001);
 *   ALTER TABLE seen RENAME TO visited;
 *   DROP TABLE visited;
 */
#include "api/bloom_set/table.h"
#include "text/number.h"

#define DEFAULT_TARGET 0.01

enum { SCHEMA_ARGUMENT = 1, NAME_ARGUMENT, FIRST_OPTION };

/* Takes `fpr=RATE`, `RATE` or nothing. The rate may be in quotes. */
static bool parse_options(Job *job, int count, const char *const *options, double *target) {
    *target = DEFAULT_TARGET;
    for (int i = 0; i < count; i++) {
        Bytes option = bytes_of_text(options[i]);
        const char *equals = strchr(options[i], '=');
        Bytes name = {option.data, equals ? (size_t)(equals - options[i]) : 0};
        if (i > 0 || (equals && !bytes_match(bytes_trim(name), "fpr")))
            return job_fail(job, "unexpected argument %s; write bloom_set(fpr=0.001)",
                            bytes_quote(option).text);
        Bytes value = bytes_trim(equals ? bytes_of_text(equals + 1) : option);
        if (value.size >= 2 && value.data[0] == '\'' && value.data[value.size - 1] == '\'')
            value = (Bytes){value.data + 1, value.size - 2};
        Number number;
        if (!number_parse(value, &number) || !set_target_is_valid(number.real))
            return job_fail(job, "fpr must be a number from %s to below 1, not %s",
                            number_format(SET_TARGET_MIN).text, bytes_quote(value).text);
        *target = number.real;
    }
    return true;
}

int set_table_connect(sqlite3 *db, void *stores, int argc, const char *const *argv,
                      sqlite3_vtab **table, char **error) {
    (void)argc, (void)error;
    /* The column has no type, or SQLite would turn the key 42.0 into '42.0'. */
    int code = sqlite3_declare_vtab(db, "CREATE TABLE x(key)");
    if (code != SQLITE_OK)
        return code;
    sqlite3_vtab_config(db, SQLITE_VTAB_CONSTRAINT_SUPPORT, 1);
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    SetTable *created = sqlite3_malloc64(sizeof *created);
    SetStore *store =
        created ? set_store_open(stores, argv[SCHEMA_ARGUMENT], argv[NAME_ARGUMENT]) : NULL;
    if (!store) {
        sqlite3_free(created);
        return SQLITE_NOMEM;
    }
    *created = (SetTable){.store = store};
    *table = &created->base;
    return SQLITE_OK;
}

int set_table_create(sqlite3 *db, void *stores, int argc, const char *const *argv,
                     sqlite3_vtab **table, char **error) {
    int code = set_table_connect(db, stores, argc, argv, table, error);
    if (code != SQLITE_OK)
        return code;
    ((SetTable *)*table)->awaits_savepoint = true;
    SetStore *store = set_store_of(*table);
    Call call;
    double target;
    if (set_store_begin_call(store, &call) &&
        parse_options(&call.job, argc - FIRST_OPTION, argv + FIRST_OPTION, &target) &&
        set_store_execute(&call.job, store, "CREATE TABLE %s(id INTEGER PRIMARY KEY, data BLOB)",
                          store->shadow))
        bloom_set_create(&call.job, &store->set, target);
    code = set_store_end_call(store, &call, *table);
    if (code != SQLITE_OK) {
        *error = (*table)->zErrMsg;
        (*table)->zErrMsg = NULL;
        set_table_disconnect(*table);
        *table = NULL;
    }
    return code;
}

int set_table_disconnect(sqlite3_vtab *table) {
    set_store_close(set_store_of(table));
    sqlite3_free(table->zErrMsg);
    sqlite3_free(table);
    return SQLITE_OK;
}

int set_table_destroy(sqlite3_vtab *table) {
    SetStore *store = set_store_of(table);
    Call call;
    if (set_store_begin_call(store, &call) &&
        set_store_execute(&call.job, store, "DROP TABLE IF EXISTS %s", store->shadow))
        set_store_forget(store);
    int code = set_store_end_call(store, &call, table);
    return code == SQLITE_OK ? set_table_disconnect(table) : code;
}

/* SQLite then connects the table anew, under its new name. */
int set_table_rename(sqlite3_vtab *table, const char *name) {
    SetStore *store = set_store_of(table);
    Call call;
    if (set_store_begin_call(store, &call) && bloom_set_save(&call.job, &store->set) &&
        set_store_execute(&call.job, store, "ALTER TABLE %s RENAME TO \"%w_" SHADOW_SUFFIX "\"",
                          store->shadow, name))
        set_store_forget(store);
    return set_store_end_call(store, &call, table);
}

int set_table_is_shadow(const char *suffix) {
    return sqlite3_stricmp(suffix, SHADOW_SUFFIX) == 0;
}
