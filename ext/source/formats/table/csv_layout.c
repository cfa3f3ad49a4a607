#include "source/formats/table/csv_layout.h"

#include "base/memory.h"
#include "text/mask.h"

#include <inttypes.h>
#include <stdio.h>

enum { TITLE_ROWS_MAX = 1000, SAMPLE_ROWS = 100 };

typedef struct Search {
    Reader *reader;
    Input *input;
    Splitter *splitter;
    Bytes separators; /* the candidates */
    uint8_t usual;    /* the one that the file's name suggests */
} Search;

/* A place among the first lines, and the separator to try there. */
typedef struct FirstRow {
    bool exists, is_header;
    uint8_t separator;
    size_t offset; /* into the window; 0 for a header, since all above it has been skipped */
    uint64_t lines;
} FirstRow;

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

/* The end of a remedy, for a file in which the usual separators find so few `cells`. */
static const char *separator_hint(const Reader *reader, size_t cells) {
    if (cells > 1 || reader->options.description->separator)
        return "";
    return job_remedy(
        reader->input->job,
        ", or give another separator in a description, such as {\"separator\": \" \"}",
        ", or give another separator, as in --describe '{\"separator\": \" \"}'");
}

/* Passes over rows that are empty under some separator. */
static bool skip_empty_rows(const Search *search, bool *has_row) {
    for (size_t i = 0; i < search->separators.size;) {
        const Row *row = splitter_peek(search->splitter, 0, 0, search->separators.data[i++]);
        if (!row)
            return false;
        *has_row = row->source.span > 0;
        if (*has_row && row->filled == 0 && !row->fault) {
            row_skip(search->input, row);
            i = 0;
        }
    }
    return true;
}

static bool has_name(const Row *row, const char *name) {
    for (size_t i = 0; i < row->count; i++)
        if (bytes_match(bytes_trim(row->cells[i]), name))
            return true;
    return row->count > 0 && bytes_match(csv_header_without_hash(row->cells[0]), name);
}

/* What the separators make of a row. */
typedef struct Splitting {
    uint8_t separator; /* the one that finds the name among the most cells, or 0 */
    Row widest;        /* of the readings with no fault; its cells do not last */
} Splitting;

static bool try_separators(const Search *search, const FirstRow *at, const char *name,
                           Splitting *splitting) {
    *splitting = (Splitting){0};
    size_t most_cells = 0;
    for (size_t i = 0; i < search->separators.size; i++) {
        uint8_t separator = search->separators.data[i];
        const Row *row = splitter_peek(search->splitter, at->offset, at->lines, separator);
        if (!row)
            return false;
        bool is_better =
            row->count > most_cells || (row->count == most_cells && separator == search->usual);
        if (is_better && has_name(row, name)) {
            splitting->separator = separator;
            most_cells = row->count;
        }
        if (row->count > splitting->widest.count)
            splitting->widest = *row;
    }
    return true;
}

/* Moves `at` to the next line that is not blank. `*line` has no span if there is none. */
static bool peek_filled_line(const Search *search, FirstRow *at, Line *line) {
    for (;; at->offset += line->span, at->lines++) {
        if (!text_peek(search->input, at->offset, search->input->line + at->lines + 1, line))
            return false;
        if (line->span == 0 || bytes_trim(line->text).size > 0 || at->lines > TITLE_ROWS_MAX)
            return true;
    }
}

/* A # line that names the column is the header only if it is the last to do so, counting those
 * below it and the first line without a #. */
static bool find_later_header(const Search *search, const char *name, bool *exists) {
    FirstRow at = {0};
    *exists = false;
    for (Line line; !*exists && at.lines <= TITLE_ROWS_MAX; at.offset += line.span, at.lines++) {
        Splitting splitting = {0};
        if (!peek_filled_line(search, &at, &line))
            return false;
        bool has_hash = line_has_hash(line.text);
        if (at.offset > 0 && !try_separators(search, &at, name, &splitting))
            return false;
        *exists = splitting.separator != 0;
        if (!has_hash)
            break;
    }
    return true;
}

/* The first of the widest rows is likely to be the header that the user meant. */
typedef struct Likeliest {
    size_t count;
    uint64_t line;
    Quoted text;
} Likeliest;

static bool skip_title(const Search *search, const Splitting *splitting, Likeliest *likeliest) {
    Input *input = search->input;
    Line line;
    if (!text_peek(input, 0, input->line + 1, &line))
        return false;
    if (likeliest->line == 0 || splitting->widest.count > likeliest->count)
        *likeliest =
            (Likeliest){splitting->widest.count, input->line + 1, mask_quote_line(line.text)};
    bool is_row = splitting->widest.count > 0 && !line_has_hash(line.text);
    row_skip(input, is_row ? &splitting->widest : &(Row){.source = line, .lines = 1});
    search->reader->tally.skipped++;
    return job_advance(input->job, 0);
}

/* Passes over titles and comments, up to the row that has the name. */
static bool seek_header(const Search *search, Role role, const char *name, FirstRow *first) {
    Likeliest likeliest = {0};
    bool has_row = true;
    for (int titles = 0; has_row && titles <= TITLE_ROWS_MAX; titles++) {
        Splitting splitting;
        bool is_comment = false;
        if (!try_separators(search, first, name, &splitting) ||
            (splitting.separator && !find_later_header(search, name, &is_comment)))
            return false;
        first->separator = splitting.separator;
        if (splitting.separator && !is_comment)
            return true;
        if (!skip_title(search, &splitting, &likeliest) || !skip_empty_rows(search, &has_row))
            return false;
    }
    return job_fail(search->input->job,
                    "%s has no header with a column called %s%s (line %" PRIu64 " is %s); put "
                    "the column's name, or its position if there is no header, in %s%s",
                    search->input->name.text, bytes_quote(bytes_of_text(name)).text,
                    has_row ? " among its first 1,000 rows" : "", likeliest.line,
                    likeliest.text.text, reader_option(search->reader, role),
                    separator_hint(search->reader, likeliest.count));
}

/* Moves past the # lines at the top, unless there is nothing else. */
static bool seek_first_without_hash(const Search *search, FirstRow *first) {
    FirstRow at = *first;
    for (Line line; at.lines <= TITLE_ROWS_MAX; at.offset += line.span, at.lines++) {
        if (!peek_filled_line(search, &at, &line))
            return false;
        if (!line_has_hash(line.text)) {
            *first = line.span > 0 ? at : *first;
            break;
        }
    }
    return true;
}

/* A separator scores 2 for each row, from the first on, that it cuts into the same number of cells,
 * `min_cells` or more. It scores 1 more if it explains some quotes. */
static bool score_separator(const Search *search, FirstRow at, uint64_t min_cells, int rows,
                            int *score) {
    size_t width = 0;
    *score = 0;
    for (int i = 0; i < rows; i++) {
        const Row *row = splitter_peek(search->splitter, at.offset, at.lines, at.separator);
        if (!row || !job_advance(search->input->job, 0))
            return false;
        if (i == 0)
            width = row->count;
        bool fits = row->filled == 0 || row->count == width || line_has_hash(row->source.text);
        if (width < min_cells || row->fault || !fits)
            break;
        *score = (*score + 2) | row->is_quoted;
        at.offset += row->source.span;
        at.lines += row->lines;
    }
    return true;
}

/* With no header to settle it, the best score does. A second row is waited for only if the first
 * leaves a doubt. */
static bool infer_separator(const Search *search, uint64_t min_cells, FirstRow *first) {
    static const int sample_sizes[] = {1, SAMPLE_ROWS};
    for (size_t round = 0; round < COUNT_OF(sample_sizes); round++) {
        int best = 0;
        bool is_tied = false;
        for (size_t i = 0; i < search->separators.size; i++) {
            FirstRow trial = *first;
            trial.separator = search->separators.data[i];
            int score;
            if (!score_separator(search, trial, min_cells, sample_sizes[round], &score))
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
    return text_fail(search->input, search->input->line + first->lines + 1,
                     "could be separated by more than one of comma, semicolon and tab; put a "
                     "header above it and choose the columns by name, or give the separator in %s",
                     job_remedy(search->input->job, "a description", "--describe"));
}

/* The first column that goes by a name, as the key does by default. NULL if the user has given
 * positions only, of which `*highest` is then the highest. */
static const char *first_name(const Description *description, Role *role, uint64_t *highest) {
    *role = ROLE_KEY;
    if (description->choices[ROLE_KEY].count == 0)
        return role_name(ROLE_KEY);
    for (; *role < ROLE_COUNT; ++*role) {
        const Choice *choice = &description->choices[*role];
        for (size_t i = 0; i < choice->count; i++) {
            if (choice->columns[i].name)
                return choice->columns[i].name;
            *highest = max_u64(*highest, choice->columns[i].position);
        }
    }
    return NULL;
}

static bool find_first_row(Reader *reader, Splitter *splitter, FirstRow *first) {
    const Description *description = reader->options.description;
    Search search = {reader, reader->input, splitter, bytes_of_text(CSV_SEPARATORS),
                     reader->format == &format_tsv ? '\t' : ','};
    if (description->separator) {
        search.separators = (Bytes){&description->separator, 1};
        search.usual = description->separator;
    }
    Role role;
    uint64_t min_cells = 2;
    const char *name = first_name(description, &role, &min_cells);
    *first = (FirstRow){.is_header = name != NULL, .separator = search.usual};
    if (!skip_empty_rows(&search, &first->exists))
        return false;
    if (!first->exists)
        return true;
    return name ? seek_header(&search, role, name, first)
                : seek_first_without_hash(&search, first) &&
                      infer_separator(&search, min_cells, first);
}

/* Naming the columns */

static bool is_chosen_name(const Description *description, Bytes name) {
    for (Role role = 0; role < ROLE_COUNT; role++)
        for (size_t i = 0; i < description->choices[role].count; i++) {
            const char *chosen = description->choices[role].columns[i].name;
            if (chosen && bytes_match(name, chosen))
                return true;
        }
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
        else if (i == 0 && !is_chosen_name(reader->options.description, header[0]))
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

static bool bind_columns(Reader *reader, const Row *row, bool has_header, CsvLayout *layout) {
    char listing[sizeof(Quoted) + sizeof "it is "];
    snprintf(listing, sizeof listing, "it is %s", mask_quote_line(row->source.text).text);
    ColumnNames header = {has_header ? layout->names : NULL, layout->max_cells, layout->line,
                          listing, separator_hint(reader, row->count)};
    Columns *columns = reader->columns;
    columns->separator = layout->separator;
    if (!columns_locate(reader, &header))
        return false;
    for (size_t i = 0; i < columns->count; i++)
        layout->min_cells = max_u64(layout->min_cells, columns->items[i].index + 1);
    return true;
}

bool csv_layout_find(Reader *reader, Splitter *splitter, CsvLayout *layout) {
    Input *input = reader->input;
    FirstRow first;
    if (!columns_choose(reader, true) || !find_first_row(reader, splitter, &first))
        return false;
    layout->separator = first.separator;
    layout->header = (Buffer){.job = input->job};
    if (!first.exists)
        return true;
    const Row *row = splitter_peek(splitter, first.offset, first.lines, first.separator);
    if (!row)
        return false;
    layout->line = input->line + first.lines + 1;
    if (row->fault)
        return text_fail(input, layout->line, "%s", row->fault);
    uint64_t ignored;
    layout->starts_with_digit = scan_read_digits(row->cells[0], &ignored) > 0;
    size_t hash_cells = first.is_header ? count_hash_cells(row, first.separator) : 0;
    layout->max_cells = row->count - hash_cells;
    layout->min_cells = row->filled - min_u64(hash_cells, row->filled);
    if (!name_columns(reader, first.is_header ? row->cells + hash_cells : NULL, layout) ||
        !bind_columns(reader, row, first.is_header, layout))
        return false;
    if (first.is_header) {
        buffer_append(&layout->header, csv_header_without_hash(row->source.text));
        row_skip(input, row);
        reader->tally.skipped++;
    }
    return job_ok(input->job);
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
