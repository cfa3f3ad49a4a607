/* A request a row. Every row must be as wide as the first: one that is not may be a footer, or
 * hold a separator that should have been quoted, and its cells would be taken for others. */
#include "source/formats/table/csv_layout.h"

#include <inttypes.h>

typedef struct Csv {
    Splitter *splitter;
    Layout layout;
    Buffer key; /* of several columns */

    /* A column that is not read, though the first row has an operation there. */
    enum { OPS_UNSOUGHT, OPS_WATCHED, OPS_SETTLED } ops;
    size_t op_index;
} Csv;

static bool start(Reader *reader) {
    Csv *csv = reader->state;
    csv->key = (Buffer){.job = reader->input->job};
    csv->splitter = splitter_create(reader->input);
    return csv->splitter && layout_find(reader, csv->splitter, &csv->layout);
}

/* Files joined end to end repeat their header. A lone cell, though, may be a key like any other. */
static bool repeats_header(const Layout *layout, const Row *row, Bytes text) {
    return bytes_equal(text, buffer_bytes(&layout->header)) && row->count > 1;
}

static bool refuse_width(Input *input, const Layout *layout, const Row *row) {
    const char *remedy = "put in quotes any cell that holds the separator";
    if (row->count < layout->min_cells)
        remedy = row->source.span == row->source.text.size ? "the file may be truncated"
                                                           : "complete the row or remove it";
    return text_fail(input, input->line + 1,
                     "has %zu cell%s where line %" PRIu64 " has %zu: it is %s; %s", row->count,
                     row->count == 1 ? "" : "s", layout->line, layout->max_cells,
                     bytes_quote(row->source.text).text, remedy);
}

/* Whether a mark might be grouping thousands, as in 5,120. */
static bool may_be_grouped(Bytes text, uint8_t mark) {
    uint64_t ignored;
    size_t digits = scan_read_digits(text, &ignored);
    return digits >= 1 && digits <= 3 && text.size == digits + 4 && text.data[digits] == mark &&
           text.data[0] != '0' && scan_read_digits(bytes_after(text, digits + 1), &ignored) == 3;
}

static bool parse_decimal_comma(Bytes text, Number *number) {
    uint8_t copy[64];
    const uint8_t *comma = text.size > 0 ? memchr(text.data, ',', text.size) : NULL;
    if (!comma || text.size > sizeof copy)
        return false;
    memcpy(copy, text.data, text.size);
    copy[comma - text.data] = '.';
    return cell_parse_number((Bytes){copy, text.size}, number);
}

/* Where semicolons separate, a comma may mark the decimals. A size or count such as 2.000 may be
 * two or two thousand, and only where commas separate is it surely two. */
static void reconsider_number(Reader *reader, Role role, uint8_t separator, Cell *cell) {
    bool must_be_whole = role == ROLE_SIZE || role == ROLE_REPEATS;
    if (must_be_whole && (may_be_grouped(cell->text, '.') || may_be_grouped(cell->text, ','))) {
        cell->is_number = false;
    } else if (!cell->is_number && separator == ';') {
        cell->is_number = parse_decimal_comma(cell->text, &cell->number);
        Quoted *ambiguous = &reader->caveats.ambiguous_time;
        if (role == ROLE_TIME && !ambiguous->text[0] && may_be_grouped(cell->text, ','))
            *ambiguous = bytes_quote(cell->text);
    }
}

__attribute__((noinline)) static bool read_any_value(Reader *reader, const Layout *layout,
                                                     const Pick *pick, Bytes text) {
    Cell cell;
    if (pick->role == ROLE_OP) {
        cell = (Cell){text};
    } else {
        cell_of_text(text, &cell);
        if (layout->separator != ',')
            reconsider_number(reader, pick->role, layout->separator, &cell);
    }
    return picks_store(&layout->picks, pick, &cell, &reader->access) ||
           text_fail(reader->input, reader->input->line + 1, "has the %s %s; %s",
                     role_name(pick->role), bytes_quote(text).text,
                     picks_remedy(&layout->picks, pick).text);
}

/* A plain file has only sizes and times, and most of those are digits alone. */
ALWAYS_INLINE bool read_value(Reader *reader, const Layout *layout, const Pick *pick, Bytes text) {
    int64_t integer;
    if (!layout->picks.is_plain || !scan_integer(text, &integer))
        return read_any_value(reader, layout, pick, text);
    if (pick->role == ROLE_SIZE)
        reader->access.size = integer;
    else
        reader->access.time = (double)integer;
    return true;
}

static bool read_key(Reader *reader, Csv *csv, const Row *row) {
    const Picks *picks = &csv->layout.picks;
    Bytes *key = &reader->access.key;
    *key = row->cells[picks->items[0].index];
    if (picks->key_count > 1) {
        csv->key.size = 0;
        for (size_t i = 0; i < picks->key_count; i++)
            key_append_part(&csv->key, i, row->cells[picks->items[i].index]);
        *key = buffer_bytes(&csv->key);
        if (!key_check_joined(&csv->key))
            return false;
    }
    return key->size >= picks->key_count ||
           text_fail(reader->input, reader->input->line + 1,
                     "has no key: it is %s; give it one or remove it",
                     bytes_quote(row->source.text).text);
}

/* Whether no column is read for operations, and this one for nothing else. */
static bool may_hide_ops(const Picks *picks, size_t index) {
    for (size_t i = 0; i < picks->count; i++)
        if (picks->items[i].index == index || picks->items[i].role == ROLE_OP)
            return false;
    return true;
}

/* Notices writes and deletes that are being taken for reads, whatever their column is called. */
__attribute__((noinline)) static void watch_ops(Reader *reader, Csv *csv, const Row *row) {
    const Layout *layout = &csv->layout;
    Op op;
    if (csv->ops == OPS_UNSOUGHT) {
        size_t count = min_u64(row->count, layout->max_cells);
        while (csv->op_index < count && !(may_hide_ops(&layout->picks, csv->op_index) &&
                                          op_of_word(row->cells[csv->op_index], &op)))
            csv->op_index++;
        bool is_left_out = reader->options.description->choices[ROLE_OP].is_left_out;
        csv->ops = csv->op_index < count && !is_left_out && !layout->picks.ignores_op ? OPS_WATCHED
                                                                                      : OPS_SETTLED;
    }
    if (csv->ops == OPS_WATCHED && csv->op_index < row->count &&
        op_of_word(row->cells[csv->op_index], &op) && (op == OP_SET || op == OP_DELETE)) {
        reader->caveats.op_column = bytes_quote(layout->names[csv->op_index]);
        csv->ops = OPS_SETTLED;
    }
}

static bool read_access(Reader *reader, Csv *csv, const Row *row) {
    const Picks *picks = &csv->layout.picks;
    if (row->count < csv->layout.min_cells || row->filled > csv->layout.max_cells)
        return refuse_width(reader->input, &csv->layout, row);
    if (!read_key(reader, csv, row))
        return false;
    reader->access.size = ABSENT;
    for (const Pick *pick = picks->items + picks->key_count; pick < picks->items + picks->count;
         pick++)
        if (!read_value(reader, &csv->layout, pick, row->cells[pick->index]))
            return false;
    if (csv->ops != OPS_SETTLED)
        watch_ops(reader, csv, row);
    reader->cells = row->cells;
    reader->cell_count = row->count;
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
        if (layout_is_comment(&csv->layout, input, row))
            return skip_comment(reader);
        text = header_without_hash(text);
    }
    if (row->fault)
        return text_fail(input, input->line + 1, "%s", row->fault);
    if (row->filled > 0) {
        bool is_header = repeats_header(&csv->layout, row, text);
        if (!is_header && !read_access(reader, csv, row))
            return false;
        *found = !is_header && reader->access.repeats > 0;
        reader->tally.skipped += !*found;
    }
    input_skip(input, row->source.span);
    input->line += row->lines;
    if (reader->access.repeats > 1 && *found && !reader_set_count(reader, reader->access.repeats))
        return false;
    text_skip_empty_lines(input);
    return true;
}

static bool next(Reader *reader, bool *found) {
    Csv *csv = reader->state;
    for (*found = false; !*found;) {
        const Row *row = splitter_peek(csv->splitter, 0, 0, csv->layout.separator);
        if (!row || row->source.span == 0)
            return row != NULL;
        if (!take_row(reader, csv, row, found))
            return false;
    }
    return true;
}

static void list_fields(Reader *reader, Fields *fields) {
    const Layout *layout = &((const Csv *)reader->state)->layout;
    for (size_t i = 0; i < min_u64(reader->cell_count, layout->max_cells); i++)
        fields_add(fields, layout->names[i], reader->cells[i]);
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
