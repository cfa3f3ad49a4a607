/* Whether a Bloom filter of the keys that exist would pay, in front of an LRU cache. */
#include "advice/finding.h"
#include "bloom/sizing.h"
#include "cache/pipeline.h"

#define FALSE_POSITIVE_RATE 0.01

/* The cache is sized for the target or, if that is out of reach, for the plateau. */
static bool measure(Study *study) {
    const Workload *workload = study->workload;
    const Comparison *comparison = &study->entries;
    Trace *members = study->input->members;
    Job *job = workload->job;
    if (!members)
        return true;
    if (members->keys.count == 0)
        return job_fail(job, "the members have no keys, so no filter can be sized");
    if (workload->trace->sample)
        return study_warn(study,
                          json_string("A Bloom filter of the members was not tried, as that needs "
                                      "every request. Try it on a shorter log, without a sample."));
    Found cache = comparison->target.candidate ? comparison->target : comparison->plateau;
    Setup lru = setup_of(comparison->policies.each[0]->cache, (Capacity){cache.capacity});
    BloomShape shape;
    PipelineCalls calls;
    if (!bloom_size_to_meet(job, members->keys.count, FALSE_POSITIVE_RATE, &shape) ||
        !pipeline_simulate(job, members, workload->trace, shape, lru, &calls))
        return false;
    if (calls.with_filter == calls.false_positive)
        study_warn(study, json_string("No requested key is a member. Check that both spell "
                                      "their keys alike."));
    int64_t saved = (int64_t)calls.cache_only - (int64_t)calls.with_filter;
    return study_put(study, "bloom",
                     object_value((Field[]){
                         {"members", count_value(members->keys.count)},
                         {"target_fpr", json_real(FALSE_POSITIVE_RATE)},
                         {"scheme", json_string(bloom_scheme_names[shape.scheme])},
                         {"m", count_value(shape.m)},
                         {"k", count_value(shape.k)},
                         {"bytes", count_value(bloom_bits_size(shape))},
                         {"cache_entries", count_value(cache.capacity)},
                         {"db_calls_lru_only", count_value(calls.cache_only)},
                         {"db_calls_with_bloom", count_value(calls.with_filter)},
                         {"db_calls_saved", json_integer(saved)},
                         {"pays", json_boolean(20 * saved >= (int64_t)calls.cache_only)},
                         {0},
                     }));
}

static void say_bloom(View advice, Buffer *text) {
    if (!view_has(advice, "bloom"))
        return;
    View bloom = view_object(advice, "bloom");
    uint64_t calls = view_count(bloom, "db_calls_lru_only");
    uint64_t entries = view_count(bloom, "cache_entries");
    bool saves = view_count(bloom, "db_calls_with_bloom") < calls;
    buffer_printf(next_sentence(text),
                  "A filter of the members %s: for %s it saves %s of the %s made with %s%s.",
                  view_flag(bloom, "pays") ? "pays" : "does not pay",
                  show_counted(view_count(bloom, "bytes"), "byte", "bytes").text,
                  saves ? show_count(view_count(bloom, "db_calls_saved")).text : "none",
                  show_counted(calls, "database call", "database calls").text,
                  entries > 0 ? "an LRU cache of " : "no cache",
                  entries > 0 ? show_capacity(entries, false).text : "");
}

const Finding bloom_finding = {
    {"bloom"}, measure, say_bloom, "Bloom", .heading = "A Bloom filter in front"};
