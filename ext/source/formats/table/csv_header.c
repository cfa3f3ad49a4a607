#include "source/formats/table/csv_header.h"

#include <inttypes.h>

enum { TITLE_ROWS_MAX = 1000, SAMPLE_ROWS = 100 };

typedef struct Search {
    Reader *reader;
    Input *input;
    Splitter *splitter;
    const uint8_t *separators; /* the candidates */
    size_t separator_count;
    uint8_t usual; /* the one that the file's name suggests */
} Search;

Bytes header_without_hash(Bytes text) {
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

const char *separator_hint(const Reader *reader, size_t cells) {
    return cells > 1 || reader->options.description->separator
               ? ""
               : ", or give another separator in a description (advise's --describe), such as "
                 "{\"separator\": \" \"}";
}

/* Passes over rows that are empty under some separator. */
static bool skip_empty_rows(const Search *search, bool *has_row) {
    for (size_t i = 0; i < search->separator_count;) {
        const Row *row = splitter_peek(search->splitter, 0, 0, search->separators[i++]);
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
    return row->count > 0 && bytes_match(header_without_hash(row->cells[0]), name);
}

/* What the separators make of a row. */
typedef struct Survey {
    uint8_t separator; /* the one that finds the name among the most cells, or 0 */
    Row widest;        /* of the sound readings; only its sizes last */
} Survey;

static bool survey_row(const Search *search, const FirstRow *at, const char *name, Survey *survey) {
    *survey = (Survey){0};
    size_t most_cells = 0;
    for (size_t i = 0; i < search->separator_count; i++) {
        uint8_t separator = search->separators[i];
        const Row *row = splitter_peek(search->splitter, at->offset, at->lines, separator);
        if (!row)
            return false;
        bool is_better =
            row->count > most_cells || (row->count == most_cells && separator == search->usual);
        if (is_better && has_name(row, name)) {
            survey->separator = separator;
            most_cells = row->count;
        }
        if (row->count > survey->widest.count)
            survey->widest = *row;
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
        Survey survey = {0};
        if (!peek_filled_line(search, &at, &line))
            return false;
        bool has_hash = line_has_hash(line.text);
        if (at.offset > 0 && !survey_row(search, &at, name, &survey))
            return false;
        *exists = survey.separator != 0;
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

static bool skip_title(const Search *search, const Survey *survey, Likeliest *likeliest) {
    Input *input = search->input;
    Line line;
    if (!text_peek(input, 0, input->line + 1, &line))
        return false;
    if (likeliest->line == 0 || survey->widest.count > likeliest->count)
        *likeliest = (Likeliest){survey->widest.count, input->line + 1, bytes_quote(line.text)};
    bool is_row = survey->widest.count > 0 && !line_has_hash(line.text);
    row_skip(input, is_row ? &survey->widest : &(Row){.source = line, .lines = 1});
    search->reader->tally.skipped++;
    return job_advance(input->job, 0);
}

/* Passes over titles and comments, up to the row that has the name. */
static bool seek_header(const Search *search, Role role, const char *name, FirstRow *first) {
    Likeliest likeliest = {0};
    bool has_row = true;
    for (int titles = 0; has_row && titles <= TITLE_ROWS_MAX; titles++) {
        Survey survey;
        bool is_comment = false;
        if (!survey_row(search, first, name, &survey) ||
            (survey.separator && !find_later_header(search, name, &is_comment)))
            return false;
        first->separator = survey.separator;
        if (survey.separator && !is_comment)
            return true;
        if (!skip_title(search, &survey, &likeliest) || !skip_empty_rows(search, &has_row))
            return false;
    }
    return job_fail(search->input->job,
                    "%s has no header with a column called %s%s (line %" PRIu64 " is %s); put "
                    "the column's name, or its position if there is no header, in %s%s",
                    search->input->name.text, bytes_quote(bytes_of_text(name)).text,
                    has_row ? " among its first 1,000 rows" : "", likeliest.line,
                    likeliest.text.text,
                    description_option(search->reader->options.description, role),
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
        for (size_t i = 0; i < search->separator_count; i++) {
            FirstRow trial = *first;
            trial.separator = search->separators[i];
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
                     "header above it and choose the columns by name, or give a description's "
                     "separator");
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

bool first_row_find(Reader *reader, Splitter *splitter, FirstRow *first) {
    static const uint8_t usual_separators[] = {',', ';', '\t'};
    const Description *description = reader->options.description;
    Search search = {reader,
                     reader->input,
                     splitter,
                     usual_separators,
                     COUNT_OF(usual_separators),
                     reader->format == &format_tsv ? '\t' : ','};
    if (description->separator) {
        search.separators = &description->separator;
        search.separator_count = 1;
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
