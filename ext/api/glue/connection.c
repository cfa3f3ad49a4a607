#include "api/glue/connection.h"

/* Any statement fails once Ctrl-C has been pressed. But a progress handler is called only when one
 * statement has run its number of instructions, so this one is some 7,000 long, and is kept for
 * the job's next poll, over which SQLite counts on. */
static const char POLL[] =
    "WITH v(x) AS (VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9), (10)) "
    "SELECT 1 FROM v a, v b, v c WHERE a.x + b.x + c.x = 0";

/* SQLite also interrupts its statements when it runs out of memory. */
static Status poll(Host *host) {
    Connection *connection = (Connection *)host;
    int code = SQLITE_OK;
    if (!connection->poll)
        code = sqlite3_prepare_v2(connection->db, POLL, -1, &connection->poll, NULL);
    if (connection->poll)
        code = sqlite3_step(connection->poll);
    sqlite3_reset(connection->poll);
    return code == SQLITE_INTERRUPT ? STATUS_INTERRUPTED
           : code == SQLITE_NOMEM   ? STATUS_NO_MEMORY
                                    : STATUS_OK;
}

/* A statement left prepared would stop sqlite3_close(). */
static void stop_polling(Host *host) {
    Connection *connection = (Connection *)host;
    sqlite3_finalize(connection->poll);
    connection->poll = NULL;
}

Connection *connection_create(sqlite3 *db) {
    Connection *connection = sqlite3_malloc64(sizeof *connection);
    if (!connection)
        return NULL;
    *connection = (Connection){.host = host_defaults(), .db = db, .references = 1};
    connection->host.poll = poll;
    connection->host.stop_polling = stop_polling;
    return connection;
}

void connection_release(Connection *connection) {
    if (--connection->references == 0)
        sqlite3_free(connection);
}

Binding *binding_create(Connection *connection, const void *declaration) {
    Binding *binding = sqlite3_malloc64(sizeof *binding);
    if (!binding)
        return NULL;
    connection->references++;
    *binding = (Binding){connection, declaration};
    return binding;
}

void binding_destroy(void *binding) {
    connection_release(((Binding *)binding)->connection);
    sqlite3_free(binding);
}
