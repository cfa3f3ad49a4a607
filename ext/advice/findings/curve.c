/* The hit rate at sizes around the answer. */
#include "advice/finding.h"

/* LABEL_GAP is the least distance between two labels of the plot's axis. */
enum { SIZES_SHOWN_MAX = 7, LABEL_GAP = 22 };

static json_t *rates_value(const Workload *workload, const Candidates *caches, uint64_t capacity) {
    json_t *rates = json_object();
    for (size_t i = 0; i < caches->count; i++)
        field_put(workload->job, rates, caches->each[i]->label,
                  rate_value(candidate_hits(caches->each[i], capacity), workload->counted));
    return rates;
}

/* None for a size that the server's settings cannot say. */
static json_t *settings_value(const Study *study, uint64_t capacity) {
    const ServerQuestion *asked = &study->answer.server;
    Job own;
    job_begin(&own, study->job->host);
    ServerQuestion trial = *asked;
    trial.job = &own;
    json_t *settings = json_array(), *notes = document_keep(study->job, json_array());
    if (asked->server && settings && notes &&
        !asked->server->write_settings(&trial, study->answer.chosen.candidate->json, capacity,
                                       settings, notes))
        json_array_clear(settings);
    if (own.status != STATUS_OK && own.status != STATUS_ERROR)
        job_record_status(study->job, own.status);
    job_end(&own);
    return settings;
}

/* A server's model is slow, so only its chosen form is drawn. Ideal caches are all given from
 * empty, and as the question takes them only the chosen one and the simplest. */
static bool measure(Study *study) {
    Workload *workload = study->workload;
    const Answer *answer = &study->answer;
    const Ladder *ladder = &answer->ladder;
    Candidate *chosen = answer->chosen.candidate;
    json_t *points = json_array();
    if (!study_put(study, "curve", points) || !chosen)
        return job_ok(study->job);
    Candidates expected = candidates_of(chosen);
    Candidates cold = study->question->server ? expected : answer->choices;
    if (cold.each[0] != chosen)
        expected.each[expected.count++] = cold.each[0];
    for (size_t i = 0; i < cold.count; i++)
        cold.each[i] = cold.each[i]->cold;
    if (!replay_all(workload, &expected, ladder->rungs, ladder->count) ||
        !replay_all(workload, &cold, ladder->rungs, ladder->count))
        return false;
    for (size_t i = 0; i < ladder->count; i++) {
        uint64_t capacity = ladder->rungs[i];
        Range range = answer_range(workload, answer, (Found){chosen, capacity});
        list_add(study->job, points,
                 object_value((Field[]){
                     {"capacity", count_value(capacity)},
                     {"hit_rates", rates_value(workload, &cold, capacity)},
                     {"expected_hit_rates", rates_value(workload, &expected, capacity)},
                     {"hit_rate_low", share_value(range.low)},
                     {"hit_rate_high", share_value(range.high)},
                     {"hit_rate_error", error_value(workload, (Found){chosen, capacity})},
                     {"settings", settings_value(study, capacity)},
                     {0},
                 }));
    }
    return job_ok(study->job);
}

static double rate_at(View curve, size_t index, View answer) {
    View point = list_object(curve, index);
    const char *rates = view_has(point, "expected_hit_rates") ? "expected_hit_rates" : "hit_rates";
    return view_rate(view_object(point, rates), view_text(answer, "choice"));
}

/* A few points below the answer, but none without a hit. */
static size_t first_size_shown(View curve, View answer) {
    size_t first = 0;
    while (first + SIZES_SHOWN_MAX < list_size(curve) &&
           view_count(list_object(curve, first + SIZES_SHOWN_MAX - 3), "capacity") <
               view_count(answer, "capacity"))
        first++;
    while (first + 2 < list_size(curve) && rate_at(curve, first, answer) == 0)
        first++;
    return first;
}

/* The curve as sizes over hit rates, for as far as the line goes. */
static void print(View advice, Buffer *screen) {
    View answer;
    if (!advice_answer(advice, &answer))
        return;
    View curve = view_list(advice, "curve");
    size_t first = first_size_shown(curve, answer);
    bool in_bytes = view_says(answer, "unit", "bytes");
    Buffer sizes = {.job = screen->job};
    Buffer rates = {.job = screen->job};
    Buffer errors = {.job = screen->job};
    for (size_t i = first; i < list_size(curve); i++) {
        View point = list_object(curve, i);
        Shown size =
            in_bytes ? capacity_of(advice, point) : show_count(view_count(point, "capacity"));
        Shown rate =
            show_percent_beside(rate_at(curve, i, answer), view_rate(advice, "target_hit_rate"));
        Shown error =
            is_sampled(advice) ? show_percent(view_rate(point, "hit_rate_error")) : (Shown){""};
        size_t width =
            max_size(strlen(size.text), max_size(strlen(rate.text), strlen(error.text))) +
            (i > first ? 3 : 0);
        if (SCREEN_INDENT + sizes.size + width > SCREEN_WIDTH)
            break;
        buffer_printf(&sizes, "%*s", (int)width, size.text);
        buffer_printf(&rates, "%*s", (int)width, rate.text);
        buffer_printf(&errors, "%*s", (int)width, error.text);
    }
    if (sizes.size > 0)
        buffer_printf(screen, "\n%-*s%s\n%-*s%s", SCREEN_INDENT, in_bytes ? "Size" : "Entries",
                      buffer_text(&sizes), SCREEN_INDENT, "Hit rate", buffer_text(&rates));
    if (sizes.size > 0 && is_sampled(advice))
        buffer_printf(screen, "\n±%*s%s", SCREEN_INDENT - 1, "", buffer_text(&errors));
}

/* A log scale that holds the curve, the answer and the present size. */
typedef struct Scale {
    double low, high;
} Scale;

static double log_capacity(View point) {
    return log((double)max_u64(1, view_count(point, "capacity")));
}

static Scale fit_scale(View curve, View answer, View now) {
    double advised = log_capacity(answer), present = now.json ? log_capacity(now) : advised;
    Scale scale = {fmin(advised, present), fmax(advised, present)};
    for (size_t i = 0; i < list_size(curve); i++) {
        double at = log_capacity(list_object(curve, i));
        scale = (Scale){fmin(scale.low, at), fmax(scale.high, at)};
    }
    return scale.high > scale.low ? scale : (Scale){scale.low - 1, scale.high + 1};
}

static double x_of(Scale scale, View point) {
    return 100 * (log_capacity(point) - scale.low) / (scale.high - scale.low);
}

static void put_point(Buffer *html, double x, double rate) {
    buffer_printf(html, "%s,%s ", plot_position(x).text, plot_position(100 - 100 * rate).text);
}

/* Joins the curve's points for one choice, and the point at which that choice answers. */
static void put_line(Buffer *html, const char *style, View curve, Scale scale, View answer) {
    double answer_x = x_of(scale, answer);
    bool is_answer_due = answer_x >= 0 && answer_x <= 100;
    buffer_printf(html, "<polyline class=\"%s\" points=\"", style);
    for (size_t i = 0; i < list_size(curve); i++) {
        View point = list_object(curve, i);
        if (is_answer_due && answer_x <= x_of(scale, point)) {
            put_point(html, answer_x, view_rate(answer, "hit_rate"));
            is_answer_due = false;
        }
        put_point(html, x_of(scale, point), rate_at(curve, i, answer));
    }
    if (is_answer_due)
        put_point(html, answer_x, view_rate(answer, "hit_rate"));
    buffer_append_text(html, "\"/>\n");
}

/* Out along the high ends of the ranges, and back along the low ones. */
static void put_band(Buffer *html, View curve, Scale scale) {
    size_t count = list_size(curve);
    buffer_append_text(html, "<polygon points=\"");
    for (size_t i = 0; i < 2 * count; i++) {
        View point = list_object(curve, i < count ? i : 2 * count - 1 - i);
        put_point(html, x_of(scale, point),
                  view_rate(point, i < count ? "hit_rate_high" : "hit_rate_low"));
    }
    buffer_append_text(html, "\"/>\n");
}

static void put_dot(Buffer *html, const char *style, double x, double rate, Shown label) {
    buffer_printf(
        html, "<div class=\"dot%s%s%s\" style=\"left:%s%%;bottom:%s%%\"><span>%s</span></div>\n",
        style,
        x > 72   ? " last"
        : x < 28 ? " first"
                 : "",
        rate < 0.25 ? " low" : "", plot_position(x).text, plot_position(100 * rate).text,
        label.text);
}

/* The advice's `now`, if it has a size to plot. */
static View now_with_size(View advice) {
    View now = view_has(advice, "now") ? view_object(advice, "now") : (View){advice.job};
    return view_has(now, "capacity") && !view_says(now, "capacity_basis", "at_least")
               ? now
               : (View){advice.job};
}

static void put_grid(Buffer *html, View advice, View curve, Scale scale) {
    for (int quarter = 0; quarter <= 4; quarter++)
        plot_rule(html, "rule axis", 25 * quarter, show_target(quarter / 4.0).text);
    bool in_bytes = view_says(view_object(advice, "question"), "unit", "bytes");
    double last_x = -LABEL_GAP;
    for (size_t i = 0; i < list_size(curve); i++) {
        View point = list_object(curve, i);
        double x = x_of(scale, point);
        if (x < last_x + LABEL_GAP)
            continue;
        plot_tick(html, x,
                  in_bytes ? capacity_of(advice, point).text
                           : show_count(view_count(point, "capacity")).text);
        last_x = x;
    }
}

static void plot_curve(Buffer *html, View advice, View answer) {
    View curve = view_list(advice, "curve");
    View question = view_object(advice, "question");
    View now = now_with_size(advice);
    Scale scale = fit_scale(curve, answer, now);
    bool has_baseline = view_has(advice, "baseline") && !view_has(question, "server");
    buffer_append_text(
        html, "<div id=\"curve\" class=\"plot\" role=\"img\" aria-label=\"Hit rate by size\">\n");
    put_grid(html, advice, curve, scale);
    buffer_append_text(html, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">\n");
    if (is_running(advice))
        put_band(html, curve, scale);
    if (has_baseline)
        put_line(html, "baseline", curve, scale, view_object(advice, "baseline"));
    put_line(html, "chosen", curve, scale, answer);
    buffer_append_text(html, "</svg>\n");
    double target = view_rate(advice, "target_hit_rate");
    if (has_target(advice))
        plot_rule(html, "rule target", 100 * target, show_target(target).text);
    if (now.json) {
        double rate = view_rate(now, view_has(now, "hit_rate") ? "hit_rate" : "model_hit_rate");
        bool is_just_below = fabs(x_of(scale, now) - x_of(scale, answer)) < LABEL_GAP &&
                             rate < view_rate(answer, "hit_rate");
        put_dot(html, is_just_below ? " present under" : " present", x_of(scale, now), rate,
                shown_of("Now: %s, %s", capacity_of(advice, now).text, show_percent(rate).text));
    }
    put_dot(html, "", x_of(scale, answer), view_rate(answer, "hit_rate"),
            shown_of("%s<br>%s", capacity_of(advice, answer).text,
                     hit_rate_of(advice, answer, "hit_rate").text));
    buffer_append_text(html, "</div>\n<p class=\"legend\">");
    plot_key(html, "line chosen", view_text(answer, "choice"));
    if (has_baseline)
        plot_key(html, "line baseline", view_text(view_object(advice, "baseline"), "choice"));
    if (is_running(advice))
        plot_key(html, "range", "Range");
    buffer_printf(html, "<span>Size in %s, on a log scale</span></p>\n",
                  view_says(question, "unit", "bytes") ? "bytes" : "entries");
}

static json_t *stop_value(View advice, View point, Scale scale, double rate, bool is_answer) {
    Shown range = is_running(advice)
                      ? shown_of(" (%s to %s)", show_percent(view_rate(point, "hit_rate_low")).text,
                                 show_percent(view_rate(point, "hit_rate_high")).text)
                      : (Shown){""};
    return object_value((Field[]){
        {"x", json_real(x_of(scale, point))},
        {"y", json_real(100 * rate)},
        {"text", json_sprintf("With %s, %s%s of reads hit.", capacity_of(advice, point).text,
                              show_percent(rate).text, range.text)},
        {"settings", json_incref((json_t *)view_list(point, "settings").json)},
        {"isAnswer", json_boolean(is_answer)},
        {0},
    });
}

json_t *curve_stops(View advice) {
    json_t *stops = json_array();
    View answer, curve = view_list(advice, "curve");
    if (!advice_answer(advice, &answer))
        return stops;
    const Scale scale = fit_scale(curve, answer, now_with_size(advice));
    const uint64_t advised = view_count(answer, "capacity");
    size_t before = 0;
    for (size_t i = 0; i < list_size(curve); i++) {
        View point = list_object(curve, i);
        before += view_count(point, "capacity") < advised;
        if (view_count(point, "capacity") != advised)
            list_add(advice.job, stops,
                     stop_value(advice, point, scale, rate_at(curve, i, answer), false));
    }
    if (json_array_insert_new(
            stops, before,
            stop_value(advice, answer, scale, view_rate(answer, "hit_rate"), true)) != 0)
        job_out_of_memory(advice.job);
    return stops;
}

static void put_hit_rates(Buffer *html, View advice, View answer) {
    View curve = view_list(advice, "curve");
    View choices = view_list(advice, "choices");
    if (list_size(curve) == 0)
        return;
    View measured = view_object(list_object(curve, 0), "hit_rates");
    buffer_append_text(
        html, "<details><summary>The figures from an empty start</summary>\n<table>\n<tr><th>Size");
    for (size_t j = 0; j < list_size(choices); j++) {
        if (!view_has(measured, list_text(choices, j)))
            continue;
        buffer_append_text(html, "<th>");
        html_text(html, list_text(choices, j));
    }
    for (size_t i = 0; i < list_size(curve); i++) {
        View point = list_object(curve, i);
        buffer_printf(html, "\n<tr><td>%s", capacity_of(advice, point).text);
        for (size_t j = 0; j < list_size(choices); j++) {
            const char *choice = list_text(choices, j);
            if (!view_has(measured, choice))
                continue;
            double rate = view_rate(view_object(point, "hit_rates"), choice);
            buffer_printf(html, "<td>%s%s",
                          show_percent_beside(rate, view_rate(advice, "target_hit_rate")).text,
                          view_says(answer, "choice", choice) ? interval_of(advice, point).text
                                                              : "");
        }
    }
    buffer_append_text(html, "\n</table></details>\n");
}

static void draw(View advice, Buffer *html) {
    View answer;
    if (!advice_answer(advice, &answer))
        return;
    buffer_append_text(html, "<h2>Hit rate by size</h2>\n");
    plot_curve(html, advice, answer);
    put_hit_rates(html, advice, answer);
}

const Finding curve_finding = {
    {"curve"}, measure, .print = print, .begins_paragraph = true, .draw = draw};
