#include "api/glue/connection.h"

/* sqlite3_is_interrupted() needs 3.41, but any statement fails once Ctrl-C has been pressed.
 * None is kept prepared, because that would stop sqlite3_close(). */
static bool is_interrupted(Host *host) {
    Connection *connection = (Connection *)host;
    return sqlite3_exec(connection->db, "SELECT 1", NULL, NULL, NULL) == SQLITE_INTERRUPT;
}

Connection *connection_create(sqlite3 *db) {
    Connection *connection = sqlite3_malloc64(sizeof *connection);
    if (!connection)
        return NULL;
    *connection = (Connection){.host = host_defaults(), .db = db, .references = 1};
    connection->host.interrupted = is_interrupted;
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
