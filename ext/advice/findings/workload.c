/* The keys: how many, how skewed, and whether their number is still growing. */
#include "advice/finding.h"
#include "trace/stats.h"
#include "trace/working_set.h"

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

static bool measure(Study *study) {
    return study_put(study, "workload", workload_value(study->workload, study->entries.max_hits)) &&
           study_put(study, "growth", growth_value(study->question, study->workload));
}

static void say_workload(View advice, Buffer *text) {
    View workload = view_object(advice, "workload");
    if (view_has(advice, "evidence") && view_says(advice, "evidence", "census"))
        return; /* the families of keys say more than a few seconds' reads do */
    buffer_printf(next_sentence(text), "%s%s", is_sampled(advice) ? "About " : "",
                  show_counted(view_count(workload, "distinct_keys"), "key", "keys").text);
    if (view_has(workload, "distinct_bytes"))
        buffer_printf(text, " (%s)", show_bytes(view_count(workload, "distinct_bytes")).text);
    buffer_printf(text, " read, %s of them only once.",
                  show_count(view_count(workload, "one_hit_keys")).text);
    if (view_has(workload, "skew"))
        buffer_printf(next_sentence(text), "Skew is %s: the ten busiest draw %s of reads.",
                      view_text(workload, "skew"),
                      show_percent(view_rate(workload, "top10_share")).text);
    View growth = view_object(advice, "growth");
    if (view_flag(growth, "is_growing"))
        buffer_printf(next_sentence(text),
                      "The working set is still growing, from %s to %s keys in the log's last "
                      "tenth, so a longer log may give another answer.",
                      show_count(view_count(growth, "keys_before")).text,
                      show_count(view_count(growth, "keys_at_end")).text);
}

const Finding workload_finding = {
    {"workload", "growth"}, measure, say_workload, "Workload", .is_background = true};
