/* Sketches and their parameters as arguments and results. */
#ifndef LRUBLOOM_API_FUNCTIONS_HLL_H
#define LRUBLOOM_API_FUNCTIONS_HLL_H

#include "api/glue/arguments.h"
#include "hll/sketch.h"

bool argument_sketch(Call *call, int index, Hll *sketch);

/* The nearest INTEGER there is, or NULL for NaN. */
bool result_estimate(Call *call, double estimate);

int register_hll_estimates(Connection *connection);

#endif
