/* A request a row. Every row must be as wide as the first: one that is not may be a footer, or
 * hold a separator that should have been quoted, and its cells would be taken for others. */
#include "trace/formats/csv_layout.h"

#include <inttypes.h>

typedef struct Csv {
    Splitter *splitter;
    Layout layout;
} Csv;

static bool start(Reader *reader) {
    Csv *csv = reader->state;
    uint8_t usual = reader->format == &format_tsv ? '\t' : ',';
    csv->splitter = splitter_create(reader->input);
    return csv->splitter && layout_find(reader, csv->splitter, usual, &csv->layout);
}

/* Files joined end to end repeat their header. A lone cell, though, may be a key like any other. */
static bool repeats_header(const Layout *layout, const Row *row) {
    return row->count > 1 &&
           bytes_equal(text_without_mark(row->source.text), buffer_bytes(&layout->header));
}

static bool check_width(Input *input, uint64_t line, const Layout *layout, const Row *row) {
    if (row->count >= layout->min_cells && row->filled <= layout->max_cells)
        return true;
    const char *remedy = "put in quotes any cell that holds the separator";
    if (row->count < layout->min_cells)
        remedy = row->source.span == row->source.text.size ? "the file may be truncated"
                                                           : "complete the row or remove it";
    return text_fail(input, line, "has %zu cell%s where line %" PRIu64 " has %zu: it is %s; %s",
                     row->count, row->count == 1 ? "" : "s", layout->line, layout->max_cells,
                     bytes_quote(row->source.text).text, remedy);
}

/* Where semicolons separate, a comma may mark the decimals. */
ALWAYS_INLINE bool parse_number(Bytes cell, uint8_t separator, Number *number) {
    uint64_t integer;
    size_t digits = text_read_digits(cell, &integer);
    if (digits == cell.size && digits < TEXT_DIGITS_MAX) {
        *number = number_of_integer((int64_t)integer);
        return digits > 0;
    }
    uint8_t copy[64];
    if (separator != ';' || digits == cell.size || cell.data[digits] != ',' ||
        cell.size > sizeof copy)
        return number_parse(cell, number);
    memcpy(copy, cell.data, cell.size);
    copy[digits] = '.';
    return number_parse((Bytes){copy, cell.size}, number);
}

/* A size such as 2.000 may be two or two thousand. Only where commas separate is it surely two. */
static int64_t size_of_cell(Bytes cell, uint8_t separator) {
    bool may_be_grouped = separator != ',' && cell.size > 4 && cell.size <= 7 &&
                          (memcmp(cell.data + cell.size - 4, ".000", 4) == 0 ||
                           memcmp(cell.data + cell.size - 4, ",000", 4) == 0);
    Number number;
    return !may_be_grouped && parse_number(cell, separator, &number) ? size_of_number(number)
                                                                     : ABSENT;
}

static double time_of_cell(Bytes cell, uint8_t separator) {
    Number number;
    return parse_number(cell, separator, &number) ? time_of_number(number) : ABSENT;
}

static bool read_access(Reader *reader, uint64_t line, const Layout *layout, const Row *row) {
    Access *access = &reader->access;
    Needs needs = reader->options.needs;
    access->key = row->cells[layout->positions[ROLE_KEY] - 1];
    if (access->key.size == 0)
        return text_fail(reader->input, line, "has no key: it is %s; give it one or remove it",
                         bytes_quote(row->source.text).text);
    if (layout->positions[ROLE_SIZE] > 0) {
        Bytes cell = row->cells[layout->positions[ROLE_SIZE] - 1];
        access->size = size_of_cell(cell, layout->separator);
        if (access->size == ABSENT && needs.size == NEED_REQUIRED)
            return text_fail(reader->input, line,
                             "has the size %s; write a whole number of bytes from 0 up, in digits",
                             bytes_quote(cell).text);
    }
    if (layout->positions[ROLE_TIME] > 0) {
        Bytes cell = row->cells[layout->positions[ROLE_TIME] - 1];
        access->time = time_of_cell(cell, layout->separator);
        if (access->time == ABSENT && needs.time == NEED_REQUIRED)
            return text_fail(reader->input, line,
                             "has the time %s; write a number of seconds from 0 up, such as 12.5",
                             bytes_quote(cell).text);
    }
    reader->cells = row->cells;
    reader->cell_count = row->count;
    return true;
}

static bool next(Reader *reader, bool *found) {
    Input *input = reader->input;
    const Csv *csv = reader->state;
    const Layout *layout = &csv->layout;
    for (;;) {
        uint64_t line = input->line + 1;
        const Row *row = splitter_peek(csv->splitter, 0, 0, layout->separator);
        if (!row)
            return false;
        if (row->fault)
            return text_fail(input, line, "%s", row->fault);
        *found = row->source.span > 0;
        if (!*found)
            return true;
        row_skip(input, row);
        if (row->filled > 0 && !repeats_header(layout, row))
            return check_width(input, line, layout, row) && read_access(reader, line, layout, row);
    }
}

const Format format_csv = {
    "csv", {".csv"}, CONTENT_COLUMNS, .state_size = sizeof(Csv), .start = start, .next = next,
};

const Format format_tsv = {
    "tsv", {".tsv"}, CONTENT_COLUMNS, .state_size = sizeof(Csv), .start = start, .next = next,
};
