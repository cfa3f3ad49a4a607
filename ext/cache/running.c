/* The estimate takes three replays.
 *
 * 1. From empty, until the first eviction. That gives the cache's horizon: how long it keeps a key
 *    that is not requested.
 * 2. With the history (history.h), in which each key that was requested within the horizon is
 *    already held. This is the estimate, as far as the history is right.
 * 3. The same again, but started in the middle of the trace. The second replay knows the real past
 *    of those rows, so the hits that the third lacks are what the history gets wrong. They are
 *    added to the estimate. This is also what corrects it for policies other than LRU. */
#include "cache/running.h"

#include "base/hash.h"
#include "base/memory.h"
#include "cache/census.h"

enum { HORIZON_STEPS = 256 };

#define Z_90 1.645

static bool find_horizon(Job *job, const Setup *setup, const Trace *trace, double *horizon) {
    Job own;
    job_begin_child(&own, job, true);
    Run *run = run_start(&own, setup, trace);
    const double scale = setup->cache.policy->is_server || !run ? 1 : run->cache.scale;
    const double capacity = (double)setup->capacity.amount * scale;
    double peak = 0, at_middle = 0;
    uint64_t step = 0;
    while (run && step < HORIZON_STEPS && run->cache.counts.evictions == 0 && peak < capacity &&
           run_until(&own, run, (uint32_t)(trace->count * ++step / HORIZON_STEPS))) {
        peak = fmax(peak, (double)max_u64(run->cache.used, run->cache.peak_bytes));
        at_middle = step == HORIZON_STEPS / 2 ? peak : at_middle;
    }
    if (step < HORIZON_STEPS || run->cache.counts.evictions > 0) {
        *horizon = fmax((double)step - 0.5, 0) / HORIZON_STEPS;
    } else {
        /* It goes on filling as a power of time, at the pace of the trace's second half. */
        const double growth = fmin(log2(fmax(peak, 1) / fmax(at_middle, 1)), 1);
        *horizon = growth > 0 ? pow(fmax(capacity / peak, 1), 1 / growth) : INFINITY;
    }
    *horizon = fmin(*horizon, history_span(trace, setup->cache.idle));
    memory_free_all(&own);
    return job_adopt(job, &own);
}

static History *infer(Job *job, Trace *trace, const Setup *present) {
    Setup setup = present ? *present : setup_of(cache_description_of(policies[0]), (Capacity){0});
    if (!present && trace->rules)
        setup.cache.min_uses = max_u64(trace->rules->min_uses, 1);
    Retention retention = {&setup.cache, -1};
    if (present && trace->observed &&
        !(setup_prepare(job, &setup, trace) &&
          find_horizon(job, &setup, trace, &retention.horizon)))
        return NULL;
    return history_draw(job, trace, retention);
}

/* The rows of this share of the keys, as a sample that has only its scale. */
static Trace *sample_keys(Job *job, const Trace *trace, double rate) {
    const uint64_t limit = (uint64_t)(rate * 0x1p63);
    uint32_t *positions = NULL, count = 0;
    size_t capacity = 0;
    for (uint32_t i = 0; i < trace->count && job_step(job, i); i++) {
        if (hash_mix(trace->ids[i] + UINT64_C(1)) >> 1 >= limit)
            continue;
        positions = memory_reserve(job, positions, &capacity, count + 1, sizeof *positions);
        if (!positions)
            return NULL;
        positions[count++] = i;
    }
    Trace *small = memory_allocate(job, 1, sizeof *small);
    Sample *sample = memory_allocate(job, 1, sizeof *sample);
    if (!job_ok(job) || !trace_select(job, trace, positions, count, small))
        return NULL;
    memory_free(job, positions);
    *sample = (Sample){rate, (double)small->keys.count / trace->keys.count};
    small->sample = sample;
    small->reading.first_time = trace->reading.first_time;
    small->reading.last_time = trace->reading.last_time;
    return small;
}

const History *history_infer(Job *job, Trace *trace, const Setup *present, const History *earlier) {
    enum { LONG_TRACE = 1 << 20, MINIATURE_KEYS = 30000 };
    if (trace_census(trace))
        return memory_allocate(job, 1, sizeof(History));
    History *history = infer(job, trace, present);
    const double rate = fmax((double)MINIATURE_KEYS / trace->keys.count, 1.0 / 32);
    if (!history || trace->sample || trace->continues || trace->count < LONG_TRACE || rate > 0.25)
        return history;
    Miniature *miniature = memory_allocate(job, 1, sizeof *miniature);
    Trace *small = earlier ? earlier->miniature->trace : sample_keys(job, trace, rate);
    if (!miniature || !small)
        return NULL;
    *miniature = (Miniature){trace, small,
                             infer(job, small, present && !present->cache.fleet ? present : NULL)};
    history->miniature = miniature;
    return miniature->history ? history : NULL;
}

Run *running_start(Job *job, const Setup *setup, const Trace *trace, bool from_middle) {
    double horizon = 0;
    if (!trace_census(trace) && !find_horizon(job, setup, trace, &horizon))
        return NULL;
    return run_start_warm(job, setup, trace,
                          from_middle ? setup->history->from_middle : setup->history->from_start,
                          horizon);
}

/* A replay's totals in the first half of the trace, and in each of the last two quarters. */
typedef struct Replay {
    Totals parts[3];
    double held; /* the keys that it took from the history */
} Replay;

static bool count_parts(Job *job, Run *run, bool has_bytes, Replay *replay) {
    *replay = (Replay){0};
    for (uint64_t i = 0; run && i < COUNT_OF(replay->parts); i++) {
        replay->parts[i].has_bytes = has_bytes;
        if (!run_count(job, run, (uint32_t)(run->cache.trace->count * (i + 2) / 4),
                       &replay->parts[i]))
            return false;
        replay->held = run->held_count;
    }
    memory_free_all(job);
    return run;
}

/* What the misses of some rows come to. */
typedef struct Loss {
    double misses, bytes, cost;
} Loss;

static void add_loss(Loss *loss, const Totals *part, double times) {
    loss->misses += times * (double)(part->accesses - part->hits);
    loss->bytes += times * (double)part->missed_bytes;
    loss->cost += times * part->missed_cost;
}

/* The three or four replays that an estimate rests on. */
typedef struct Replays {
    Retention retention;
    double arrivals; /* the keys that the history may have left in the cache */
    Replay whole, restarted;
    Replay cold; /* only of a sample */
} Replays;

static bool replay_all(Job *job, const Setup *setup, const Trace *trace, bool has_bytes,
                       Replays *all) {
    const History *history = setup->history;
    double horizon;
    if (!find_horizon(job, setup, trace, &horizon))
        return false;
    Setup cold = *setup;
    cold.capacity.amount = setup->cold ? setup->cold_capacity : setup->capacity.amount;
    *all = (Replays){{&setup->cache, horizon}, history->from_start.count};
    return count_parts(job, run_start_warm(job, setup, trace, history->from_start, horizon),
                       has_bytes, &all->whole) &&
           count_parts(job, run_start_warm(job, setup, trace, history->from_middle, horizon),
                       has_bytes, &all->restarted) &&
           (!trace->sample ||
            count_parts(job, run_start(job, &cold, trace), has_bytes, &all->cold));
}

/* Whether it may hold a key for much longer than its horizon, because that key is often used. */
static bool has_long_memory(const CacheDescription *cache) {
    return !cache->policy->is_server &&
           (!cache->policy->has_short_memory || cache->min_uses > 1 || cache->doorkeeper > 0);
}

static uint64_t clamp_count(double count, uint64_t most) {
    return min_u64(round_to_count(count), most);
}

static double correction_in(const Replays *all, size_t part) {
    return fabs((double)all->whole.parts[part].hits - (double)all->restarted.parts[part].hits);
}

/* Starting empty costs a few misses for each key, however hot it is. So a sample's difference from
 * its empty start is scaled as a count of keys is. */
static void find_estimate(const Replays *all, const Trace *trace, Totals *totals) {
    const double scale = trace_scale(trace);
    /* A long memory is still warming up when the trace ends, so the last quarter counts twice. */
    const double late = has_long_memory(all->retention.description) ? 2 : 1;
    /* The past changes about one miss for each key that it may have left, and no more. */
    const double trust =
        fmin(all->arrivals / fmax(correction_in(all, 1) + late * correction_in(all, 2), 1), 1);
    const double corrections[] = {0, trust, late * trust};
    Loss loss = {0};
    add_loss(&loss, totals, 1);
    for (size_t i = 0; i < COUNT_OF(corrections); i++) {
        const Totals *part = &all->whole.parts[i];
        add_loss(&loss, part, (1 + corrections[i]) / scale);
        add_loss(&loss, &all->restarted.parts[i], -corrections[i] / scale);
        add_loss(&loss, &all->cold.parts[i], -1 / scale);
        if (trace->sample)
            continue;
        totals->accesses += part->accesses;
        totals->bytes += part->bytes;
        totals->counts = part->counts;
    }
    totals->peak_bytes =
        round_to_count((double)totals->peak_bytes + (double)all->whole.parts[2].peak_bytes -
                       (double)all->cold.parts[2].peak_bytes);
    totals->hits = clamp_count((double)totals->accesses - loss.misses, totals->accesses);
    totals->missed_bytes = clamp_count(loss.bytes, totals->bytes);
    totals->missed_cost = fmax(loss.cost, 0);
    totals->is_exact = false;
}

/* The range adds up the chance in the history's draws and in the real past, how far the correction
 * may be from the one that the start needs, and what the history could only guess. The factors were
 * chosen so that it holds nine times in ten on real traces; `scripts/fidelity windows` checks that.
 */
static void find_range(const Replays *all, const Setup *setup, const Trace *trace, Totals *totals) {
    const Guesses guesses = history_guesses(setup->history, trace, all->retention);
    const double early = correction_in(all, 1), late = correction_in(all, 2);
    const double by_chance = Z_90 * sqrt(2 * (all->whole.held + all->restarted.held + early));
    const double error = by_chance + 0.5 * early + 2 * late + 0.05 * all->whole.held;
    const double remembered = has_long_memory(&setup->cache)
                                  ? guesses.beyond_horizon * sqrt(fmin(all->retention.horizon, 1))
                                  : 0;
    const double below = error + guesses.hits + 0.3 * guesses.blind_hits + 0.1 * remembered;
    const double above = error + guesses.misses + guesses.blind_misses + 0.2 * remembered;
    const double hits = (double)totals->hits, scale = trace_scale(trace);
    const double of_sample = totals->hit_rate_error * (double)totals->accesses;
    totals->hits_low = clamp_count(hits - of_sample - below / scale, totals->hits);
    totals->hits_high = clamp_count(hits + of_sample + above / scale, totals->accesses);
}

bool running_totals(Job *job, const Setup *setup, const Trace *trace, Totals *totals) {
    if (trace_census(trace))
        return census_totals(job, setup, trace, totals);
    Setup own = *setup;
    if (!trace->sample && running_needs_cold(setup, trace)) {
        own.history = setup->history->miniature->history;
        trace = setup->history->miniature->trace;
    }
    setup = &own;
    Replays all;
    if (!replay_all(job, setup, trace, totals->has_bytes, &all))
        return false;
    find_estimate(&all, trace, totals);
    find_range(&all, setup, trace, totals);
    return true;
}
