#include "api/families.h"

int register_hll(Connection *connection) {
    (void)connection;
    return SQLITE_OK;
}
