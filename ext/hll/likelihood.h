/* How likely two sketches' registers are, given the sizes of the parts of their sets. */
#ifndef LRUBLOOM_HLL_LIKELIHOOD_H
#define LRUBLOOM_HLL_LIKELIHOOD_H

#include "hll/registers.h"

enum { ONLY_A, ONLY_B, SHARED, PARTS };

/* Keys a register, in each part. */
typedef struct Rates {
    double of[PARTS];
} Rates;

/* All that the likelihood needs of two sketches: their values, by how they compare. */
typedef struct JointHistogram {
    Histogram a_below, a_above, b_below, b_above, equal;
    int value_max;
} JointHistogram;

JointHistogram joint_histogram(const uint8_t *a, const uint8_t *b, int precision);

typedef struct Maximum {
    Rates rates;
    double log_likelihood;
} Maximum;

/* Every rate of `start` must be above 0. */
Maximum likelihood_maximum(const JointHistogram *joint, Rates start);

/* The profile likelihood: the maximum among rates by which this share of A's keys, above 0 and
 * below 1, is in B. */
Maximum likelihood_maximum_at_share(const JointHistogram *joint, Rates near, double share);

#endif
