#include "api/families.h"

int register_bloom(Connection *connection) {
    (void)connection;
    return SQLITE_OK;
}
