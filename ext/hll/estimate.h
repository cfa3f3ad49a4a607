/* How many distinct keys a sketch has seen, and how far that can be trusted. */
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

/* How many keys, each put in a cell at random, are likely to have occupied so many. NaN if all. */
double linear_counting(double cells, double occupied);

/* A confidence interval, with low <= estimate <= high. Round the ends to whole numbers. A
 * confidence is above 0 and below 1, and each tail gets half of the rest. */
typedef struct Bounds {
    double estimate;
    double low;
    double high;
} Bounds;

/* For the number of distinct keys. The estimate is hll_estimate(), but at most 2^64. */
Bounds hll_bounds(const Hll *sketch, double confidence);

/* The z for which a normal variable lies within z deviations of its mean with this confidence. */
double normal_critical_value(double confidence);

/* For a count that is `seen`, plus one Poisson number and less another, with means below 100. */
Bounds poisson_bounds(double seen, double mean_added, double mean_removed, double confidence);

#endif
