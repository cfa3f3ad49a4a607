/* The parts of the HyperLogLog family that register_hll() brings with it. */
#ifndef LRUBLOOM_API_FUNCTIONS_HLL_PARTS_H
#define LRUBLOOM_API_FUNCTIONS_HLL_PARTS_H

#include "api/glue/connection.h"

int register_hll_sets(Connection *connection);
int register_hll_intervals(Connection *connection);
int register_hll_inspection(Connection *connection);
int register_hll_foreign(Connection *connection);

#endif
