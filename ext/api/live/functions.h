/* The functions that take a live cache by its name. */
#ifndef LRUBLOOM_API_LIVE_FUNCTIONS_H
#define LRUBLOOM_API_LIVE_FUNCTIONS_H

#include "api/glue/connection.h"

/* Returns an SQLite code. */
int live_functions_register(Connection *connection);

#endif
