/* The bloom_set virtual table, and bloom_set_stats. */
#ifndef LRUBLOOM_API_BLOOM_SET_MODULE_H
#define LRUBLOOM_API_BLOOM_SET_MODULE_H

#include "api/glue/connection.h"

int register_bloom_set(Connection *connection);

#endif
