/* trace_rows is registered along with trace_file. */
#ifndef LRUBLOOM_API_FUNCTIONS_TRACE_ROWS_H
#define LRUBLOOM_API_FUNCTIONS_TRACE_ROWS_H

#include "api/glue/connection.h"

int register_trace_rows(Connection *connection);

#endif
