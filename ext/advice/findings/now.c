/* What the cache does today, and the model's check of itself against that. */
#include "advice/findings/outcomes.h"
#include "base/memory.h"

/* By the statuses. A sample seldom has the busiest keys, so it does not tell. */
static json_t *byte_hit_rate_value(const Workload *workload) {
    const Trace *trace = workload->trace;
    if (!trace->observed || !has_statuses(trace) || !workload->has_sizes || trace->sample ||
        (trace_census(trace) && trace_census(trace)->has_made_up_reads))
        return json_null();
    double bytes = 0, hit_bytes = 0;
    for (uint32_t i = 0; i < trace->count; i++) {
        Op op = trace_op_at(trace, i);
        bytes += op == OP_GET || op == OP_PASS ? (double)trace->sizes[i] : 0;
        hit_bytes += cache_status_is_hit(trace_status_at(trace, i)) ? (double)trace->sizes[i] : 0;
    }
    return bytes > 0 ? share_value(fmin(hit_bytes / bytes, 1)) : json_null();
}

static json_t *now_value(const Study *study) {
    static const char *const bases[] = {NULL, "given", "estimated", "at_least"};
    const Workload *workload = study->workload;
    const Current *current = study->question->current;
    const Present *now = &study->answer.now;
    const Candidate *cache = now->model.candidate;
    uint64_t reads = has_statuses(workload->trace) ? count_reads(workload->trace) : 0;
    bool has_size = cache && now->model.capacity < CAPACITY_MAX;
    return object_value((Field[]){
        {"hit_rate", rate_value(workload->trace->reading.tally.server_hits, reads)},
        {"byte_hit_rate", byte_hit_rate_value(workload)},
        {"capacity", has_size ? count_value(now->model.capacity) : json_null()},
        {"capacity_basis", text_value(study->job, bases[now->basis])},
        {"settings", current && current->settings ? json_incref(current->settings) : json_null()},
        {"cache", cache ? json_incref(cache->json) : json_null()},
        {"model_hit_rate",
         cache ? rate_value(candidate_hits(cache, now->model.capacity), workload->counted)
               : json_null()},
        {0},
    });
}

/* Names the families in which the model's hits are furthest from the log's. */
static void blame_families(const Study *study, Buffer *text) {
    enum { NAMED_MAX = 3 };
    const Rules *rules = study->workload->trace->rules;
    RowOutcomes replay;
    uint64_t *hits = outcomes_replay(study->workload, study->answer.now.model, &replay)
                         ? outcomes_hits_by_family(&replay)
                         : NULL;
    double largest = 0;
    for (size_t named = 0; hits && named < NAMED_MAX; named++) {
        size_t worst = 0;
        double gap = 0;
        for (size_t i = 0; i < rules->family_count; i++) {
            const double own = fabs((double)hits[i] - (double)rules->families[i].hits);
            worst = own > gap ? i : worst;
            gap = fmax(own, gap);
        }
        largest = fmax(largest, gap);
        if (gap <= largest / 4)
            break;
        const Family *family = &rules->families[worst];
        const json_t *name = document_keep(study->job, family_name_value(study, family));
        buffer_printf(text, " For %s it gives %s, not %s.",
                      quote(name ? json_string_value(name) : "").text,
                      show_percent((double)hits[worst] / (double)family->reads).text,
                      show_percent((double)family->hits / (double)family->reads).text);
        hits[worst] = family->hits;
    }
    memory_free(study->job, hits);
    memory_free(study->job, replay.outcomes);
}

/* It goes before any other warning. */
static bool warn_of_model(const Study *study) {
    double error = study->answer.now.model_error;
    double observed = (double)study->workload->trace->reading.tally.server_hits /
                      (double)study->workload->counted;
    Buffer text = {.job = study->job};
    buffer_printf(
        &text,
        "The model is %s off: it gives %s for the cache that runs now, where the log shows %s.",
        show_points(fabs(error)).text, show_percent(observed + error).text,
        show_percent(observed).text);
    if (study->workload->trace->rules)
        blame_families(study, &text);
    buffer_append_text(&text, " The range of the advised hit rate is wider by as much.");
    return json_array_insert_new(json_object_get(study->json, "warnings"), 0,
                                 document_string(study->job, buffer_bytes(&text))) == 0 ||
           job_out_of_memory(study->job);
}

static bool measure(Study *study) {
    const Trace *trace = study->workload->trace;
    const Tally *tally = &trace->reading.tally;
    if (has_statuses(trace))
        study_put(study, "observed",
                  object_value((Field[]){
                      {"reads", count_value(tally->server_lookups)},
                      {"hits", count_value(tally->server_hits)},
                      {"hit_rate", rate_value(tally->server_hits, tally->server_lookups)},
                      {0},
                  }));
    if (has_statuses(trace) || study->question->current)
        study_put(study, "now", now_value(study));
    return job_ok(study->job) &&
           (fabs(study->answer.now.model_error) <= MODEL_ERROR_MAX || warn_of_model(study));
}

static void say_size(View advice, View now, Buffer *text) {
    if (view_says(now, "capacity_basis", "given"))
        buffer_printf(text, " with %s",
                      view_has(now, "capacity") ? capacity_of(advice, now).text
                                                : "no limit on its size");
    else if (view_says(now, "capacity_basis", "estimated"))
        buffer_printf(text, ", as it would with about %s", capacity_of(advice, now).text);
    else if (view_says(now, "capacity_basis", "at_least"))
        buffer_append_text(text, ", and is not short of room");
}

static void say_now(View advice, Buffer *text) {
    if (!view_has(advice, "now"))
        return;
    View now = view_object(advice, "now");
    const char *subject =
        view_has(question_of(advice), "server") ? server_title(advice) : "The cache";
    if (view_has(now, "hit_rate"))
        buffer_printf(next_sentence(text), "%s hits %s of reads", subject,
                      show_percent(view_rate(now, "hit_rate")).text);
    else
        buffer_printf(next_sentence(text), "%s would, by the model, hit %s of reads", subject,
                      show_percent(view_rate(now, "model_hit_rate")).text);
    if (view_has(now, "byte_hit_rate"))
        buffer_printf(text, " and %s of bytes", show_percent(view_rate(now, "byte_hit_rate")).text);
    say_size(advice, now, text);
    buffer_append_byte(text, '.');
}

static void draw(View advice, Buffer *html) {
    buffer_append_text(html, view_has(advice, "now") ? "<h3>Now</h3>\n" : "");
    html_words(html, advice, "p class=\"now\"", say_now);
}

const Finding now_finding = {{"now", "observed"},      measure,     say_now, "Now",
                             .begins_paragraph = true, .draw = draw};
