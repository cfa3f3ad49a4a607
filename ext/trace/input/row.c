/* Cells are cut where they lie in the input's window. Only one with a doubled quote is copied. */
#include "trace/input/row.h"

#include "base/buffer.h"
#include "base/memory.h"

struct Splitter {
    Input *input;
    Row row;
    size_t capacity; /* of row.cells */
    Buffer unquoted; /* the cells that were copied, end to end */

    /* Where the row begins: in the window, and as a line of the file. */
    size_t offset;
    uint64_t line;
    uint8_t separator;
};

Splitter *splitter_create(Input *input) {
    Splitter *splitter = memory_allocate(input->job, 1, sizeof *splitter);
    if (splitter)
        *splitter = (Splitter){.input = input, .unquoted = {.job = input->job}};
    return splitter;
}

ALWAYS_INLINE bool add_cell(Splitter *splitter, Bytes cell) {
    Row *row = &splitter->row;
    if (row->count == splitter->capacity) {
        Bytes *cells = memory_reserve(splitter->input->job, row->cells, &splitter->capacity,
                                      row->count + 1, sizeof *cells);
        if (!cells)
            return false;
        row->cells = cells;
    }
    row->cells[row->count++] = cell;
    if (cell.size > 0)
        row->filled = row->count;
    return true;
}

ALWAYS_INLINE bool is_blank(uint8_t byte) {
    return byte <= ' ' && (byte == ' ' || (byte >= '\t' && byte <= '\r'));
}

/* Passes over blanks, but for a tab that separates. */
ALWAYS_INLINE size_t skip_blanks(Bytes text, size_t at, uint8_t separator) {
    while (at < text.size && is_blank(text.data[at]) &&
           (text.data[at] != separator || separator == ' '))
        at++;
    return at;
}

/* The end of a cell without quotes. */
ALWAYS_INLINE size_t find_separator(Bytes text, size_t at, uint8_t separator) {
    if (separator == ' ') {
        while (at < text.size && !is_blank(text.data[at]))
            at++;
        return at;
    }
    const uint8_t *found = memchr(text.data + at, separator, text.size - at);
    return found ? (size_t)(found - text.data) : text.size;
}

/* Takes the next line into the row, which may move the window, or gives the row a fault. */
static bool add_line(Splitter *splitter) {
    Input *input = splitter->input;
    Row *row = &splitter->row;
    Line line;
    if (!text_peek(input, splitter->offset + row->source.span, splitter->line + row->lines, &line))
        return false;
    row->source =
        (Line){{input->window.unread.data + splitter->offset, row->source.span + line.text.size},
               row->source.span + line.span};
    row->lines++;
    if (line.span == 0)
        row->fault = "opens a quote that is never closed; the file may be truncated";
    if (row->source.text.size > KEY_SIZE_MAX)
        row->fault = "begins a row longer than the limit of 1 MiB; is a quote left open?";
    return true;
}

/* Moves `*at` from just inside a cell's opening quote to its closing one, unless there is a fault.
 */
static bool find_closing_quote(Splitter *splitter, size_t *at, bool *has_doubled) {
    const Row *row = &splitter->row;
    while (!row->fault) {
        Bytes text = row->source.text;
        const uint8_t *quote = memchr(text.data + *at, '"', text.size - *at);
        *at = quote ? (size_t)(quote - text.data) : text.size;
        if (quote && (*at + 1 == text.size || quote[1] != '"'))
            break;
        *has_doubled |= quote != NULL;
        *at += quote ? 2 : 0;
        if (!quote && !add_line(splitter))
            return false;
    }
    return true;
}

/* The buffer is given room for the whole row, so that the earlier copies do not move. */
static bool undouble_quotes(Splitter *splitter, Bytes *cell) {
    Buffer *copies = &splitter->unquoted;
    copies->data = memory_reserve(copies->job, copies->data, &copies->capacity,
                                  splitter->row.source.text.size, 1);
    if (!copies->data)
        return false;
    uint8_t *copy = copies->data + copies->size;
    size_t size = 0;
    for (size_t i = 0; i < cell->size; i += cell->data[i] == '"' ? 2 : 1)
        copy[size++] = cell->data[i];
    copies->size += size;
    *cell = (Bytes){copy, size};
    return true;
}

/* Moves `*at` from a cell's opening quote to its separator or the end of the row. */
static bool take_quoted_cell(Splitter *splitter, size_t *at, Bytes *cell) {
    Row *row = &splitter->row;
    size_t start = ++*at;
    bool has_doubled = false;
    row->is_quoted = true;
    if (!find_closing_quote(splitter, at, &has_doubled) || row->fault)
        return job_ok(splitter->input->job);
    Bytes text = row->source.text;
    *cell = (Bytes){text.data + start, *at - start};
    uint8_t separator = splitter->separator;
    *at = separator == ' ' ? *at + 1 : skip_blanks(text, *at + 1, separator);
    if (find_separator(text, *at, separator) != *at)
        row->fault = "has a stray quote; put such a cell in quotes, and double its own";
    return !has_doubled || undouble_quotes(splitter, cell);
}

static bool split(Splitter *splitter) {
    Row *row = &splitter->row;
    const uint8_t separator = splitter->separator;
    row->count = row->filled = splitter->unquoted.size = 0;
    Bytes text = row->source.text;
    for (size_t at = text.size - text_without_mark(text).size; at <= text.size; at++) {
        at = skip_blanks(text, at, separator);
        if (separator == ' ' && at == text.size && row->count > 0)
            break;
        Bytes cell = {text.data + at};
        if (at < text.size && text.data[at] == '"') {
            if (!take_quoted_cell(splitter, &at, &cell))
                return false;
            text = row->source.text;
        } else {
            cell.size = find_separator(text, at, separator) - at;
            at += cell.size;
            while (cell.size > 0 && is_blank(cell.data[cell.size - 1]))
                cell.size--;
        }
        if (row->fault) {
            row->count = row->filled = 0;
            break;
        }
        if (!add_cell(splitter, cell))
            return false;
    }
    return true;
}

const Row *splitter_peek(Splitter *splitter, size_t offset, uint64_t lines, uint8_t separator) {
    Row *row = &splitter->row;
    *row = (Row){.cells = row->cells, .lines = 1};
    splitter->offset = offset;
    splitter->line = splitter->input->line + lines + 1;
    splitter->separator = separator;
    if (!text_peek(splitter->input, offset, splitter->line, &row->source) || !split(splitter))
        return NULL;
    /* Taking in more lines may have moved the earlier cells, but now the whole row is in view. */
    return row->lines == 1 || row->fault || split(splitter) ? row : NULL;
}
