/* Why believe the advice: what the log shows, and each thing that is taken on trust. */
#include "advice/finding.h"

/* A range wider than this is explained. */
#define WIDE_RANGE 0.05

/* The web server whose log this is, or is likely to be. NULL for any other source. */
static const Server *web_server(const Study *study) {
    const Reading *reading = &study->workload->trace->reading;
    const Server *server = study->question->server;
    if (!server && reading->is_log)
        server = server_of_format(reading->format);
    return server && server->is_web ? server : NULL;
}

static Shown condition_of(const Study *study) {
    const Question *question = study->question;
    if (study->workload->trace->key_families)
        return shown_of("the log shows all the keys that matter");
    if (!web_server(study))
        return shown_of("every key may be cached");
    const char *subject = question->server ? question->server->title : "a cache";
    if (question->ttl != NO_TTL)
        return shown_of("%s may keep every answer for %s", subject,
                        duration_format(question->ttl).text);
    return shown_of("%s may keep every answer%s", subject,
                    question->current || study->workload->trace->ttls ? "" : " for ever");
}

static void assume(const Study *study, const char *sentence) {
    list_add(study->job, json_object_get(study->json, "assumes"), json_string(sentence));
}

static void assume_sizes(const Study *study) {
    const Trace *trace = study->workload->trace;
    if (!trace->rules || trace->rules->partial_count == 0)
        return;
    const double factor = study->answer.now.partial_factor;
    Shown size = factor > 1 ? shown_of("%.1f times as large, which explains its hits", factor)
                            : shown_of("no larger");
    list_add(study->job, json_object_get(study->json, "assumes"),
             json_sprintf("The log has only ranges of %s, taken to be %s. Logging the origin's "
                          "Content-Length would settle it.",
                          show_counted(trace_scale_up(trace, trace->rules->partial_count), "object",
                                       "objects")
                              .text,
                          size.text));
}

static void assume_keyspace(const Study *study) {
    const Trace *trace = study->workload->trace;
    const Capture *census = trace_census(trace);
    const Found subject = study_subject(study);
    if (!census)
        assume(study, "The server holds little that the log does not show. A capture would settle "
                      "it: give the server's URL in place of the log.");
    else if (capture_is_full(census) && (double)subject.capacity > census->capacity)
        assume(study, "More room gains what the last doubling did, as the keys that were evicted "
                      "cannot be seen. Capture again after the change.");
    if (census)
        assume(study, "These seconds are typical. Capture the busiest hour, and any nightly job.");
    if (trace->key_families->doubtful_reads > study->workload->counted / 200)
        assume(study, "Keys that are read and never written do not exist. The range also allows "
                      "that they do.");
}

/* How keys lie in memory differs by up to a third between versions. */
static void assume_version(const Study *study) {
    const Server *server = study->question->server;
    if (server && server->default_version &&
        !json_object_get(study->answer.choices.each[0]->json, "version"))
        list_add(study->job, json_object_get(study->json, "assumes"),
                 json_sprintf("It is %s %s. If not, give %s.", server->title,
                              server->default_version,
                              option_name(study->job, "server_version").text));
}

static void assume_scenario(const Study *study) {
    const Question *question = study->question;
    const Trace *trace = study->workload->trace;
    if (question->traffic != 1)
        list_add(
            study->job, json_object_get(study->json, "assumes"),
            json_sprintf("At %s times the traffic, visitors ask for the same objects in the same "
                         "proportions, only faster. New visitors with other tastes would hit less.",
                         number_format(question->traffic).text));
    if (question->nodes > 1 && trace->rules && has_statuses(trace) && !trace->rules->has_edges)
        assume(study,
               "The log does not show its nodes, so a miss at a second node may be taken for "
               "an answer that is not kept. Give a file for each node, or log $hostname.");
}

static void list_assumptions(const Study *study, EvidenceLevel level) {
    const Answer *answer = &study->answer;
    if (level == EVIDENCE_NONE && !study->input->source && web_server(study))
        assume(study,
               "A packed trace has no cache statuses. If the log has, advise on the log itself.");
    if (answer->now.basis == SIZE_ESTIMATED && answer->kind != ANSWER_NO_SIZE)
        assume(
            study,
            job_remedy(
                study->job,
                "The present size is fitted to the statuses. Give current to check the model.",
                "The present size is fitted to the statuses. Give --current to check the model."));
    const Current *current = study->question->current;
    if (current && json_array_extend(json_object_get(study->json, "assumes"), current->notes) != 0)
        job_out_of_memory(study->job);
    assume_sizes(study);
    assume_version(study);
    assume_scenario(study);
    Found subject = study_subject(study);
    const Totals *totals = subject.candidate && subject.candidate->history
                               ? candidate_totals(subject.candidate, subject.capacity)
                               : NULL;
    if (totals && level != EVIDENCE_CENSUS &&
        (double)(totals->hits_high - totals->hits_low) >
            WIDE_RANGE * (double)study->workload->counted)
        assume(study, "The log is too short to show what a cache of this size would already hold. "
                      "A longer one would narrow the range.");
    if (study->workload->trace->key_families)
        assume_keyspace(study);
    else if (level == EVIDENCE_STATUS)
        assume(study, "What may be kept, and for how long, is learned from the statuses. Logging "
                      "the origin's headers would settle it.");
    else if (level == EVIDENCE_NONE && web_server(study))
        assume(study, "The origin's Cache-Control and Set-Cookie headers forbid nothing. Logging "
                      "them, and the cache status, would settle it.");
    else if (level == EVIDENCE_NONE)
        assume(study, "Every key may be evicted and loaded again. Keep queues, locks and sessions "
                      "out of such a cache.");
}

static bool measure(Study *study) {
    EvidenceLevel level = trace_evidence_level(study->workload->trace);
    const Server *server = web_server(study);
    json_t *lines = json_array();
    bool needs_logging =
        server && level != EVIDENCE_HEADERS && !study->workload->trace->reading.is_cdn;
    for (size_t i = 0; needs_logging && server->logging_lines[i]; i++)
        list_add(study->job, lines, json_string(server->logging_lines[i]));
    if (study_put(study, "logging_settings", lines) &&
        study_put(study, "evidence", json_string(evidence_level_names[level])) &&
        (level != EVIDENCE_NONE ||
         study_put(study, "condition", json_string(condition_of(study).text))) &&
        study_put(study, "assumes", json_array()))
        list_assumptions(study, level);
    return job_ok(study->job);
}

static void say_check(View advice, Buffer *text) {
    View now = view_has(advice, "now") ? view_object(advice, "now") : (View){advice.job};
    if (is_running(advice) && view_has(now, "hit_rate") &&
        !view_says(now, "capacity_basis", "estimated"))
        buffer_printf(next_sentence(text),
                      "For the cache that runs now the model gives %s, and the %s shows %s.",
                      show_percent(view_rate(now, "model_hit_rate")).text,
                      view_says(advice, "evidence", "census") ? "server" : "log",
                      show_percent(view_rate(now, "hit_rate")).text);
}

static void say_basis(View advice, Buffer *text) {
    if (view_says(advice, "evidence", "headers"))
        buffer_append_text(next_sentence(text),
                           "The origin's headers, as logged, say what may be kept.");
    else if (view_says(advice, "evidence", "census"))
        buffer_append_text(next_sentence(text), "The server's own census of its keys.");
    else if (view_says(advice, "evidence", "status"))
        buffer_append_text(next_sentence(text), "The log's own cache statuses.");
    else if (view_has(advice, "evidence"))
        buffer_append_text(next_sentence(text), "The requests alone, with no cache status.");
    say_check(advice, text);
}

static void say_logging(View advice, Buffer *text) {
    say_each(advice, "logging_settings", "\t", text);
}

/* To keep the screen short, it has the lines that would give evidence only where there is none. */
static void say_evidence(View advice, Buffer *text) {
    say_basis(advice, text);
    say_each(advice, "assumes", "Assumed: ", text);
    if (view_says(advice, "evidence", "none"))
        say_logging(advice, text);
}

static void draw(View advice, Buffer *html) {
    if (!view_has(advice, "evidence"))
        return;
    html_words(html, advice, "p", say_basis);
    View assumes = view_list(advice, "assumes");
    for (size_t i = 0; i < list_size(assumes); i++) {
        buffer_append_text(html, i == 0 ? "<p>Taken on trust:</p>\n<ul>\n<li>" : "<li>");
        html_text(html, list_text(assumes, i));
        buffer_append_text(html, i + 1 == list_size(assumes) ? "\n</ul>\n" : "\n");
    }
    html_words(html, advice, "p", say_logging);
}

const Finding evidence_finding = {{"evidence", "condition", "assumes", "logging_settings"},
                                  measure,
                                  say_evidence,
                                  "Evidence",
                                  .begins_paragraph = true,
                                  .draw = draw,
                                  .heading = "Why believe it"};
