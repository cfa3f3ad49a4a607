/* Confidence intervals. A confidence is above 0 and below 1, and each tail gets half the rest. */
#ifndef LRUBLOOM_HLL_BOUNDS_H
#define LRUBLOOM_HLL_BOUNDS_H

#include "hll/sketch.h"

/* low <= estimate <= high. The ends are meant to be rounded to the nearest whole number. */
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
