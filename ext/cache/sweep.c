#include "cache/sweep.h"

#include "base/memory.h"
#include "base/thread.h"

typedef struct Sweep {
    const Trace *trace;
    const Setup *setups;
    Totals *totals;
    size_t count;
    uint32_t warmup;
} Sweep;

static void add_span(Totals *totals, Span span, const int64_t *sizes) {
    const uint8_t *hits = (const uint8_t *)span.hits; /* compilers will not vectorise bools */
    uint32_t length = span.end - span.begin;
    uint32_t hit_count = 0;
    for (size_t i = 0; i < length; i++)
        hit_count += hits[i];
    totals->accesses += length;
    totals->hits += hit_count;
    for (size_t i = 0; sizes && i < length; i++) {
        uint64_t size = (uint64_t)sizes[span.begin + i];
        totals->bytes += size;
        totals->missed_bytes += size * !hits[i];
    }
}

static bool replay_one(Job *job, void *context, size_t task) {
    const Sweep *all = context;
    const Trace *trace = all->trace;
    /* Lists tend to end with the slowest policies, which had better not start last. */
    size_t index = all->count - 1 - task;
    const Setup *setup = &all->setups[index];
    Run *run = run_start(job, setup, trace);
    if (!run || !run_until(job, run, all->warmup))
        return false;
    run->cache->evictions = 0;
    Totals totals = {0};
    while (run->position < trace->count) {
        Span span = run_span(run, trace->count);
        add_span(&totals, span, setup->capacity.in_bytes ? trace->sizes : NULL);
        if (!job_advance(job, span.end - span.begin))
            return false;
    }
    totals.evictions = run->cache->evictions;
    all->totals[index] = totals;
    return true;
}

Totals *sweep(Job *job, Trace *trace, Setup *setups, size_t count, uint64_t warmup) {
    for (size_t i = 0; i < count; i++)
        if (!setup_prepare(job, &setups[i], trace))
            return NULL;
    Sweep all = {trace, setups, memory_allocate(job, count, sizeof(Totals)), count,
                 (uint32_t)min_u64(warmup, trace->count)};
    job_stage(job, "replaying", (uint64_t)count * trace->count);
    return all.totals && run_in_parallel(job, replay_one, &all, count) ? all.totals : NULL;
}
