/* How many distinct keys a sketch has seen. */
#ifndef LRUBLOOM_HLL_ESTIMATE_H
#define LRUBLOOM_HLL_ESTIMATE_H

#include "hll/sketch.h"

typedef enum HllEstimator { HLL_BEST, HLL_HYPERLOGLOG, HLL_LINEAR, HLL_LOGLOG } HllEstimator;

enum { HLL_ESTIMATOR_COUNT = HLL_LOGLOG + 1 };

extern const char *const hll_estimator_names[HLL_ESTIMATOR_COUNT];

/* The best estimate. It is infinite if every register is at its maximum. */
double hll_estimate(const Hll *sketch);

/* What an estimator makes of the registers alone. NaN if linear counting finds no zero. */
double hll_estimate_registers(const uint8_t *registers, int precision, HllEstimator estimator);

/* The relative standard error of a dense sketch's best estimate, once it has many keys. */
double hll_standard_error(int precision);

/* The same for any number of keys from 1 up. It is lower while many registers are zero. */
double hll_standard_error_at(int precision, double keys);

/* How many keys, each put in a cell at random, are likely to have occupied so many. NaN if all. */
double linear_counting(double cells, double occupied);

#endif
