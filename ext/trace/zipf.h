/* Ranks drawn from a Zipf distribution in constant time and memory, by rejection-inversion
 * (Hörmann and Derflinger, 1996). */
#ifndef LRUBLOOM_TRACE_ZIPF_H
#define LRUBLOOM_TRACE_ZIPF_H

#include <stdint.h>

typedef struct Zipf {
    uint64_t random;
    double keys, alpha;
    double low, high; /* the span of the integral from which a point is drawn */
} Zipf;

/* Rank r, from 1 to `keys`, is drawn in proportion to r^-alpha. */
Zipf zipf_start(uint64_t keys, double alpha, uint64_t seed);
uint64_t zipf_next(Zipf *zipf);

#endif
