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

#include "base/memory.h"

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

const History *history_infer(Job *job, Trace *trace, const Setup *present) {
    Setup setup = present ? *present : setup_of(cache_description_of(policies[0]), (Capacity){0});
    Retention retention = {&setup.cache, -1};
    if (present && trace->observed &&
        !(setup_prepare(job, &setup, trace) &&
          find_horizon(job, &setup, trace, &retention.horizon)))
        return NULL;
    return history_draw(job, trace, retention);
}

Run *running_start(Job *job, const Setup *setup, const Trace *trace) {
    double horizon;
    if (!find_horizon(job, setup, trace, &horizon))
        return NULL;
    return run_start_warm(job, setup, trace, setup->history->from_start, horizon);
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

static double lacking_hits(const Replay *whole, const Replay *restarted, size_t part) {
    return (double)whole->parts[part].hits - (double)restarted->parts[part].hits;
}

static uint64_t clamp_count(double count, uint64_t most) {
    return min_u64(round_to_count(count), most);
}

bool running_totals(Job *job, const Setup *setup, const Trace *trace, Totals *totals) {
    const History *history = setup->history;
    const bool has_bytes = totals->has_bytes;
    Retention retention = {&setup->cache};
    Replay whole, restarted, cold = {0};
    if (!find_horizon(job, setup, trace, &retention.horizon) ||
        !count_parts(job, run_start_warm(job, setup, trace, history->from_start, retention.horizon),
                     has_bytes, &whole) ||
        !count_parts(job,
                     run_start_warm(job, setup, trace, history->from_middle, retention.horizon),
                     has_bytes, &restarted) ||
        (trace->sample && !count_parts(job, run_start(job, setup, trace), has_bytes, &cold)))
        return false;

    const double scale = trace->sample ? trace->sample->scale : 1;
    const double weights[] = {0, 1, 1};
    Loss loss = {0};
    add_loss(&loss, totals, 1);
    for (size_t i = 0; i < COUNT_OF(weights); i++) {
        add_loss(&loss, &whole.parts[i], (1 + weights[i]) / scale);
        add_loss(&loss, &restarted.parts[i], -weights[i] / scale);
        add_loss(&loss, &cold.parts[i], -1 / scale);
        totals->accesses += trace->sample ? 0 : whole.parts[i].accesses;
        totals->bytes += trace->sample ? 0 : whole.parts[i].bytes;
    }
    if (!trace->sample) {
        totals->counts = whole.parts[2].counts;
        totals->peak_bytes = whole.parts[2].peak_bytes;
    }
    const double reads = (double)totals->accesses;
    totals->hits = clamp_count(reads - loss.misses, totals->accesses);
    totals->missed_bytes = clamp_count(loss.bytes, totals->bytes);
    totals->missed_cost = fmax(loss.cost, 0);

    const double hits = (double)totals->hits;
    const double early = lacking_hits(&whole, &restarted, 1),
                 late = lacking_hits(&whole, &restarted, 2);
    const Guesses guesses = history_guesses(history, trace, retention);
    const double error = Z_90 * sqrt(2 * (whole.held + restarted.held)) + 0.5 * fabs(early) +
                         3 * fabs(late) + 0.05 * whole.held;
    const double below = error + guesses.hits + 0.2 * guesses.blind_hits;
    const double above = error + guesses.misses + guesses.blind_misses;
    const double of_sample = totals->hit_rate_error * reads;
    totals->hits_low = clamp_count(hits - of_sample - below / scale, totals->hits);
    totals->hits_high = clamp_count(hits + of_sample + above / scale, totals->accesses);
    totals->is_exact = false;
    return true;
}
