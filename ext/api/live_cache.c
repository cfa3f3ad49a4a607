#include "api/families.h"

int register_live_cache(Connection *connection) {
    (void)connection;
    return SQLITE_OK;
}
