/* LRU's hits at every capacity in entries, estimated from a sample in one pass. */
#ifndef LRUBLOOM_CACHE_SAMPLING_CURVE_H
#define LRUBLOOM_CACHE_SAMPLING_CURVE_H

#include "cache/sampling/weights.h"

typedef struct SampledCurve {
    Weights weights;
    Misses *misses; /* by the sample's own capacity, from 0 to its number of keys */
} SampledCurve;

/* The source's first `warmup` reads are not counted. */
bool sampled_curve_compute(Job *job, const Trace *trace, uint64_t warmup, SampledCurve *curve);

/* These take the real cache's capacity, and give what lru_replay would. */
uint64_t sampled_curve_hits(const SampledCurve *curve, uint64_t capacity);
double sampled_curve_error(const SampledCurve *curve, uint64_t capacity);

#endif
