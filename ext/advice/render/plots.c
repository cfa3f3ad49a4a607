/* Positions are percentages of a plot's width and height. */
#include "advice/render/html.h"
#include "text/number.h"

#include <math.h>

/* The least distance between two labels of an axis. */
enum { LABEL_GAP = 22 };

static NumberText position(double percent) {
    return number_format(round_half_even(percent, 2));
}

static void put_rule(Buffer *html, const char *style, double height, const char *label) {
    buffer_printf(html, "<div class=\"%s\" style=\"bottom:%s%%\"><span>%s</span></div>\n", style,
                  position(height).text, label);
}

static void put_tick(Buffer *html, double x, const char *label) {
    const char *side = x < 4 ? " first" : x > 92 ? " last" : "";
    buffer_printf(html, "<div class=\"tick%s\" style=\"left:%s%%\"><span>%s</span></div>\n", side,
                  position(x).text, label);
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
    buffer_printf(html, "%s,%s ", position(x).text, position(100 - 100 * rate).text);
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

static void put_key(Buffer *html, const char *style, const char *label) {
    buffer_printf(html, "<span><i class=\"%s\"></i>", style);
    html_text(html, label);
    buffer_append_text(html, "</span>\n");
}

static void put_grid(Buffer *html, View advice, View curve, Scale scale) {
    for (int quarter = 0; quarter <= 4; quarter++)
        put_rule(html, "rule axis", 25 * quarter, show_target(quarter / 4.0).text);
    bool in_bytes = view_says(view_object(advice, "question"), "unit", "bytes");
    double last_x = -LABEL_GAP;
    for (size_t i = 0; i < list_size(curve); i++) {
        View point = list_object(curve, i);
        double x = x_of(scale, point);
        if (x < last_x + LABEL_GAP)
            continue;
        put_tick(html, x,
                 in_bytes ? capacity_of(advice, point).text
                          : show_count(view_count(point, "capacity")).text);
        last_x = x;
    }
}

void plot_curve(Buffer *html, View advice, View answer) {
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
        put_rule(html, "rule target", 100 * target, show_target(target).text);
    double x = x_of(scale, answer);
    double rate = view_rate(answer, "hit_rate");
    buffer_printf(html,
                  "<div class=\"dot%s%s\" style=\"left:%s%%;bottom:%s%%\"><span>%s<br>%s</span>"
                  "</div>\n</div>\n<p class=\"legend\">",
                  x > 72 ? " last" : "", rate < 0.25 ? " low" : "", position(x).text,
                  position(100 * rate).text, capacity_of(advice, answer).text,
                  show_percent_beside(rate, target).text);
    put_key(html, "line chosen", view_text(answer, "choice"));
    if (has_baseline)
        put_key(html, "line baseline", view_text(view_object(advice, "baseline"), "choice"));
    buffer_printf(html, "<span>Size in %s, on a log scale</span></p>\n",
                  view_says(question, "unit", "bytes") ? "bytes" : "entries");
}

void plot_bar(Buffer *html, const char *style, double share) {
    buffer_printf(html, "<td class=\"bar\"><i class=\"%s\" style=\"width:%s%%\"></i>", style,
                  position(100 * share).text);
}

void plot_causes(Buffer *html, View misses) {
    View counts = view_object(misses, "by_cause");
    View shares = view_object(misses, "share_by_cause");
    buffer_append_text(html, "<table class=\"bars\">\n<tr><th>Cause<th>Misses<th>Share<th>\n");
    for (const Cause *cause = causes; cause < causes + CAUSES; cause++) {
        if (view_count(counts, cause->name) == 0)
            continue;
        buffer_printf(html, "<tr><td>%s<td>%s<td>%s", cause->label,
                      show_count(view_count(counts, cause->name)).text,
                      show_percent(view_rate(shares, cause->name)).text);
        plot_bar(html, cause->name, view_rate(shares, cause->name));
        buffer_append_byte(html, '\n');
    }
    buffer_append_text(html, "</table>\n");
}

static bool is_timed(View misses) {
    return view_says(misses, "time_unit", "seconds");
}

static Shown start_of(View misses, View period) {
    return is_timed(misses) ? show_time(view_real(period, "start"))
                            : show_count(view_count(period, "start"));
}

static Shown step_of(View misses) {
    if (is_timed(misses))
        return shown_of("%s", duration_format(view_real(misses, "time_step")).text);
    uint64_t step = view_count(misses, "time_step");
    return view_says(misses, "time_unit", "rows") ? show_counted(step, "row", "rows")
                                                  : show_counted(step, "read", "reads");
}

static double share_of_reads(View period, uint64_t count) {
    return fmin(1, (double)count / (double)max_u64(1, view_count(period, "reads")));
}

static void put_period(Buffer *html, View misses, View period, double top) {
    buffer_printf(html, "<div title=\"From %s: %s in %s\">", start_of(misses, period).text,
                  show_counted(view_count(period, "misses"), "miss", "misses").text,
                  show_counted(view_count(period, "reads"), "read", "reads").text);
    for (const Cause *cause = causes; cause < causes + CAUSES; cause++) {
        uint64_t count = view_count(view_object(period, "by_cause"), cause->name);
        if (count > 0)
            buffer_printf(html, "<i class=\"%s\" style=\"height:%s%%\"></i>", cause->name,
                          position(100 * share_of_reads(period, count) / top).text);
    }
    buffer_append_text(html, "</div>\n");
}

void plot_timeline(Buffer *html, View misses) {
    View periods = view_list(misses, "by_time");
    size_t count = list_size(periods);
    if (count < 2)
        return;
    double top = 0.1;
    for (size_t i = 0; i < count; i++) {
        View period = list_object(periods, i);
        top = fmax(top, ceil(10 * share_of_reads(period, view_count(period, "misses"))) / 10);
    }
    buffer_append_text(html, "<h3>Share of reads that miss, over the log</h3>\n<div class=\"plot "
                             "short\" role=\"img\" aria-label=\"Misses over the log\">\n");
    for (int half = 0; half <= 2; half++)
        put_rule(html, "rule axis", 50 * half, show_target(top * half / 2).text);
    buffer_append_text(html, "<div class=\"periods\">\n");
    for (size_t i = 0; i < count; i++)
        put_period(html, misses, list_object(periods, i), top);
    buffer_append_text(html, "</div>\n");
    put_tick(html, 0, start_of(misses, list_object(periods, 0)).text);
    put_tick(html, 100, start_of(misses, list_object(periods, count - 1)).text);
    buffer_append_text(html, "</div>\n<p class=\"legend\">");
    for (const Cause *cause = causes; cause < causes + CAUSES; cause++)
        if (view_count(view_object(misses, "by_cause"), cause->name) > 0)
            put_key(html, cause->name, cause->label);
    buffer_printf(html, "<span>Each bar is %s</span></p>\n", step_of(misses).text);
}
