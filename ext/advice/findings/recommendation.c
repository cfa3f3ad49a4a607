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

static const char *action_of(const Study *study) {
    uint64_t now = study->answer.now.model.capacity, advised = study->answer.chosen.capacity;
    if (study->question->kind != QUESTION_REVIEW)
        return NULL;
    if (advised == now || study->answer.now.basis == SIZE_UNKNOWN)
        return "keep";
    return advised > now ? "grow" : "shrink";
}

/* Against the model of what runs now, so that the model's own error cancels out. */
static json_t *change_value(const Workload *workload, const Answer *answer, double traffic) {
    Found now = answer->now.model;
    if (!now.candidate)
        return json_null();
    uint64_t before = candidate_hits(now.candidate, now.capacity);
    uint64_t after = candidate_hits(answer->chosen.candidate, answer->chosen.capacity);
    double gained = (double)after - (double)before;
    double misses = (double)(workload->counted - before);
    double added = round(traffic * (double)(workload->counted - after) - misses);
    return object_value((Field[]){
        {"is_loss", json_boolean(after < hits_without_loss(workload, before))},
        {"hit_rate", share_value(gained / (double)workload->counted)},
        {"origin_requests", json_integer((json_int_t)added)},
        {"origin_share", misses > 0 ? share_value(added / misses) : json_null()},
        {0},
    });
}

static json_t *split_value(const ServerQuestion *asked, uint64_t capacity) {
    Split split;
    if (!asked->server || !asked->server->split || !asked->server->split(asked, capacity, &split))
        return json_null();
    return object_value((Field[]){
        {"cache_capacity", count_value(split.cache)},
        {"durable_capacity", count_value(split.durable)},
        {0},
    });
}

static json_t *chosen_value(const Study *study) {
    const Workload *workload = study->workload;
    const Answer *answer = &study->answer;
    Found chosen = answer->chosen;
    const Candidate *cache = chosen.candidate;
    Totals cold;
    if (!replay_one(study->workload, cache->cold, chosen.capacity, &cold))
        return NULL;
    const Totals *totals = candidate_totals(cache, chosen.capacity);
    Range range = answer_range(workload, answer, chosen);
    uint64_t bytes = totals->has_bytes ? totals->bytes : 0;
    bool is_server = study->question->server;
    json_t *settings = json_array();
    json_t *notes = json_array();
    if (is_server)
        write_settings(&answer->server, chosen, settings, notes);
    return object_value((Field[]){
        {"cache", json_incref(cache->json)},
        {"choice", json_string(cache->label)},
        {"capacity", count_value(chosen.capacity)},
        {"unit", json_string(cache->in_bytes ? "bytes" : "entries")},
        {"action", text_value(study->job, action_of(study))},
        {"hits", count_value(totals->hits)},
        {"hit_rate", rate_value(totals->hits, totals->accesses)},
        {"hit_rate_low", share_value(range.low)},
        {"hit_rate_high", share_value(range.high)},
        {"byte_hit_rate", rate_value(bytes - totals->missed_bytes, bytes)},
        {"cold_hit_rate",
         trace_census(workload->trace) ? json_null() : rate_value(cold.hits, cold.accesses)},
        {"warm_hit_rate", rate_value(cold.late_hits, cold.late_accesses)},
        {"change", change_value(workload, answer, study->question->traffic)},
        {"settings", settings},
        {"notes", notes},
        {"split", split_value(&answer->server, chosen.capacity)},
        {"falls_short_at",
         chosen.falls_short_at ? count_value(chosen.falls_short_at) : json_null()},
        {"peak_bytes", is_server ? count_value(totals->peak_bytes) : json_null()},
        {"is_exact", json_boolean(totals->is_exact)},
        {"hit_rate_error", error_value(workload, chosen)},
        {"safe_capacity", answer->safe_capacity ? count_value(answer->safe_capacity) : json_null()},
        {0},
    });
}

static json_t *question_value(const Study *study) {
    static const char *const kinds[] = {"target", "capacity", "cost", "review"};
    const Question *question = study->question;
    const Server *server = question->server;
    return object_value((Field[]){
        {"kind", json_string(kinds[question->kind])},
        {"has_target", json_boolean(question->has_target)},
        {"server", text_value(study->job, server ? server->policy.name : NULL)},
        {"server_title", text_value(study->job, server ? server->title : NULL)},
        {"unit", json_string(study->answer.choices.each[0]->in_bytes ? "bytes" : "entries")},
        {"start", json_string(question->has_warmup ? "empty" : "running")},
        {"warmup", count_value(study->workload->warmup)},
        {"traffic", json_real(question->traffic)},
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
                      chosen_value(study)));
}

static bool has_no_hits(View advice) {
    return !view_has(advice, "cost") && view_has(advice, "shortfall") &&
           view_rate(view_object(advice, "shortfall"), "hit_rate") == 0;
}

static const char *reason_for_no_cache(View advice) {
    if (view_has(advice, "cost"))
        return "At these prices no cache was found to pay.";
    if (has_no_hits(advice))
        return "No cache has a single hit on this log.";
    return view_says(view_object(advice, "now"), "capacity_basis", "given")
               ? "Keep its size: this log is too short to show how much room it needs."
               : "A CDN's size is not yours to choose, so any gain is in what it may cache.";
}

static void say_review(View advice, View answer, const char *subject, Buffer *text) {
    View now = view_object(advice, "now");
    Shown size = capacity_of(advice, answer);
    const char *roughly = view_says(now, "capacity_basis", "given") ? "" : "about ";
    if (view_says(answer, "action", "grow"))
        buffer_printf(text, "grow %s to %s.", subject, size.text);
    else if (view_says(answer, "action", "shrink"))
        buffer_printf(text, "shrink %s to %s, which loses nothing.", subject, size.text);
    else if (!*roughly || view_says(now, "capacity_basis", "estimated"))
        buffer_printf(text, "keep %s at %s%s: more room would gain little.", subject, roughly,
                      size.text);
    else
        buffer_printf(text, "keep %s at its size: %s is all that this log needs.", subject,
                      size.text);
}

static void say_choice(View advice, View answer, const char *subject, Buffer *text) {
    if (!view_has(advice, "recommendation"))
        buffer_append_text(text, "for nearly every possible hit,");
    else if (is_asked(advice, "capacity"))
        buffer_append_text(text, "at the size you gave,");
    else if (is_asked(advice, "target"))
        buffer_printf(text, "for a hit rate of %s,", target_of(advice).text);
    else if (has_target(advice))
        buffer_printf(text, "for %s or more at the lowest cost found,", target_of(advice).text);
    else
        buffer_append_text(text, "for the lowest cost found,");
    buffer_printf(text, " run %s with %s", subject ? subject : view_text(answer, "choice"),
                  capacity_of(advice, answer).text);
    /* With evidence, the TTL is only for rows that have none. A web cache's condition names it. */
    if (view_has(advice, "ttl_seconds") && !view_has(advice, "now") &&
        !(view_has(advice, "condition") && strstr(view_text(advice, "condition"), " for ")))
        buffer_printf(text, " and a TTL of %s",
                      duration_format(view_real(advice, "ttl_seconds")).text);
    buffer_append_byte(text, '.');
}

static void say_split(View split, const char *subject, Buffer *text) {
    buffer_printf(
        text,
        "split this %s in two, as no policy evicts its cache and spares its durable keys. "
        "Leave those here, with at least %s, and move the cache to a new instance of %s "
        "that may evict any key by LRU.",
        subject, show_capacity(view_count(split, "durable_capacity"), true).text,
        show_capacity(view_count(split, "cache_capacity"), true).text);
}

static void say_headline(View advice, Buffer *text) {
    View answer;
    if (!advice_answer(advice, &answer)) {
        buffer_append_text(next_sentence(text), reason_for_no_cache(advice));
        return;
    }
    size_t start = next_sentence(text)->size;
    const char *server = view_has(question_of(advice), "server") ? server_title(advice) : NULL;
    if (view_has(advice, "condition"))
        buffer_printf(text, "if %s, then ", view_text(advice, "condition"));
    if (view_has(question_of(advice), "traffic") && view_real(question_of(advice), "traffic") != 1)
        buffer_printf(text, "at %s times the traffic, ",
                      number_format(view_real(question_of(advice), "traffic")).text);
    if (server && view_has(answer, "split"))
        say_split(view_object(answer, "split"), server, text);
    else if (is_asked(advice, "review"))
        say_review(advice, answer, server ? server : "the cache", text);
    else
        say_choice(advice, answer, server, text);
    if (job_ok(text->job))
        text->data[start] -= 'a' - 'A';
}

/* The advice's `change` against what runs now, or nothing. */
static View change_of(View advice) {
    View answer;
    return advice_answer(advice, &answer) && view_has(answer, "change")
               ? view_object(answer, "change")
               : (View){advice.job};
}

static bool is_loss(View change) {
    return change.json && view_flag(change, "is_loss");
}

static void say_change(View change, Buffer *text) {
    bool loses = is_loss(change), adds = view_number(change, "origin_requests") > 0;
    buffer_printf(
        next_sentence(text), "This %s %s against now: the origin gets %s %s",
        loses ? "loses" : "gains", show_points(fmin(fabs(view_number(change, "hit_rate")), 1)).text,
        show_count((uint64_t)fmin(fabs(view_number(change, "origin_requests")), 1e18)).text,
        adds ? "more requests" : "fewer requests");
    if (view_has(change, "origin_share"))
        buffer_printf(text, " (%s%s)", adds ? "+" : "-",
                      show_percent(fmin(fabs(view_number(change, "origin_share")), 1e12)).text);
    buffer_append_text(text, " over the log.");
}

static void say_loss(View advice, Buffer *text) {
    if (is_loss(change_of(advice)))
        say_change(change_of(advice), text);
}

/* "58.2% to 61.5%", or for a replay from empty a sample's " ± 0.4%". It may be empty. */
static Shown range_of(View advice, View answer) {
    if (!is_running(advice))
        return interval_of(advice, answer);
    Shown low = show_percent(view_rate(answer, "hit_rate_low"));
    Shown high = show_percent(view_rate(answer, "hit_rate_high"));
    return strcmp(low.text, high.text) == 0 ? (Shown){""}
                                            : shown_of(" (%s to %s)", low.text, high.text);
}

static void say_rates(View advice, View answer, Buffer *text) {
    uint64_t warmup = view_count(question_of(advice), "warmup");
    buffer_printf(next_sentence(text), "Expect %s%s of reads",
                  hit_rate_of(advice, answer, "hit_rate").text, range_of(advice, answer).text);
    if (view_has(answer, "byte_hit_rate"))
        buffer_printf(text, " and %s%s of bytes", about(advice),
                      show_percent(view_rate(answer, "byte_hit_rate")).text);
    if (is_running(advice))
        buffer_append_text(text, " to hit.");
    else if (warmup > 0)
        buffer_printf(text, " after a warm-up of %s.", show_counted(warmup, "read", "reads").text);
    else
        buffer_printf(text, " from an empty start, and %s%s once warm.", about(advice),
                      hit_rate_of(advice, answer, "warm_hit_rate").text);
}

static void say_consequences(View advice, Buffer *text) {
    View answer;
    View change = change_of(advice);
    if (change.json && view_number(change, "hit_rate") >= 0.0005)
        say_change(change, text);
    if (advice_answer(advice, &answer) && is_asked(advice, "capacity") && has_target(advice))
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
    if (!has_no_hits(advice))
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
    View answer;
    say_loss(advice, text);
    say_headline(advice, text);
    if (advice_answer(advice, &answer))
        say_rates(advice, answer, text);
    say_consequences(advice, text);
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
    Shown none = {""};
    buffer_append_text(html, "<div class=\"cards\">\n");
    if (view_has(advice, "now"))
        put_rate_card(html, advice, view_object(advice, "now"), "hit_rate", none,
                      "of reads hit now");
    put_rate_card(html, advice, answer, "hit_rate", range_of(advice, answer),
                  is_running(advice) ? "of reads, as advised" : "of the reads counted, from empty");
    put_rate_card(html, advice, answer, "byte_hit_rate", none, "of bytes, as advised");
    if (is_running(advice))
        put_rate_card(html, advice, answer, "cold_hit_rate", none, "of reads, from an empty start");
    else
        put_rate_card(html, advice, answer, "warm_hit_rate", none, "over the log's second half");
    buffer_append_text(html, "</div>\n");
}

static void draw(View advice, Buffer *html) {
    View answer;
    buffer_append_text(html, "<h3>Advised</h3>\n");
    html_words(html, advice, "p class=\"warning\"", say_loss);
    html_words(html, advice, "h1", say_headline);
    html_words(html, advice, "p", say_consequences);
    if (advice_answer(advice, &answer))
        put_cards(html, advice, answer);
    html_words(html, advice, "p class=\"note\"", say_usage);
}

const Finding recommendation_finding = {
    {"recommendation", "fallback"}, measure,     say_recommendation, "Advised",
    .begins_paragraph = true,       .draw = draw};
