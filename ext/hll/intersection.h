/* How many keys two sketches share. */
#ifndef LRUBLOOM_HLL_INTERSECTION_H
#define LRUBLOOM_HLL_INTERSECTION_H

#include "hll/sketch.h"

/* From 0 to the smaller of their own estimates. It may fold them and make them dense. */
bool hll_estimate_intersection(Job *job, Hll *a, Hll *b, double *shared);

#endif
