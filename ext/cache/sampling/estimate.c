/* An estimate is uncertain in four ways, and its interval adds them up:
 *
 * - The draw: other keys would have missed more or less often. See weights.h.
 * - The room: other keys would have crowded the cache more or less. That is like having had less
 *   or more room, so the sample is replayed with each, which also shows any cliff.
 * - The scale: a policy may act otherwise in a small cache, as when it tries out new keys in a
 *   place or two whatever its size. Replaying each half of the sample shows the trend.
 * - The unseen: the whole source's totals tell of deletes, short TTLs and large objects for which
 *   the sample has no examples, or which a small cache treats differently. */
#include "cache/sampling/estimate.h"

#include "base/memory.h"
#include "cache/bound.h"
#include "cache/sampling/trial.h"

/* A size class with fewer keys than this in a typical sample is not represented. */
enum { CLASS_KEYS_MIN = 4 };

/* Each of the last few halvings is taken to have done what one more does; earlier ones, little. */
enum { HALVINGS_MAX = 3 };

/* The share of its room that a crowded cache keeps in any case. */
#define LEAST_ROOM 0.01

/* The source's rows that delete their key, beyond those that the weights account for. */
static double lacking_removals(const Weights *weights, const Setup *setup, const Trial *trial) {
    const double writes = setup->cache.invalidates ? weights->totals[TOTAL_WRITES] : 0;
    return weights->totals[TOTAL_DELETES] + writes - trial->weighted_removals;
}

static double misses_per_removal(const Trial *trial) {
    return fmin(trial->removal_misses / fmax(trial->removals, 1), 1);
}

/* However hot a key is, it misses after each removal. */
static double missed_gets(const Weights *weights, const Setup *setup, const Trial *trial) {
    return weights_missed_gets(weights, &trial->misses) +
           misses_per_removal(trial) * lacking_removals(weights, setup, trial);
}

/* The share of the real cache that may go to objects of sizes too rare to be in a sample. Each
 * size has at most all its objects there, and at most its share of the bytes that come in. */
static double room_of_rare_sizes(const Sample *sample, const Setup *setup, const Trial *trial) {
    const double capacity = (double)setup->capacity.amount;
    const double largest = fmin(capacity, (double)setup->cache.max_object);
    const double written = (double)trial->counts.bytes_written / sample->scale;
    double share = 0;
    for (size_t i = 1; setup->capacity.in_bytes && i < SIZE_CLASS_COUNT; i++) {
        const SizeClass *class = &sample->size_classes[i];
        if (class->rows > 0 && class->keys * sample->scale < CLASS_KEYS_MIN &&
            ldexp(1, (int)i - 1) <= largest)
            share += fmin(class->keys * class->bytes / class->rows / capacity,
                          class->bytes / (class->bytes + written));
    }
    return share;
}

static bool error_of_room(Job *job, const Weights *weights, const Setup *setup, const Trial *trial,
                          double *error) {
    const Sample *sample = weights->trace->sample;
    const Residents *most = &trial->most;
    double margin = Z_ROOM * sqrt((1 - sample->scale) * most->size_squared) / fmax(most->size, 1);
    double less = fmax(1 - margin - room_of_rare_sizes(sample, setup, trial), LEAST_ROOM);
    Trial crowded;
    Trial roomy;
    if (!trial_run(job, weights, setup, sample->scale * less, &crowded) ||
        !trial_run(job, weights, setup, fmin(sample->scale * (1 + margin), 1), &roomy))
        return false;
    double change = fmax(fabs(crowded.misses.weighted - trial->misses.weighted),
                         fabs(roomy.misses.weighted - trial->misses.weighted));
    *error = weights_room_error(weights, change);
    bool lacks_room = trial->counts.evictions > 0 || most->count == 0;
    if (lacks_room && most->count < FEWEST_OBJECTS)
        *error = INFINITY;
    return true;
}

/* LRU has no parts whose size is fixed, and a bound borrows its interval. */
static bool may_depend_on_scale(const Setup *setup) {
    return setup->cache.policy != policies[0] && !setup_is_bound(setup);
}

static bool error_of_scale(Job *job, const Weights *weights, const Setup *setup, const Trial *trial,
                           double *error) {
    Trial even;
    Trial odd;
    *error = 0;
    if (!may_depend_on_scale(setup))
        return true;
    if (!trial_run_half(job, weights, setup, 0, &even) ||
        !trial_run_half(job, weights, setup, 1, &odd))
        return false;
    const double halvings = fmin(-log2(weights->trace->sample->scale), HALVINGS_MAX);
    *error = halvings * fabs(even.misses.weighted + odd.misses.weighted - trial->misses.weighted);
    return true;
}

static bool count_size_classes(Job *job, const Trace *trace, double rows[SIZE_CLASS_COUNT]) {
    for (uint32_t i = 0; i < trace->count && job_step(job, i); i++)
        if (trace_op_at(trace, i) == OP_GET || trace_op_at(trace, i) == OP_SET)
            rows[size_class_of(trace->sizes[i])]++;
    return job_ok(job);
}

/* An object that only the real cache has room for might hit at every repeat. One that neither will
 * store misses however hot it is, so the sample must have its share of those. */
static bool error_of_large_sizes(Job *job, const Trace *trace, const Setup *setup, double *error) {
    const Sample *sample = trace->sample;
    const bool is_limited = setup->capacity.in_bytes && setup->capacity.amount > 0;
    const double capacity = is_limited ? (double)setup->capacity.amount : INFINITY;
    const double largest = fmin(capacity, (double)setup->cache.max_object);
    double sampled[SIZE_CLASS_COUNT] = {0};
    *error = 0;
    if (!is_limited && setup->cache.max_object == UINT64_MAX)
        return true;
    if (!count_size_classes(job, trace, sampled))
        return false;
    for (size_t i = 1; i < SIZE_CLASS_COUNT; i++) {
        const SizeClass *class = &sample->size_classes[i];
        if (class->largest > capacity * sample->scale && ldexp(1, (int)i - 1) <= largest)
            *error += class->rows - class->keys;
        else if (class->largest > largest)
            *error += fabs(class->rows - sampled[i] / sample->scale);
    }
    return true;
}

/* One hot key outside the sample may have the shortest TTL, and miss each time that runs out. */
static double error_of_ttls(const Weights *weights) {
    const Trace *trace = weights->trace;
    const double period = trace->reading.last_time - trace->reading.first_time;
    const double ttl = trace->sample->shortest_ttl;
    return ttl > 0 ? fmin(period / ttl, fmax(weights->lacking_gets, 0)) : 0;
}

static bool find_error(Job *job, const Weights *weights, const Setup *setup, const Trial *trial,
                       double *error) {
    double of_room;
    double of_scale;
    double of_sizes;
    if (!error_of_room(job, weights, setup, trial, &of_room) ||
        !error_of_scale(job, weights, setup, trial, &of_scale) ||
        !error_of_large_sizes(job, weights->trace, setup, &of_sizes))
        return false;
    const double share = misses_per_removal(trial);
    const double of_removals = fmax(share, 1 - share) * lacking_removals(weights, setup, trial);
    const double of_model = trial->counts.doubtful_misses / weights->trace->sample->scale;
    *error = hypot(weights_error(weights, &trial->misses), of_removals) + hypot(of_room, of_scale) +
             of_sizes + of_model + error_of_ttls(weights);
    return true;
}

/* The counts of the cache go with its misses, and so take their mean weight. */
static Counts scale_counts(const Trial *trial, double scale) {
    const Misses *misses = &trial->misses;
    const double weight = misses->count > 0 ? misses->weighted / misses->count : 1 / scale;
    return (Counts){round_to_count(weight * (double)trial->counts.evictions),
                    round_to_count(weight * (double)trial->counts.expirations),
                    round_to_count(weight * (double)trial->counts.bytes_written)};
}

static void fill_totals(const Weights *weights, const Setup *setup, const Trial *trial,
                        Totals *totals) {
    const Sample *sample = weights->trace->sample;
    const double *whole = weights->totals;
    const double misses = missed_gets(weights, setup, trial);
    totals->hits = weights_hits(weights, misses);
    totals->counts = scale_counts(trial, sample->scale);
    totals->missed_cost = trial->missed_cost;
    totals->peak_bytes = trial->peak_bytes;
    if (totals->has_bytes)
        totals->missed_bytes =
            min_u64(round_to_count(trial->missed_bytes + whole[TOTAL_PASS_BYTES]), totals->bytes);

    const uint64_t reads = weights->trace->reading.reads;
    totals->late_accesses = min_u64(totals->accesses, reads - reads / 2);
    const Milestone middle = sample_after_reads(sample, reads - totals->late_accesses);
    const double late_passes =
        sample_end(sample)->totals[TOTAL_PASSES] - middle.totals[TOTAL_PASSES];
    const double late_misses = trial->late_misses * misses / fmax(trial->misses.weighted, 1);
    totals->late_hits = round_to_count((double)totals->late_accesses - late_passes - late_misses);
}

static bool estimate_replay(Job *job, const Weights *weights, const Setup *setup, Totals *totals) {
    Trial trial;
    if (!trial_run(job, weights, setup, weights->trace->sample->scale, &trial))
        return false;
    fill_totals(weights, setup, &trial, totals);
    /* No sample is needed to know what a cache without room does. */
    if (setup->capacity.amount == 0 && !setup->cache.policy->is_server) {
        totals->hits = totals->late_hits = 0;
        totals->missed_bytes = totals->bytes;
        return true;
    }
    double error = 0;
    if (setup->wants_error && !find_error(job, weights, setup, &trial, &error))
        return false;
    totals->hit_rate_error = weights_rate_error(weights, totals->hits, error);
    return true;
}

/* A bound has no misses by key. It borrows the interval of LRU, which has more of them. */
static bool estimate_bound(Job *job, const Weights *weights, const Setup *setup, Totals *totals) {
    const Trace *trace = weights->trace;
    const double scale = trace->sample->scale;
    Setup other = *setup;
    other.cache.policy = policies[0];
    Totals of_lru = *totals;
    if (!estimate_replay(job, weights, &other, &of_lru))
        return false;
    other.capacity.amount = round_to_count(scale * (double)setup->capacity.amount);
    uint64_t hits;
    if (!bound_hits(job, &other, trace, weights->begin, &hits))
        return false;
    const double sampled_hits = (double)hits / scale;
    totals->hits =
        setup->capacity.amount > 0 ? round_to_count(sampled_hits + weights->lacking_gets) : 0;
    totals->hits = min_u64(max_u64(totals->hits, of_lru.hits), totals->accesses);
    totals->hit_rate_error = of_lru.hit_rate_error < 0.5
                                 ? of_lru.hit_rate_error
                                 : weights_rate_error(weights, totals->hits, INFINITY);
    return true;
}

uint64_t estimate_passes(const Setup *setup) {
    const uint64_t for_error = may_depend_on_scale(setup) ? 4 : 2;
    return 1 + setup_is_bound(setup) + (setup->wants_error ? for_error : 0);
}

bool estimate_totals(Job *job, const Weights *weights, const Setup *setup, Totals *totals) {
    totals->accesses = round_to_count(weights->totals[TOTAL_READS]);
    totals->bytes = totals->has_bytes ? round_to_count(weights->totals[TOTAL_READ_BYTES]) : 0;
    return (setup_is_bound(setup) ? estimate_bound : estimate_replay)(job, weights, setup, totals);
}
