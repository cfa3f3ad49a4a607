#include "source/formats/table/csv_layout.h"

#include "base/memory.h"
#include "source/formats/excerpt.h"
#include "text/mask.h"

#include <inttypes.h>
#include <stdio.h>

enum { TITLE_ROWS_MAX = 1000, EMPTY_ROWS_MAX = 100000, SAMPLE_ROWS = 100 };

/* A walk over the first rows, which leaves them unread. */
typedef struct Search {
    Reader *reader;
    Splitter *splitter;
    Bytes separators; /* the candidates */
    uint8_t usual;    /* the one that the file's name suggests */
    const char *name; /* a column that the header must have; NULL if there is no header */
    size_t min_cells; /* that a row must have if there is no header */
} Search;

/* A row, and the separator that cuts it. */
typedef struct Place {
    size_t offset;   /* into the window */
    uint64_t lines;  /* before it */
    uint64_t titles; /* the rows before it that are not empty */
    uint8_t separator;
} Place;

static bool line_has_hash(Bytes line) {
    return scan_begins(text_without_bom(line), "#");
}

Bytes csv_header_without_hash(Bytes text) {
    text = text_without_bom(text);
    if (!line_has_hash(text))
        return text;
    text = bytes_trim(bytes_after(text, 1));
    static const char *const labels[] = {"columns:", "fields:", "format:", "header:"};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        size_t size = strlen(labels[i]);
        if (text.size >= size && bytes_match((Bytes){text.data, size}, labels[i]))
            return bytes_trim(bytes_after(text, size));
    }
    return text;
}

bool csv_is_header(Bytes line) {
    uint8_t separator = scan_separator(line, HEADER_SEPARATORS);
    size_t count = 0;
    for (line = csv_header_without_hash(line); line.size > 0; count++) {
        Bytes cell = bytes_trim(scan_take_field(&line, separator));
        if (cell.size > 0 && (scan_is_digit(cell.data[0]) || scan_find(cell, '/') < cell.size))
            return false;
    }
    return count >= 2;
}

/* The end of a remedy, for a file in which the usual separators find so few `cells`. */
static const char *separator_hint(const Reader *reader, size_t cells) {
    if (cells > 1 || reader->options.description->separator)
        return "";
    return job_remedy(
        reader->input->job,
        ", or give another separator in a description, such as {\"separator\": \" \"}",
        ", or give another separator, as in --describe '{\"separator\": \" \"}'");
}

static bool has_name(const Row *row, const char *name) {
    for (size_t i = 0; i < row->count; i++)
        if (bytes_match(bytes_trim(row->cells[i]), name))
            return true;
    return row->count > 0 && bytes_match(csv_header_without_hash(row->cells[0]), name);
}

/* What the candidate separators make of one row. */
typedef struct Splitting {
    Row row;       /* under the one that gives the most cells; those cells do not last */
    bool is_empty; /* under any of them */
    bool has_name;
} Splitting;

/* Sets the place's separator to the one that gives the most cells, among those that find the name
 * if any does. A line that begins with # or has a stray quote is a row by itself. */
static bool try_separators(const Search *search, Place *at, Splitting *best) {
    Input *input = search->reader->input;
    Line line;
    if (!text_peek(input, at->offset, input->line + at->lines + 1, &line))
        return false;
    bool has_hash = line_has_hash(line.text);
    *best = (Splitting){0};
    uint64_t best_score = 0;
    for (size_t i = 0; i < search->separators.size; i++) {
        uint8_t separator = search->separators.data[i];
        const Row *row = splitter_peek(search->splitter, at->offset, at->lines, separator);
        if (!row)
            return false;
        bool is_found = search->name && has_name(row, search->name);
        uint64_t score = (uint64_t)is_found << 32 | row->count << 1 | (separator == search->usual);
        best->is_empty |= row->filled == 0 && !row->fault;
        if (score > best_score) {
            best_score = score;
            at->separator = separator;
            best->row = *row;
            best->has_name = is_found;
        }
    }
    if (has_hash || best->row.fault) {
        best->row.source = line;
        best->row.lines = 1;
    }
    best->row.source.text.data = input->window.unread.data + at->offset; /* it may have moved */
    return job_advance(input->job, 0);
}

/* Moves on to a row that is not empty. It has no span if there is none. Empty rows at the very top
 * are taken off the input, since there may be any number of them. */
static bool peek_filled_row(const Search *search, Place *at, Splitting *splitting) {
    while (try_separators(search, at, splitting)) {
        if (!splitting->is_empty || splitting->row.source.span == 0 || at->lines > EMPTY_ROWS_MAX)
            return true;
        if (at->offset == 0) {
            row_skip(search->reader->input, &splitting->row);
        } else {
            at->offset += splitting->row.source.span;
            at->lines += splitting->row.lines;
        }
    }
    return false;
}

static void pass_title(Place *at, const Row *row) {
    at->offset += row->source.span;
    at->lines += row->lines;
    at->titles++;
}

/* Finds the row that has the name, below any titles. A # line that has it is the header only if no
 * later # line has it too, nor the first line without a #. If no row has it, `*header` is the first
 * of the widest rows, of those that look like a header if any do. */
static bool seek_header(const Search *search, Place *header, bool *is_found) {
    size_t best_score = 0;
    Splitting next;
    *is_found = false;
    for (Place at = *header; at.titles <= TITLE_ROWS_MAX; pass_title(&at, &next.row)) {
        if (!peek_filled_row(search, &at, &next))
            return false;
        size_t score =
            next.row.count +
            (next.row.count > 2 && csv_is_header(next.row.source.text) ? KEY_SIZE_MAX : 0);
        if (next.has_name || (!*is_found && score > best_score)) {
            *header = at;
            best_score = score;
        }
        *is_found |= next.has_name;
        if (next.row.source.span == 0 || (*is_found && !line_has_hash(next.row.source.text)))
            break;
    }
    return true;
}

/* Moves past the # lines at the top, unless there is nothing else. */
static bool seek_first_without_hash(const Search *search, Place *first) {
    Splitting next;
    for (Place at = *first; at.titles <= TITLE_ROWS_MAX; pass_title(&at, &next.row)) {
        if (!peek_filled_row(search, &at, &next))
            return false;
        if (!line_has_hash(next.row.source.text)) {
            *first = next.row.source.span > 0 ? at : *first;
            break;
        }
    }
    return true;
}

/* A separator scores 2 for each row, from the first on, that it cuts into the same number of cells,
 * `min_cells` or more. It scores 1 more if it explains some quotes. */
static bool score_separator(const Search *search, Place at, int rows, int *score) {
    size_t width = 0;
    *score = 0;
    for (int i = 0; i < rows; i++) {
        const Row *row = splitter_peek(search->splitter, at.offset, at.lines, at.separator);
        if (!row || !job_advance(search->reader->input->job, 0))
            return false;
        if (i == 0)
            width = row->count;
        bool fits = row->filled == 0 || row->count == width || line_has_hash(row->source.text);
        if (width < search->min_cells || row->fault || !fits)
            break;
        *score = (*score + 2) | row->is_quoted;
        at.offset += row->source.span;
        at.lines += row->lines;
    }
    return true;
}

/* Without a header, the separator with the best score wins. More rows are looked at only after a
 * tie on the first, since a pipe may be slow to give them. */
static bool infer_separator(const Search *search, Place *first) {
    first->separator = search->usual;
    static const int sample_sizes[] = {1, SAMPLE_ROWS};
    for (size_t round = 0; round < COUNT_OF(sample_sizes); round++) {
        int best = 0;
        bool is_tied = false;
        for (size_t i = 0; i < search->separators.size; i++) {
            Place trial = *first;
            trial.separator = search->separators.data[i];
            int score;
            if (!score_separator(search, trial, sample_sizes[round], &score))
                return false;
            if (score > 0 && score >= best) {
                is_tied = score == best;
                *first = trial;
                best = score;
            }
        }
        if (!is_tied || (first->separator == '\t' && search->usual == '\t'))
            return true;
    }
    return text_fail(search->reader->input, search->reader->input->line + first->lines + 1,
                     "could be separated by more than one of comma, semicolon and tab; put a "
                     "header above it and choose the columns by name, or give the separator in %s",
                     job_remedy(search->reader->input->job, "a description", "--describe"));
}

/* Naming the columns */

static bool is_chosen_name(const Columns *columns, Bytes name) {
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].name && bytes_match(name, columns->items[i].name))
            return true;
    return false;
}

/* Where blanks separate, the # of "# time key" is a cell, and so is the label of "# columns: a". */
static size_t count_hash_cells(const Row *row, uint8_t separator) {
    if (separator != ' ' || !line_has_hash(row->source.text))
        return 0;
    const uint8_t *first_name = csv_header_without_hash(row->source.text).data;
    size_t count = 0;
    while (count + 1 < row->count && count < 2 &&
           row->cells[count].data + row->cells[count].size <= first_name)
        count++;
    return count;
}

static bool name_columns(Reader *reader, const Bytes *header, CsvLayout *layout) {
    Job *job = reader->input->job;
    Buffer text = {.job = job};
    layout->names = memory_allocate(job, layout->max_cells, sizeof *layout->names);
    for (size_t i = 0; layout->names && i < layout->max_cells; i++) {
        size_t start = text.size;
        if (!header)
            buffer_printf(&text, "%zu", i + 1);
        else if (i == 0 && !is_chosen_name(reader->columns, header[0]))
            buffer_append(&text, bytes_trim(csv_header_without_hash(header[0])));
        else
            buffer_append(&text, bytes_trim(header[i]));
        layout->names[i].size = text.size - start;
    }
    const uint8_t *at = (const uint8_t *)buffer_text(&text);
    if (!layout->names || !job_ok(job))
        return false;
    for (size_t i = 0; i < layout->max_cells; at += layout->names[i++].size)
        layout->names[i].data = at;
    return true;
}

/* Copies the rows from this place on that are as wide as they should be. */
static bool sample_rows(Job *scratch, const Search *search, Place at, const CsvLayout *layout,
                        WebSample *sample) {
    for (bool has_room = true; has_room && at.offset < excerpt_size_limit(scratch);) {
        const Row *row = splitter_peek(search->splitter, at.offset, at.lines, at.separator);
        if (!row || row->fault || row->source.span == 0)
            return row != NULL;
        if (row->count == layout->max_cells && !line_has_hash(row->source.text) &&
            !web_sample_add_row(scratch, sample, row->cells, &has_room))
            return false;
        pass_title(&at, row);
    }
    return true;
}

/* Sets `layout->web` if the rows from this place on are web requests. */
static bool find_requests(const Search *search, Place at, const Bytes *names, CsvLayout *layout) {
    Job scratch, *job = search->reader->input->job;
    Web *web = memory_allocate(job, 1, sizeof *web);
    WebSample sample = {names, NULL, min_size(layout->max_cells, SAMPLE_COLUMNS_MAX)};
    bool is_web = false;
    job_begin_child(&scratch, job, true);
    bool is_sound =
        web && sample_rows(&scratch, search, at, layout, &sample) &&
        (sample.row_count == 0 || web_table_start(search->reader, web, &sample, &is_web));
    memory_free_all(&scratch);
    layout->web = is_web ? web : NULL;
    for (WebPart part = WEB_REQUEST; is_web && part < WEB_PART_COUNT; part++)
        layout->min_cells = max_size(layout->min_cells, web->layout.columns[part]);
    return job_adopt(job, &scratch) && is_sound;
}

static bool bind_columns(Reader *reader, ColumnNames header, CsvLayout *layout) {
    Columns *columns = reader->columns;
    columns->separator = layout->separator;
    if (!(layout->web ? web_table_locate(reader, layout->web, &header)
                      : columns_locate(reader, &header)))
        return false;
    for (size_t i = 0; i < columns->count; i++)
        layout->min_cells = max_size(layout->min_cells, columns->items[i].index + 1);
    return true;
}

/* The first column that must be found by its name, as the key is by default. NULL if the user has
 * given only positions, and `search->min_cells` is then the highest. */
static const BoundColumn *first_named_column(const Columns *columns, Search *search) {
    for (const BoundColumn *column = columns->items; column < columns->items + columns->count;
         column++) {
        if (column->name && (!column->is_default || column->role == ROLE_KEY))
            return column;
        search->min_cells = max_size(search->min_cells, column->name ? 0 : column->index + 1);
    }
    return NULL;
}

static bool refuse_header(Reader *reader, const BoundColumn *named, const ColumnNames *header) {
    return job_fail(reader->input->job,
                    "%s has no header with a column called %s among its first 1,000 rows (line "
                    "%" PRIu64 " %s); put the column's name, or its position if there is no "
                    "header, in %s%s",
                    reader->input->name.text, bytes_quote(bytes_of_text(named->name)).text,
                    header->line, header->listing + strlen("it "),
                    reader_option(reader, named->role), header->hint);
}

/* Names and binds the columns by the row at this place, and takes it off the input if it is a
 * header. `missing` is a column that no row has named, or NULL. Web requests need none for a key.
 */
static bool read_first_row(const Search *search, Place first, const BoundColumn *missing,
                           CsvLayout *layout) {
    Reader *reader = search->reader;
    Input *input = reader->input;
    const Row *row = splitter_peek(search->splitter, first.offset, first.lines, first.separator);
    if (!row)
        return false;
    layout->separator = first.separator;
    layout->line = input->line + first.lines + 1;
    char listing[sizeof(Quoted) + sizeof "it is "];
    snprintf(listing, sizeof listing, "it is %s", mask_quote_line(row->source.text).text);
    ColumnNames header = {NULL, 0, layout->line, listing, separator_hint(reader, row->count)};
    if (missing && (!missing->is_default || row->count < 2))
        return refuse_header(reader, missing, &header);
    if (row->fault)
        return text_fail(input, layout->line, "%s", row->fault);

    bool has_header = missing ? csv_is_header(row->source.text) : search->name != NULL;
    size_t hash_cells = has_header ? count_hash_cells(row, first.separator) : 0;
    layout->starts_with_digit = scan_count_digits(row->cells[0]) > 0;
    layout->max_cells = header.count = row->count - hash_cells;
    layout->min_cells = row->filled - min_size(hash_cells, row->filled);
    if (!name_columns(reader, has_header ? row->cells + hash_cells : NULL, layout))
        return false;
    if (has_header) {
        header.names = layout->names;
        buffer_append(&layout->header, csv_header_without_hash(row->source.text));
        input_skip(input, first.offset);
        input->line += first.lines;
        row_skip(input, row);
        reader->tally.skipped += first.titles + 1;
        first = (Place){.separator = first.separator};
    }
    if (!job_ok(input->job) || (web_table_is_possible(reader, &header, row->cells) &&
                                !find_requests(search, first, header.names, layout)))
        return false;
    return missing && !layout->web ? refuse_header(reader, missing, &header)
                                   : bind_columns(reader, header, layout);
}

bool csv_layout_find(Reader *reader, Splitter *splitter, CsvLayout *layout) {
    Input *input = reader->input;
    const uint8_t *given = &reader->options.description->separator;
    Search search = {reader, splitter, *given ? (Bytes){given, 1} : bytes_of_text(CSV_SEPARATORS),
                     *given                          ? *given
                     : reader->format == &format_tsv ? '\t'
                                                     : ',',
                     .min_cells = 2};
    Place first = {0};
    Splitting top;
    if (!columns_choose(reader, true) || !peek_filled_row(&search, &first, &top))
        return false;
    *layout = (CsvLayout){search.usual, .header.job = input->job};
    if (top.row.source.span == 0)
        return true;
    const BoundColumn *named = first_named_column(reader->columns, &search);
    search.name = named ? named->name : NULL;
    if (named && !*given)
        search.separators = bytes_of_text(HEADER_SEPARATORS);
    bool has_name = true;
    if (named ? !seek_header(&search, &first, &has_name)
              : !seek_first_without_hash(&search, &first) || !infer_separator(&search, &first))
        return false;
    return read_first_row(&search, first, has_name ? NULL : named, layout);
}

/* Whether the row has a word where its size or time should be. */
static bool has_word_at(const Row *row, size_t index) {
    return index < row->count && row->cells[index].size > 1 &&
           !scan_is_digit(row->cells[index].data[0]);
}

bool csv_is_comment(const Reader *reader, const CsvLayout *layout, const Row *row) {
    const size_t *index = reader->columns->first_index;
    Bytes text = text_without_bom(row->source.text);
    bool is_spaced = text.size == 1 || text.data[1] == ' ';
    bool is_at_top = reader->input->line + 1 < layout->line;
    if (row->fault || row->count < layout->min_cells || (is_spaced && row->lines > 1))
        return true;
    bool starts_with_key = index[ROLE_KEY] == 0;
    if (row->filled > layout->max_cells)
        return is_spaced || is_at_top || !starts_with_key;
    if (index[ROLE_SIZE] == 0 || index[ROLE_TIME] == 0)
        return true;
    bool has_word = has_word_at(row, index[ROLE_SIZE]) || has_word_at(row, index[ROLE_TIME]);
    if (is_at_top)
        return is_spaced || has_word || (!starts_with_key && layout->starts_with_digit);
    return is_spaced && (!starts_with_key || has_word);
}
