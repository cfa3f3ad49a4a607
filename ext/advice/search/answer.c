#include "advice/search/answer.h"

#include "advice/search/cost.h"
#include "advice/search/scenario.h"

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

static bool list_server_choices(const Question *question, Workload *workload, Answer *answer) {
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
    if (server->least_advised)
        grid.least = max_u64(grid.least, server->least_advised(&answer->server));
    answer->grid = workload_grid(workload, grid, true);
    answer->ample = CAPACITY_MAX;
    return true;
}

static bool list_ideal_choices(const Question *question, Workload *workload,
                               const Comparison *ideal, Answer *answer) {
    /* The user's real cache is taken for an LRU, and a review of it keeps to that. */
    answer->choices = question->kind == QUESTION_REVIEW ? candidates_of(ideal->policies.each[0])
                                                        : ideal->policies;
    answer->grid = ideal->grid;
    answer->ample = question->has_warmup ? ideal->ample : CAPACITY_MAX;
    if (!question->policy)
        return true;
    Candidate *only =
        candidate_create(workload->job, "", question_ideal_cache(question, question->policy),
                         ideal->policies.each[0]->in_bytes);
    if (!only)
        return false;
    only->label = only->cache.policy->name;
    answer->choices = candidates_of(only);
    return !only->cache.policy->needs_future ||
           job_fail(workload->job,
                    "optimal must know the future, so no cache can run it; choose another policy");
}

/* The present cache is known from the first pass, if there was one. */
static bool find_present(const Question *question, Workload *workload, const Present *known,
                         uint64_t near, Answer *answer) {
    if (known) {
        answer->now = *known;
        return true;
    }
    return present_find(question, workload, answer->choices.each[0], answer->grid, near,
                        &answer->now);
}

/* Any cache needs about as much room as an ideal LRU from empty, so searches start there. */
static bool open_choices(const Question *question, Workload *workload, const Comparison *ideal,
                         const Present *known, Answer *answer) {
    Candidates *choices = &answer->choices;
    bool seeks_target = question_seeks_target(question) && ideal->target.candidate;
    uint64_t near = seeks_target ? ideal->target.capacity : ideal->plateau.capacity;
    if (!(question->server ? list_server_choices(question, workload, answer)
                           : list_ideal_choices(question, workload, ideal, answer)) ||
        !find_present(question, workload, known, near, answer))
        return false;
    for (size_t i = 0; i < choices->count && job_ok(workload->job); i++)
        choices->each[i] = candidate_in_fleet(question, workload->trace, choices->each[i], false);
    if (!job_ok(workload->job))
        return false;
    Candidate *present = answer->now.model.candidate;
    for (size_t i = 0; i < choices->count; i++)
        choices->each[i] =
            present && present->cold == choices->each[i]
                ? present
                : candidate_running(workload->job, choices->each[i], answer->now.history);
    uint64_t capacities[] = {answer->ample, grid_round_from(answer->grid, near)};
    Candidates simplest = candidates_of(choices->each[0]);
    return job_ok(workload->job) &&
           replay_all(workload, &simplest, capacities, question->kind == QUESTION_CAPACITY ? 1 : 2);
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
    answer->simplest = (Found){answer->choices.each[0], capacity.amount};
    return search_best(workload, &answer->choices, capacity.amount, &answer->chosen);
}

/* Nobody chooses the size of a CDN. */
static bool answer_review(const Question *question, Workload *workload, Answer *answer) {
    bool is_cdn = workload->trace->reading.is_cdn && !question->server && !question->current;
    if (!is_cdn &&
        !present_review(workload, &answer->now, &answer->choices, answer->grid, &answer->chosen))
        return false;
    answer->simplest = (Found){answer->choices.each[0], answer->chosen.capacity};
    if (!answer->chosen.candidate)
        answer->kind = ANSWER_NO_SIZE;
    return !answer->chosen.candidate || replay_one(workload, answer->simplest.candidate,
                                                   answer->simplest.capacity, &(Totals){0});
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
    if (question->kind == QUESTION_REVIEW)
        return answer_review(question, workload, answer);
    if (hits > answer->max_hits && question_seeks_target(question)) {
        answer->kind = ANSWER_OUT_OF_REACH;
        answer->chosen = answer->simplest = ideal->plateau;
        return is_compared(answer, ideal) ||
               search_simplest(workload, plateau_hits(answer->max_hits), answer);
    }
    return question->kind == QUESTION_COST ? answer_cost(question, workload, ideal, hits, answer)
                                           : answer_target(workload, ideal, hits, answer);
}

/* A server's model is slow, so its curve is drawn only near the answer and the present size. */
static Ladder server_ladder(const Workload *workload, const Answer *answer) {
    uint64_t chosen = min_u64(answer->chosen.capacity, server_peak(answer));
    uint64_t now = answer->now.model.candidate
                       ? min_u64(answer->now.model.capacity, server_peak(answer))
                       : chosen;
    return ladder_between(workload, answer->grid, min_u64(chosen, now) / 8,
                          min_u64(2 * max_u64(chosen, now), CAPACITY_MAX));
}

/* The replays from empty are the slow ones, so they share the threads in one sweep. */
static bool replay_chosen(Workload *workload, const Answer *answer) {
    const Ladder *ladder = &answer->ladder;
    uint64_t capacities[RUNGS_MAX + 1] = {answer->chosen.capacity};
    size_t count = 1;
    for (size_t i = 0; i < ladder->count; i++)
        if (ladder->rungs[i] != capacities[0])
            capacities[count++] = ladder->rungs[i];
    const Candidates running = candidates_of(answer->chosen.candidate);
    const Candidates cold = candidates_of(answer->chosen.candidate->cold);
    return replay_all(workload, &cold, capacities, count) &&
           replay_all(workload, &running, ladder->rungs, ladder->count);
}

bool answer_find_present(const Question *question, Workload *workload, const Comparison *ideal,
                         Present *present) {
    Answer answer = {.server = question_for_server(question)};
    const bool is_found = open_choices(question, workload, ideal, NULL, &answer);
    *present = answer.now;
    return is_found;
}

bool answer_find(const Question *question, Workload *workload, const Comparison *ideal,
                 const Present *known, Answer *answer) {
    *answer = (Answer){.server = question_for_server(question)};
    if (!open_choices(question, workload, ideal, known, answer))
        return false;
    answer->max_hits = candidate_hits(answer->choices.each[0], answer->ample);
    if (!choose(question, workload, ideal, answer) || !answer->chosen.candidate)
        return job_ok(workload->job);
    answer->ladder = question->server ? server_ladder(workload, answer) : ideal->ladder;
    return replay_chosen(workload, answer);
}

/* The range allows for what the cache held when the log began, for a sample's error, for a server
 * being modelled, for keys that may have been there unseen, and for how far the model is from the
 * log's own hit rate. That last moves the end that lies towards the log's rate, and both ends if
 * the model fails its check. */
Range answer_range(const Workload *workload, const Answer *answer, Found cache) {
    const double server_model_error = 0.005; /* as docs/accuracy.md gives it */
    const Totals *totals = candidate_totals(cache.candidate, cache.capacity);
    bool is_running = cache.candidate->history;
    double reads = (double)workload->counted;
    double error = answer->now.model_error;
    double margin = totals->hit_rate_error +
                    (cache.candidate->cache.policy->is_server ? server_model_error : 0);
    double low = (double)(is_running ? totals->hits_low : totals->hits) / reads - margin;
    double high = (double)(is_running ? totals->hits_high : totals->hits) / reads + margin;
    if (is_running && workload->trace->key_families)
        high +=
            (double)trace_scale_up(workload->trace, workload->trace->key_families->doubtful_reads) /
            reads;
    bool fails_check = fabs(error) > MODEL_ERROR_MAX;
    low -= error > 0 || fails_check ? fabs(error) : 0;
    high += error < 0 || fails_check ? fabs(error) : 0;
    return (Range){fmax(low, 0), fmin(high, 1)};
}

json_t *error_value(const Workload *workload, Found cache) {
    if (!workload->trace->sample && cache.candidate->cache.policy->is_server)
        return json_null();
    return json_real(
        round_half_even(candidate_totals(cache.candidate, cache.capacity)->hit_rate_error, 6));
}
