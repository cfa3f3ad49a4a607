/* The interval of an estimate adds up four errors:
 *
 * - Of the choice of keys. Other keys would have missed more or less often. See weights.h.
 * - Of room. Other keys would have taken more or less of the cache. That acts like a change in its
 *   size, so the sample is replayed with a smaller and a larger cache, which also finds any cliff.
 * - Of scale. A policy may behave differently in a small cache, for example where a queue cannot be
 *   shorter than one entry. Replaying each half of the sample shows how much that matters.
 * - Of what the sample lacks. The totals of the whole source may show deletes, short TTLs or large
 *   objects that the sample has no examples of, or that a small cache treats differently. */
#include "cache/sampling/estimate.h"

#include "base/memory.h"
#include "cache/bound.h"
#include "cache/run.h"
#include "cache/sampling/weights.h"
#include "cache/setup.h"

/* What a cache holds at some moment. Sizes are in its capacity's unit. */
typedef struct Residents {
    double count, size, size_squared;
} Residents;

/* What one replay of a sample counted after the warm-up. The misses are those of gets. */
typedef struct Replay {
    Misses misses;
    double late_misses;    /* weighted, in the second half of the source's reads */
    double missed_bytes;   /* weighted */
    double missed_cost;    /* weighted, and of passes too */
    double removals;       /* rows that delete their key */
    double removal_misses; /* that those cause */
    double weighted_removals;
    Counts counts;       /* the sample's */
    uint64_t peak_bytes; /* the real server's */
    Residents most;      /* each the greatest that was seen, in the warm-up too */
} Replay;

/* How many times the residents are counted in a replay. */
enum { SNAPSHOTS = 16 };

typedef struct Observer {
    const Weights *weights;
    const Run *run;
    uint32_t middle;  /* the position at which the second half begins */
    uint32_t *misses; /* by id */
    float *sizes;     /* by id, as last offered; NULL if counting entries */
    Replay *replay;
} Observer;

static inline void count_miss(const Observer *observer, uint32_t position, Outcome cause) {
    const Trace *trace = observer->weights->trace;
    Replay *replay = observer->replay;
    const KeyId id = trace->ids[position];
    const double weight = weight_of(observer->weights, id);
    replay->missed_cost += weight * cost_of_miss(trace, position);
    if (cause == OUTCOME_PASS)
        return;
    misses_add(&replay->misses, observer->weights, id, observer->misses[id]++);
    replay->late_misses += position >= observer->middle ? weight : 0;
    replay->missed_bytes += weight * (double)trace_size_at(trace, position);
    replay->removal_misses += cause == OUTCOME_DELETED;
}

static void observe_span(const Observer *observer, Span span) {
    const Trace *trace = observer->weights->trace;
    const bool invalidates = observer->run->setup.cache.invalidates;
    for (uint32_t i = span.begin; i < span.end; i++) {
        const Outcome outcome = span.outcomes[i - span.begin];
        if (outcome == OUTCOME_HIT)
            continue;
        const Op op = trace_op_at(trace, i);
        if (observer->sizes && (op == OP_GET || op == OP_SET))
            observer->sizes[trace->ids[i]] = (float)trace->sizes[i];
        if (i < observer->weights->begin)
            continue;
        if (outcome != OUTCOME_WRITE) {
            count_miss(observer, i, outcome);
        } else if (op == OP_DELETE || invalidates) {
            observer->replay->removals++;
            observer->replay->weighted_removals += weight_of(observer->weights, trace->ids[i]);
        }
    }
}

static void count_residents(const Observer *observer) {
    const Cache *cache = &observer->run->cache;
    Residents now = {0};
    for (KeyId id = 0; id < cache->trace->keys.count; id++) {
        const double holds = cache_holds(cache, id);
        const double size = observer->sizes ? holds * fmax(observer->sizes[id], 1) : holds;
        now.count += holds;
        now.size += size;
        now.size_squared += size * size;
    }
    Residents *most = &observer->replay->most;
    *most = (Residents){fmax(most->count, now.count), fmax(most->size, now.size),
                        fmax(most->size_squared, now.size_squared)};
}

static bool observe_until(Job *job, const Observer *observer, Run *run, uint32_t end) {
    const uint32_t begin = observer->weights->begin;
    while (run->position < end) {
        Span span = run_span(run, run->position < begin && begin < end ? begin : end);
        observe_span(observer, span);
        if (span.end == begin)
            run->cache.counts = (Counts){0};
        if (!job_advance(job, span.end - span.begin))
            return false;
    }
    return true;
}

/* Replays a cache that has `scale` times the setup's room, and then frees all the job's memory. */
static bool replay_sample(Job *job, const Weights *weights, const Setup *setup, double scale,
                          Replay *replay) {
    const Trace *trace = weights->trace;
    const uint32_t keys = trace->keys.count;
    *replay = (Replay){0};
    Run *run = run_start_scaled(job, setup, trace, scale);
    const Observer observer = {
        weights,
        run,
        position_after_reads(trace, count_reads(trace) / 2),
        memory_allocate(job, keys, sizeof *observer.misses),
        setup->capacity.in_bytes ? memory_allocate(job, keys, sizeof *observer.sizes) : NULL,
        replay};
    if (!run || !job_ok(job))
        return false;
    for (uint64_t snapshot = 1; snapshot <= SNAPSHOTS; snapshot++) {
        if (!observe_until(job, &observer, run, (uint32_t)(trace->count * snapshot / SNAPSHOTS)))
            return false;
        count_residents(&observer);
    }
    replay->counts = run->cache.counts;
    replay->peak_bytes = run->cache.peak_bytes;
    memory_free_all(job);
    return true;
}

/* Replays only the keys with even or with odd ids, in half the room. The rows of the other keys
 * become passes, which change nothing. */
static bool replay_half(Job *job, const Weights *weights, const Setup *setup, KeyId parity,
                        Replay *replay) {
    const Trace *trace = weights->trace;
    Trace half = *trace;
    half.ops = memory_resize(job, NULL, trace->count, sizeof *half.ops);
    for (uint32_t i = 0; half.ops && i < trace->count && job_step(job, i); i++)
        half.ops[i] = (uint8_t)(trace->ids[i] % 2 == parity ? trace_op_at(trace, i) : OP_PASS);
    Weights of_half = *weights;
    of_half.trace = &half;
    return job_ok(job) && replay_sample(job, &of_half, setup, trace->sample->scale / 2, replay);
}

/* A size class with fewer keys than this in a typical sample is not represented. */
enum { CLASS_KEYS_MIN = 4 };

/* The error of scale is the change from halving the sample, times the number of halvings from the
 * whole source down to the sample, up to this many. Beyond it, caches are too large to differ. */
enum { HALVINGS_MAX = 3 };

/* The replay with less room keeps at least this share of the sample's. */
#define LEAST_ROOM 0.01

/* How many more deletes the whole source has than the weighted sample. */
static double unsampled_removals(const Weights *weights, const Setup *setup, const Replay *replay) {
    const double writes = setup->cache.invalidates ? weights->totals[TOTAL_WRITES] : 0;
    return weights->totals[TOTAL_DELETES] + writes - replay->weighted_removals;
}

static double misses_per_removal(const Replay *replay) {
    return fmin(replay->removal_misses / fmax(replay->removals, 1), 1);
}

/* Hot keys outside the sample are assumed to hit, except after each of their deletes. */
static double missed_gets(const Weights *weights, const Setup *setup, const Replay *replay) {
    return weights_missed_gets(weights, &replay->misses) +
           misses_per_removal(replay) * unsampled_removals(weights, setup, replay);
}

/* The share of the real cache that may go to objects whose sizes are too rare to be in a sample.
 * A size class takes no more than all of its objects, and no more than its share of the bytes
 * that are written to the cache. */
static double room_of_rare_sizes(const Sample *sample, const Setup *setup, const Replay *replay) {
    const double capacity = (double)setup->capacity.amount;
    const double largest = fmin(capacity, (double)setup->cache.max_object);
    const double written = (double)replay->counts.bytes_written / sample->scale;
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

static bool error_of_room(Job *job, const Weights *weights, const Setup *setup,
                          const Replay *replay, double *error) {
    const Sample *sample = weights->trace->sample;
    const Residents *most = &replay->most;
    double margin = Z_ROOM * sqrt((1 - sample->scale) * most->size_squared) / fmax(most->size, 1);
    double less = fmax(1 - margin - room_of_rare_sizes(sample, setup, replay), LEAST_ROOM);
    Replay crowded;
    Replay roomy;
    if (!replay_sample(job, weights, setup, sample->scale * less, &crowded) ||
        !replay_sample(job, weights, setup, fmin(sample->scale * (1 + margin), 1), &roomy))
        return false;
    double change = fmax(fabs(crowded.misses.weighted - replay->misses.weighted),
                         fabs(roomy.misses.weighted - replay->misses.weighted));
    *error = weights_room_error(weights, change);
    bool lacks_room = replay->counts.evictions > 0 || most->count == 0;
    if (lacks_room && most->count < FEWEST_OBJECTS)
        *error = INFINITY;
    return true;
}

/* LRU has no part of a fixed size, and a bound takes its interval from LRU. */
static bool may_depend_on_scale(const Setup *setup) {
    return setup->cache.policy != policies[0] && !setup_is_bound(setup);
}

static bool error_of_scale(Job *job, const Weights *weights, const Setup *setup,
                           const Replay *replay, double *error) {
    Replay even;
    Replay odd;
    *error = 0;
    if (!may_depend_on_scale(setup))
        return true;
    if (!replay_half(job, weights, setup, 0, &even) || !replay_half(job, weights, setup, 1, &odd))
        return false;
    const double halvings = fmin(-log2(weights->trace->sample->scale), HALVINGS_MAX);
    *error = halvings * fabs(even.misses.weighted + odd.misses.weighted - replay->misses.weighted);
    return true;
}

static bool count_size_classes(Job *job, const Trace *trace, double rows[SIZE_CLASS_COUNT]) {
    for (uint32_t i = 0; i < trace->count && job_step(job, i); i++)
        if (trace_op_at(trace, i) == OP_GET || trace_op_at(trace, i) == OP_SET)
            rows[size_class_of(trace->sizes[i])]++;
    return job_ok(job);
}

/* An object that fits the real cache but not the scaled one misses in the sample, though it might
 * hit at every repeat. An object that fits neither always misses, so there the error is how far the
 * sample's share of such requests is from the source's. */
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

/* A hot key outside the sample may have the shortest TTL, and then misses once in each such period.
 */
static double error_of_ttls(const Weights *weights) {
    const Trace *trace = weights->trace;
    const double period = trace->reading.last_time - trace->reading.first_time;
    const double ttl = trace->sample->shortest_ttl;
    return ttl > 0 ? fmin(period / ttl, fmax(weights->unsampled_gets, 0)) : 0;
}

static bool find_error(Job *job, const Weights *weights, const Setup *setup, const Replay *replay,
                       double *error) {
    double of_room;
    double of_scale;
    double of_sizes;
    if (!error_of_room(job, weights, setup, replay, &of_room) ||
        !error_of_scale(job, weights, setup, replay, &of_scale) ||
        !error_of_large_sizes(job, weights->trace, setup, &of_sizes))
        return false;
    const double share = misses_per_removal(replay);
    const double of_removals = fmax(share, 1 - share) * unsampled_removals(weights, setup, replay);
    const double of_model = replay->counts.doubtful_misses / weights->trace->sample->scale;
    *error = hypot(weights_error(weights, &replay->misses), of_removals) +
             hypot(of_room, of_scale) + of_sizes + of_model + error_of_ttls(weights);
    return true;
}

/* Evictions, expirations and writes follow from misses, so they are scaled as the misses were. */
static Counts scale_counts(const Replay *replay, double scale) {
    const Misses *misses = &replay->misses;
    const double weight = misses->count > 0 ? misses->weighted / misses->count : 1 / scale;
    return (Counts){round_to_count(weight * (double)replay->counts.evictions),
                    round_to_count(weight * (double)replay->counts.expirations),
                    round_to_count(weight * (double)replay->counts.bytes_written)};
}

static void fill_totals(const Weights *weights, const Setup *setup, const Replay *replay,
                        Totals *totals) {
    const Sample *sample = weights->trace->sample;
    const double *whole = weights->totals;
    const double misses = missed_gets(weights, setup, replay);
    totals->hits = weights_hits(weights, misses);
    totals->counts = scale_counts(replay, sample->scale);
    totals->missed_cost = replay->missed_cost;
    totals->peak_bytes = replay->peak_bytes;
    if (totals->has_bytes)
        totals->missed_bytes =
            min_u64(round_to_count(replay->missed_bytes + whole[TOTAL_PASS_BYTES]), totals->bytes);

    const uint64_t reads = weights->trace->reading.reads;
    totals->late_accesses = min_u64(totals->accesses, reads - reads / 2);
    const Milestone middle = sample_after_reads(sample, reads - totals->late_accesses);
    const double late_passes =
        sample_end(sample)->totals[TOTAL_PASSES] - middle.totals[TOTAL_PASSES];
    const double late_misses = replay->late_misses * misses / fmax(replay->misses.weighted, 1);
    totals->late_hits = round_to_count((double)totals->late_accesses - late_passes - late_misses);
}

static bool estimate_replay(Job *job, const Weights *weights, const Setup *setup, Totals *totals) {
    Replay replay;
    if (!replay_sample(job, weights, setup, weights->trace->sample->scale, &replay))
        return false;
    fill_totals(weights, setup, &replay, totals);
    /* A cache without room never hits, so there is no error. */
    if (setup->capacity.amount == 0 && !setup->cache.policy->is_server) {
        totals->hits = totals->late_hits = 0;
        totals->missed_bytes = totals->bytes;
        return true;
    }
    double error = 0;
    if (setup->wants_error && !find_error(job, weights, setup, &replay, &error))
        return false;
    totals->hit_rate_error = weights_rate_error(weights, totals->hits, error);
    return true;
}

/* A bound does not count misses by key, so it takes the interval of LRU, which misses more often.
 */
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
        setup->capacity.amount > 0 ? round_to_count(sampled_hits + weights->unsampled_gets) : 0;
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
