#include "advice/search/replays.h"

#include "advice/search/memo.h"
#include "base/memory.h"
#include "os/thread.h"
#include "servers/server.h"

static bool sum_largest_sizes(Workload *workload) {
    const Trace *trace = workload->trace;
    Job *job = workload->job;
    int64_t *largest = memory_allocate(job, trace->keys.count, sizeof *largest);
    for (uint32_t i = 0; largest && i < trace->count && job_step(job, i); i++) {
        int64_t *known = &largest[trace->ids[i]];
        if (trace->sizes[i] <= *known)
            continue;
        workload->bytes += (uint64_t)(trace->sizes[i] - *known);
        *known = trace->sizes[i];
        if (trace_scale_up(trace, workload->bytes) > CAPACITY_MAX / 4)
            return job_fail(job, "the objects add up to over 2^59 bytes; count in larger units");
    }
    workload->bytes = trace_scale_up(trace, workload->bytes);
    memory_free(job, largest);
    return job_ok(job);
}

bool workload_open(Job *job, Trace *trace, uint64_t warmup, Workload *workload) {
    *workload = (Workload){job,
                           trace,
                           warmup,
                           count_reads(trace) - warmup,
                           .has_sizes = trace->sizes,
                           .has_times = trace->times,
                           .keys = trace_scale_up(trace, trace->keys.count)};
    for (uint32_t i = 0; (trace->sizes || trace->times) && i < trace->count; i++) {
        workload->has_sizes &= trace_size_at(trace, i) >= 0;
        workload->has_times &= trace_time_at(trace, i) >= 0;
    }
    return !workload->has_sizes || sum_largest_sizes(workload);
}

uint64_t workload_room_for_all(const Workload *workload, bool in_bytes) {
    return max_u64(1, in_bytes ? workload->bytes : workload->keys);
}

Grid workload_grid(const Workload *workload, Grid grid, bool in_bytes) {
    enum { OBJECTS_MIN = 40 };
    const Trace *trace = workload->trace;
    uint64_t room_per_key = workload_room_for_all(workload, in_bytes) / trace->keys.count;
    if (trace->sample)
        grid.least = grid_round_from(grid, OBJECTS_MIN * room_per_key);
    return grid;
}

const Curve *workload_curve(Workload *workload, const Candidate *candidate) {
    const CacheDescription *cache = &candidate->cache;
    if (candidate->in_bytes || candidate->history || cache->policy != policies[0] ||
        description_expires(cache, workload->trace) || cache->fleet || description_filters(cache) ||
        workload->trace->sample || !curve_is_possible(workload->trace))
        return NULL;
    bool is_known = workload->curve.hits || curve_compute(workload->job, workload->trace,
                                                          workload->warmup, &workload->curve);
    return is_known ? &workload->curve : NULL;
}

Candidate *candidate_create(Job *job, const char *label, json_t *json, bool in_bytes) {
    Candidate *candidate =
        document_keep(job, json) ? memory_allocate(job, 1, sizeof *candidate) : NULL;
    if (!candidate)
        return NULL;
    *candidate = (Candidate){label, json, .in_bytes = in_bytes, .cold = candidate};
    return cache_description_read(job, json, &candidate->cache) ? candidate : NULL;
}

Candidate *candidate_running(Job *job, Candidate *cold, const History *history) {
    Candidate *running = history ? memory_allocate(job, 1, sizeof *running) : cold;
    if (history && running)
        *running = (Candidate){cold->label, cold->json, cold->cache, cold->in_bytes, history, cold};
    return running;
}

const Totals *candidate_totals(const Candidate *candidate, uint64_t capacity) {
    for (size_t i = 0; i < candidate->count; i++)
        if (candidate->measurements[i].capacity == capacity)
            return &candidate->measurements[i].totals;
    return NULL;
}

Candidate *candidates_best(const Candidates *candidates, uint64_t capacity) {
    Candidate *best = candidates->each[0];
    for (size_t i = 1; i < candidates->count; i++)
        if (candidate_hits(candidates->each[i], capacity) > candidate_hits(best, capacity))
            best = candidates->each[i];
    return best;
}

static bool remember(Job *job, Candidate *candidate, Measurement measurement) {
    Measurement *all = memory_reserve(job, candidate->measurements, &candidate->room,
                                      candidate->count + 1, sizeof *all);
    if (!all)
        return false;
    candidate->measurements = all;
    size_t place = candidate->count++;
    for (; place > 0 && all[place - 1].capacity > measurement.capacity; place--)
        all[place] = all[place - 1];
    all[place] = measurement;
    return true;
}

Setup candidate_setup(const Candidate *candidate, uint64_t capacity) {
    Setup setup = setup_of(candidate->cache, (Capacity){capacity, candidate->in_bytes});
    setup.history = candidate->history;
    return setup;
}

static bool evicts_nothing(const Workload *workload, Probe probe) {
    const CacheDescription *cache = &probe.candidate->cache;
    return !cache->policy->is_server && !cache->fleet && !probe.candidate->history &&
           !description_filters(cache) &&
           probe.capacity >= workload_room_for_all(workload, probe.candidate->in_bytes);
}

/* With room for every key all policies agree, so one replay serves for them all. */
static bool are_alike(const Workload *workload, Probe a, Probe b) {
    return evicts_nothing(workload, a) && evicts_nothing(workload, b) &&
           a.candidate->cache.ttl == b.candidate->cache.ttl;
}

static bool needs_cold(const Workload *workload, const Candidate *candidate) {
    const Setup setup = candidate_setup(candidate, 0);
    return candidate->history && running_needs_cold(&setup, workload->trace);
}

/* The replay from empty that an estimate can start from, or NULL. A miniature also tells well
 * enough what a change of capacity does, up to the next round one. */
static const Measurement *find_cold(Probe probe) {
    const Candidate *cold = probe.candidate->cold;
    const Measurement *nearest = NULL;
    double least = probe.candidate->history->miniature ? 2.25 : 1;
    for (size_t i = 0; i < cold->count; i++) {
        const Measurement *each = &cold->measurements[i];
        double ratio = (double)max_u64(each->capacity, probe.capacity) /
                       (double)min_u64(each->capacity, probe.capacity);
        if (ratio <= least) {
            nearest = each;
            least = ratio;
        }
    }
    return nearest;
}

static bool measure_each(Workload *workload, const Probe *probes, size_t count) {
    Job *job = workload->job;
    Setup *setups = memory_allocate(job, count, sizeof *setups);
    if (!setups)
        return false;
    Probe distinct[PROBES_MAX];
    size_t served_by[PROBES_MAX];
    size_t setup_count = 0;
    for (size_t i = 0; i < count; i++) {
        served_by[i] = 0;
        if (candidate_totals(probes[i].candidate, probes[i].capacity))
            continue;
        const Totals *earlier =
            memo_find(workload->memo, probes[i].candidate->digest, probes[i].capacity);
        if (earlier) {
            remember(job, probes[i].candidate, (Measurement){probes[i].capacity, *earlier});
            continue;
        }
        while (served_by[i] < setup_count &&
               !are_alike(workload, probes[i], distinct[served_by[i]]))
            served_by[i]++;
        if (served_by[i] == setup_count) {
            distinct[setup_count] = probes[i];
            Setup *setup = &setups[setup_count++];
            *setup = candidate_setup(probes[i].candidate, probes[i].capacity);
            const Measurement *cold =
                needs_cold(workload, probes[i].candidate) ? find_cold(probes[i]) : NULL;
            setup->cold = cold ? &cold->totals : NULL;
            setup->cold_capacity = cold ? cold->capacity : 0;
        }
    }
    Totals *totals =
        setup_count > 0 ? sweep(job, workload->trace, setups, setup_count, workload->warmup) : NULL;
    for (size_t i = 0; totals && i < count && job_ok(job); i++)
        if (!candidate_totals(probes[i].candidate, probes[i].capacity)) {
            remember(job, probes[i].candidate,
                     (Measurement){probes[i].capacity, totals[served_by[i]]});
            memo_add(workload->memo, probes[i].candidate->digest, probes[i].capacity,
                     totals[served_by[i]]);
        }
    memory_free(job, totals);
    memory_free(job, setups);
    return job_ok(job);
}

bool replay_each(Workload *workload, const Probe *probes, size_t count) {
    Probe cold[PROBES_MAX];
    size_t cold_count = 0;
    for (size_t i = 0; i < count; i++)
        if (needs_cold(workload, probes[i].candidate) && !find_cold(probes[i]))
            cold[cold_count++] = (Probe){probes[i].candidate->cold, probes[i].capacity};
    return (cold_count == 0 || measure_each(workload, cold, cold_count)) &&
           measure_each(workload, probes, count);
}

bool replay_all(Workload *workload, const Candidates *candidates, const uint64_t *capacities,
                size_t count) {
    Probe probes[PROBES_MAX];
    for (size_t i = 0; i < candidates->count * count; i++)
        probes[i] = (Probe){candidates->each[i / count], capacities[i % count]};
    return replay_each(workload, probes, candidates->count * count);
}

bool replay_one(Workload *workload, Candidate *candidate, uint64_t capacity, Totals *totals) {
    if (!replay_each(workload, &(Probe){candidate, capacity}, 1))
        return false;
    *totals = *candidate_totals(candidate, capacity);
    return true;
}

bool replay_errors(Workload *workload, Candidate *candidate, const uint64_t *capacities,
                   size_t count) {
    Job *job = workload->job;
    Setup *setups = memory_allocate(job, count, sizeof *setups);
    if (!setups)
        return false;
    for (size_t i = 0; i < count; i++) {
        setups[i] = candidate_setup(candidate, capacities[i]);
        setups[i].wants_error = true;
    }
    Totals *totals = sweep(job, workload->trace, setups, count, workload->warmup);
    for (size_t i = 0; totals && i < count; i++)
        for (size_t j = 0; j < candidate->count; j++)
            if (candidate->measurements[j].capacity == capacities[i])
                candidate->measurements[j].totals.hit_rate_error = totals[i].hit_rate_error;
    memory_free(job, totals);
    memory_free(job, setups);
    return job_ok(job);
}

typedef struct Recording {
    const Trace *trace;
    Setup setup;
    uint8_t *outcomes;
} Recording;

/* A task, so that the run's memory goes when it ends. */
static bool record(Job *job, void *context, size_t task) {
    (void)task;
    const Recording *recording = context;
    const Setup *setup = &recording->setup;
    Run *run = setup->history ? running_start(job, setup, recording->trace, false)
                              : run_start(job, setup, recording->trace);
    while (run && run->position < recording->trace->count && job_advance(job, SPAN_MAX)) {
        Span span = run_span(run, recording->trace->count);
        memcpy(recording->outcomes + span.begin, span.outcomes, span.end - span.begin);
    }
    return job_ok(job);
}

uint8_t *replay_outcomes(Workload *workload, const Candidate *candidate, uint64_t capacity) {
    Job *job = workload->job;
    Trace *trace = workload->trace;
    Recording recording = {trace, candidate_setup(candidate, capacity),
                           memory_resize(job, NULL, trace->count, 1)};
    if (!recording.outcomes || !setup_prepare(job, &recording.setup, trace))
        return NULL;
    job_stage(job, "explaining misses", trace->count);
    if (!run_in_parallel(job, record, &recording, 1))
        return NULL;
    memset(recording.outcomes, OUTCOME_WRITE, position_after_reads(trace, workload->warmup));
    return recording.outcomes;
}

bool is_clear_gain(const Workload *workload, uint64_t base_hits, uint64_t hits) {
    const Sample *sample = workload->trace->sample;
    uint64_t misses = workload->counted - base_hits;
    double chance = sample ? 2 * sqrt((double)misses / sample->rate) : 0;
    return hits > base_hits && 100 * (hits - base_hits) >= misses &&
           (double)(hits - base_hits) >= chance;
}
