#include "api/families.h"

int register_trace_file(Connection *connection) {
    (void)connection;
    return SQLITE_OK;
}
