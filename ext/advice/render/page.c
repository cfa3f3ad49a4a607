#include "advice/render/html.h"
#include "advice/render/render.h"
#include "base/memory.h"
#include "chart/markup.h"

static void put_bytes(Buffer *html, Bytes text) {
    Buffer printable = {.job = html->job};
    buffer_append_printable(&printable, text);
    markup_append(html, buffer_text(&printable));
    memory_free(html->job, printable.data);
}

void html_text(Buffer *html, const char *text) {
    put_bytes(html, bytes_of_text(text));
}

/* Wraps the words in an element, unless there are none. `opening` may have attributes. */
static void put_words(Buffer *html, View view, const char *opening, Wording *wording) {
    Buffer words = {.job = html->job};
    wording(view, &words);
    if (words.size == 0)
        return;
    buffer_printf(html, "<%s>", opening);
    for (Bytes rest = buffer_bytes(&words); rest.size > 0;) {
        put_bytes(html, take_sentence(&rest));
        buffer_append_text(html, rest.size > 0 ? " " : "");
    }
    buffer_printf(html, "</%.*s>\n", (int)strcspn(opening, " "), opening);
    memory_free(html->job, words.data);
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

static void put_settings(Buffer *html, View settings) {
    for (size_t i = 0; i < list_size(settings); i++) {
        buffer_append_text(html, i == 0 ? "<pre><code>" : "\n<code>");
        html_text(html, list_text(settings, i));
        buffer_append_text(html, i + 1 == list_size(settings) ? "</code></pre>\n" : "</code>");
    }
}

static void put_answer(Buffer *html, View advice) {
    View warnings = view_list(advice, "warnings");
    for (size_t i = 0; i < list_size(warnings); i++) {
        buffer_append_text(html, "<p class=\"warning\">");
        html_text(html, list_text(warnings, i));
        buffer_append_text(html, "</p>\n");
    }
    put_words(html, advice, "p class=\"shortfall\"", say_shortfall);
    put_words(html, advice, "h1", say_answer);
    View answer;
    if (advice_answer(advice, &answer)) {
        put_cards(html, advice, answer);
        put_settings(html, view_list(answer, "settings"));
    }
    put_words(html, advice, "p class=\"note\"", say_usage);
    put_words(html, advice, "p", say_sample);
    put_words(html, advice, "p", say_cost);
    put_words(html, advice, "p", say_observed);
    put_words(html, advice, "p", say_growth);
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

static void put_groups(Buffer *html, View groups) {
    if (list_size(groups) < 2)
        return;
    bool has_rates = view_has(list_object(groups, 0), "hit_rate");
    buffer_printf(html, "<table class=\"bars\">\n<tr><th>Key prefix<th>Misses<th>%s<th>\n",
                  has_rates ? "Hit rate" : "Share");
    for (size_t i = 0; i < list_size(groups); i++) {
        View group = list_object(groups, i);
        if (view_has(group, "group")) {
            const char *name = view_text(group, "group");
            buffer_append_text(html, *name ? "<tr><td><code>" : "<tr><td>No prefix<code>");
            html_text(html, name);
            buffer_append_text(html, "</code> <small>");
            html_text(html, view_text(group, "example_key"));
            buffer_append_text(html, "</small>");
        } else {
            buffer_append_text(html, "<tr><td>All others");
        }
        buffer_printf(
            html, "<td>%s<td>%s", show_count(view_count(group, "misses")).text,
            show_percent(view_rate(group, has_rates ? "hit_rate" : "share_of_misses")).text);
        plot_bar(html, "group", view_rate(group, "share_of_misses"));
        buffer_append_byte(html, '\n');
    }
    buffer_append_text(html, "</table>\n");
}

static void put_misses(Buffer *html, View misses) {
    if (view_count(misses, "total") == 0)
        return;
    buffer_append_text(html, "<h2>Why reads miss</h2>\n");
    plot_causes(html, misses);
    put_groups(html, view_list(misses, "by_group"));
    plot_timeline(html, misses);
}

static void put_what_if(Buffer *html, View changes) {
    if (list_size(changes) == 0)
        return;
    buffer_append_text(html, "<h2>What would help</h2>\n<table class=\"changes\">\n"
                             "<tr><th>In the same room<th>Hit rate<th>Gain\n");
    for (size_t i = 0; i < list_size(changes); i++) {
        View change = list_object(changes, i);
        buffer_append_text(html, "<tr>");
        put_words(html, change, "td", say_change);
        buffer_printf(html, "<td>%s<td><b>%s</b>\n",
                      show_percent(view_rate(change, "hit_rate")).text,
                      show_points(view_rate(change, "gain")).text);
    }
    buffer_append_text(html, "</table>\n");
}

static void say_title(View advice, Buffer *text) {
    buffer_append_text(text, "Cache advice for ");
    say_source(advice, text);
}

static void say_method(View advice, Buffer *text) {
    buffer_printf(text,
                  "The figures come from replaying the log into an empty cache%s. \"Once "
                  "warm\" is over the log's second half. Made by lrubloom %s.",
                  view_has(view_object(advice, "question"), "server") ? ", in a model of the server"
                                                                      : "",
                  view_text(advice, "version"));
}

bool advice_render_html(const json_t *json, Buffer *html) {
    View advice = {html->job, json};
    buffer_append_text(
        html, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    put_words(html, advice, "title", say_title);
    buffer_printf(html, "<style>\n%s</style>\n", page_style);
    put_words(html, advice, "header", say_title);
    put_answer(html, advice);
    View answer;
    if (advice_answer(advice, &answer)) {
        buffer_append_text(html, "<h2>Hit rate by size</h2>\n");
        plot_curve(html, advice, answer);
        put_words(html, advice, "p", say_policy);
        put_hit_rates(html, advice, answer);
        put_misses(html, view_object(advice, "misses"));
    }
    put_what_if(html, view_list(advice, "what_if"));
    buffer_append_text(html, view_has(advice, "bloom") ? "<h2>A Bloom filter in front</h2>\n" : "");
    put_words(html, advice, "p", say_bloom);
    buffer_append_text(html, "<h2>What was read</h2>\n");
    put_words(html, advice, "p", say_reading);
    put_words(html, advice, "p", say_workload);
    put_words(html, advice, "footer", say_method);
    buffer_append_text(html, "</html>");
    return job_ok(html->job);
}
