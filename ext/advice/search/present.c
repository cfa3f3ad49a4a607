#include "advice/search/present.h"

#include "advice/search/scenario.h"
#include "base/memory.h"

/* Whether it saves 5% of the misses, and more of them than chance would. */
static bool saves_enough(const Workload *workload, uint64_t base_hits, uint64_t hits) {
    double misses = (double)(workload->counted - base_hits);
    return hits > base_hits &&
           (double)(hits - base_hits) >=
               fmax(misses / 20, 2 * sqrt(misses / trace_rate(workload->trace)));
}

/* The least round size up to `limit` that loses nothing against `hits`. Being round, it has room to
 * spare. */
static bool search_lossless(Workload *workload, Candidate *cache, uint64_t hits, Grid grid,
                            uint64_t limit, Found *found) {
    Goal goal = {max_u64(hits_without_loss(workload, hits), 1), grid, limit, .slack_percent = 60};
    if (!search_smallest(workload, candidates_of(cache), goal, found) || !found->candidate)
        return job_ok(workload->job);
    Totals totals;
    uint64_t round = grid_round_from(grid, found->capacity);
    if (!replay_one(workload, cache, round, &totals))
        return false;
    *found = (Found){cache, totals.hits >= goal.hits ? round : found->capacity};
    return true;
}

static bool estimate_size(Workload *workload, Grid grid, uint64_t near, Present *present) {
    Candidate *cache = present->model.candidate;
    Candidates only = candidates_of(cache);
    uint64_t observed = workload->trace->reading.tally.server_hits;
    if (!replay_all(workload, &only, (uint64_t[]){CAPACITY_MAX, grid_round_from(grid, near)}, 2))
        return false;
    uint64_t most = candidate_hits(cache, CAPACITY_MAX);
    if (observed == 0 || most == 0)
        return true;
    present->basis = saves_enough(workload, observed, most) ? SIZE_ESTIMATED : SIZE_AT_LEAST;
    if (present->basis == SIZE_AT_LEAST)
        return search_lossless(workload, cache, most, grid, CAPACITY_MAX, &present->model);
    Goal goal = {observed, grid, CAPACITY_MAX, .slack_percent = 3};
    return search_smallest(workload, only, goal, &present->model);
}

/* Makes the model a cache that was running when the log began, at its size if that is known. */
static bool infer_history(Workload *workload, Present *present) {
    Found *model = &present->model;
    Setup setup = candidate_setup(model->candidate->cold, model->capacity);
    bool has_size = present->basis == SIZE_GIVEN || present->basis == SIZE_ESTIMATED;
    present->history =
        history_infer(workload->job, workload->trace, has_size ? &setup : NULL, present->history);
    model->candidate = candidate_running(workload->job, model->candidate->cold, present->history);
    return job_ok(workload->job);
}

/* The hits that the model has beyond the log's own. Its memory goes when it ends. */
static bool measure_excess(const Workload *workload, Found model, double *excess) {
    Job own;
    job_begin_child(&own, workload->job, true);
    Setup setup = candidate_setup(model.candidate, model.capacity);
    setup.history = history_infer(&own, workload->trace, &setup, NULL);
    const Totals *totals = setup.history ? sweep(&own, workload->trace, &setup, 1, 0) : NULL;
    *excess =
        totals ? (double)totals->hits - (double)workload->trace->reading.tally.server_hits : 0;
    memory_free_all(&own);
    return job_adopt(workload->job, &own);
}

static void scale_objects(Trace *trace, const bool *is_scaled, double factor) {
    for (uint32_t i = 0; i < trace->count; i++)
        if (is_scaled[trace->ids[i]] && trace_op_at(trace, i) == OP_GET)
            trace->sizes[i] = (int64_t)round_to_count(factor * (double)trace->sizes[i]);
}

/* Ranges show only the least that a video can be, though the cache stores all of it. If the model
 * of a cache of known size hits more than the log does, such objects are enlarged until it agrees.
 */
static bool fit_partial_objects(const Workload *workload, Present *present) {
    enum { FACTOR_MAX = 64, READS_PER_EXCESS = 200 };
    Trace *trace = workload->trace;
    const Rules *rules = trace->rules;
    double excess, before, factor = 1;
    if (!measure_excess(workload, present->model, &excess) ||
        excess * READS_PER_EXCESS <= (double)workload->counted ||
        workload->bytes > CAPACITY_MAX / FACTOR_MAX / trace->count)
        return job_ok(workload->job);
    bool *is_partial = memory_allocate(workload->job, trace->keys.count, sizeof *is_partial);
    if (!is_partial)
        return false;
    for (size_t i = 0; i < rules->partial_count; i++)
        is_partial[rules->partial_objects[i]] = true;
    do {
        before = excess;
        scale_objects(trace, is_partial, 2);
        factor *= 2;
    } while (measure_excess(workload, present->model, &excess) && excess > 0 &&
             factor < FACTOR_MAX);
    /* Where no size explains the excess, its cause lies elsewhere. */
    present->partial_factor = excess > 0 ? 1 : factor * exp2(excess / (before - excess));
    scale_objects(trace, is_partial, present->partial_factor / factor);
    memory_free(workload->job, is_partial);
    return job_ok(workload->job);
}

bool present_find(const Question *question, Workload *workload, Candidate *likeliest, Grid grid,
                  uint64_t near, Present *present) {
    const Current *current = question->current;
    const Trace *trace = workload->trace;
    *present = (Present){{likeliest, CAPACITY_MAX}, current ? SIZE_GIVEN : SIZE_UNKNOWN};
    if (current && current->capacity > 0)
        present->model.capacity = min_u64(current->capacity, CAPACITY_MAX);
    if (current && current->cache && !json_equal(current->cache, likeliest->json))
        present->model.candidate =
            candidate_create(workload->job, "now", json_incref(current->cache), true);
    if (job_ok(workload->job))
        present->model.candidate =
            candidate_in_fleet(question, trace, present->model.candidate, true);
    bool can_fit = question->server && current && current->capacity > 0 && !question->has_warmup &&
                   has_statuses(trace) && trace->rules && trace->rules->partial_count > 0;
    if (!job_ok(workload->job) || (can_fit && !fit_partial_objects(workload, present)) ||
        (!question->has_warmup && !infer_history(workload, present)))
        return false;
    if (!present_is_known(question, trace)) {
        present->model = (Found){0};
        return true;
    }
    Totals totals;
    if ((!current && !estimate_size(workload, grid, near, present)) ||
        (present->basis == SIZE_ESTIMATED && !infer_history(workload, present)) ||
        !replay_one(workload, present->model.candidate, present->model.capacity, &totals))
        return false;
    if (has_statuses(trace) && !question->has_warmup)
        present->model_error = ((double)totals.hits - (double)trace->reading.tally.server_hits) /
                               (double)workload->counted;
    return true;
}

/* A choice that is clearly better at one size may go on gaining where the last one stopped. */
static bool grow(Workload *workload, const Candidates *choices, Found *cache) {
    /* What a census says of larger sizes is extrapolated, so the advice takes one step. */
    const uint64_t most =
        trace_census(workload->trace) ? min_u64(2 * cache->capacity, CAPACITY_MAX) : CAPACITY_MAX;
    for (uint64_t compared = 0; compared < cache->capacity;) {
        compared = cache->capacity;
        if (!search_best(workload, choices, compared, cache))
            return false;
        Totals doubled;
        while (
            cache->capacity <= most / 2 &&
            replay_one(workload, cache->candidate, 2 * cache->capacity, &doubled) &&
            saves_enough(workload, candidate_hits(cache->candidate, cache->capacity), doubled.hits))
            cache->capacity *= 2;
    }
    return job_ok(workload->job);
}

/* Whether a smaller size could cost keys that are no cache. Without a census they are unknown. */
static bool risks_durable_keys(const Trace *trace, const Candidate *cache) {
    const char *policy = json_string_value(json_object_get(cache->json, "policy"));
    const bool spares_lasting_keys = policy && strstr(policy, "volatile");
    bool is_at_risk = !trace_census(trace);
    for (size_t i = 0; i < trace->key_families->count; i++) {
        const KeyFamily *family = &trace->key_families->each[i];
        is_at_risk |=
            family->kind == KEYS_DURABLE && (family->has_expiring_keys || !spares_lasting_keys);
    }
    return is_at_risk;
}

/* Without statuses, a cache that the log does not fill may owe many hits to what it held before. */
static bool can_judge_shrinking(const Workload *workload, Found cache) {
    const Trace *trace = workload->trace;
    if (trace->key_families)
        return !risks_durable_keys(trace, cache.candidate) &&
               !trace_census(trace)->has_made_up_reads;
    const Totals *totals = candidate_totals(cache.candidate, cache.capacity);
    return workload->trace->observed || !cache.candidate->history ||
           100 * (totals->hits_high - totals->hits) <= workload->counted;
}

bool present_review(Workload *workload, const Present *present, const Candidates *choices,
                    Grid grid, Found *chosen) {
    uint64_t size = present->model.capacity;
    *chosen = (Found){.capacity = size};
    if (!grow(workload, choices, chosen))
        return false;
    Found smaller = {0};
    bool may_shrink = chosen->capacity == size &&
                      (present->basis == SIZE_GIVEN || size == CAPACITY_MAX) &&
                      can_judge_shrinking(workload, *chosen);
    if (may_shrink &&
        !search_lossless(workload, chosen->candidate, candidate_hits(chosen->candidate, size), grid,
                         size / 2, &smaller))
        return false;
    if ((smaller.candidate && smaller.capacity < size - size / 4) || size == CAPACITY_MAX)
        *chosen = smaller;
    return true;
}
