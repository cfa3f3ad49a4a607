#include "cache/run.h"

#include "base/memory.h"

bool run_check(Job *job, const Setup *setup) {
    return !setup_is_bound(setup) ||
           job_fail(job,
                    "in bytes, policy '%s' is a bound on the hits and no cache that can be "
                    "followed; use lru_replay, or a capacity in entries",
                    setup->cache.policy->name);
}

/* Scales the capacity and the doorkeeper down for a sample. */
static void fit_to_trace(Run *run) {
    Cache *cache = &run->cache;
    CacheDescription *description = &run->setup.cache;
    if (!description->policy->is_server)
        cache->capacity = cache_scale(cache, cache->capacity);
    if (description->doorkeeper > 0)
        description->doorkeeper = max_u64(cache_scale(cache, description->doorkeeper), 1);
    /* No policy evicts from a cache with room for every key, so more room would change nothing. */
    if (!cache->in_bytes)
        cache->capacity = min_u64(cache->capacity, cache->trace->keys.count);
}

static Run *start(Job *job, const Setup *setup, const Trace *trace, double scale, bool is_running) {
    Run *run = run_check(job, setup) ? memory_allocate(job, 1, sizeof *run) : NULL;
    if (!run)
        return NULL;
    run->setup = *setup;
    run->cache = (Cache){.trace = trace,
                         .description = &run->setup.cache,
                         .capacity = setup->capacity.amount,
                         .in_bytes = setup->capacity.in_bytes,
                         .history = is_running ? setup->history : NULL,
                         .scale = scale,
                         .keys = memory_allocate(job, trace->keys.count, sizeof(KeyState)),
                         .first_evicted = NO_KEY};
    if (setup->cache.fleet) {
        run->replayer = &fleet_replayer;
        run->state = job_ok(job) ? run->replayer->start(job, &run->cache) : NULL;
        return run->state ? run : NULL;
    }
    fit_to_trace(run);
    const Policy *policy = setup->cache.policy;
    run->replayer =
        (run->cache.capacity < policy->smallest_capacity ? policies[0] : policy)->replayer;
    if (description_goes_stale(&setup->cache, trace))
        run->stale_at = memory_allocate(job, trace->keys.count, sizeof *run->stale_at);
    if (job_ok(job))
        run->state = run->replayer->start(job, &run->cache);
    return run->state ? run : NULL;
}

Run *run_start_scaled(Job *job, const Setup *setup, const Trace *trace, double scale) {
    return start(job, setup, trace, scale, false);
}

Run *run_start(Job *job, const Setup *setup, const Trace *trace) {
    return start(job, setup, trace, trace_scale(trace), false);
}

Run *run_start_warm(Job *job, const Setup *setup, const Trace *trace, Arrivals arrivals,
                    double horizon) {
    Run *run = start(job, setup, trace, trace_scale(trace), true);
    if (!run)
        return NULL;
    run->position = arrivals.begin;
    run->arrivals = arrivals;
    run->horizon = horizon;
    run->time_left = memory_resize(job, NULL, SPAN_MAX, sizeof *run->time_left);
    return run->time_left ? run : NULL;
}

/* Takes the arrivals of a span, and gives it a `time_left` if the cache holds any of them. */
static void mark_held(Run *run, Span *span) {
    const Trace *trace = run->cache.trace;
    const Retention retention = {&run->setup.cache, run->horizon};
    Arrivals *left = &run->arrivals;
    for (; left->count > 0 && left->each->position < span->end; left->each++, left->count--) {
        const uint32_t position = left->each->position;
        const double seconds = history_time_left(trace, left->begin, *left->each, retention);
        if (seconds == 0 || trace_op_at(trace, position) != OP_GET)
            continue;
        if (!span->time_left)
            span->time_left = memset(run->time_left, 0, (span->end - span->begin) * sizeof(float));
        run->time_left[position - span->begin] = (float)seconds;
        run->held_count++;
    }
}

/* Lazy expiry. A stale entry is reloaded in place and the policy sees a hit, so this can turn hits
 * into misses after the span has been replayed. */
static void reload_stale(Run *run, Span span) {
    const Trace *trace = run->cache.trace;
    const CacheDescription description = run->setup.cache;
    Counts counts = run->cache.counts;
    for (uint32_t i = span.begin; i < span.end; i++) {
        double *stale_at = &run->stale_at[trace->ids[i]];
        uint8_t *outcome = &span.outcomes[i - span.begin];
        if (span.time_left && span.time_left[i - span.begin] > 0)
            *stale_at = trace->times[i] + span.time_left[i - span.begin];
        bool is_stale = (*outcome == OUTCOME_HIT) & (trace->times[i] >= *stale_at);
        *outcome = is_stale ? OUTCOME_EXPIRED : *outcome;
        counts.expirations += is_stale;
        counts.bytes_written += is_stale * (uint64_t)trace_size_at(trace, i);
        bool is_load = (*outcome != OUTCOME_HIT) & (*outcome != OUTCOME_PASS);
        double deadline = trace->times[i] + description_lazy_ttl(&description, trace, i);
        *stale_at = is_load ? deadline : *stale_at;
    }
    run->cache.counts = counts;
}

/* A block of a prompt is of no use after one that missed, since it must be computed again with the
 * rest. The policy still sees a hit. */
static void drop_orphaned_blocks(Run *run, Span span) {
    const uint8_t *continues = run->cache.trace->continues;
    for (uint32_t i = span.begin; i < span.end; i++) {
        uint8_t *outcome = &span.outcomes[i - span.begin];
        if (continues[i] && run->has_missed && *outcome == OUTCOME_HIT)
            *outcome = OUTCOME_EVICTED;
        run->has_missed = *outcome != OUTCOME_HIT;
    }
}

Span run_span(Run *run, uint32_t end) {
    Span span = {run->position, (uint32_t)min_u64(end, run->position + SPAN_MAX), run->outcomes};
    mark_held(run, &span);
    run->replayer->replay(run->state, &run->cache, span);
    if (run->stale_at)
        reload_stale(run, span);
    if (run->cache.trace->continues && !run->setup.cache.counts_any_block)
        drop_orphaned_blocks(run, span);
    run->position = span.end;
    return span;
}

bool run_until(Job *job, Run *run, uint32_t end) {
    while (run->position < end) {
        Span span = run_span(run, end);
        if (!job_advance(job, span.end - span.begin))
            return false;
    }
    return true;
}

static void add_span(const Trace *trace, Span span, Totals *totals) {
    const uint8_t *outcomes = span.outcomes;
    size_t length = span.end - span.begin;
    uint16_t reads = 0; /* narrow counts vectorise well, and hold SPAN_MAX */
    uint16_t hits = 0;
    for (size_t i = 0; i < length; i++) {
        reads = (uint16_t)(reads + (outcomes[i] != OUTCOME_WRITE));
        hits = (uint16_t)(hits + (outcomes[i] == OUTCOME_HIT));
    }
    totals->accesses += reads;
    totals->hits += hits;
    uint64_t bytes = 0;
    uint64_t missed_bytes = 0;
    for (size_t i = 0; totals->has_bytes && i < length; i++) {
        uint64_t size = (uint64_t)trace->sizes[span.begin + i];
        bytes += size * (outcomes[i] != OUTCOME_WRITE);
        missed_bytes += size * (outcomes[i] < OUTCOME_HIT);
    }
    totals->bytes += bytes;
    totals->missed_bytes += missed_bytes;
    for (uint32_t i = 0; trace->costs && i < length; i++)
        totals->missed_cost += cost_of_miss(trace, span.begin + i) * (outcomes[i] < OUTCOME_HIT);
}

bool run_count(Job *job, Run *run, uint32_t end, Totals *totals) {
    while (run->position < end) {
        Span span = run_span(run, end);
        add_span(run->cache.trace, span, totals);
        if (!job_advance(job, span.end - span.begin))
            return false;
    }
    totals->counts = run->cache.counts;
    totals->peak_bytes = run->cache.peak_bytes;
    return true;
}

KeyId *run_take_residents(Job *job, Run *run, uint64_t *count) {
    if (run->setup.cache.fleet) {
        job_record_error(job, "a fleet has no one list of contents; leave out nodes and shield");
        return NULL;
    }
    uint32_t keys = run->cache.trace->keys.count;
    KeyId *ids = memory_resize(job, NULL, keys, sizeof *ids);
    if (!ids)
        return NULL;
    *count = 0;
    for (KeyId id = 0; id < keys; id++)
        if (cache_holds(&run->cache, id))
            ids[(*count)++] = id;
    for (uint64_t i = 0; run->replayer->evict && i < *count && job_step(job, i); i++)
        ids[i] = run->replayer->evict(run->state, &run->cache);
    return job_ok(job) ? ids : NULL;
}

static uint32_t count_reads_between(const Trace *trace, uint32_t begin, uint32_t end) {
    uint32_t reads = trace->ops ? 0 : end - begin;
    for (size_t i = begin; trace->ops && i < end; i++)
        reads += trace->ops[i] <= OP_PASS;
    return reads;
}

uint64_t count_reads(const Trace *trace) {
    return trace->reading.reads;
}

uint32_t position_after_reads(const Trace *trace, uint64_t reads) {
    if (trace->sample)
        return sample_after_reads(trace->sample, reads).position;
    uint32_t position = 0;
    while (reads > 0 && position < trace->count) {
        uint32_t end = (uint32_t)min_u64(reads, trace->count - position) + position;
        reads -= count_reads_between(trace, position, end);
        position = end;
    }
    return position;
}
