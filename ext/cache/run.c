#include "cache/run.h"

#include "base/memory.h"

void setup_add_needs(const Setup *setup, Needs *needs) {
    if (setup->capacity.in_bytes)
        needs->size = NEED_REQUIRED;
    if (setup->ttl != NO_TTL)
        needs->time = NEED_REQUIRED;
}

bool setup_prepare(Job *job, Setup *setup, Trace *trace) {
    capacity_resolve(&setup->capacity, trace);
    return !setup->policy->needs_future || trace_link_future(job, trace);
}

Run *run_start(Job *job, const Setup *setup, const Trace *trace) {
    /* No policy evicts from a cache with room for every key, so more room would change nothing. */
    uint64_t capacity = setup->capacity.amount;
    if (!setup->capacity.in_bytes)
        capacity = min_u64(capacity, trace->keys.count);
    const Policy *policy =
        capacity < setup->policy->smallest_capacity ? policies[0] : setup->policy;

    Run *run = memory_allocate(job, 1, sizeof *run);
    Cache *cache = memory_allocate(job, 1, policy->state_size);
    if (!run || !cache)
        return NULL;
    *cache = (Cache){.trace = trace, .capacity = capacity, .first_evicted = NO_KEY};
    run->policy = policy;
    run->cache = cache;
    run->ttl = setup->ttl;
    if (setup->capacity.in_bytes)
        cache->stored_sizes = memory_allocate(job, trace->keys.count, sizeof *cache->stored_sizes);
    if (setup->ttl != NO_TTL)
        run->loaded_at = memory_allocate(job, trace->keys.count, sizeof *run->loaded_at);
    return job_ok(job) && policy->start(job, cache) ? run : NULL;
}

/* A stale entry is reloaded in place, so the policy need not know of TTLs at all. */
static void expire(Run *run, Span span) {
    const Trace *trace = run->cache->trace;
    for (uint32_t i = span.begin; i < span.end; i++) {
        double *loaded_at = &run->loaded_at[trace->ids[i]];
        bool *hit = &span.hits[i - span.begin];
        *hit &= trace->times[i] < *loaded_at + run->ttl;
        *loaded_at = *hit ? *loaded_at : trace->times[i];
    }
}

Span run_span(Run *run, uint32_t end) {
    Span span = {run->position, (uint32_t)min_u64(end, run->position + SPAN_MAX), run->hits};
    run->policy->replay(run->cache, span);
    if (run->loaded_at)
        expire(run, span);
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

KeyId *run_residents(Job *job, const Run *run, uint64_t *count) {
    KeyId *ids = memory_resize(job, NULL, run->cache->trace->keys.count, sizeof *ids);
    if (ids)
        *count = (uint64_t)(run->policy->list_residents(run->cache, run->position, ids) - ids);
    return ids;
}
