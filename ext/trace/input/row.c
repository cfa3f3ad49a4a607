/* A line whose cells need no unescaping is cut up where it lies. Any other row is libcsv's. */
#include "trace/input/row.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <csv.h>

struct Splitter {
    Input *input;
    Row row;
    size_t capacity; /* of row.cells */

    /* libcsv's allocator takes no context, so its one block, a cell long, is outside the budget. */
    struct csv_parser parser;
    Buffer unquoted; /* the cells that it has found, end to end */
    bool has_row_ended;
};

static void close_parser(void *resource) {
    csv_free(&((Splitter *)resource)->parser);
}

static int is_blank(unsigned char byte) {
    return text_trim((Bytes){&byte, 1}).size == 0 && byte != '\r' && byte != '\n';
}

Splitter *splitter_create(Input *input) {
    Splitter *splitter = memory_allocate_resource(input->job, sizeof *splitter, close_parser);
    if (!splitter)
        return NULL;
    splitter->input = input;
    splitter->unquoted = (Buffer){.job = input->job};
    csv_init(&splitter->parser, CSV_STRICT);
    csv_set_space_func(&splitter->parser, is_blank);
    csv_set_blk_size(&splitter->parser, 1 << 14);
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

/* Gives up at a cell whose quotes hold a quote, a separator or a line end. */
static bool split_in_place(Splitter *splitter, uint8_t separator, bool *is_done) {
    Row *row = &splitter->row;
    Bytes rest = text_without_mark(row->source.text);
    for (*is_done = false; !*is_done;) {
        const uint8_t *end = memchr(rest.data, separator, rest.size);
        size_t size = end ? (size_t)(end - rest.data) : rest.size;
        Bytes cell = text_trim((Bytes){rest.data, size});
        if (cell.size > 0 && cell.data[0] == '"') {
            row->is_quoted = true;
            if (memchr(cell.data + 1, '"', cell.size - 1) != cell.data + cell.size - 1)
                return true;
            cell = (Bytes){cell.data + 1, cell.size - 2};
        }
        if (!add_cell(splitter, cell))
            return false;
        *is_done = !end;
        rest = bytes_after(rest, end ? size + 1 : size);
    }
    return true;
}

/* The buffer may yet move, so the cell is given its address when the row is whole. */
static void on_cell(void *data, size_t size, void *context) {
    Splitter *splitter = context;
    buffer_append(&splitter->unquoted, (Bytes){data, size});
    add_cell(splitter, (Bytes){NULL, size});
}

static void on_row_end(int ending, void *context) {
    (void)ending;
    ((Splitter *)context)->has_row_ended = true;
}

static bool parse(Splitter *splitter, Bytes text) {
    struct csv_parser *parser = &splitter->parser;
    if (csv_parse(parser, text.data, text.size, on_cell, on_row_end, splitter) < text.size) {
        if (csv_error(parser) != CSV_EPARSE)
            return job_out_of_memory(splitter->input->job);
        splitter->row.fault = "has a stray quote; put such a cell in quotes, and double its own";
    }
    return job_ok(splitter->input->job);
}

/* Gives the parser a line at a time, until the row ends or proves faulty. */
static bool parse_lines(Splitter *splitter, size_t offset, uint64_t number) {
    Input *input = splitter->input;
    Row *row = &splitter->row;
    for (Line line = row->source;; row->lines++) {
        bool has_ending = line.span > line.text.size;
        Bytes piece = {line.text.data, line.span};
        if (!parse(splitter, row->lines == 1 ? text_without_mark(piece) : piece) ||
            (!has_ending && !row->fault && !parse(splitter, bytes_of_text("\n"))))
            return false;
        if (splitter->has_row_ended || row->fault)
            return true;
        if (!text_peek(input, offset + row->source.span, number + row->lines, &line))
            return false;
        row->source =
            (Line){{input->window.unread.data + offset, row->source.span + line.text.size},
                   row->source.span + line.span};
        if (line.span == 0)
            row->fault = "opens a quote that is never closed; the file may be truncated";
        if (row->source.text.size > KEY_SIZE_MAX)
            row->fault = "begins a row longer than the limit of 1 MiB; is a quote left open?";
        if (row->fault)
            return true;
    }
}

static bool split_with_parser(Splitter *splitter, size_t offset, uint64_t number,
                              uint8_t separator) {
    Row *row = &splitter->row;
    row->count = row->filled = splitter->unquoted.size = 0;
    splitter->has_row_ended = false;
    csv_set_delim(&splitter->parser, separator);
    if (!parse_lines(splitter, offset, number))
        return false;
    if (row->fault) {
        csv_fini(&splitter->parser, NULL, NULL, NULL);
        row->count = row->filled = 0;
    }
    for (size_t i = 0, at = 0; i < row->count; at += row->cells[i++].size)
        row->cells[i].data = splitter->unquoted.data + at;
    return true;
}

const Row *splitter_peek(Splitter *splitter, size_t offset, uint64_t lines, uint8_t separator) {
    Row *row = &splitter->row;
    *row = (Row){.cells = row->cells, .lines = 1};
    uint64_t number = splitter->input->line + lines + 1;
    bool is_done;
    bool is_split = text_peek(splitter->input, offset, number, &row->source) &&
                    split_in_place(splitter, separator, &is_done) &&
                    (is_done || split_with_parser(splitter, offset, number, separator));
    return is_split ? row : NULL;
}
