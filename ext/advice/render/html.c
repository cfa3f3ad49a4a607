#include "advice/render/html.h"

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

static bool begins_with_setting(Bytes words) {
    return words.size > 0 && words.data[0] == '\t';
}

void html_words(Buffer *html, View view, const char *opening, Wording *wording) {
    Buffer words = {.job = html->job};
    wording(view, &words);
    for (Bytes rest = buffer_bytes(&words); rest.size > 0;) {
        bool is_setting = begins_with_setting(rest);
        const char *element = is_setting ? "pre" : opening;
        buffer_printf(html, "<%s>", element);
        for (bool goes_on = true; goes_on;) {
            buffer_append_text(html, is_setting ? "<code>" : "");
            put_bytes(html, bytes_after(take_sentence(&rest), is_setting));
            buffer_append_text(html, is_setting ? "</code>" : "");
            goes_on = rest.size > 0 && begins_with_setting(rest) == is_setting;
            buffer_append_text(html, !goes_on ? "" : is_setting ? "\n" : " ");
        }
        buffer_printf(html, "</%.*s>\n", (int)strcspn(element, " "), element);
    }
    memory_free(html->job, words.data);
}

void html_bar(Buffer *html, const char *style, double share) {
    buffer_printf(html, "<td class=\"bar\"><i class=\"%s\" style=\"width:%s%%\"></i>", style,
                  plot_position(100 * share).text);
}

void plot_rule(Buffer *html, const char *style, double height, const char *label) {
    buffer_printf(html, "<div class=\"%s\" style=\"bottom:%s%%\"><span>%s</span></div>\n", style,
                  plot_position(height).text, label);
}

void plot_tick(Buffer *html, double x, const char *label) {
    const char *side = x < 4 ? " first" : x > 92 ? " last" : "";
    buffer_printf(html, "<div class=\"tick%s\" style=\"left:%s%%\"><span>%s</span></div>\n", side,
                  plot_position(x).text, label);
}

void plot_key(Buffer *html, const char *style, const char *label) {
    buffer_printf(html, "<span><i class=\"%s\"></i>", style);
    html_text(html, label);
    buffer_append_text(html, "</span>\n");
}
