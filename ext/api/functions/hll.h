/* What the files of HyperLogLog functions share. */
#ifndef LRUBLOOM_API_FUNCTIONS_HLL_H
#define LRUBLOOM_API_FUNCTIONS_HLL_H

#include "api/glue/arguments.h"
#include "hll/sketch.h"

/* As the readers of arguments.h. */
bool argument_sketch(Call *call, int index, Hll *sketch);
bool argument_hll_hash(Call *call, int index, HllHash *hash);

bool result_sketch(Call *call, const Hll *sketch);

/* The nearest INTEGER there is, or NULL for NaN. */
bool result_estimate(Call *call, double estimate);

int register_hll_sets(Connection *connection);
int register_hll_inspection(Connection *connection);
int register_hll_foreign(Connection *connection);

#endif
