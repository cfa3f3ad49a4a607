#include "cache/sampling/trial.h"

#include "base/memory.h"
#include "cache/run.h"

/* How many times the residents are counted in a replay. */
enum { SNAPSHOTS = 16 };

typedef struct Observer {
    const Weights *weights;
    const Run *run;
    uint32_t middle;  /* the position at which the second half begins */
    uint32_t *misses; /* by id */
    float *sizes;     /* by id, as last offered; NULL if counting entries */
    Trial *trial;
} Observer;

static inline void count_miss(const Observer *observer, uint32_t position, Outcome cause) {
    const Trace *trace = observer->weights->trace;
    Trial *trial = observer->trial;
    const KeyId id = trace->ids[position];
    const double weight = weight_of(observer->weights, id);
    trial->missed_cost += weight * cost_of_miss(trace, position);
    if (cause == OUTCOME_PASS)
        return;
    misses_add(&trial->misses, observer->weights, id, observer->misses[id]++);
    trial->late_misses += position >= observer->middle ? weight : 0;
    trial->missed_bytes += weight * (double)trace_size_at(trace, position);
    trial->removal_misses += cause == OUTCOME_DELETED;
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
            observer->trial->removals++;
            observer->trial->weighted_removals += weight_of(observer->weights, trace->ids[i]);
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
    Residents *most = &observer->trial->most;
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

bool trial_run(Job *job, const Weights *weights, const Setup *setup, double scale, Trial *trial) {
    const Trace *trace = weights->trace;
    const uint32_t keys = trace->keys.count;
    *trial = (Trial){0};
    Run *run = run_start_scaled(job, setup, trace, scale);
    const Observer observer = {
        weights,
        run,
        position_after_reads(trace, count_reads(trace) / 2),
        memory_allocate(job, keys, sizeof *observer.misses),
        setup->capacity.in_bytes ? memory_allocate(job, keys, sizeof *observer.sizes) : NULL,
        trial};
    if (!run || !job_ok(job))
        return false;
    for (uint64_t snapshot = 1; snapshot <= SNAPSHOTS; snapshot++) {
        if (!observe_until(job, &observer, run, (uint32_t)(trace->count * snapshot / SNAPSHOTS)))
            return false;
        count_residents(&observer);
    }
    trial->counts = run->cache.counts;
    trial->peak_bytes = run->cache.peak_bytes;
    memory_free_all(job);
    return true;
}

/* The other keys' rows become passes, which change nothing. */
bool trial_run_half(Job *job, const Weights *weights, const Setup *setup, KeyId parity,
                    Trial *trial) {
    const Trace *trace = weights->trace;
    Trace half = *trace;
    half.ops = memory_resize(job, NULL, trace->count, sizeof *half.ops);
    for (uint32_t i = 0; half.ops && i < trace->count && job_step(job, i); i++)
        half.ops[i] = (uint8_t)(trace->ids[i] % 2 == parity ? trace_op_at(trace, i) : OP_PASS);
    Weights of_half = *weights;
    of_half.trace = &half;
    return job_ok(job) && trial_run(job, &of_half, setup, trace->sample->scale / 2, trial);
}
