/* Sketches and their parameters as arguments and results. */
#ifndef LRUBLOOM_API_FUNCTIONS_HLL_VALUES_H
#define LRUBLOOM_API_FUNCTIONS_HLL_VALUES_H

#include "api/glue/arguments.h"
#include "hll/sketch.h"

/* As the readers of arguments.h. */
bool argument_sketch(Call *call, int index, Hll *sketch);
bool argument_hll_hash(Call *call, int index, HllHash *hash);

bool result_sketch(Call *call, const Hll *sketch);

/* The nearest INTEGER there is, or NULL for NaN. */
bool result_estimate(Call *call, double estimate);

#endif
