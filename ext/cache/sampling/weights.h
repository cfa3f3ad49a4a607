/* Weights say how many of the whole source's keys each key of a sample stands for.
 *
 * The plain weight is 1 / scale. But the source's number of gets is known, so the weights are
 * adjusted to add up to it (the calibration of Deville and Särndal, 1992): a key with n gets weighs
 * (1 + slope * n) / scale. If keys are about equally popular, the estimate is then the sample's own
 * miss rate. If the sample caught a very hot key, that key's weight falls toward 1. If the sample
 * has fewer gets than chance explains, the rest belong to hot keys outside it, and count as hits.
 *
 * Passes always miss and are counted exactly, so all of this is about gets. */
#ifndef LRUBLOOM_CACHE_SAMPLING_WEIGHTS_H
#define LRUBLOOM_CACHE_SAMPLING_WEIGHTS_H

#include "trace/trace.h"

#define Z_95 1.96 /* standard deviations either side of a 95% interval */

/* How far, in standard deviations, a cache's room is varied to see what that does to its misses. */
#define Z_ROOM 3.0

/* A sample with fewer keys than this, or whose cache holds fewer, gives an interval from 0 to 1. */
enum { FEWEST_OBJECTS = 20 };

typedef struct Weights {
    const Trace *trace;
    uint32_t begin;             /* the position at which the warm-up ends */
    double totals[TOTAL_COUNT]; /* the whole source's, after it */
    uint32_t *gets;             /* by id, after it */
    double slope;
    double slope_share;             /* of the slope that would give the source's gets exactly */
    double gets_kept, gets_squared; /* sums over the keys */
    double unsampled_gets;          /* the source's gets, less what the sample's stand for */
} Weights;

/* For a sample. The source's first `warmup` reads are not counted. */
bool weights_compute(Job *job, const Trace *trace, uint64_t warmup, Weights *weights);

static inline double weight_of(const Weights *weights, KeyId id) {
    double weight = (1 + weights->slope * weights->gets[id]) / weights->trace->sample->scale;
    return weight > 1 ? weight : 1;
}

/* Sums over the keys, of which each has missed m times in n gets. Start with zeros. */
typedef struct Misses {
    double weighted;
    double count, squared, times_gets; /* m, m * m and m * n */
} Misses;

/* Counts one more miss of a key that has had `earlier` ones. */
static inline void misses_add(Misses *misses, const Weights *weights, KeyId id, uint32_t earlier) {
    misses->weighted += weight_of(weights, id);
    misses->count++;
    misses->squared += 2.0 * earlier + 1;
    misses->times_gets += weights->gets[id];
}

/* The source's missed gets. If the sample has no hit, the gets outside it are not assumed to hit.
 */
double weights_missed_gets(const Weights *weights, const Misses *misses);

/* The source's hits, if it has this many missed gets. */
uint64_t weights_hits(const Weights *weights, double missed_gets);

/* Half of a 95% interval for the missed gets, due to which keys the sample happens to have. */
double weights_error(const Weights *weights, const Misses *misses);

/* The same due to how much room they take, given the most that the misses change within Z_ROOM. */
double weights_room_error(const Weights *weights, double change);

/* Turns an error in misses into one in the hit rate, capped once the interval covers 0 to 1. */
double weights_rate_error(const Weights *weights, uint64_t hits, double error);

#endif
