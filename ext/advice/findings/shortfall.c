/* Why even unlimited room falls short of the target. */
#include "advice/findings/outcomes.h"
#include "base/memory.h"
#include "trace/working_set.h"

/* Rounded down, so that a target out of reach never seems to be met. */
static json_t *rate_below_value(uint64_t part, uint64_t whole) {
    enum { MILLION = 1000000 };
    return rate_value(part * MILLION / whole, MILLION);
}

/* A cache that was running before the trace began might have held a key at its first read, unless
 * that comes a whole TTL into the trace. A server's clock may add a second to the TTL. */
static json_t *shortfall_value(const Question *question, Workload *workload, const Answer *answer) {
    const Trace *trace = workload->trace;
    const Candidate *simplest = answer->choices.each[0];
    RowOutcomes replay;
    if (!outcomes_replay(workload, (Found){answer->choices.each[0], answer->ample}, &replay))
        return NULL;
    double horizon =
        trace->reading.first_time + longest_ttl(trace, question->ttl) + (question->server ? 1 : 0);
    OutcomeCounts all = outcomes_total(&replay);
    uint64_t cold = 0;
    for (uint32_t i = 0; i < trace->count && job_step(workload->job, i); i++)
        cold += replay.outcomes[i] == OUTCOME_FIRST && trace_time_at(trace, i) < horizon;
    memory_free(workload->job, replay.outcomes);
    const Totals *totals = candidate_totals(simplest, answer->ample);
    cold = min_u64(round_to_count(replay.weight * (double)cold), workload->counted - totals->hits);
    if (simplest->history)
        cold = totals->hits_high - totals->hits;
    bool is_short = totals->hits + cold >= hits_for_rate(workload->counted, question->target);
    return object_value((Field[]){
        {"limit", json_string(is_short ? "log" : "workload")},
        {"hit_rate", rate_below_value(totals->hits, workload->counted)},
        {"hit_rate_error", error_value(workload, (Found){answer->choices.each[0], answer->ample})},
        {"warm_hit_rate", rate_value(totals->late_hits, totals->late_accesses)},
        {"running_hit_rate", rate_below_value(totals->hits + cold, workload->counted)},
        {"share_by_cause", causes_value(workload->job, &all, workload->counted)},
        {0},
    });
}

static bool measure(Study *study) {
    const Question *question = study->question;
    bool is_reachable =
        hits_for_rate(study->workload->counted, question->target) <= study->answer.max_hits;
    return study_put(study, "is_target_reachable", json_boolean(is_reachable)) &&
           (is_reachable || study_put(study, "shortfall",
                                      shortfall_value(question, study->workload, &study->answer)));
}

static void say_limit(View advice, View shortfall, Buffer *text) {
    if (view_says(shortfall, "limit", "log") && is_running(advice)) {
        buffer_printf(next_sentence(text),
                      "That is a limit of this log, which cannot show all that a large cache would "
                      "already hold. A longer one may %s %s.",
                      view_rate(advice, "target_hit_rate") < 1 ? "reach" : "come near",
                      target_of(advice).text);
        return;
    }
    if (view_says(shortfall, "limit", "log")) {
        buffer_printf(next_sentence(text),
                      "That is a limit of this log, which starts from an empty cache. A longer one "
                      "may %s %s; its own second half has %s.",
                      view_rate(advice, "target_hit_rate") < 1 ? "reach" : "come near",
                      target_of(advice).text, hit_rate_of(advice, shortfall, "warm_hit_rate").text);
        return;
    }
    bool has_expiry = view_rate(view_object(shortfall, "share_by_cause"), "expired") > 0;
    buffer_printf(next_sentence(text),
                  "That is a limit of the workload%s, not of the log's empty start: a cache that "
                  "began warm would reach %s at most.",
                  has_expiry ? " and the TTL" : "",
                  hit_rate_of(advice, shortfall, "running_hit_rate").text);
}

static void say_shortfall(View advice, Buffer *text) {
    if (!has_target(advice) || !view_has(advice, "shortfall") || !view_has(advice, "misses"))
        return;
    View shortfall = view_object(advice, "shortfall");
    buffer_printf(
        next_sentence(text), "%s size reaches %s on this log: room for every key gives %s%s.",
        is_sampled(advice) ? "By the sample, no" : "No", target_of(advice).text,
        hit_rate_of(advice, shortfall, "hit_rate").text, interval_of(advice, shortfall).text);
    buffer_append_text(next_sentence(text), "The rest is ");
    say_causes(view_object(shortfall, "share_by_cause"), text);
    buffer_append_byte(text, '.');
    say_limit(advice, shortfall, text);
}

static void draw(View advice, Buffer *html) {
    html_words(html, advice, "p class=\"shortfall\"", say_shortfall);
}

const Finding shortfall_finding = {{"shortfall", "is_target_reachable"},
                                   measure,
                                   say_shortfall,
                                   "Limit",
                                   .begins_paragraph = true,
                                   .draw = draw};
