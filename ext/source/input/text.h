/* An input as lines, which end in LF, CRLF or CR. A line lasts until the next is asked for. */
#ifndef LRUBLOOM_SOURCE_INPUT_TEXT_H
#define LRUBLOOM_SOURCE_INPUT_TEXT_H

#include "source/input/input.h"
#include "source/input/scan.h"

typedef struct Line {
    Bytes text;
    size_t span; /* its size with its ending; 0 if there are no more lines */
} Line;

/* Passes over a UTF-8 byte order mark, refuses UTF-16's, and has runs of NULs dropped. */
bool text_start(Input *input);

/* Finds the line that begins `offset` bytes into the window, and leaves it unread. `number` is
 * for the message that refuses it as binary or too long. */
bool text_peek(Input *input, size_t offset, uint64_t number, Line *line);

/* Takes the next line that is not blank, and trims it. `text` is empty if there is none. */
bool text_next(Input *input, Bytes *text);

/* A run of bare LFs, the cheapest bomb to make, goes by at the speed of memory. */
static inline void text_skip_empty_lines(Input *input) {
    const char *next = (const char *)input->window.unread.data;
    size_t count = *next == '\n' ? strspn(next, "\n") : 0;
    input_skip(input, count);
    input->line += count;
}

/* Fails with "line <line> of <file> " and then a predicate, such as "is too long". Line 0 is
 * the whole file. */
void text_record_error(Input *input, uint64_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define text_fail(input, line, ...) (text_record_error(input, line, __VA_ARGS__), false)

/* Without a UTF-8 byte order mark. Where files were joined, any line may begin with one. */
static inline Bytes text_without_bom(Bytes text) {
    bool has_bom = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0;
    return bytes_after(text, has_bom ? 3 : 0);
}

/* bytes_trim(), without the call where there is plainly nothing to trim. */
static inline Bytes text_trim(Bytes text) {
    bool is_bare = text.size > 0 && text.data[0] > ' ' && text.data[text.size - 1] > ' ';
    return is_bare ? text : bytes_trim(text);
}

#endif
