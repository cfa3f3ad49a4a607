#include "advice/render/render.h"
#include "advice/render/words.h"
#include "base/memory.h"

enum { WIDTH = 80, INDENT = 9, SIZES_SHOWN_MAX = 7 };

/* Characters stand in for columns, so a line of wide ones runs long. */
static size_t width_of(const char *text, size_t size) {
    size_t width = 0;
    for (size_t i = 0; i < size; i++)
        width += (text[i] & 0xc0) != 0x80;
    return width;
}

/* On a new line, after the topic's name, and wrapped. */
static void put_sentence(Buffer *screen, const char *topic, Bytes sentence) {
    Buffer printable = {.job = screen->job};
    buffer_append_printable(&printable, sentence);
    buffer_printf(screen, "%s%-*s", screen->size > 0 ? "\n" : "", INDENT - 1, topic);
    size_t column = INDENT - 1;
    for (const char *word = buffer_text(&printable); *word && job_ok(screen->job);) {
        size_t size = strcspn(word, " ");
        if (column >= INDENT && column + 1 + width_of(word, size) > WIDTH) {
            buffer_printf(screen, "\n%*s", INDENT - 1, "");
            column = INDENT - 1;
        }
        buffer_append_byte(screen, ' ');
        buffer_append(screen, (Bytes){(const uint8_t *)word, size});
        column += 1 + width_of(word, size);
        word += size + (word[size] == ' ');
    }
    memory_free(screen->job, printable.data);
}

/* The wordings end with NULL. A topic on which they say nothing is left out. */
static void put_topic(Buffer *screen, View advice, const char *topic, Wording *const *wordings) {
    Buffer words = {.job = screen->job};
    for (; *wordings; wordings++)
        (*wordings)(advice, &words);
    for (Bytes rest = buffer_bytes(&words); rest.size > 0; topic = "")
        put_sentence(screen, topic, take_sentence(&rest));
}

/* Leaves one blank line before whatever comes next. */
static void end_section(Buffer *screen) {
    if (job_ok(screen->job) && screen->data[screen->size - 1] != '\n')
        buffer_append_byte(screen, '\n');
}

static void put_warnings(Buffer *screen, View advice) {
    View warnings = view_list(advice, "warnings");
    for (size_t i = 0; i < list_size(warnings); i++)
        put_sentence(screen, "Warning", bytes_of_text(list_text(warnings, i)));
}

static void put_settings(Buffer *screen, View answer) {
    View settings = view_list(answer, "settings");
    for (size_t i = 0; i < list_size(settings); i++) {
        buffer_append_text(screen, i == 0 ? "\n\n    " : "    ");
        buffer_append_printable(screen, bytes_of_text(list_text(settings, i)));
        buffer_append_byte(screen, '\n');
    }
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
static void put_sizes(Buffer *screen, View advice, View answer) {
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
        if (INDENT + sizes.size + width > WIDTH)
            break;
        buffer_printf(&sizes, "%*s", (int)width, size.text);
        buffer_printf(&rates, "%*s", (int)width, rate.text);
        buffer_printf(&errors, "%*s", (int)width, error.text);
    }
    if (sizes.size > 0)
        buffer_printf(screen, "\n%-*s%s\n%-*s%s", INDENT, in_bytes ? "Size" : "Entries",
                      buffer_text(&sizes), INDENT, "Hit rate", buffer_text(&rates));
    if (sizes.size > 0 && is_sampled(advice))
        buffer_printf(screen, "\n±%*s%s", INDENT - 1, "", buffer_text(&errors));
}

bool advice_render_text(const json_t *json, Buffer *screen) {
    View advice = {screen->job, json};
    View answer;
    bool has_answer = advice_answer(advice, &answer);
    put_topic(screen, advice, "Read", (Wording *[]){say_reading, NULL});
    put_topic(screen, advice, "Sample", (Wording *[]){say_sample, NULL});
    put_warnings(screen, advice);
    end_section(screen);
    put_topic(screen, advice, "Limit", (Wording *[]){say_shortfall, NULL});
    end_section(screen);
    put_topic(screen, advice, "Answer", (Wording *[]){say_answer, say_expectation, NULL});
    if (has_answer)
        put_settings(screen, answer);
    put_topic(screen, advice, "", (Wording *[]){say_usage, NULL});
    end_section(screen);
    if (has_answer)
        put_sizes(screen, advice, answer);
    end_section(screen);
    put_topic(screen, advice, "Cost", (Wording *[]){say_cost, NULL});
    put_topic(screen, advice, "Observed", (Wording *[]){say_observed, NULL});
    put_topic(screen, advice, "Policy", (Wording *[]){say_policy, NULL});
    put_topic(screen, advice, "Misses", (Wording *[]){say_misses, NULL});
    put_topic(screen, advice, "What if", (Wording *[]){say_what_if, NULL});
    put_topic(screen, advice, "Bloom", (Wording *[]){say_bloom, NULL});
    put_topic(screen, advice, "Workload", (Wording *[]){say_workload, say_growth, NULL});
    return job_ok(screen->job);
}
