/* The entry point, and the only symbol that the library exports. */
#include "api/families.h"

SQLITE_EXTENSION_INIT1

enum { OLDEST_SQLITE = 3040001 };

/* The helpers come last, so that a load that failed halfway does not pass for a whole one. */
static int (*const families[])(Connection *) = {
    register_source_feed,  register_trace_file, register_trace_rows, register_trace_stats,
    register_trace_rules,  register_trace_pack, register_trace_zipf, register_lru_replay,
    register_lru_contents, register_lru_events, register_lru_curve,  register_pipeline_sim,
    register_live_cache,   register_chart,      register_bloom,      register_hll,
    register_advice,       register_write,      register_helpers,
};

/* Registering again would part the live caches and settings from the functions that use them. */
static bool is_loaded(sqlite3 *db) {
    sqlite3_stmt *statement = NULL;
    int code = sqlite3_prepare_v2(db, "SELECT lrubloom_version()", -1, &statement, NULL);
    sqlite3_finalize(statement);
    /* Clears the error, which sqlite3_open() would report after an automatic load. */
    sqlite3_exec(db, "", NULL, NULL, NULL);
    return code == SQLITE_OK;
}

__attribute__((visibility("default"))) int
sqlite3_lrubloom_init(sqlite3 *db, char **error, const sqlite3_api_routines *routines) {
    SQLITE_EXTENSION_INIT2(routines)
    if (sqlite3_libversion_number() < OLDEST_SQLITE) {
        *error = sqlite3_mprintf("lrubloom needs SQLite 3.40.1 or later, but this program has %s",
                                 sqlite3_libversion());
        return SQLITE_ERROR;
    }
    if (is_loaded(db))
        return SQLITE_OK;
    Connection *connection = connection_create(db);
    if (!connection) {
        *error = sqlite3_mprintf("lrubloom is out of memory");
        return SQLITE_NOMEM;
    }
    int code = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(families) && code == SQLITE_OK; i++)
        code = families[i](connection);
    if (code == SQLITE_BUSY)
        *error = sqlite3_mprintf("lrubloom cannot replace this connection's function %s while a "
                                 "statement runs; load it with sqlite3_load_extension() or .load",
                                 connection->registering);
    else if (code != SQLITE_OK)
        *error =
            sqlite3_mprintf("lrubloom cannot register its functions: %s", sqlite3_errstr(code));
    connection_release(connection);
    return code;
}
