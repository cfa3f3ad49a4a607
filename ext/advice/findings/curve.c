/* The hit rate at sizes around the answer. */
#include "advice/finding.h"

/* LABEL_GAP is the least distance between two labels of the plot's axis. */
enum { SIZES_SHOWN_MAX = 7, LABEL_GAP = 22 };

static bool measure(Study *study) {
    const Workload *workload = study->workload;
    const Answer *answer = &study->answer;
    Job *job = workload->job;
    Candidates shown =
        study->question->server ? candidates_of(answer->chosen.candidate) : answer->choices;
    json_t *points = json_array();
    for (size_t i = 0; answer->chosen.candidate && i < answer->ladder.count; i++) {
        uint64_t capacity = answer->ladder.rungs[i];
        json_t *rates = json_object();
        for (size_t j = 0; j < shown.count; j++)
            field_put(job, rates, shown.each[j]->label,
                      rate_value(candidate_hits(shown.each[j], capacity), workload->counted));
        const Totals *chosen = candidate_totals(answer->chosen.candidate, capacity);
        list_add(job, points,
                 object_value((Field[]){
                     {"capacity", count_value(capacity)},
                     {"hit_rates", rates},
                     {"hit_rate_error", error_value(workload, chosen)},
                     {0},
                 }));
    }
    return study_put(study, "curve", points);
}

static double rate_at(View curve, size_t index, View answer) {
    return view_rate(view_object(list_object(curve, index), "hit_rates"),
                     view_text(answer, "choice"));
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
        size_t width = max_u64(strlen(size.text), max_u64(strlen(rate.text), strlen(error.text))) +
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

/* A log scale that holds the curve and the answer. */
typedef struct Scale {
    double low, high;
} Scale;

static double log_capacity(View point) {
    return log((double)max_u64(1, view_count(point, "capacity")));
}

static Scale fit_scale(View curve, View answer) {
    Scale scale = {log_capacity(answer), log_capacity(answer)};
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
    const char *choice = view_text(answer, "choice");
    double answer_x = x_of(scale, answer);
    bool is_answer_due = answer_x >= 0 && answer_x <= 100;
    buffer_printf(html, "<polyline class=\"%s\" points=\"", style);
    for (size_t i = 0; i < list_size(curve); i++) {
        View point = list_object(curve, i);
        if (is_answer_due && answer_x <= x_of(scale, point)) {
            put_point(html, answer_x, view_rate(answer, "hit_rate"));
            is_answer_due = false;
        }
        put_point(html, x_of(scale, point), view_rate(view_object(point, "hit_rates"), choice));
    }
    if (is_answer_due)
        put_point(html, answer_x, view_rate(answer, "hit_rate"));
    buffer_append_text(html, "\"/>\n");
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
    Scale scale = fit_scale(curve, answer);
    bool has_baseline = view_has(advice, "baseline") && !view_has(question, "server");
    buffer_append_text(html, "<div class=\"plot\" role=\"img\" aria-label=\"Hit rate by size\">\n");
    put_grid(html, advice, curve, scale);
    buffer_append_text(html, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">\n");
    if (has_baseline)
        put_line(html, "baseline", curve, scale, view_object(advice, "baseline"));
    put_line(html, "chosen", curve, scale, answer);
    buffer_append_text(html, "</svg>\n");
    double target = view_rate(advice, "target_hit_rate");
    if (view_says(question, "kind", "target") || view_flag(question, "has_target"))
        plot_rule(html, "rule target", 100 * target, show_target(target).text);
    double x = x_of(scale, answer);
    double rate = view_rate(answer, "hit_rate");
    buffer_printf(html,
                  "<div class=\"dot%s%s\" style=\"left:%s%%;bottom:%s%%\"><span>%s<br>%s</span>"
                  "</div>\n</div>\n<p class=\"legend\">",
                  x > 72 ? " last" : "", rate < 0.25 ? " low" : "", plot_position(x).text,
                  plot_position(100 * rate).text, capacity_of(advice, answer).text,
                  show_percent_beside(rate, target).text);
    plot_key(html, "line chosen", view_text(answer, "choice"));
    if (has_baseline)
        plot_key(html, "line baseline", view_text(view_object(advice, "baseline"), "choice"));
    buffer_printf(html, "<span>Size in %s, on a log scale</span></p>\n",
                  view_says(question, "unit", "bytes") ? "bytes" : "entries");
}

static void put_hit_rates(Buffer *html, View advice, View answer) {
    View curve = view_list(advice, "curve");
    View choices = view_list(advice, "choices");
    if (list_size(curve) == 0)
        return;
    View measured = view_object(list_object(curve, 0), "hit_rates");
    buffer_append_text(html, "<details><summary>The figures</summary>\n<table>\n<tr><th>Size");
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
