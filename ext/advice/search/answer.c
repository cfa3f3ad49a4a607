#include "advice/search/answer.h"

#include "advice/search/cost.h"

static uint64_t most_hits(void *workload, json_t *cache) {
    Candidate *candidate =
        candidate_create(((Workload *)workload)->job, "", json_incref(cache), true);
    Totals totals = {0};
    return candidate && replay_one(workload, candidate, CAPACITY_MAX, &totals) ? totals.hits : 0;
}

/* "lru" also names allkeys-lru, and any server that has no choice of policy. */
static bool has_policy(const json_t *cache, const char *policy) {
    const char *own = json_string_value(json_object_get(cache, "policy"));
    const char *ending = own && strrchr(own, '-') ? strrchr(own, '-') + 1 : "lru";
    return bytes_match(bytes_of_text(policy), ending) ||
           (own && bytes_match(bytes_of_text(policy), own));
}

/* A server needs about as much as an ideal LRU, so its search starts there. */
static bool open_server(const Question *question, Workload *workload, const Comparison *ideal,
                        Answer *answer) {
    Job *job = workload->job;
    const Server *server = question->server;
    ServerChoices choices = {0};
    answer->server.trace = workload->trace;
    answer->server.most_hits = most_hits;
    answer->server.context = workload;
    if (question_seeks_target(question))
        answer->server.target_hits = hits_for_rate(workload->counted, question->target);
    if (!server->list_choices(&answer->server, &choices))
        return false;
    for (size_t i = 0; i < choices.count; i++)
        if (!question->policy || has_policy(choices.members[i], question->policy))
            candidates_add(job, &answer->choices, choices.labels[i],
                           json_incref(choices.members[i]), true);
    if (answer->choices.count == 0)
        return job_fail(job, "%s is not advised to run the policy %s; leave out %s",
                        server->policy.name, bytes_quote(bytes_of_text(question->policy)).text,
                        option_name(job, "policy").text);
    if (!job_ok(job))
        return false;
    Grid grid = {server->size_unit, server_least_size(server, &answer->choices.each[0]->cache)};
    answer->grid = workload_grid(workload, grid, true);
    answer->ample = CAPACITY_MAX;
    Found near = ideal->target.candidate ? ideal->target : ideal->plateau;
    uint64_t capacities[] = {answer->ample, grid_round_from(answer->grid, near.capacity)};
    Candidates simplest = candidates_of(answer->choices.each[0]);
    return replay_all(workload, &simplest, capacities, COUNT_OF(capacities));
}

static bool open_choices(const Question *question, Workload *workload, const Comparison *ideal,
                         Answer *answer) {
    if (question->server)
        return open_server(question, workload, ideal, answer);
    answer->choices = ideal->policies;
    answer->grid = ideal->grid;
    answer->ample = ideal->ample;
    if (!question->policy)
        return true;
    Candidate *only =
        candidate_create(workload->job, "", question_ideal_cache(question, question->policy),
                         ideal->policies.each[0]->in_bytes);
    if (!only)
        return false;
    if (only->cache.policy->needs_future)
        return job_fail(
            workload->job,
            "optimal must know the future, so no cache can run it; choose another policy");
    only->label = only->cache.policy->name;
    answer->choices = candidates_of(only);
    return replay_one(workload, only, answer->ample, &(Totals){0}) &&
           replay_all(workload, &answer->choices, ideal->ladder.rungs, ideal->ladder.count);
}

/* Whether the choices are the comparison's own, whose searches then need not be made again. */
static bool is_compared(const Answer *answer, const Comparison *ideal) {
    return answer->choices.each[0] == ideal->policies.each[0];
}

static bool search_simplest(Workload *workload, uint64_t hits, Answer *answer) {
    bool ok = search_smallest(workload, candidates_of(answer->choices.each[0]),
                              (Goal){hits, answer->grid, answer->ample}, &answer->simplest);
    answer->chosen = answer->simplest;
    return ok;
}

/* A rival must save 5% of the room, and in that room the simplest must clearly miss more. */
static bool answer_target(Workload *workload, const Comparison *ideal, uint64_t hits,
                          Answer *answer) {
    Found rival = ideal->rival;
    answer->chosen = answer->simplest = ideal->target;
    if (!is_compared(answer, ideal) &&
        !(search_simplest(workload, hits, answer) &&
          search_rivals(workload, &answer->choices, answer->grid, hits, answer->simplest, &rival)))
        return false;
    uint64_t room = answer->simplest.capacity;
    if (!rival.candidate || 20 * (Uint128)(room - rival.capacity) < room)
        return true;
    Totals there;
    if (!replay_one(workload, answer->simplest.candidate, rival.capacity, &there))
        return false;
    if (is_clear_gain(workload, there.hits, candidate_hits(rival.candidate, rival.capacity)))
        answer->chosen = rival;
    return true;
}

static bool answer_capacity(const Question *question, Workload *workload, Answer *answer) {
    Capacity capacity = question->capacity;
    capacity_resolve(&capacity, workload->trace);
    uint64_t room = capacity.amount;
    if (!replay_all(workload, &answer->choices, &room, 1))
        return false;
    Candidate *simplest = answer->choices.each[0];
    Candidate *best = candidates_best(&answer->choices, room);
    answer->chosen = answer->simplest = (Found){simplest, room};
    if (is_clear_gain(workload, candidate_hits(simplest, room), candidate_hits(best, room)))
        answer->chosen.candidate = best;
    return true;
}

/* The most that a server uses, when it never has to evict. */
static uint64_t server_peak(const Answer *answer) {
    return min_u64(candidate_totals(answer->choices.each[0], answer->ample)->peak_bytes,
                   CAPACITY_MAX);
}

static bool answer_cost(const Question *question, Workload *workload, const Comparison *ideal,
                        uint64_t hits, Answer *answer) {
    const Prices *prices = &question->prices;
    Ladder ladder = ideal->ladder;
    if (question->server)
        ladder =
            ladder_between(workload, answer->grid, server_peak(answer) / 1024, server_peak(answer));
    Goal goal = {question->has_target ? hits : 0, answer->grid};
    Found rival;
    if ((question->has_target && !answer_target(workload, ideal, hits, answer)) ||
        !search_cheapest(workload, prices, &answer->choices, &ladder, goal, &answer->simplest,
                         &rival))
        return false;
    Found chosen = answer->chosen = rival.candidate ? rival : answer->simplest;
    const Totals *totals = candidate_totals(chosen.candidate, chosen.capacity);
    if (!question->has_target && cost_of(prices, chosen.candidate, chosen.capacity) >=
                                     cost_of_misses(prices, totals->accesses, totals->bytes))
        answer->kind = ANSWER_NOT_WORTH_IT;
    return true;
}

static bool choose(const Question *question, Workload *workload, const Comparison *ideal,
                   Answer *answer) {
    uint64_t hits = hits_for_rate(workload->counted, question->target);
    if (question->kind == QUESTION_CAPACITY)
        return answer_capacity(question, workload, answer);
    if (answer->max_hits == 0) {
        answer->kind = ANSWER_NO_HITS;
        return true;
    }
    if (hits > answer->max_hits && question_seeks_target(question)) {
        answer->kind = ANSWER_OUT_OF_REACH;
        answer->chosen = answer->simplest = ideal->plateau;
        return is_compared(answer, ideal) ||
               search_simplest(workload, plateau_hits(answer->max_hits), answer);
    }
    return question->kind == QUESTION_COST ? answer_cost(question, workload, ideal, hits, answer)
                                           : answer_target(workload, ideal, hits, answer);
}

/* A server's model is slow, so its curve is drawn only near the answer. */
static bool measure_around(Workload *workload, Answer *answer) {
    uint64_t top = min_u64(answer->chosen.capacity, server_peak(answer));
    answer->ladder =
        ladder_between(workload, answer->grid, top / 16, min_u64(2 * top, CAPACITY_MAX));
    Candidates chosen = candidates_of(answer->chosen.candidate);
    return replay_all(workload, &chosen, answer->ladder.rungs, answer->ladder.count);
}

bool answer_find(const Question *question, Workload *workload, const Comparison *ideal,
                 Answer *answer) {
    *answer = (Answer){.server = question_for_server(question),
                       .ladder = question->server ? (Ladder){.count = 0} : ideal->ladder};
    if (!open_choices(question, workload, ideal, answer))
        return false;
    answer->max_hits = candidate_hits(answer->choices.each[0], answer->ample);
    return choose(question, workload, ideal, answer) &&
           (!question->server || !answer->chosen.candidate || measure_around(workload, answer));
}

json_t *error_value(const Workload *workload, const Totals *totals) {
    if (!workload->trace->sample && !totals->is_exact)
        return json_null();
    return json_real(round_half_even(totals->hit_rate_error, 6));
}
