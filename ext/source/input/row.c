/* Cells are cut where they lie in the input's window. Only one with a doubled quote is copied. */
#include "source/input/row.h"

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

static bool add_room_for_cells(Splitter *splitter) {
    Bytes *cells = memory_reserve(splitter->input->job, splitter->row.cells, &splitter->capacity,
                                  splitter->capacity + 1, sizeof *cells);
    if (cells)
        splitter->row.cells = cells;
    return cells != NULL;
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

ALWAYS_INLINE bool separates(uint8_t byte, uint8_t separator) {
    return separator == ' ' ? is_blank(byte) : byte == separator;
}

/* The place of the next such byte in the row, or else its end. A blank stands for any. Most cells
 * are short, so a block may reach past the row into the rest of the window. */
ALWAYS_INLINE size_t find_byte(const Splitter *splitter, Bytes text, size_t at, uint8_t sought) {
    size_t readable = splitter->input->window.unread.size - splitter->offset;
    for (; sought != ' ' && at < text.size && at + sizeof(Block16) <= readable;
         at += sizeof(Block16)) {
        unsigned found = scan_bits(scan_load(text, at) == sought);
        if (found)
            return min_size(at + (size_t)__builtin_ctz(found), text.size);
    }
    while (at < text.size && !separates(text.data[at], sought))
        at++;
    return min_size(at, text.size);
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

/* Moves `*at` from just inside a cell's opening quote to its closing one, or finds a fault. */
ALWAYS_INLINE bool find_closing_quote(Splitter *splitter, size_t *at, bool *has_doubled) {
    const Row *row = &splitter->row;
    while (!row->fault) {
        Bytes text = row->source.text;
        *at = find_byte(splitter, text, *at, '"');
        if (*at == text.size) {
            if (!add_line(splitter))
                return false;
        } else if (*at + 1 < text.size && text.data[*at + 1] == '"') {
            *has_doubled = true;
            *at += 2;
        } else {
            break;
        }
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
ALWAYS_INLINE bool take_quoted_cell(Splitter *splitter, size_t *at, Bytes *cell) {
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
    if (*at < text.size && !separates(text.data[*at], separator))
        row->fault = "has a stray quote; put such a cell in quotes, and double its own";
    return !has_doubled || undouble_quotes(splitter, cell);
}

/* Moves `*at` from a cell's first byte to its separator or the end of the row. */
ALWAYS_INLINE Bytes take_bare_cell(const Splitter *splitter, Bytes text, size_t *at,
                                   uint8_t separator) {
    Bytes cell = {text.data + *at, find_byte(splitter, text, *at, separator) - *at};
    *at += cell.size;
    while (cell.size > 0 && is_blank(cell.data[cell.size - 1]))
        cell.size--;
    return cell;
}

ALWAYS_INLINE bool split_by(Splitter *splitter, uint8_t separator) {
    Row *row = &splitter->row;
    Bytes text = row->source.text;
    size_t count = 0;
    for (size_t at = text.size - text_without_bom(text).size; at <= text.size; at++) {
        at = skip_blanks(text, at, separator);
        if (separator == ' ' && at == text.size && count > 0)
            break;
        if (count == splitter->capacity && !add_room_for_cells(splitter))
            return false;
        if (at == text.size || text.data[at] != '"') {
            row->cells[count++] = take_bare_cell(splitter, text, &at, separator);
            continue;
        }
        if (!take_quoted_cell(splitter, &at, &row->cells[count++]) || row->fault)
            return job_ok(splitter->input->job);
        text = row->source.text;
    }
    row->count = count;
    while (count > 0 && row->cells[count - 1].size == 0)
        count--;
    row->filled = count;
    return true;
}

/* The comma has a loop of its own, with no test for what the separator is. */
static bool split(Splitter *splitter) {
    splitter->unquoted.size = 0;
    return splitter->separator == ',' ? split_by(splitter, ',')
                                      : split_by(splitter, splitter->separator);
}

/* Takes the quotes off each cell that has one at both ends, and returns how many it took. */
ALWAYS_INLINE size_t strip_quotes(Bytes *cells, size_t count) {
    size_t quotes = 0;
    for (Bytes *cell = cells; cell < cells + count; cell++) {
        Bytes bare = scan_unquote(*cell);
        quotes += cell->size - bare.size;
        *cell = bare;
    }
    return quotes;
}

/* A faster way to the same result for most rows: those with no blank, no byte order mark, no quote
 * or separator within a cell, and a last cell that is not empty. It finds the end of the line as it
 * goes. Returns false for any other row. */
ALWAYS_INLINE bool split_simple(Splitter *splitter, uint8_t separator) {
    Row *row = &splitter->row;
    Bytes *cells = row->cells;
    Bytes text = bytes_after(splitter->input->window.unread, splitter->offset);
    text.size = min_size(text.size, KEY_SIZE_MAX);
    if (separator == ' ' || text.data[0] >= 0x80)
        return false;
    size_t count = 0;
    size_t start = 0;
    size_t quotes = 0;
    size_t size = 0;
    for (unsigned blanks = 0; !blanks;) {
        const size_t at = size;
        if (at + sizeof(Block16) > text.size)
            return false;
        Block16 block = scan_load(text, at);
        unsigned ends = scan_bits(block == separator);
        blanks = scan_bits(block <= ' ') & ~ends;
        unsigned within = (blanks & -blanks) - 1;
        ends &= within;
        size += (size_t)__builtin_ctz(blanks | 1U << sizeof(Block16));
        for (unsigned bits = scan_bits(block == '"') & within; bits; bits &= bits - 1)
            quotes++;
        for (; ends; ends &= ends - 1) {
            size_t end = at + (size_t)__builtin_ctz(ends);
            if (count == splitter->capacity)
                return false;
            cells[count++] = (Bytes){text.data + start, end - start};
            start = end + 1;
        }
    }
    size_t span = size + 1 + (text.data[size] == '\r');
    if (text.data[span - 1] != '\n' || count == splitter->capacity)
        return false;
    row->source = (Line){scan_first(text, size), span};
    cells[count++] = bytes_after(row->source.text, start);
    if ((quotes > 0 && strip_quotes(cells, count) != quotes) || cells[count - 1].size == 0)
        return false;
    row->count = row->filled = count;
    row->is_quoted = quotes > 0;
    return true;
}

const Row *splitter_peek(Splitter *splitter, size_t offset, uint64_t lines, uint8_t separator) {
    Row *row = &splitter->row;
    *row = (Row){.cells = row->cells, .lines = 1};
    splitter->offset = offset;
    splitter->line = splitter->input->line + lines + 1;
    splitter->separator = separator;
    if (split_simple(splitter, separator))
        return row;
    if (!text_peek(splitter->input, offset, splitter->line, &row->source) || !split(splitter))
        return NULL;
    /* Taking in more lines may have moved the earlier cells, but now the whole row is in view. */
    return row->lines == 1 || row->fault || split(splitter) ? row : NULL;
}
