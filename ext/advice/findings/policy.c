/* How the chosen policy compares with the others, and with ideal caches in each unit. */
#include "advice/finding.h"
#include "advice/search/cost.h"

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

static json_t *comparison_value(const Workload *workload, const Comparison *comparison) {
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

static bool measure(Study *study) {
    const Workload *workload = study->workload;
    const Answer *answer = &study->answer;
    json_t *labels = json_array();
    for (size_t i = 0; i < answer->choices.count; i++)
        list_add(study->job, labels, json_string(answer->choices.each[i]->label));
    return study_put(study, "choices", labels) &&
           study_put(study, "baseline", baseline_value(study->question, workload, answer)) &&
           study_put(study, "entries", comparison_value(workload, &study->entries)) &&
           (!workload->has_sizes ||
            study_put(study, "bytes", comparison_value(workload, &study->bytes)));
}

static void say_baseline(View advice, View answer, Buffer *text) {
    View baseline = view_object(advice, "baseline");
    buffer_printf(next_sentence(text), "%s does better than %s, which ",
                  view_text(answer, "choice"), view_text(baseline, "choice"));
    if (is_asked(advice, "capacity") || is_asked(advice, "review"))
        buffer_printf(text, "would hit %s.", hit_rate_of(advice, baseline, "hit_rate").text);
    else if (is_asked(advice, "cost"))
        buffer_printf(text, "would cost %s.", show_money(view_real(baseline, "cost")).text);
    else
        buffer_printf(text, "would need %s.", capacity_of(advice, baseline).text);
}

/* Of an ideal cache that has not been chosen among the policies. */
static void say_overall(View advice, Buffer *text) {
    bool in_bytes = view_says(question_of(advice), "unit", "bytes");
    View ideal = view_object(advice, in_bytes ? "bytes" : "entries");
    if (!view_has(ideal, "best_gain")) {
        buffer_append_text(next_sentence(text),
                           "Over the sizes tried, no policy does better than tie with lru.");
        return;
    }
    View gain = view_object(ideal, "best_gain");
    buffer_printf(next_sentence(text), "Over the sizes tried, %s has the most hits.",
                  view_text(ideal, "best_policy"));
    buffer_printf(next_sentence(text), "It gains most at %s, with %s fewer misses than lru.",
                  capacity_of(advice, gain).text,
                  show_percent(view_rate(gain, "share_saved")).text);
}

/* No rival is tried where the first choice meets the target in the least room there is. */
static void say_tie(View advice, View answer, View choices, Buffer *text) {
    if (!is_asked(advice, "target") || view_has(answer, "falls_short_at"))
        buffer_printf(next_sentence(text), "%s was tried too, and %s.",
                      list_size(choices) == 2 ? list_text(choices, 1) : "Each other policy",
                      is_sampled(advice) ? "shows no clear gain" : "is at best a tie");
}

static void say_policy(View advice, Buffer *text) {
    View answer;
    View choices = view_list(advice, "choices");
    if (!advice_answer(advice, &answer) || list_size(choices) < 2)
        return;
    if (view_has(advice, "baseline"))
        say_baseline(advice, answer, text);
    else if (view_has(advice, "recommendation"))
        say_tie(advice, answer, choices, text);
    else if (!view_has(question_of(advice), "server"))
        say_overall(advice, text);
}

const Finding policy_finding = {{"choices", "baseline", "entries", "bytes"},
                                measure,
                                say_policy,
                                "Policy",
                                .begins_paragraph = true};
