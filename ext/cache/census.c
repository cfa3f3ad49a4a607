/* Nothing is known of the keys that a full server has evicted. The first doubling of its size is
 * taken to gain what the last one did, and each further one less. The range runs from no gain to
 * twice that. */
#include "cache/census.h"

#include "base/memory.h"
#include "cache/run.h"

#define Z_90 1.645
#define GAIN_DECAY 0.7 /* from one doubling to the next */

/* The most of the misses on unknown keys that more room is expected to save. Some keys are new. */
#define SAVED_SHARE_MAX 0.8

/* How far off the hit rate may be for each halving of the size: where memcached tells the keys'
 * last use only roughly, and where the reads are made up, with idle times and without. */
#define ROUGH_ORDER_ERROR 0.02
#define IDLE_TIMES_ERROR 0.04
#define NO_IDLE_TIMES_ERROR 0.25

/* The server's present size in the setup's own unit. */
static double present_size(const Setup *setup, const Trace *trace) {
    const Capture *capture = trace_census(trace);
    if (setup->cache.policy->is_server)
        return capture->capacity;
    double size = 0;
    for (uint32_t i = 0; i < capture->census_count; i++)
        size += setup->capacity.in_bytes ? (double)trace->sizes[i] : 1;
    return size / trace_scale(trace);
}

/* Once a cache keeps an idle key for as long as the longest TTL, more room is of no use. */
static double useful_doublings(const Trace *trace) {
    const Capture *capture = trace_census(trace);
    double longest = 0;
    for (size_t i = 0; i < trace->key_families->count; i++) {
        const KeyFamily *family = &trace->key_families->each[i];
        if (family->kind == KEYS_CACHE)
            longest = fmax(longest, family->ttl > 0 ? family->ttl : INFINITY);
    }
    const double horizon = capture->start - trace_time_at(trace, capture->census_count / 20);
    return longest == 0 || horizon <= 0 ? INFINITY : fmax(log2(longest / horizon), 0);
}

typedef struct Misses {
    double all;
    double unknown; /* of keys that the census lacks */
} Misses;

static bool count_misses_at(Job *job, Setup setup, const Trace *trace, double size,
                            Misses *misses) {
    setup.capacity.amount = max_u64(round_to_count(size), 1);
    Run *run = run_start(job, &setup, trace);
    *misses = (Misses){0};
    while (run && run->position < trace->count && job_advance(job, SPAN_MAX)) {
        const Span span = run_span(run, trace->count);
        for (uint32_t i = 0; i < span.end - span.begin; i++) {
            misses->all += span.outcomes[i] < OUTCOME_HIT;
            misses->unknown += span.outcomes[i] == OUTCOME_FIRST;
        }
    }
    *misses = (Misses){misses->all / trace_scale(trace), misses->unknown / trace_scale(trace)};
    memory_free_all(job);
    return job_ok(job);
}

/* The hits that the replay lacks, and the most that it may lack. */
static bool extrapolate(Job *job, const Setup *setup, const Trace *trace, double *gain,
                        double *most) {
    const double present = present_size(setup, trace), size = (double)setup->capacity.amount;
    if (!capture_is_full(trace_census(trace)) || size <= present || !trace->key_families)
        return true;
    Misses half, now, there;
    if (!count_misses_at(job, *setup, trace, present / 2, &half) ||
        !count_misses_at(job, *setup, trace, present, &now) ||
        !count_misses_at(job, *setup, trace, size, &there))
        return false;
    const double last_gain = fmax(half.all - now.all, 0), shown = fmax(now.all - there.all, 0);
    const double doublings = log2(size / present),
                 useful = fmin(doublings, useful_doublings(trace));
    const double expected = last_gain * (1 - pow(GAIN_DECAY, useful)) / (1 - GAIN_DECAY);
    *gain = fmin(fmax(expected - shown, 0), SAVED_SHARE_MAX * there.unknown);
    *most = fmin(fmax(2 * last_gain * doublings - shown, *gain), there.unknown);
    return true;
}

/* The replay agrees with the server's counters at its present size, and less the further off. */
static double distance_error(const Setup *setup, const Trace *trace) {
    const Capture *capture = trace_census(trace);
    const double present =
        setup->cache.policy->is_server ? capture->used : present_size(setup, trace);
    const double halvings = fabs(log2(fmax((double)setup->capacity.amount, 1) / fmax(present, 1)));
    if (!capture_is_full(capture) && (double)setup->capacity.amount >= present)
        return 0;
    if (!capture->has_made_up_reads)
        return strcmp(capture->server, "memcached") == 0 ? fmin(halvings, 2) * ROUGH_ORDER_ERROR
                                                         : 0;
    return fmin(halvings, 2) * (capture_is_lfu(capture) ? NO_IDLE_TIMES_ERROR : IDLE_TIMES_ERROR);
}

bool census_totals(Job *job, const Setup *setup, const Trace *trace, Totals *totals) {
    double gain = 0, most = 0;
    if (!extrapolate(job, setup, trace, &gain, &most))
        return false;
    const double reads = (double)totals->accesses, hits = (double)totals->hits;
    const double misses = fmax(reads - hits, 1);
    const double error = Z_90 * sqrt(misses * hits / fmax(reads, 1)) +
                         reads * (totals->hit_rate_error + distance_error(setup, trace));
    totals->hits_low = round_to_count(hits - error);
    totals->hits_high = min_u64(round_to_count(hits + most + error), totals->accesses);
    totals->hits = min_u64(round_to_count(hits + gain), totals->accesses);
    totals->missed_bytes = round_to_count((double)totals->missed_bytes * (1 - gain / misses));
    totals->missed_cost *= fmax(1 - gain / misses, 0);
    totals->is_exact = false;
    return true;
}
