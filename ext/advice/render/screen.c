#include "advice/advice.h"
#include "advice/finding.h"
#include "base/memory.h"

/* Characters stand in for columns, so a line of wide ones runs long. */
static size_t width_of(const char *text, size_t size) {
    size_t width = 0;
    for (size_t i = 0; i < size; i++)
        width += (text[i] & 0xc0) != 0x80;
    return width;
}

/* On a new line, after the label, and wrapped. */
static void put_sentence(Buffer *screen, const char *label, Bytes sentence) {
    Buffer printable = {.job = screen->job};
    buffer_append_printable(&printable, sentence);
    buffer_printf(screen, "%s%-*s", screen->size > 0 ? "\n" : "", SCREEN_INDENT - 1, label);
    size_t column = SCREEN_INDENT - 1;
    for (const char *word = buffer_text(&printable); *word && job_ok(screen->job);) {
        size_t size = strcspn(word, " ");
        if (column >= SCREEN_INDENT && column + 1 + width_of(word, size) > SCREEN_WIDTH) {
            buffer_printf(screen, "\n%*s", SCREEN_INDENT - 1, "");
            column = SCREEN_INDENT - 1;
        }
        buffer_append_byte(screen, ' ');
        buffer_append(screen, (Bytes){(const uint8_t *)word, size});
        column += 1 + width_of(word, size);
        word += size + (word[size] == ' ');
    }
    memory_free(screen->job, printable.data);
}

/* Leaves one blank line before whatever comes next. */
static void end_paragraph(Buffer *screen) {
    if (screen->size > 0 && screen->data[screen->size - 1] != '\n')
        buffer_append_byte(screen, '\n');
}

/* Lines of settings stand in a paragraph of their own. */
static void put_words(Buffer *screen, View advice, const Finding *finding) {
    Buffer words = {.job = screen->job};
    finding->say(advice, &words);
    const char *label = finding->label;
    for (Bytes rest = buffer_bytes(&words); rest.size > 0 && job_ok(screen->job); label = "") {
        if (rest.data[0] != '\t') {
            put_sentence(screen, label, take_sentence(&rest));
            continue;
        }
        end_paragraph(screen);
        while (rest.size > 0 && rest.data[0] == '\t') {
            buffer_append_text(screen, "\n    ");
            buffer_append_printable(screen, bytes_after(take_sentence(&rest), 1));
        }
        end_paragraph(screen);
    }
}

bool advice_render_text(const json_t *json, Buffer *screen) {
    View advice = {screen->job, json};
    for (const Finding *const *at = findings; *at; at++) {
        if ((*at)->begins_paragraph)
            end_paragraph(screen);
        if ((*at)->say)
            put_words(screen, advice, *at);
        if ((*at)->print)
            (*at)->print(advice, screen);
    }
    screen->size -= screen->size > 0 && screen->data[screen->size - 1] == '\n';
    return job_ok(screen->job);
}
