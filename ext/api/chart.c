#include "api/families.h"

int register_chart(Connection *connection) {
    (void)connection;
    return SQLITE_OK;
}
