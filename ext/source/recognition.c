#include "source/recognition.h"

#include "source/formats/log.h"

enum {
    SAMPLE_BYTES = 4 << 20,
    MISFITS_MAX = 100,   /* unreadable lines, after which a format is ruled out */
    BINARY_SAMPLE = 240, /* bytes */
};

static const Format *format_of_ending(Bytes name) {
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        for (size_t j = 0; j < COUNT_OF(trace_formats[i]->endings); j++)
            if (trace_formats[i]->endings[j] &&
                scan_ends_in_any_case(name, trace_formats[i]->endings[j]))
                return trace_formats[i];
    return &format_lines;
}

/* Public datasets have names such as c18.oracleGeneral.sample10. So may a text about them. */
static bool check_oracle_general(Input *input, Bytes name, const Format **format) {
    Bytes base = scan_take_last(&name, '/');
    while (base.size > 0 && !scan_ends_in_any_case(base, format_oracle_general.name))
        base.size--;
    if (base.size == 0)
        return true;
    if (!input_gather(input, BINARY_SAMPLE))
        return false;
    Bytes start = input->window.unread;
    if (memchr(start.data, '\0', min_u64(start.size, BINARY_SAMPLE)))
        *format = &format_oracle_general;
    return true;
}

/* A walk over the first lines. */
typedef struct Excerpt {
    Input *input;
    size_t offset;
    Bytes line; /* empty after the last */
} Excerpt;

static bool sample_next(Excerpt *sample) {
    size_t limit = min_u64(SAMPLE_BYTES, sample->input->job->host->memory / 8);
    Line line = {.span = 1};
    for (sample->line.size = 0;
         sample->line.size == 0 && line.span > 0 && sample->offset < limit;) {
        if (!log_peek_line(sample->input, sample->offset, limit - sample->offset, &line))
            return false;
        sample->offset += line.span;
        sample->line = log_trim_line(line.text);
    }
    return true;
}

/* How many cells there are, if one of them is "key"; otherwise 0. */
static size_t count_cells_beside_key(Bytes line) {
    size_t count = 0;
    bool has_key = false;
    scan_take(&line, "#");
    for (size_t start = 0, end = 0; end <= line.size; end++) {
        if (end < line.size && line.data[end] != ',' && line.data[end] != ';' &&
            line.data[end] != '\t')
            continue;
        Bytes cell = bytes_trim((Bytes){line.data + start, end - start});
        has_key |= bytes_match(cell, "key") || bytes_match(cell, "\"key\"");
        count++;
        start = end + 1;
    }
    return has_key ? count : 0;
}

/* Whether the first line, or one after comments, heads a table with a key column. If that column is
 * known to exist, it may be the only one, or stand below titles. */
static bool find_header(Input *input, bool is_expected, bool *found) {
    Excerpt sample = {input};
    for (int i = 0; i < MISFITS_MAX; i++) {
        if (!sample_next(&sample))
            return false;
        size_t cells = count_cells_beside_key(sample.line);
        *found = cells >= 2 || (cells == 1 && is_expected && i == 0);
        if (*found || sample.line.size == 0 || (!is_expected && sample.line.data[0] != '#'))
            break;
    }
    return true;
}

/* A log is the first format for which a line has its signature, and no fewer lines have had that
 * than were unreadable: the first line may have been cut. `log` stays NULL if there is none. */
static bool find_log(Input *input, bool has_choices, const Format **log) {
    int misfits[FORMAT_COUNT] = {0};
    Excerpt sample = {input};
    for (bool is_open = true; is_open;) {
        if (!sample_next(&sample) || !job_advance(input->job, 0))
            return false;
        is_open = false;
        for (size_t i = 0; i < FORMAT_COUNT && sample.line.size > 0; i++) {
            const Format *format = trace_formats[i];
            if (!format->recognise || (has_choices && format->is_delimited) ||
                misfits[i] > MISFITS_MAX)
                continue;
            LineKind kind = format->recognise(input->job, sample.line);
            misfits[i] += kind == LINE_UNREADABLE;
            if (kind == LINE_FAILED)
                return false;
            if (kind <= LINE_NO_REQUEST && --misfits[i] <= 0) {
                *log = format;
                return true;
            }
            is_open = true;
        }
    }
    return true;
}

static bool chooses_places(const Description *description) {
    for (Role role = 0; role < ROLE_COUNT; role++)
        for (size_t i = 0; i < description->choices[role].count; i++)
            if (!description->choices[role].columns[i].name)
                return true;
    return description->separator != 0;
}

/* A list of keys has always been allowed the choice of its one column, by the name "key". */
static bool chooses_only_key(const Description *description) {
    const Choice *key = &description->choices[ROLE_KEY];
    for (Role role = ROLE_KEY + 1; role < ROLE_COUNT; role++)
        if (description->choices[role].count > 0)
            return false;
    return key->count == 1 && key->columns[0].name && !description->separator &&
           bytes_match(bytes_of_text(key->columns[0].name), "key");
}

static bool is_json_object(Bytes line) {
    line = log_without_service(line);
    return scan_take(&line, "{") && scan_begins(bytes_trim(line), "\"");
}

static bool has_signature(Job *job, Bytes line) {
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        if (trace_formats[i]->recognise &&
            trace_formats[i]->recognise(job, line) <= LINE_NO_REQUEST)
            return true;
    return false;
}

/* Sets `format` if the lines are a server's or JSON. A header with a key column rules them out,
 * since a cell below it may hold such a line. */
static bool recognise_lines(Input *input, const Description *description, const Format **format) {
    bool has_choices = description_chooses_columns(description);
    Excerpt sample = {input};
    if (!sample_next(&sample))
        return false;
    if (sample.line.size == 0)
        return true;
    if (description->choices[ROLE_KEY].count > 0 && is_json_object(sample.line)) {
        *format = &format_jsonl;
        return true;
    }
    bool is_table = count_cells_beside_key(sample.line) >= 2 && !is_json_object(sample.line) &&
                    !has_signature(input->job, sample.line);
    return job_ok(input->job) && (is_table || find_log(input, has_choices, format));
}

const Format *recognise_format(Input *input, Bytes name, const Description *description) {
    const Format *format = format_of_ending(name);
    if (format == &format_lines && !check_oracle_general(input, name, &format))
        return NULL;
    if (format->is_binary)
        return format;
    bool is_raw = description->is_raw;
    if (!text_start(input) ||
        (!is_raw && !chooses_places(description) && !recognise_lines(input, description, &format)))
        return NULL;
    if (format != &format_lines)
        return format;
    bool is_chosen = description_chooses_columns(description) || description->separator;
    bool is_table = is_chosen && !chooses_only_key(description);
    if (!is_table && (is_chosen || !is_raw) && !find_header(input, is_chosen, &is_table))
        return NULL;
    return is_table ? &format_csv : format;
}
