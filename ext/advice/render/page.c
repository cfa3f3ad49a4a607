#include "advice/advice.h"
#include "advice/finding.h"

static void say_title(View advice, Buffer *text) {
    buffer_append_text(text, "Cache advice for ");
    say_source(advice, text);
}

static void say_method(View advice, Buffer *text) {
    buffer_printf(
        text, "The figures come from replaying the log%s, as a cache that %s. Made by lrubloom %s.",
        view_has(question_of(advice), "server") ? " in a model of the server" : "",
        is_running(advice) ? "was already running when it began" : "starts empty",
        view_text(advice, "version"));
}

static void put_findings(Buffer *html, View advice, bool of_background) {
    for (const Finding *const *at = findings; *at; at++) {
        const Finding *finding = *at;
        if (finding->is_background != of_background)
            continue;
        const bool has_section = finding->heading && view_has(advice, finding->fields[0]);
        if (has_section)
            buffer_printf(html, "<section id=\"%s\">\n<h2>%s</h2>\n", finding->fields[0],
                          finding->heading);
        if (finding->draw)
            finding->draw(advice, html);
        else if (finding->say)
            html_words(html, advice, "p", finding->say);
        buffer_append_text(html, has_section ? "</section>\n" : "");
    }
}

bool advice_render_html(const json_t *json, Buffer *html) {
    View advice = {html->job, json};
    buffer_append_text(
        html, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    html_words(html, advice, "title", say_title);
    buffer_printf(html, "<style>\n%s</style>\n", page_style);
    html_words(html, advice, "header", say_title);
    put_findings(html, advice, false);
    put_findings(html, advice, true);
    html_words(html, advice, "footer", say_method);
    buffer_append_text(html, "</html>");
    return job_ok(html->job);
}
