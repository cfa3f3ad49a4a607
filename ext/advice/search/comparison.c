#include "advice/search/comparison.h"

#include "advice/fields.h"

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

static bool list_policies(const Question *question, const Workload *workload, bool in_bytes,
                          Comparison *comparison) {
    Job *job = workload->job;
    /* The simplest come first, and win a tie. */
    const Policy *policy;
    for (unsigned complexity = 1; (policy = policy_of_complexity(complexity)); complexity++) {
        if ((policy->weighs_sizes && !in_bytes) || (question->server && complexity > 1))
            continue;
        json_t *json = json_pack("{ss, sO*}", "policy", policy->name, "ttl", question->ttl_member);
        comparison->policies.each[comparison->policies.count++] =
            candidate_create(job, policy->name, json, in_bytes);
    }
    if (in_bytes || question->server || !job_ok(job))
        return job_ok(job);
    /* It is replayed without the TTL, under which it could be beaten. */
    Candidate *optimal = candidate_create(job, "optimal", json_string("optimal"), false);
    if (optimal && setup_is_exact(&(Setup){optimal->cache, {1}}, workload->trace))
        comparison->optimal = optimal;
    return optimal;
}

static bool search_lru(Workload *workload, const Comparison *comparison, uint64_t hits,
                       Found *found) {
    return search_smallest(workload, candidates_of(comparison->policies.each[0]),
                           (Goal){hits, comparison->grid, comparison->ample}, found);
}

/* A capacity at which LRU has every hit. Without a curve it is looked for only a little way above
 * the plateau, so that one huge object cannot draw the ladder away from the sizes that matter. */
static bool find_top(Workload *workload, const Comparison *comparison, uint64_t *top) {
    enum { STEPS_MAX = 4 };
    Candidate *lru = comparison->policies.each[0];
    if (comparison->plateau.is_exact) {
        Found found;
        search_lru(workload, comparison, comparison->max_hits, &found);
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

bool comparison_make(const Question *question, Workload *workload, bool in_bytes,
                     Comparison *comparison) {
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
    return (hits > most.hits || search_lru(workload, comparison, hits, &comparison->target)) &&
           search_lru(workload, comparison, plateau_hits(most.hits), &comparison->plateau) &&
           climb_ladder(workload, comparison) &&
           search_rivals(workload, &comparison->policies, grid, hits, comparison->target,
                         &comparison->rival);
}

static json_t *found_value(const Workload *workload, Found found, bool is_exact) {
    if (!found.candidate)
        return json_null();
    uint64_t hits = candidate_hits(found.candidate, found.capacity);
    return object_value((Field[]){
        {"policy", json_string(found.candidate->label)},
        {"capacity", count_value(found.capacity)},
        {"hits", count_value(hits)},
        {"hit_rate", rate_value(hits, workload->counted)},
        {"is_exact", json_boolean(is_exact)},
        {"falls_short_at", count_value(found.falls_short_at)},
        {0},
    });
}

static json_t *rung_value(Job *job, const Comparison *comparison, uint64_t capacity) {
    const Candidates *all = &comparison->policies;
    const Candidate *best = candidates_best(all, capacity);
    uint64_t best_hits = candidate_hits(best, capacity);
    json_t *hits = json_object();
    for (size_t i = 0; i < all->count; i++)
        field_put(job, hits, all->each[i]->label,
                  count_value(candidate_hits(all->each[i], capacity)));
    json_t *over_optimal = json_null();
    if (comparison->optimal) {
        uint64_t bound =
            min_u64(candidate_hits(comparison->optimal, capacity), comparison->max_hits);
        field_put(job, hits, "optimal", count_value(bound));
        over_optimal = count_value(bound - best_hits);
    }
    return object_value((Field[]){
        {"capacity", count_value(capacity)},
        {"best_policy", json_string(best->label)},
        {"misses_saved", count_value(best_hits - candidate_hits(all->each[0], capacity))},
        {"misses_over_optimal", over_optimal},
        {"hits", hits},
        {0},
    });
}

/* The policy with the most hits over the whole ladder. */
static const Candidate *find_leader(const Comparison *comparison) {
    const Candidate *leader = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < comparison->policies.count; i++) {
        const Candidate *policy = comparison->policies.each[i];
        uint64_t sum = 0;
        for (size_t j = 0; j < comparison->ladder.count; j++)
            sum += candidate_hits(policy, comparison->ladder.rungs[j]);
        if (sum > most) {
            leader = policy;
            most = sum;
        }
    }
    return leader;
}

/* The rung at which a policy saves the largest share of LRU's misses. Null if it ties at all. */
static json_t *best_gain_value(const Workload *workload, const Comparison *comparison,
                               const Candidate *policy) {
    uint64_t capacity = 0, saved = 0, misses = 1;
    for (size_t i = 0; i < comparison->ladder.count; i++) {
        uint64_t rung = comparison->ladder.rungs[i];
        uint64_t lru_hits = candidate_hits(comparison->policies.each[0], rung);
        uint64_t hits = candidate_hits(policy, rung);
        if (is_clear_gain(workload, lru_hits, hits) &&
            (Uint128)(hits - lru_hits) * misses > (Uint128)saved * (workload->counted - lru_hits)) {
            capacity = rung;
            saved = hits - lru_hits;
            misses = workload->counted - lru_hits;
        }
    }
    if (saved == 0)
        return json_null();
    return object_value((Field[]){
        {"capacity", count_value(capacity)},
        {"share_saved", rate_value(saved, misses)},
        {0},
    });
}

json_t *comparison_value(const Workload *workload, const Comparison *comparison) {
    Job *job = workload->job;
    json_t *rungs = json_array();
    for (size_t i = 0; i < comparison->ladder.count; i++)
        list_add(job, rungs, rung_value(job, comparison, comparison->ladder.rungs[i]));
    bool has_rivals = comparison->policies.count > 1;
    const Candidate *leader = has_rivals ? find_leader(comparison) : NULL;
    json_t *gain = leader ? best_gain_value(workload, comparison, leader) : json_null();
    const char *best = !leader ? NULL : json_is_null(gain) ? "lru" : leader->label;
    Found least = comparison->rival.candidate ? comparison->rival : comparison->target;
    return object_value((Field[]){
        {"target", found_value(workload, comparison->target, comparison->target.is_exact)},
        {"least_room", has_rivals ? found_value(workload, least, false) : json_null()},
        {"plateau", found_value(workload, comparison->plateau, comparison->plateau.is_exact)},
        {"best_policy", text_value(job, best)},
        {"best_gain", gain},
        {"comparison", rungs},
        {0},
    });
}
