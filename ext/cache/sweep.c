#include "cache/sweep.h"

#include "base/memory.h"
#include "cache/bound.h"
#include "cache/running.h"
#include "cache/sampling/estimate.h"
#include "os/thread.h"

typedef struct Sweep {
    const Trace *trace;
    const Setup *setups;
    size_t count;
    uint32_t begin;  /* the position at which the warm-up ends */
    uint32_t middle; /* and at which the second half begins */
    bool has_bytes;
    Weights weights; /* if the trace is a sample */
    Totals *totals;
    bool *is_done;
    atomic_size_t taken;
} Sweep;

static bool total_run(Job *job, const Sweep *all, const Setup *setup, Totals *totals) {
    Run *run = run_start(job, setup, all->trace);
    if (!run || !run_until(job, run, all->begin))
        return false;
    run->cache.counts = (Counts){0};
    if (!run_count(job, run, all->middle, totals))
        return false;
    const Totals early = *totals;
    if (!run_count(job, run, all->trace->count, totals))
        return false;
    totals->late_accesses = totals->accesses - early.accesses;
    totals->late_hits = totals->hits - early.hits;
    return true;
}

static bool total_bound(Job *job, const Sweep *all, const Setup *setup, Totals *totals) {
    const Trace *trace = all->trace;
    for (uint32_t i = all->begin; i < trace->count; i++) {
        bool is_read = op_is_read(trace_op_at(trace, i));
        totals->accesses += is_read;
        totals->bytes += is_read * (uint64_t)trace->sizes[i];
    }
    return bound_hits(job, setup, trace, all->begin, &totals->hits);
}

static bool total(Job *job, const Sweep *all, const Setup *setup, Totals *totals) {
    const bool is_running = setup->history && !setup_is_bound(setup);
    if (setup->cold)
        *totals = *setup->cold;
    else if (all->trace->sample)
        estimate_totals(job, &all->weights, setup, totals);
    else if (!is_running || running_needs_cold(setup, all->trace))
        (setup_is_bound(setup) ? total_bound : total_run)(job, all, setup, totals);
    return job_ok(job) && (!is_running || running_totals(job, setup, all->trace, totals));
}

/* Takes one setup after another until none is left. */
static bool work(Job *job, void *context, size_t worker) {
    (void)worker;
    Sweep *all = context;
    for (size_t task = all->taken++; task < all->count; task = all->taken++) {
        /* Lists tend to end with the slowest policies, so they are started first. */
        size_t index = all->count - 1 - task;
        const Setup *setup = &all->setups[index];
        if (all->is_done[index])
            continue;
        Totals totals = {.has_bytes = all->has_bytes,
                         .is_exact = setup_is_exact(setup, all->trace)};
        if (!job_advance(job, 0) || !total(job, all, setup, &totals))
            return false;
        all->totals[index] = totals;
        all->is_done[index] = true;
        memory_free_all(job);
    }
    return true;
}

static bool run_remaining(Job *job, Sweep *all, size_t workers) {
    uint64_t remaining = 0;
    for (size_t i = 0; i < all->count; i++)
        if (!all->is_done[i])
            remaining += (all->trace->sample ? estimate_passes(&all->setups[i]) : 1) +
                         (all->setups[i].history ? 1 : 0);
    all->taken = 0;
    job_stage(job, "replaying", remaining * all->trace->count);
    return run_in_parallel(job, work, all, workers);
}

/* Caches that fit the memory budget one by one may not fit it together. So each attempt on several
 * threads has a job of its own, and if that ends in an error the rest is tried on half as many. */
static bool run_within_budget(Job *job, Sweep *all) {
    for (size_t workers = min_size(job->host->threads, all->count); workers > 1; workers /= 2) {
        Job attempt;
        job_begin(&attempt, job->host);
        attempt.memory_used = job->root->memory_used;
        run_remaining(&attempt, all, workers);
        job_end(&attempt);
        if (attempt.status == STATUS_OK)
            return true;
        if (attempt.status != STATUS_ERROR) {
            job_record_status(job, attempt.status);
            return false;
        }
    }
    return run_remaining(job, all, 1);
}

Totals *sweep(Job *job, Trace *trace, Setup *setups, size_t count, uint64_t warmup) {
    Needs needs = {0};
    for (size_t i = 0; i < count; i++) {
        setup_add_needs(&setups[i], &needs);
        if (!setup_prepare(job, &setups[i], trace))
            return NULL;
    }
    Sweep all = {.trace = trace,
                 .setups = setups,
                 .count = count,
                 .begin = position_after_reads(trace, warmup),
                 .middle = position_after_reads(trace, count_reads(trace) / 2),
                 .has_bytes = needs.size == NEED_REQUIRED || trace_has_sound_sizes(trace),
                 .totals = memory_allocate(job, count, sizeof(Totals)),
                 .is_done = memory_allocate(job, count, sizeof(bool))};
    if (!job_ok(job) || (trace->sample && !weights_compute(job, trace, warmup, &all.weights)) ||
        !run_within_budget(job, &all))
        return NULL;
    memory_free(job, all.weights.gets);
    return all.totals;
}
