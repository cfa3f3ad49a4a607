/* The rows of RFC 4180, with any separator; a blank stands for any run of blanks. Blanks around a
 * cell or its quotes are dropped, and a quote means nothing unless it begins its cell. */
#ifndef LRUBLOOM_SOURCE_INPUT_ROW_H
#define LRUBLOOM_SOURCE_INPUT_ROW_H

#include "source/input/text.h"

/* It lasts until the next is asked for. */
typedef struct Row {
    Bytes *cells;
    size_t count;
    size_t filled;     /* the count up to the last cell that is not empty */
    Line source;       /* as written, which may be several lines; no span at the end of the input */
    uint64_t lines;    /* how many */
    bool is_quoted;    /* some cell is */
    const char *fault; /* NULL, or a predicate for text_fail; the row is then empty */
} Row;

typedef struct Splitter Splitter;

/* The splitter belongs to the input's job. */
Splitter *splitter_create(Input *input);

/* The row that begins `offset` bytes and `lines` lines into the window, left unread, or NULL.
 * A fault does not fail the job, because the separator may be only a guess. */
const Row *splitter_peek(Splitter *splitter, size_t offset, uint64_t lines, uint8_t separator);

/* Takes the row off the input, with any empty lines after it. */
static inline void row_skip(Input *input, const Row *row) {
    input_skip(input, row->source.span);
    input->line += row->lines;
    text_skip_empty_lines(input);
}

#endif
