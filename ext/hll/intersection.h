/* How many keys two sketches share. Both functions may fold the sketches and make them dense. */
#ifndef LRUBLOOM_HLL_INTERSECTION_H
#define LRUBLOOM_HLL_INTERSECTION_H

#include "hll/estimate.h"

/* From 0 to the smaller of their own estimates. */
bool hll_estimate_intersection(Job *job, Hll *a, Hll *b, double *shared);

/* The same estimate, with a confidence interval. A confidence of 0 spares the search for it. */
bool hll_bound_intersection(Job *job, Hll *a, Hll *b, double confidence, Bounds *shared);

#endif
