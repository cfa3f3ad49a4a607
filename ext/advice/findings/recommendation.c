/* The cache to run, its settings, and the hit rate to expect of it. */
#include "advice/findings/outcomes.h"

static void write_settings(const ServerQuestion *asked, Found chosen, json_t *settings,
                           json_t *notes) {
    const Server *server = asked->server;
    uint64_t peak = candidate_totals(chosen.candidate, chosen.capacity)->peak_bytes;
    if (server->write_settings(asked, chosen.candidate->json, chosen.capacity, settings, notes) &&
        peak > chosen.capacity + chosen.capacity / 10)
        server_add_line(asked->job, notes, "%s %s.", server->peak_words,
                        size_format(peak, 1024).text);
}

static json_t *chosen_value(const Question *question, const Workload *workload,
                            const Answer *answer) {
    Found chosen = answer->chosen;
    const Candidate *cache = chosen.candidate;
    const Totals *totals = candidate_totals(cache, chosen.capacity);
    uint64_t bytes = totals->has_bytes ? totals->bytes : 0;
    json_t *settings = json_array();
    json_t *notes = json_array();
    if (question->server)
        write_settings(&answer->server, chosen, settings, notes);
    return object_value((Field[]){
        {"cache", json_incref(cache->json)},
        {"capacity", count_value(chosen.capacity)},
        {"unit", json_string(cache->in_bytes ? "bytes" : "entries")},
        {"hit_rate", rate_value(totals->hits, totals->accesses)},
        {"warm_hit_rate", rate_value(totals->late_hits, totals->late_accesses)},
        {"byte_hit_rate", rate_value(bytes - totals->missed_bytes, bytes)},
        {"settings", settings},
        {"notes", notes},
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

static json_t *question_value(const Study *study) {
    static const char *const kinds[] = {"target", "capacity", "cost"};
    const Question *question = study->question;
    const Server *server = question->server;
    return object_value((Field[]){
        {"kind", json_string(kinds[question->kind])},
        {"has_target", json_boolean(question->has_target)},
        {"server", text_value(study->job, server ? server->policy.name : NULL)},
        {"server_title", text_value(study->job, server ? server->title : NULL)},
        {"unit", json_string(study->answer.choices.each[0]->in_bytes ? "bytes" : "entries")},
        {"warmup", count_value(study->workload->warmup)},
        {0},
    });
}

static bool measure(Study *study) {
    const Question *question = study->question;
    const Answer *answer = &study->answer;
    return study_put(study, "question", question_value(study)) &&
           study_put(study, "ttl_seconds", seconds_value(question->ttl)) &&
           study_put(study, "target_hit_rate", json_real(question->target)) &&
           (!answer_names_a_cache(answer) ||
            study_put(study, answer->kind == ANSWER_FOUND ? "recommendation" : "fallback",
                      chosen_value(question, study->workload, answer)));
}

static void say_no_cache(View advice, Buffer *text) {
    buffer_append_text(next_sentence(text), view_has(advice, "cost")
                                                ? "At these prices no cache was found to pay."
                                                : "No cache has a single hit on this log.");
}

static void say_answer(View advice, Buffer *text) {
    View answer;
    if (!advice_answer(advice, &answer)) {
        say_no_cache(advice, text);
        return;
    }
    next_sentence(text);
    if (!view_has(advice, "recommendation"))
        buffer_append_text(text, "For nearly every possible hit,");
    else if (is_asked(advice, "capacity"))
        buffer_append_text(text, "At the size you gave,");
    else if (is_asked(advice, "target"))
        buffer_printf(text, "For a hit rate of %s,", target_of(advice).text);
    else if (view_flag(question_of(advice), "has_target"))
        buffer_printf(text, "For %s or more at the lowest cost found,", target_of(advice).text);
    else
        buffer_append_text(text, "For the lowest cost found,");
    bool has_server = view_has(question_of(advice), "server");
    buffer_printf(text, " run %s with %s",
                  has_server ? server_title(advice) : view_text(answer, "choice"),
                  capacity_of(advice, answer).text);
    if (view_has(advice, "ttl_seconds"))
        buffer_printf(text, " and a TTL of %s",
                      duration_format(view_real(advice, "ttl_seconds")).text);
    buffer_append_byte(text, '.');
}

static void say_expectation(View advice, Buffer *text) {
    View answer;
    if (!advice_answer(advice, &answer))
        return;
    uint64_t warmup = view_count(question_of(advice), "warmup");
    buffer_printf(next_sentence(text), "Expect %s%s ", hit_rate_of(advice, answer, "hit_rate").text,
                  interval_of(advice, answer).text);
    if (warmup > 0)
        buffer_printf(text, "after a warm-up of %s", show_counted(warmup, "read", "reads").text);
    else
        buffer_append_text(text, "over the log");
    bool has_bytes = view_has(answer, "byte_hit_rate");
    buffer_printf(text, "%s %s%s once warm", has_bytes ? "," : " and", about(advice),
                  hit_rate_of(advice, answer, "warm_hit_rate").text);
    if (has_bytes)
        buffer_printf(text, ", and %s%s of the bytes", about(advice),
                      show_percent(view_rate(answer, "byte_hit_rate")).text);
    buffer_append_byte(text, '.');
    if (is_asked(advice, "capacity") && view_flag(question_of(advice), "has_target"))
        buffer_printf(next_sentence(text), "That %s%s the target of %s.",
                      is_sampled(advice) ? "estimate " : "",
                      view_rate(answer, "hit_rate") >= view_rate(advice, "target_hit_rate")
                          ? "meets"
                          : "falls short of",
                      target_of(advice).text);
}

static void say_safe_capacity(View advice, View answer, Buffer *text) {
    if (view_has(answer, "safe_capacity") &&
        view_count(answer, "safe_capacity") > view_count(answer, "capacity"))
        buffer_printf(
            next_sentence(text), "To reach %s even at the interval's low end, use %s.",
            target_of(advice).text,
            show_capacity(view_count(answer, "safe_capacity"), view_says(answer, "unit", "bytes"))
                .text);
}

static void suggest_server(View advice, Buffer *text) {
    View reading = view_object(advice, "reading");
    if (is_in_bytes(advice))
        buffer_append_text(next_sentence(text),
                           "The size counts the objects alone; a real server needs more.");
    if (view_has(reading, "likely_server"))
        buffer_printf(next_sentence(text), "For a server's own settings, add --server %s.",
                      view_text(reading, "likely_server"));
}

static void explain_no_hits(View advice, Buffer *text) {
    if (view_has(advice, "cost"))
        return;
    View shares = view_object(view_object(advice, "shortfall"), "share_by_cause");
    if (view_rate(shares, "first") == 1) {
        buffer_append_text(next_sentence(text), "Every read is its key's first.");
        return;
    }
    buffer_append_text(next_sentence(text), "Even with room for every key, each read misses: ");
    say_causes(shares, text);
    buffer_append_byte(text, '.');
}

static void say_usage(View advice, Buffer *text) {
    View answer;
    if (!advice_answer(advice, &answer)) {
        explain_no_hits(advice, text);
        return;
    }
    say_each(answer, "settings", "\t", text);
    say_each(answer, "notes", "", text);
    if (!view_has(question_of(advice), "server"))
        suggest_server(advice, text);
    say_safe_capacity(advice, answer, text);
}

static void say_recommendation(View advice, Buffer *text) {
    say_answer(advice, text);
    say_expectation(advice, text);
    say_usage(advice, text);
}

static void put_rate_card(Buffer *html, View advice, View view, const char *name, Shown interval,
                          const char *caption) {
    if (view_has(view, name))
        buffer_printf(
            html, "<p><b>%s<small>%s</small></b> %s</p>\n",
            show_percent_beside(view_rate(view, name), view_rate(advice, "target_hit_rate")).text,
            interval.text, caption);
}

static void put_cards(Buffer *html, View advice, View answer) {
    bool has_warmup = view_count(view_object(advice, "question"), "warmup") > 0;
    Shown none = {""};
    buffer_append_text(html, "<div class=\"cards\">\n");
    put_rate_card(html, advice, answer, "hit_rate", interval_of(advice, answer),
                  has_warmup ? "hit rate after the warm-up" : "hit rate over the log");
    put_rate_card(html, advice, answer, "warm_hit_rate", none, "once warm");
    put_rate_card(html, advice, answer, "byte_hit_rate", none, "of the bytes");
    if (view_has(advice, "observed"))
        put_rate_card(html, advice, view_object(advice, "observed"), "hit_rate", none,
                      "the server had");
    buffer_append_text(html, "</div>\n");
}

static void draw(View advice, Buffer *html) {
    View answer;
    html_words(html, advice, "h1", say_answer);
    if (advice_answer(advice, &answer))
        put_cards(html, advice, answer);
    html_words(html, advice, "p class=\"note\"", say_usage);
}

const Finding recommendation_finding = {
    {"recommendation", "fallback"}, measure,     say_recommendation, "Answer",
    .begins_paragraph = true,       .draw = draw};
