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

Run *run_start(Job *job, const Setup *setup, const Trace *trace) {
    return run_start_scaled(job, setup, trace, trace->sample ? trace->sample->scale : 1);
}

Run *run_start_scaled(Job *job, const Setup *setup, const Trace *trace, double scale) {
    Run *run = run_check(job, setup) ? memory_allocate(job, 1, sizeof *run) : NULL;
    if (!run)
        return NULL;
    run->setup = *setup;
    run->cache = (Cache){.trace = trace,
                         .description = &run->setup.cache,
                         .capacity = setup->capacity.amount,
                         .in_bytes = setup->capacity.in_bytes,
                         .scale = scale,
                         .keys = memory_allocate(job, trace->keys.count, sizeof(KeyState)),
                         .first_evicted = NO_KEY};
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

/* Lazy expiry. A stale entry is reloaded in place and the policy sees a hit, so this can turn hits
 * into misses after the span has been replayed. */
static void reload_stale(Run *run, Span span) {
    const Trace *trace = run->cache.trace;
    const CacheDescription description = run->setup.cache;
    Counts counts = run->cache.counts;
    for (uint32_t i = span.begin; i < span.end; i++) {
        double *stale_at = &run->stale_at[trace->ids[i]];
        uint8_t *outcome = &span.outcomes[i - span.begin];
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

Span run_span(Run *run, uint32_t end) {
    Span span = {run->position, (uint32_t)min_u64(end, run->position + SPAN_MAX), run->outcomes};
    run->replayer->replay(run->state, &run->cache, span);
    if (run->stale_at)
        reload_stale(run, span);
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

KeyId *run_take_residents(Job *job, Run *run, uint64_t *count) {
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
