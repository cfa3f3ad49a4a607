#include "source/recognition.h"

#include "source/formats/excerpt.h"
#include "source/formats/log.h"
#include "source/formats/table/csv_layout.h"
#include "source/formats/web/looks.h"
#include "source/formats/web/web.h"
#include "source/records.h"

enum { BINARY_SAMPLE = 240 }; /* bytes */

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
    if (memchr(start.data, '\0', min_size(start.size, BINARY_SAMPLE)))
        *format = &format_oracle_general;
    return true;
}

/* How many cells there are, if one of them is "key"; otherwise 0. */
static size_t count_cells_beside_key(Bytes line) {
    size_t count = 0;
    bool has_key = false;
    uint8_t separator = scan_separator(line, CSV_SEPARATORS);
    for (scan_take(&line, "#"); line.size > 0; count++)
        has_key |= bytes_match(scan_unquote(bytes_trim(scan_take_field(&line, separator))), "key");
    return has_key ? count : 0;
}

/* Whether the first line, or one after comments, heads a table with a key column. If that column is
 * known to exist, it may be the only one, or stand below titles. */
static bool find_header(Input *input, bool is_expected, bool *found) {
    Excerpt excerpt = {input};
    for (int i = 0; i < MISFITS_MAX; i++) {
        if (!excerpt_next(&excerpt))
            return false;
        size_t cells = count_cells_beside_key(excerpt.line);
        *found = cells >= 2 || (cells == 1 && is_expected && i == 0);
        if (*found || excerpt.line.size == 0 || (!is_expected && excerpt.line.data[0] != '#'))
            break;
    }
    return true;
}

/* A JSON object may be a program's own line, or a wrapper of it. */
typedef struct Unwrappers {
    Unwrapper to_json, to_text;
} Unwrappers;

static LineKind judge_line(Job *job, const Format *format, Bytes whole, Bytes object, Bytes text) {
    LineKind kind = object.size > 0 ? format->recognise(job, object) : LINE_ASIDE;
    if ((kind == LINE_ASIDE || kind == LINE_UNREADABLE) && text.size > 0 && text.size < object.size)
        kind = format->recognise(job, text);
    return kind == LINE_UNREADABLE && text.size < whole.size && !may_hold_request(text) ? LINE_ASIDE
                                                                                        : kind;
}

/* A log is the first format for which a line has its signature, and no fewer lines have had that
 * than were unreadable: the first line may have been cut. `log` stays NULL if there is none. */
static bool find_log(Input *input, Unwrappers *unwrappers, bool has_choices, const Format **log) {
    int misfits[FORMAT_COUNT] = {0};
    Excerpt excerpt = {input};
    for (bool is_open = true; is_open;) {
        if (!excerpt_next(&excerpt) || !job_advance(input->job, 0))
            return false;
        Bytes object = unwrap_line(&unwrappers->to_json, excerpt.line);
        Bytes text = unwrap_line(&unwrappers->to_text, excerpt.line);
        is_open = false;
        for (size_t i = 0; i < FORMAT_COUNT && excerpt.line.size > 0; i++) {
            const Format *format = trace_formats[i];
            if (!format->recognise || (has_choices && format->is_delimited) ||
                misfits[i] > MISFITS_MAX)
                continue;
            LineKind kind = judge_line(input->job, format, excerpt.line, object, text);
            misfits[i] += kind == LINE_UNREADABLE;
            if (!job_ok(input->job))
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

/* A W3C log may begin with a few rows of which the #Fields were cut off. */
static bool find_late_directive(Input *input, const Format **log) {
    Excerpt excerpt = {input};
    for (int i = 0; i <= UNREADABLE_ALLOWED; i++) {
        if (!excerpt_next(&excerpt))
            return false;
        if (excerpt.line.size > 0 &&
            format_w3c.recognise(input->job, excerpt.line) == LINE_NO_REQUEST)
            *log = &format_w3c;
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
 * since a cell below it may hold such a line. Requests below any other header are a table's. */
static bool recognise_lines(Input *input, const Description *description, const Format **format) {
    Job *job = input->job;
    Unwrappers unwrappers = {{job, .keeps_json = true}, {job}};
    Excerpt excerpt = {input};
    if (!excerpt_next(&excerpt))
        return false;
    if (excerpt.line.size == 0)
        return true;
    Bytes first = unwrap_line(&unwrappers.to_json, excerpt.line);
    bool is_object = is_json_object(first);
    bool has_header =
        !is_object && csv_is_header(first) && web_judge_other_line(first) != LINE_ASIDE;
    bool is_bare_table = *format != &format_lines && !has_http_method(first);
    if (description->log_format && (is_object || has_header) && !scan_begins(first, "#Fields:")) {
        *format = is_object ? &format_jsonl : &format_csv;
        return job_ok(job);
    }
    if (count_cells_beside_key(first) >= 2 && !is_object && !has_signature(job, first))
        return job_ok(job);
    bool fits_hint = false;
    const char *hint = is_object ? NULL : description->hints.log_format;
    if (!job_ok(job) || (hint && !text_log_fits(input, hint, &fits_hint)))
        return false;
    const Format *log = fits_hint ? &format_log_format : NULL;
    bool chooses_member = is_object && description->choices[ROLE_KEY].count > 0;
    if (!log && !find_log(input, &unwrappers, description_chooses_columns(description), &log))
        return false;
    if (log == &format_web && !find_late_directive(input, &log))
        return false;
    if (chooses_member && !log)
        log = &format_jsonl;
    if (log == &format_web && (has_header || is_bare_table))
        log = *format == &format_lines ? &format_csv : NULL;
    *format = log ? log : *format;
    return true;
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
    return is_table                                            ? &format_csv
           : is_raw || is_chosen || records_check_lines(input) ? format
                                                               : NULL;
}
