/*   CREATE VIRTUAL TABLE temp.c USING lru_cache(capacity='64MB', policy=sieve, ttl=60);
 */
#include "api/families.h"
#include "api/live/cursor.h"
#include "api/live/functions.h"
#include "api/live/plan.h"
#include "api/live/table.h"
#include "api/live/write.h"

static const Signature table_signature = {.name = "lru_cache"};

static const sqlite3_module module = {
    .iVersion = 2,
    .xCreate = live_table_create,
    .xConnect = live_table_connect,
    .xBestIndex = live_table_plan,
    .xDisconnect = live_table_disconnect,
    .xDestroy = live_table_destroy,
    .xOpen = live_cursor_open,
    .xClose = live_cursor_close,
    .xFilter = live_cursor_filter,
    .xNext = live_cursor_next,
    .xEof = live_cursor_eof,
    .xColumn = live_cursor_column,
    .xUpdate = live_table_write,
    .xBegin = live_table_begin,
    .xCommit = live_table_commit,
    .xRollback = live_table_rollback,
    .xRename = live_table_rename,
    .xSavepoint = live_table_savepoint,
    .xRollbackTo = live_table_rollback_to,
};

/* SQLite drops the module after the last of its tables, as the connection closes. */
static void drop_module(void *binding) {
    Connection *connection = ((Binding *)binding)->connection;
    while (connection->live_caches)
        catalog_drop(connection, connection->live_caches);
    binding_destroy(binding);
}

int register_live_cache(Connection *connection) {
    Binding *binding = binding_create(connection, &table_signature);
    if (!binding)
        return SQLITE_NOMEM;
    int code = sqlite3_create_module_v2(connection->db, table_signature.name, &module, binding,
                                        drop_module);
    return code == SQLITE_OK ? live_functions_register(connection) : code;
}
