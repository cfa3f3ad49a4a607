#include "trace/formats/csv_layout.h"

#include <inttypes.h>

enum { TITLE_ROWS_MAX = 1000, SAMPLE_ROWS = 100 };

static const uint8_t separators[] = {',', ';', '\t'};

/* Passes over rows that are empty under some separator. */
static bool skip_empty_rows(Input *input, Splitter *splitter, bool *has_row) {
    for (size_t i = 0; i < COUNT_OF(separators);) {
        const Row *row = splitter_peek(splitter, 0, 0, separators[i++]);
        if (!row)
            return false;
        *has_row = row->source.span > 0;
        if (*has_row && row->filled == 0 && !row->fault) {
            row_skip(input, row);
            i = 0;
        }
    }
    return true;
}

/* The position of the first cell past `after` that holds the name, or 0. */
static size_t find_name(const Row *row, const char *name, size_t after) {
    for (size_t i = after; i < row->count; i++)
        if (bytes_match(bytes_trim(row->cells[i]), name))
            return i + 1;
    return 0;
}

/* What the separators make of the next row. */
typedef struct Survey {
    uint8_t separator; /* the one that finds the name among the most cells, or 0 */
    Row widest;        /* of the sound readings; only its sizes last */
} Survey;

static bool survey_row(Splitter *splitter, const char *name, uint8_t usual, Survey *survey) {
    *survey = (Survey){0};
    size_t most_cells = 0;
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        const Row *row = splitter_peek(splitter, 0, 0, separators[i]);
        if (!row)
            return false;
        bool is_better =
            row->count > most_cells || (row->count == most_cells && separators[i] == usual);
        if (is_better && find_name(row, name, 0) > 0) {
            survey->separator = separators[i];
            most_cells = row->count;
        }
        if (row->count > survey->widest.count)
            survey->widest = *row;
    }
    return true;
}

static const char *column_name(const Reader *reader, Role role) {
    const char *chosen = reader->options.description->choices[role].columns[0].name;
    return chosen ? chosen : role_name(role);
}

/* Passes over title rows, up to the first that names the role's column. */
static bool seek_header(Reader *reader, Splitter *splitter, Role role, uint8_t usual,
                        uint8_t *separator) {
    Input *input = reader->input;
    const char *name = column_name(reader, role);
    /* The first of the widest rows is likely to be the header that the user meant. */
    struct {
        size_t count;
        uint64_t line;
        Quoted text;
    } likeliest = {0};
    bool has_row = true;
    for (int titles = 0; has_row && titles <= TITLE_ROWS_MAX; titles++) {
        Survey survey;
        Line first;
        if (!survey_row(splitter, name, usual, &survey) ||
            !text_peek(input, 0, input->line + 1, &first))
            return false;
        *separator = survey.separator;
        if (*separator)
            return true;
        if (titles == 0 || survey.widest.count > likeliest.count) {
            likeliest.count = survey.widest.count;
            likeliest.line = input->line + 1;
            likeliest.text = bytes_quote(first.text);
        }
        row_skip(input, survey.widest.count ? &survey.widest : &(Row){.source = first, .lines = 1});
        if (!job_advance(input->job, 0) || !skip_empty_rows(input, splitter, &has_row))
            return false;
    }
    return job_fail(input->job,
                    "%s has no header with a column called %s%s (line %" PRIu64 " is %s); put "
                    "the column's name, or its position if there is no header, in %s",
                    input->name.text, bytes_quote(bytes_of_text(name)).text,
                    has_row ? " among its first 1,000 rows" : "", likeliest.line,
                    likeliest.text.text, description_option(reader->options.description, role));
}

/* A separator scores 2 for each row, from the first on, that it cuts into the same number of cells,
 * `min_cells` or more. It scores 1 more if it explains some quotes. */
static bool score_separator(Job *job, Splitter *splitter, uint8_t separator, uint64_t min_cells,
                            int rows, int *score) {
    size_t offset = 0;
    size_t width = 0;
    uint64_t lines = 0;
    *score = 0;
    for (int i = 0; i < rows; i++) {
        const Row *row = splitter_peek(splitter, offset, lines, separator);
        if (!row || !job_advance(job, 0))
            return false;
        if (i == 0)
            width = row->count;
        if (width < min_cells || row->fault || (row->filled > 0 && row->count != width))
            break;
        *score = (*score + 2) | row->is_quoted;
        offset += row->source.span;
        lines += row->lines;
    }
    return true;
}

/* With no header to settle it, the best score does. A second row is waited for only if the first
 * leaves a doubt. */
static bool infer_separator(Input *input, Splitter *splitter, uint64_t min_cells, uint8_t usual,
                            uint8_t *separator) {
    static const int sample_sizes[] = {1, SAMPLE_ROWS};
    for (size_t round = 0; round < COUNT_OF(sample_sizes); round++) {
        int best = 0;
        bool is_tied = false;
        for (size_t i = 0; i < COUNT_OF(separators); i++) {
            int score;
            if (!score_separator(input->job, splitter, separators[i], min_cells,
                                 sample_sizes[round], &score))
                return false;
            if (score > 0 && score >= best) {
                is_tied = score == best;
                *separator = separators[i];
                best = score;
            }
        }
        if (!is_tied || (*separator == '\t' && usual == '\t'))
            return true;
    }
    return text_fail(input, input->line + 1,
                     "could be separated by more than one of comma, semicolon and tab; put a "
                     "header above it, and choose the columns by name");
}

/* Columns keep their default names unless the user has given positions only: ROLE_COUNT. */
static Role first_named_role(const Choice *columns) {
    if (columns[ROLE_KEY].count == 0)
        return ROLE_KEY;
    Role role = 0;
    while (role < ROLE_COUNT && !columns[role].columns[0].name)
        role++;
    return role;
}

static bool place_column(Reader *reader, const Row *row, Role role, Layout *layout) {
    Need need = reader_need(reader, role);
    Column column = reader->options.description->choices[role].columns[0];
    const char *name = column_name(reader, role);
    uint64_t position = column.position;
    if (position > row->count)
        return text_fail(reader->input, layout->line,
                         "has no column %" PRIu64 ": it is %s; change %s", position,
                         bytes_quote(row->source.text).text,
                         description_option(reader->options.description, role));
    if (position == 0 && layout->header.size > 0 && need != NEED_IGNORED) {
        position = find_name(row, name, 0);
        if (position > 0 && find_name(row, name, position) > 0)
            return text_fail(reader->input, layout->line,
                             "has two columns called %s; rename one, or choose it by position",
                             bytes_quote(bytes_of_text(name)).text);
    }
    layout->positions[role] = position;
    return position > 0 || (need != NEED_REQUIRED && !column.name) ||
           text_fail(reader->input, layout->line,
                     "has no column called %s: it is %s; put the right name in %s",
                     bytes_quote(bytes_of_text(name)).text, bytes_quote(row->source.text).text,
                     description_option(reader->options.description, role));
}

static bool read_first_row(Reader *reader, Splitter *splitter, bool is_header, Layout *layout) {
    Input *input = reader->input;
    const Row *row = splitter_peek(splitter, 0, 0, layout->separator);
    if (!row)
        return false;
    layout->line = input->line + 1;
    if (row->fault)
        return text_fail(input, layout->line, "%s", row->fault);
    layout->max_cells = row->count;
    layout->min_cells = row->filled;
    if (is_header) {
        buffer_append(&layout->header, row->source.text);
        row_skip(input, row);
    }
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (!place_column(reader, row, role, layout))
            return false;
        layout->min_cells = max_u64(layout->min_cells, layout->positions[role]);
    }
    return job_ok(input->job);
}

bool layout_find(Reader *reader, Splitter *splitter, uint8_t usual, Layout *layout) {
    Input *input = reader->input;
    const Choice *columns = reader->options.description->choices;
    *layout = (Layout){.separator = usual, .header = {.job = input->job}};
    bool has_row;
    if (!skip_empty_rows(input, splitter, &has_row))
        return false;
    if (!has_row)
        return true;
    Role named = first_named_role(columns);
    bool has_header = named < ROLE_COUNT;
    uint64_t min_cells = 2;
    for (int role = 0; role < ROLE_COUNT; role++)
        min_cells = max_u64(min_cells, columns[role].columns[0].position);
    return (has_header ? seek_header(reader, splitter, named, usual, &layout->separator)
                       : infer_separator(input, splitter, min_cells, usual, &layout->separator)) &&
           read_first_row(reader, splitter, has_header, layout);
}
