#include "cache/sampling/curve.h"

#include "base/memory.h"
#include "cache/curve.h"

#include <math.h>

/* Chains together the counted gets that have the same stack distance: `links` goes in with each
 * row's distance, and comes out with the row before it in its chain. Returns the last row of each
 * chain, or NULL. Distance 0 stands for a key's first use. */
static uint32_t *link_by_distance(Job *job, const Weights *weights, uint32_t *links) {
    const Trace *trace = weights->trace;
    uint32_t *lasts = memory_resize(job, NULL, trace->keys.count + 1, sizeof *lasts);
    if (!lasts)
        return NULL;
    memset(lasts, 0xff, (trace->keys.count + 1) * sizeof *lasts);
    for (uint32_t i = weights->begin; i < trace->count && job_step(job, i); i++) {
        if (trace_op_at(trace, i) != OP_GET)
            continue;
        uint32_t *last = &lasts[links[i]];
        links[i] = *last;
        *last = i;
    }
    return job_ok(job) ? lasts : NULL;
}

/* As the cache shrinks from room for every key, the gets of each distance in turn become misses. */
static bool add_up_misses(Job *job, SampledCurve *curve, const uint32_t *lasts,
                          const uint32_t *links) {
    const Trace *trace = curve->weights.trace;
    const uint32_t keys = trace->keys.count;
    uint32_t *by_key = memory_allocate(job, keys, sizeof *by_key);
    curve->misses = memory_resize(job, NULL, keys + 1, sizeof *curve->misses);
    if (!by_key || !curve->misses)
        return false;
    Misses misses = {0};
    for (uint32_t capacity = keys + 1; capacity-- > 0;) {
        for (uint32_t i = lasts[capacity == keys ? 0 : capacity + 1]; i != NEVER; i = links[i]) {
            misses_add(&misses, &curve->weights, trace->ids[i], by_key[trace->ids[i]]++);
            if (!job_step(job, i))
                return false;
        }
        curve->misses[capacity] = misses;
    }
    memory_free(job, by_key);
    return true;
}

bool sampled_curve_compute(Job *job, const Trace *trace, uint64_t warmup, SampledCurve *curve) {
    uint32_t *links = curve_distances(job, trace);
    if (!links || !weights_compute(job, trace, warmup, &curve->weights))
        return false;
    uint32_t *lasts = link_by_distance(job, &curve->weights, links);
    if (!lasts || !add_up_misses(job, curve, lasts, links))
        return false;
    memory_free(job, lasts);
    memory_free(job, links);
    return true;
}

/* The most keys that the sample's cache holds, when the real one has this capacity. */
static uint64_t residents_at(const SampledCurve *curve, double capacity) {
    const Trace *trace = curve->weights.trace;
    return min_u64(round_to_count(capacity * trace->sample->scale), trace->keys.count);
}

static const Misses *misses_at(const SampledCurve *curve, double capacity) {
    return &curve->misses[residents_at(curve, capacity)];
}

uint64_t sampled_curve_hits(const SampledCurve *curve, uint64_t capacity) {
    const Misses *misses = misses_at(curve, (double)capacity);
    return weights_hits(&curve->weights, weights_missed_gets(&curve->weights, misses));
}

/* The errors of the choice of keys and of room, as in estimate.c. LRU has none of scale. */
double sampled_curve_error(const SampledCurve *curve, uint64_t capacity) {
    if (capacity == 0)
        return 0;
    const double entries = (double)capacity;
    const double residents = (double)residents_at(curve, entries);
    const Misses *misses = misses_at(curve, entries);
    double error = INFINITY;
    if (residents >= FEWEST_OBJECTS) {
        double margin = Z_ROOM * sqrt((1 - curve->weights.trace->sample->scale) / residents);
        double change = fmax(misses_at(curve, entries * (1 - margin))->weighted - misses->weighted,
                             misses->weighted - misses_at(curve, entries * (1 + margin))->weighted);
        error =
            weights_error(&curve->weights, misses) + weights_room_error(&curve->weights, change);
    }
    return weights_rate_error(&curve->weights, sampled_curve_hits(curve, capacity), error);
}
