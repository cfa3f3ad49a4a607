/* LRU's exact hits at every capacity in entries, from one pass (Mattson et al., 1970). */
#ifndef LRUBLOOM_CACHE_CURVE_H
#define LRUBLOOM_CACHE_CURVE_H

#include "trace/trace.h"

typedef struct Curve {
    uint64_t accesses; /* after the warm-up */
    uint32_t *hits;    /* by capacity, from 0 to `largest` */
    uint32_t largest;  /* the number of keys, past which the curve is flat */
} Curve;

/* Whether the trace has a curve. With deletes or TTLs, a larger cache need not hold all that a
 * smaller one does. */
bool curve_is_possible(const Trace *trace);

/* The stack distance of each row, or 0 for a key's first use and for a pass. NULL on failure. */
uint32_t *curve_distances(Job *job, const Trace *trace);

/* For a whole trace. The first `warmup` reads are not counted. */
bool curve_compute(Job *job, const Trace *trace, uint64_t warmup, Curve *curve);

static inline uint64_t curve_hits(const Curve *curve, uint64_t capacity) {
    return curve->hits[min_u64(capacity, curve->largest)];
}

#endif
