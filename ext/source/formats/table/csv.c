/* A request a row. Every row must be as wide as the first: one that is not may be a footer, or
 * hold a separator that should have been quoted, and its cells would be taken for others. */
#include "source/formats/table/csv_layout.h"

#include "text/mask.h"

#include <inttypes.h>

typedef struct Csv {
    Splitter *splitter;
    CsvLayout layout;

    /* A column that is not read, though the first row has an operation there. */
    enum { OPS_UNSOUGHT, OPS_WATCHED, OPS_SETTLED } ops;
    size_t op_index;
} Csv;

static bool start(Reader *reader) {
    Csv *csv = reader->state;
    csv->splitter = splitter_create(reader->input);
    return csv->splitter && csv_layout_find(reader, csv->splitter, &csv->layout);
}

/* Files joined end to end repeat their header. A lone cell, though, may be a key like any other. */
static bool repeats_header(const CsvLayout *layout, const Row *row, Bytes text) {
    return bytes_equal(text, buffer_bytes(&layout->header)) && row->count > 1;
}

static bool refuse_width(Input *input, const CsvLayout *layout, const Row *row) {
    const char *remedy = "put in quotes any cell that holds the separator";
    if (row->count < layout->min_cells)
        remedy = row->source.span == row->source.text.size ? "the file may be truncated"
                                                           : "complete the row or remove it";
    return text_fail(input, input->line,
                     "has %zu cell%s where line %" PRIu64 " has %zu: it is %s; %s", row->count,
                     row->count == 1 ? "" : "s", layout->line, layout->max_cells,
                     mask_quote_line(row->source.text).text, remedy);
}

ALWAYS_INLINE bool read_key(Reader *reader, const Row *row) {
    const Columns *columns = reader->columns;
    /* Field by field: one wide copy would stall on the two narrow stores just made. */
    reader->access.key.data = row->cells[columns->items[0].index].data;
    reader->access.key.size = row->cells[columns->items[0].index].size;
    if (columns->key_count > 1) {
        Bytes parts[CHOICE_COLUMNS_MAX];
        for (size_t i = 0; i < columns->key_count; i++)
            parts[i] = row->cells[columns->items[i].index];
        if (!columns_join_key(reader, parts))
            return false;
    }
    return reader->access.key.size >= columns->key_count ||
           text_fail(reader->input, reader->input->line,
                     "has no key: it is %s; give it one or remove it",
                     mask_quote_line(row->source.text).text);
}

/* Whether no column is read for operations, and this one is not read at all. */
static bool may_hide_ops(const Columns *columns, size_t index) {
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].index == index || columns->items[i].role == ROLE_OP)
            return false;
    return true;
}

/* Notices writes and deletes that are being taken for reads, whatever their column is called. */
__attribute__((noinline)) static void watch_ops(Reader *reader, Csv *csv, const Row *row) {
    const CsvLayout *layout = &csv->layout;
    Op op;
    if (csv->ops == OPS_UNSOUGHT) {
        size_t count = min_size(row->count, layout->max_cells);
        while (csv->op_index < count && !(may_hide_ops(reader->columns, csv->op_index) &&
                                          op_of_word(row->cells[csv->op_index], &op)))
            csv->op_index++;
        bool is_left_out = reader->options.description->choices[ROLE_OP].is_left_out;
        csv->ops = csv->op_index < count && !is_left_out ? OPS_WATCHED : OPS_SETTLED;
    }
    if (csv->ops == OPS_WATCHED && csv->op_index < row->count &&
        op_of_word(row->cells[csv->op_index], &op) && (op == OP_SET || op == OP_DELETE)) {
        reader->caveats.op_column = mask_quote_line(layout->names[csv->op_index]);
        csv->ops = OPS_SETTLED;
    }
}

static bool read_access(Reader *reader, Csv *csv, const Row *row) {
    Columns *columns = reader->columns;
    if (!read_key(reader, row))
        return false;
    reader->access.size = ABSENT;
    for (BoundColumn *column = columns->items + columns->key_count;
         column < columns->items + columns->count; column++) {
        Bytes text = row->cells[column->index];
        int64_t integer;
        if (!(scan_integer(text, &integer) && columns_store_quickly(reader, column, integer)) &&
            !columns_store_text(reader, column, text))
            return false;
    }
    if (reader->access.repeats > 1 && !reader_set_count(reader, reader->access.repeats))
        return false;
    if (csv->ops != OPS_SETTLED)
        watch_ops(reader, csv, row);
    return true;
}

static bool read_row(Reader *reader, Csv *csv, const Row *row, bool *found) {
    Web *web = csv->layout.web;
    if (row->count < csv->layout.min_cells || row->filled > csv->layout.max_cells)
        return refuse_width(reader->input, &csv->layout, row);
    reader->cells = row->cells;
    reader->cell_count = row->count;
    if (web) {
        web->line = row->source.text;
        return web_table_read(reader, web, row->cells, found);
    }
    if (!read_access(reader, csv, row))
        return false;
    *found = reader->access.repeats > 0;
    reader->tally.skipped += !*found;
    return true;
}

/* A comment ends with its line, whatever quotes it holds. */
static bool skip_comment(Reader *reader) {
    Input *input = reader->input;
    Row comment = {.lines = 1};
    if (!text_peek(input, 0, input->line + 1, &comment.source))
        return false;
    row_skip(input, &comment);
    reader->tally.skipped++;
    return true;
}

/* Takes the row off the input. It is `*found` unless it is no request. */
static bool take_row(Reader *reader, Csv *csv, const Row *row, bool *found) {
    Input *input = reader->input;
    Bytes text = text_without_bom(row->source.text);
    *found = false;
    if (text.size > 0 && text.data[0] == '#') {
        if (csv_is_comment(reader, &csv->layout, row))
            return skip_comment(reader);
        text = csv_header_without_hash(text);
    }
    input->line++; /* errors name the row's first line */
    if (row->fault)
        return text_fail(input, input->line, "%s", row->fault);
    if (row->filled > 0) {
        bool is_header = repeats_header(&csv->layout, row, text);
        reader->tally.skipped += is_header;
        if (!is_header && !read_row(reader, csv, row, found))
            return false;
    }
    input_skip(input, row->source.span);
    input->line += row->lines - 1;
    text_skip_empty_lines(input);
    return true;
}

static bool next(Reader *reader, bool *found) {
    Csv *csv = reader->state;
    for (*found = false; !*found;) {
        const Row *row = splitter_peek(csv->splitter, 0, 0, csv->layout.separator);
        if (!row || row->source.span == 0)
            return row && log_check_unreadable(reader);
        if (!take_row(reader, csv, row, found))
            return false;
    }
    return true;
}

static void list_fields(Reader *reader, Fields *fields) {
    const CsvLayout *layout = &((const Csv *)reader->state)->layout;
    for (size_t i = 0; i < min_u64(reader->cell_count, layout->max_cells); i++)
        fields_add(fields, layout->names[i], reader->cells[i]);
    if (layout->web)
        web_list_fields(layout->web, layout->names, layout->max_cells, fields);
}

const Format format_csv = {
    "csv",
    {".csv"},
    CONTENT_COLUMNS,
    .state_size = sizeof(Csv),
    .start = start,
    .next = next,
    .list_fields = list_fields,
};

const Format format_tsv = {
    "tsv",
    {".tsv"},
    CONTENT_COLUMNS,
    .state_size = sizeof(Csv),
    .start = start,
    .next = next,
    .list_fields = list_fields,
};
