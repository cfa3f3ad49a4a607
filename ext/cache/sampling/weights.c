#include "cache/sampling/weights.h"

#include "base/memory.h"

#include <math.h>

enum { CHANCE_DEVIATIONS = 2 };

/* The rule of three: what no sampled key shows may still be true of 3 / scale keys, at 95%. */
enum { UNSEEN_KEYS = 3 };

#define CLIFF 0.2 /* a change of this much in the hit rate */

static void calibrate(Weights *weights) {
    const double scale = weights->trace->sample->scale;
    double gets = 0;
    for (KeyId id = 0; id < weights->trace->keys.count; id++) {
        gets += weights->gets[id];
        weights->gets_squared += (double)weights->gets[id] * weights->gets[id];
    }
    double unsampled = weights->totals[TOTAL_READS] - weights->totals[TOTAL_PASSES] - gets / scale;
    double by_chance = CHANCE_DEVIATIONS * sqrt((1 - scale) * weights->gets_squared) / scale;
    weights->gets_kept = gets;
    weights->unsampled_gets = unsampled;
    weights->slope_share = fabs(unsampled) <= by_chance ? 1 : pow(by_chance / unsampled, 2);
    weights->slope = weights->slope_share * unsampled * scale / fmax(weights->gets_squared, 1);
}

bool weights_compute(Job *job, const Trace *trace, uint64_t warmup, Weights *weights) {
    const Milestone start = sample_after_reads(trace->sample, warmup);
    *weights = (Weights){trace, start.position,
                         .gets = memory_allocate(job, trace->keys.count, sizeof *weights->gets)};
    if (!weights->gets)
        return false;
    for (Total total = 0; total < TOTAL_COUNT; total++)
        weights->totals[total] = sample_end(trace->sample)->totals[total] - start.totals[total];
    for (uint32_t i = start.position; i < trace->count && job_step(job, i); i++)
        weights->gets[trace->ids[i]] += trace_op_at(trace, i) == OP_GET;
    calibrate(weights);
    return job_ok(job);
}

double weights_missed_gets(const Weights *weights, const Misses *misses) {
    const double gets = weights->totals[TOTAL_READS] - weights->totals[TOTAL_PASSES];
    return misses->count < weights->gets_kept ? misses->weighted : gets;
}

uint64_t weights_hits(const Weights *weights, double missed_gets) {
    const double *totals = weights->totals;
    return round_to_count(totals[TOTAL_READS] - totals[TOTAL_PASSES] - fmax(missed_gets, 0));
}

double weights_error(const Weights *weights, const Misses *misses) {
    const Sample *sample = weights->trace->sample;
    if (weights->trace->keys.count < FEWEST_OBJECTS)
        return INFINITY;
    /* The miss rate of the sample's hotter keys. Hot keys outside it miss no more often than that.
     */
    double hot_rate = misses->times_gets / fmax(weights->gets_squared, 1);
    double fitted = weights->slope_share * hot_rate;
    double residuals = misses->squared - fitted * (2 * hot_rate - fitted) * weights->gets_squared;
    double spread = Z_95 * sqrt((1 - sample->scale) * fmax(residuals, 0)) / sample->scale;
    double misplaced = weights->begin > 0 ? sample->milestone_error * misses->weighted /
                                                fmax(weights->totals[TOTAL_READS], 1)
                                          : 0;
    return hypot(hypot(spread, hot_rate * weights->unsampled_gets), misplaced) +
           UNSEEN_KEYS * (1 - sample->scale) / sample->scale;
}

/* A small change is scaled from Z_ROOM down to 95%. A cliff in the curve counts in full: a sample
 * is seldom on the wrong side of one, but its error is then very large. */
double weights_room_error(const Weights *weights, double change) {
    double steepness = fmin(change / fmax(CLIFF * weights->totals[TOTAL_READS], 1), 1);
    return change * (Z_95 + steepness * (Z_ROOM - Z_95)) / Z_ROOM;
}

double weights_rate_error(const Weights *weights, uint64_t hits, double error) {
    double reads = weights->totals[TOTAL_READS];
    return fmin(error, fmax((double)hits, reads - (double)hits)) / fmax(reads, 1);
}
