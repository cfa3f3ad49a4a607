/* How many of the whole source's keys each key of a sample stands for, and how far the misses that
 * those weights give can be trusted.
 *
 * The plain weight is 1 / scale. The source's number of gets is known, so the weights are tilted
 * toward giving that number too (Deville and Särndal's calibration, 1992): a key with n gets weighs
 * (1 + tilt * n) / scale. Where keys are about equally popular, that gives the sample's own miss
 * rate. Where a few are hot, it mostly takes those in the sample down to standing for themselves.
 * Gets that are lacking by more than chance explains belong to hot keys outside the sample, and
 * are taken for hits.
 *
 * Passes always miss and are counted exactly, so all of this is about gets. */
#ifndef LRUBLOOM_CACHE_SAMPLING_WEIGHTS_H
#define LRUBLOOM_CACHE_SAMPLING_WEIGHTS_H

#include "trace/trace.h"

#define Z_95 1.96 /* standard deviations either side of a 95% interval */

/* How far, in standard deviations, a cache's room is varied to see what that does to its misses. */
#define Z_ROOM 3.0

/* With fewer keys than this in a sample, or room for fewer in its cache, nothing is known. */
enum { FEWEST_OBJECTS = 20 };

typedef struct Weights {
    const Trace *trace;
    uint32_t begin;             /* the position at which the warm-up ends */
    double totals[TOTAL_COUNT]; /* the whole source's, after it */
    uint32_t *gets;             /* by id, after it */
    double tilt;
    double tilt_share;              /* of the tilt that would give the source's gets exactly */
    double gets_kept, gets_squared; /* sums over the keys */
    double lacking_gets;            /* the source's, less the sample's over the scale */
} Weights;

/* For a sample. The source's first `warmup` reads are not counted. */
bool weights_compute(Job *job, const Trace *trace, uint64_t warmup, Weights *weights);

static inline double weight_of(const Weights *weights, KeyId id) {
    double weight = (1 + weights->tilt * weights->gets[id]) / weights->trace->sample->scale;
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

/* The source's missed gets. Where the sample has no hit, none is assumed for the lacking gets. */
double weights_missed_gets(const Weights *weights, const Misses *misses);

/* The source's hits, if it has this many missed gets. */
uint64_t weights_hits(const Weights *weights, double missed_gets);

/* Half of a 95% interval for the missed gets, from which keys were drawn. It leaves out that the
 * keys also compete for room. */
double weights_error(const Weights *weights, const Misses *misses);

/* The same for that competition, given the most that the misses change within Z_ROOM. */
double weights_room_error(const Weights *weights, double change);

/* An error in misses as one in the hit rate, no wider than takes in both 0 and 1. */
double weights_rate_error(const Weights *weights, uint64_t hits, double error);

#endif
