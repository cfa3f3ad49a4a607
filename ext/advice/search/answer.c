#include "advice/search/answer.h"

#include "advice/fields.h"
#include "advice/search/cost.h"
#include "advice/servers.h"

/* A server needs about as much as an ideal LRU, so its search starts there. */
static bool open_server(const Question *question, Workload *workload, const Comparison *ideal,
                        Answer *answer) {
    answer->ample = CAPACITY_MAX;
    if (!question->server->list_choices(question, workload, &answer->choices))
        return false;
    answer->grid =
        workload_grid(workload, server_grid(question->server, answer->choices.each[0]), true);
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
    return true;
}

static bool search_simplest(Workload *workload, uint64_t hits, Answer *answer) {
    bool ok = search_smallest(workload, candidates_of(answer->choices.each[0]),
                              (Goal){hits, answer->grid, answer->ample}, &answer->simplest);
    answer->chosen = answer->simplest;
    return ok;
}

/* A rival must save 5% of the room, and in that room the simplest must clearly miss more. */
static bool answer_target(const Question *question, Workload *workload, const Comparison *ideal,
                          uint64_t hits, Answer *answer) {
    Found rival = ideal->rival;
    answer->chosen = answer->simplest = ideal->target;
    if (question->server &&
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
    if ((question->has_target && !answer_target(question, workload, ideal, hits, answer)) ||
        !search_cheapest(workload, prices, &answer->choices, &ladder, goal, &answer->simplest,
                         &rival))
        return false;
    Found chosen = answer->chosen = rival.candidate ? rival : answer->simplest;
    if (!question->has_target &&
        cost_of(prices, chosen.candidate, chosen.capacity) >=
            cost_without_cache(prices, candidate_totals(chosen.candidate, chosen.capacity)))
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
        return !question->server ||
               search_simplest(workload, plateau_hits(answer->max_hits), answer);
    }
    return question->kind == QUESTION_COST ? answer_cost(question, workload, ideal, hits, answer)
                                           : answer_target(question, workload, ideal, hits, answer);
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
    *answer = (Answer){.ladder = question->server ? (Ladder){.count = 0} : ideal->ladder};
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

static json_t *chosen_value(const Question *question, const Workload *workload,
                            const Answer *answer) {
    Found chosen = answer->chosen;
    Job *job = workload->job;
    const Candidate *cache = chosen.candidate;
    const Totals *totals = candidate_totals(cache, chosen.capacity);
    uint64_t bytes = totals->has_bytes ? totals->bytes : 0;
    json_t *settings = json_array();
    if (question->server)
        question->server->list_settings(job, question, cache, chosen.capacity, settings);
    return object_value((Field[]){
        {"cache", json_incref(cache->json)},
        {"capacity", count_value(chosen.capacity)},
        {"unit", json_string(cache->in_bytes ? "bytes" : "entries")},
        {"hit_rate", rate_value(totals->hits, totals->accesses)},
        {"warm_hit_rate", rate_value(totals->late_hits, totals->late_accesses)},
        {"byte_hit_rate", rate_value(bytes - totals->missed_bytes, bytes)},
        {"settings", settings},
        {"choice", json_string(cache->label)},
        {"hits", count_value(totals->hits)},
        {"falls_short_at",
         chosen.falls_short_at ? count_value(chosen.falls_short_at) : json_null()},
        {"peak_bytes", question->server ? count_value(totals->peak_bytes) : json_null()},
        {"is_exact", json_boolean(totals->is_exact)},
        {"hit_rate_error", error_value(workload, totals)},
        {"safe_capacity", answer->safe_capacity ? count_value(answer->safe_capacity) : json_null()},
        {0},
    });
}

static json_t *baseline_value(const Question *question, const Workload *workload,
                              const Answer *answer) {
    const Candidate *cache = answer->simplest.candidate;
    uint64_t capacity = answer->simplest.capacity;
    if (!answer_names_a_cache(answer) || cache == answer->chosen.candidate)
        return json_null();
    return object_value((Field[]){
        {"cache", json_incref(cache->json)},
        {"choice", json_string(cache->label)},
        {"capacity", count_value(capacity)},
        {"hit_rate", rate_value(candidate_hits(cache, capacity), workload->counted)},
        {"cost", question->has_prices ? money_value(cost_of(&question->prices, cache, capacity))
                                      : json_null()},
        {0},
    });
}

static json_t *curve_value(const Question *question, const Workload *workload,
                           const Answer *answer) {
    Job *job = workload->job;
    Candidates shown = question->server ? candidates_of(answer->chosen.candidate) : answer->choices;
    json_t *points = json_array();
    for (size_t i = 0; answer->chosen.candidate && i < answer->ladder.count; i++) {
        uint64_t capacity = answer->ladder.rungs[i];
        json_t *rates = json_object();
        for (size_t j = 0; j < shown.count; j++)
            field_put(job, rates, shown.each[j]->label,
                      rate_value(candidate_hits(shown.each[j], capacity), workload->counted));
        const Totals *chosen = candidate_totals(answer->chosen.candidate, capacity);
        list_add(job, points,
                 object_value((Field[]){
                     {"capacity", count_value(capacity)},
                     {"hit_rates", rates},
                     {"hit_rate_error", error_value(workload, chosen)},
                     {0},
                 }));
    }
    return points;
}

bool answer_write(const Question *question, const Workload *workload, const Answer *answer,
                  json_t *advice) {
    Job *job = workload->job;
    Found chosen = answer->chosen;
    if (answer_names_a_cache(answer))
        field_put(job, advice, answer->kind == ANSWER_FOUND ? "recommendation" : "fallback",
                  chosen_value(question, workload, answer));
    if (question->has_prices && chosen.candidate)
        field_put(job, advice, "cost",
                  cost_value(&question->prices, chosen.candidate, chosen.capacity));
    json_t *labels = json_array();
    for (size_t i = 0; i < answer->choices.count; i++)
        list_add(job, labels, json_string(answer->choices.each[i]->label));
    return field_put(job, advice, "choices", labels) &&
           field_put(job, advice, "baseline", baseline_value(question, workload, answer)) &&
           field_put(job, advice, "curve", curve_value(question, workload, answer)) && job_ok(job);
}
