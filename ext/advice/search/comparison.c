#include "advice/search/comparison.h"

#include "advice/search/memo.h"
#include "base/memory.h"
#include "cache/containers/bitmap.h"

enum { LONG_TRACE = 5000000, LONG_TRACE_RUNGS = 6 };

Ladder ladder_between(const Workload *workload, Grid grid, uint64_t bottom, uint64_t top) {
    uint64_t rounds[64];
    size_t count = 0;
    for (rounds[count++] = grid_round_from(grid, bottom); rounds[count - 1] < top; count++)
        rounds[count] = grid_round_from(grid, rounds[count - 1] + 1);
    size_t most = workload->trace->count > LONG_TRACE ? LONG_TRACE_RUNGS : RUNGS_MAX - 1;
    size_t stride = (count + most - 1) / most;
    Ladder ladder = {0};
    for (size_t i = (count - 1) % stride; i < count; i += stride)
        ladder.rungs[ladder.count++] = rounds[i];
    return ladder;
}

bool search_rivals(Workload *workload, const Candidates *choices, Grid grid, uint64_t hits,
                   Found first, Found *rival) {
    Candidates others = {0};
    for (size_t i = 1; i < choices->count; i++)
        others.each[others.count++] = choices->each[i];
    return search_smallest(workload, others, (Goal){hits, grid, first.falls_short_at}, rival);
}

static void enrol_in_memo(const Workload *workload, const Candidates *candidates) {
    const uint64_t rows = memo_digest_rows(workload->trace, workload->warmup);
    for (size_t i = 0; i < candidates->count; i++) {
        Candidate *each = candidates->each[i];
        each->digest = memo_digest_cache(workload->job, rows, each->json, each->in_bytes);
    }
}

static bool list_policies(const Question *question, const Workload *workload, bool in_bytes,
                          Comparison *comparison) {
    Job *job = workload->job;
    /* The simplest come first, and win a tie. */
    bool only_lru = question->server || question->policy;
    const Policy *policy;
    for (unsigned complexity = 1; (policy = policy_of_complexity(complexity)); complexity++)
        if ((in_bytes || !policy->weighs_sizes) && (!only_lru || complexity == 1))
            candidates_add(job, &comparison->policies, policy->name,
                           question_ideal_cache(question, policy->name), in_bytes);
    if (workload->memo && job_ok(job))
        enrol_in_memo(workload, &comparison->policies);
    if (in_bytes || only_lru || !job_ok(job))
        return job_ok(job);
    /* It is replayed without the TTL, under which it could be beaten. */
    Candidate *optimal = candidate_create(job, "optimal", json_string("optimal"), false);
    if (optimal && setup_is_exact(&(Setup){optimal->cache, {1}}, workload->trace))
        comparison->optimal = optimal;
    return optimal;
}

/* What an LRU of so many entries holds when the trace ends. An LRU of those bytes hits about as
 * often. It is 0 for a trace that is quick to replay. */
static uint64_t bytes_held_by(const Workload *workload, uint64_t entries) {
    const Trace *trace = workload->trace;
    if (entries == 0 || trace->count < LONG_TRACE / 5 || trace->sample)
        return 0;
    uint64_t *is_held = bitmap_allocate(workload->job, trace->keys.count), bytes = 0;
    for (uint32_t i = trace->count; is_held && entries > 0 && i-- > 0;) {
        if ((bitmap_window(is_held, trace->ids[i]) & 1) || trace_op_at(trace, i) == OP_PASS)
            continue;
        bitmap_set(is_held, trace->ids[i]);
        bytes += (uint64_t)trace->sizes[i];
        entries--;
    }
    memory_free(workload->job, is_held);
    return bytes;
}

/* `entries` is what the same search found in entries, or 0. */
static bool search_lru(Workload *workload, const Comparison *comparison, uint64_t hits,
                       uint64_t entries, Found *found) {
    const Goal goal = {hits, comparison->grid, comparison->ample,
                       .guess = bytes_held_by(workload, entries)};
    return search_smallest(workload, candidates_of(comparison->policies.each[0]), goal, found);
}

/* A capacity at which LRU has every hit. Without a curve it is looked for only a little way above
 * the plateau, so that one huge object cannot draw the ladder away from the sizes that matter. */
static bool find_top(Workload *workload, const Comparison *comparison, uint64_t *top) {
    enum { STEPS_MAX = 4 };
    Candidate *lru = comparison->policies.each[0];
    if (comparison->plateau.is_exact) {
        Found found;
        search_lru(workload, comparison, comparison->max_hits, 0, &found);
        *top = found.capacity;
        return job_ok(workload->job);
    }
    *top = comparison->plateau.capacity - 1;
    Totals totals = {0};
    for (int step = 0; step < STEPS_MAX && totals.hits < comparison->max_hits; step++) {
        *top = grid_round_from(comparison->grid, *top + 1);
        if (!replay_one(workload, lru, *top, &totals))
            return false;
    }
    return true;
}

/* It starts a thousandth of the way to the top, or lower if the target is met early. */
static bool climb_ladder(Workload *workload, Comparison *comparison) {
    Candidate *lru = comparison->policies.each[0];
    uint64_t top;
    if (!find_top(workload, comparison, &top))
        return false;
    uint64_t bottom = top / 1000;
    if (comparison->target.candidate)
        bottom = min_u64(bottom, comparison->target.capacity / 3);
    Ladder *ladder = &comparison->ladder;
    *ladder = ladder_between(workload, comparison->grid, bottom, top);
    if (candidate_hits(lru, top) < comparison->max_hits)
        ladder->rungs[ladder->count++] = comparison->ample;
    Candidates all = comparison->policies;
    if (comparison->optimal)
        all.each[all.count++] = comparison->optimal;
    return replay_all(workload, &all, ladder->rungs, ladder->count);
}

bool comparison_make(const Question *question, Workload *workload, const Comparison *entries,
                     Comparison *comparison) {
    const bool in_bytes = entries;
    Grid grid = workload_grid(workload, DECIMAL_GRID, in_bytes);
    uint64_t ample = grid_round_from(grid, workload_room_for_all(workload, in_bytes));
    *comparison = (Comparison){.grid = grid, .ample = ample};
    Totals most;
    if (!list_policies(question, workload, in_bytes, comparison) ||
        !replay_one(workload, comparison->policies.each[0], ample, &most))
        return false;
    comparison->max_hits = most.hits;
    if (most.hits == 0)
        return true;
    uint64_t hits = hits_for_rate(workload->counted, question->target);
    return (hits > most.hits ||
            search_lru(workload, comparison, hits, in_bytes ? entries->target.capacity : 0,
                       &comparison->target)) &&
           search_lru(workload, comparison, plateau_hits(most.hits),
                      in_bytes ? entries->plateau.capacity : 0, &comparison->plateau) &&
           climb_ladder(workload, comparison) &&
           search_rivals(workload, &comparison->policies, grid, hits, comparison->target,
                         &comparison->rival);
}
