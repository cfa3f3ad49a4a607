#include "advice/advice.h"

#include "advice/fields.h"
#include "advice/findings/bloom.h"
#include "advice/findings/misses.h"
#include "advice/findings/reading.h"
#include "advice/findings/sample.h"
#include "advice/findings/what_if.h"
#include "advice/findings/working_set.h"
#include "advice/search/answer.h"
#include "advice/search/cost.h"
#include "advice/servers.h"
#include "trace/stats.h"

/* Every field, in order. One that nothing sets is null. */
static const char *const field_names[] = {
    "source",         "ttl_seconds", "target_hit_rate", "is_target_reachable",
    "workload",       "entries",     "bytes",           "bloom",
    "warnings",       "version",     "question",        "reading",
    "recommendation", "fallback",    "shortfall",       "choices",
    "baseline",       "cost",        "curve",           "misses",
    "what_if",        "growth",      "observed"};

static json_t *start_advice(Job *job, const Question *question, const char *source) {
    json_t *advice = document_keep(job, json_object());
    for (size_t i = 0; i < COUNT_OF(field_names); i++)
        field_put(job, advice, field_names[i], json_null());
    field_put(job, advice, "source", text_value(job, source));
    field_put(job, advice, "ttl_seconds", seconds_value(question->ttl));
    field_put(job, advice, "target_hit_rate", json_real(question->target));
    field_put(job, advice, "warnings", json_array());
    field_put(job, advice, "what_if", json_array());
    field_put(job, advice, "version", json_string(LRUBLOOM_VERSION));
    return advice;
}

static json_t *question_value(const Question *question, const Workload *workload, bool in_bytes) {
    static const char *const kinds[] = {"target", "capacity", "cost"};
    return object_value((Field[]){
        {"kind", json_string(kinds[question->kind])},
        {"has_target", json_boolean(question->has_target)},
        {"server", text_value(workload->job, question->server ? question->server->name : NULL)},
        {"unit", json_string(in_bytes ? "bytes" : "entries")},
        {"warmup", count_value(workload->warmup)},
        {0},
    });
}

/* Compares the ten busiest keys with the average key. */
static const char *judge_skew(const TraceStats *stats) {
    if (stats->distinct_keys <= 10)
        return NULL;
    double share = (double)stats->top10_accesses / (double)stats->accesses;
    double ratio = share * (double)stats->distinct_keys / 10;
    if (ratio >= 100 || (ratio >= 2 && share >= 0.5))
        return "strong";
    return ratio >= 10 || (ratio >= 2 && share >= 0.2) ? "moderate" : "slight";
}

static json_t *workload_value(const Workload *workload, uint64_t max_hits) {
    bool is_whole = !workload->trace->sample; /* a sample seldom has the busiest keys */
    TraceStats stats;
    if (!trace_measure(workload->job, workload->trace, &stats))
        return NULL;
    return object_value((Field[]){
        {"accesses", count_value(stats.accesses)},
        {"distinct_keys", count_value(stats.distinct_keys)},
        {"distinct_bytes", workload->has_sizes ? json_integer(stats.distinct_bytes) : json_null()},
        {"one_hit_keys", count_value(stats.one_hit_keys)},
        {"top10_share", is_whole ? rate_value(stats.top10_accesses, stats.accesses) : json_null()},
        {"skew", text_value(workload->job, is_whole ? judge_skew(&stats) : NULL)},
        {"max_hits", count_value(max_hits)},
        {"max_hit_rate", rate_value(max_hits, workload->counted)},
        {0},
    });
}

/* Under a TTL the working set is the keys of the last TTL, since the others take no room. */
static json_t *growth_value(const Question *question, const Workload *workload) {
    WorkingSet keys;
    if (!working_set_measure(workload->job, workload->trace,
                             longest_ttl(workload->trace, question->ttl), false, &keys))
        return NULL;
    uint64_t added = keys.last - min_u64(keys.last, keys.most_early);
    return object_value((Field[]){
        {"keys_before", count_value(keys.most_early)},
        {"keys_at_end", count_value(keys.last)},
        {"is_growing", json_boolean(added > 0 && 50 * added >= keys.most_early)},
        {0},
    });
}

/* Sets the fields about ideal caches, and gives the comparison in the answer's unit. */
static bool compare(const Question *question, Workload *workload, Trace *members, bool in_bytes,
                    json_t *advice, Comparison *chosen) {
    Job *job = workload->job;
    Comparison bytes;
    if (!comparison_make(question, workload, false, chosen) ||
        !field_put(job, advice, "workload", workload_value(workload, chosen->max_hits)) ||
        !field_put(job, advice, "entries", comparison_value(workload, chosen)) ||
        (members && !members_write(workload, members, chosen, advice)))
        return false;
    if (!workload->has_sizes)
        return true;
    if (!comparison_make(question, workload, true, &bytes))
        return false;
    if (in_bytes)
        *chosen = bytes;
    return field_put(job, advice, "bytes", comparison_value(workload, &bytes));
}

static bool explain(const Question *question, Workload *workload, const Answer *answer,
                    json_t *advice) {
    Job *job = workload->job;
    bool is_reachable = hits_for_rate(workload->counted, question->target) <= answer->max_hits;
    return field_put(job, advice, "is_target_reachable", json_boolean(is_reachable)) &&
           (is_reachable ||
            field_put(job, advice, "shortfall", shortfall_value(question, workload, answer))) &&
           field_put(job, advice, "growth", growth_value(question, workload)) &&
           (!answer_names_a_cache(answer) ||
            (field_put(job, advice, "misses", misses_value(question, workload, answer->chosen)) &&
             what_if_list(question, workload, answer->chosen, json_object_get(advice, "what_if"))));
}

json_t *advise(Job *job, const Question *asked, Evidence evidence) {
    Question question = *asked;
    Workload workload;
    if (!reading_check(job, &question, evidence.trace, &workload) ||
        (question.has_prices && !prices_fit(&workload, &question.prices)))
        return NULL;
    bool in_bytes =
        question.kind == QUESTION_CAPACITY ? question.capacity.in_bytes : workload.has_sizes;
    json_t *advice = start_advice(job, &question, evidence.source);
    Comparison ideal;
    Answer answer;
    bool ok = job_ok(job) && reading_write(&question, &workload, evidence.samples_to_fit, advice) &&
              field_put(job, advice, "question", question_value(&question, &workload, in_bytes)) &&
              compare(&question, &workload, evidence.members, in_bytes, advice, &ideal) &&
              answer_find(&question, &workload, &ideal, &answer) &&
              intervals_find(&question, &workload, &answer, advice) &&
              answer_write(&question, &workload, &answer, advice) &&
              explain(&question, &workload, &answer, advice);
    return ok && job_ok(job) ? advice : NULL;
}
