/* A web log in text, read by a log_format: the user's own, or one found from the first lines. */
#include "base/memory.h"
#include "source/formats/web/cutting.h"
#include "source/formats/web/line_groups.h"
#include "source/formats/web/looks.h"
#include "source/formats/web/match.h"
#include "source/formats/web/text_layout.h"
#include "text/mask.h"

typedef struct TextLog {
    Web web;
    Patterns patterns;
    bool has_wrappers; /* on some of its first lines, so a line is unwrapped before it is tried */
    Unwrapper unwrapper;
    Match match;
    const Pattern *pattern; /* whose layout `web` has */
} TextLog;

/* Within a wrapper, a line with no request is the program's own message, or another program's. */
static LineKind judge_misfit(Bytes line, bool was_wrapped) {
    return was_wrapped && !may_hold_request(line) ? LINE_ASIDE : web_judge_other_line(line);
}

static bool is_sampled(Bytes line, bool was_wrapped) {
    return judge_misfit(line, was_wrapped) != LINE_ASIDE ||
           (was_wrapped && recognise_request_line(NULL, line) == LINE_ROW);
}

static bool fits_wholly(Match *match, const Pattern *pattern, Bytes line) {
    if (!match_plainly(match, pattern, line))
        return false;
    match_remainder(match);
    const Variable *last = &pattern->variables[pattern->count - 1];
    return match->count == pattern->count && match->rest.data && match->rest.size == 0 &&
           (last->after.size > 0 || field_measure(match->values[match->count - 1], last->stop) ==
                                        match->values[match->count - 1].size);
}

bool text_log_fits(Input *input, const char *log_format, bool *fits) {
    Job scratch;
    job_begin_child(&scratch, input->job, true);
    Patterns patterns = {.is_tentative = true};
    SampleLines lines = {0};
    size_t fitting = 0;
    if (patterns_compile(&scratch, log_format, &patterns) &&
        web_layout_has_requests(&patterns.items[0]->layout) &&
        excerpt_sample(input, &(Unwrapper){&scratch}, is_sampled, &lines)) {
        Match match = {.time = &(LatestTime){.size = 0}};
        for (size_t i = 0; i < lines.count; i++)
            fitting += fits_wholly(&match, patterns.items[0], lines.items[i]);
    }
    *fits = fitting > 0 && fitting * 100 >= lines.count * 98;
    memory_free_all(&scratch);
    return job_adopt(input->job, &scratch) && job_ok(input->job);
}

static const char *given_format(const Reader *reader) {
    const Description *description = reader->options.description;
    return reader->format != &format_log_format ? NULL
           : description->log_format            ? description->log_format
                                                : description->hints.log_format;
}

static bool compile_given(Reader *reader, TextLog *log) {
    const Description *description = reader->options.description;
    Job *job = reader->input->job;
    log->web.log_format = given_format(reader);
    if (!patterns_compile(job, log->web.log_format, &log->patterns))
        return false;
    for (size_t i = 0; i < log->patterns.count; i++) {
        const Pattern *pattern = log->patterns.items[i];
        if (!pattern->layout.columns[WEB_REQUEST] && !pattern->layout.columns[WEB_TARGET] &&
            (description->choices[ROLE_KEY].count == 0 || pattern->count == 0))
            return job_fail(
                job,
                "log_format %s has no $request, $request_uri, $uri, %%r or %%U; give the "
                "string from the server's configuration, in single quotes if a shell "
                "reads it",
                bytes_quote(bytes_of_text(log->web.log_format)).text);
    }
    return true;
}

/* What is found is written as a log_format and compiled from that, so the user who is shown it and
 * gives it back gets the same rows. */
static bool infer_patterns(Job *scratch, Reader *reader, TextLog *log, const SampleLines *lines) {
    Job *job = reader->input->job;
    const char *name = reader->format->name;
    Patterns found = {0};
    if (!text_layout_find(scratch, reader, lines, &name, &found))
        return false;
    if (found.count == 0)
        return lines->count == 0 ||
               job_fail(job,
                        "%s has lines such as %s, in which no request could be found; give the "
                        "server's own format in %s, or %s if each line is a key",
                        reader->input->name.text, mask_quote_line(lines->items[0]).text,
                        job_remedy(job, "the description's \"log_format\"", "--log-format"),
                        job_remedy(job, "\"format\": \"lines\"", "--format lines"));
    Buffer text = {job};
    patterns_write(&found, &text);
    log->web.log_format = buffer_text(&text);
    reader->format = trace_format_named(job, name);
    if (!job_ok(job) || !patterns_compile(job, log->web.log_format, &log->patterns))
        return false;
    for (size_t i = 0; i < COUNT_OF(combined_formats) && strcmp(name, "combined") == 0; i++)
        if (!patterns_compile(job, combined_formats[i], &log->patterns))
            return false;
    return true;
}

static bool start(Reader *reader) {
    TextLog *log = reader->state;
    Job *job = reader->input->job;
    log->unwrapper.job = job;
    log->match.time = &log->web.time;
    if (reader->parent) {
        const TextLog *whole = reader->parent->state;
        log->patterns = whole->patterns;
        log->has_wrappers = whole->has_wrappers;
        return true;
    }
    Job scratch;
    job_begin_child(&scratch, job, true);
    SampleLines lines = {0};
    bool is_ready = excerpt_sample(reader->input, &(Unwrapper){&scratch}, is_sampled, &lines) &&
                    (given_format(reader) ? compile_given(reader, log)
                                          : infer_patterns(&scratch, reader, log, &lines));
    log->has_wrappers = lines.has_wrappers;
    memory_free_all(&scratch);
    for (size_t i = 0; i < log->patterns.count; i++) {
        const uint16_t *columns = log->patterns.items[i]->layout.columns;
        reader->has_dependent_lines |= columns[WEB_REQUEST_ID] != 0;
        reader->is_cdn |= columns[WEB_EDGE] || /* or its lines begin as Bunny's do: HIT|200| */
                          (columns[WEB_CACHE_STATUS] == 1 && columns[WEB_STATUS] == 2 &&
                           !columns[WEB_METHOD] && !columns[WEB_REQUEST]);
    }
    return job_adopt(job, &scratch) && is_ready;
}

/* A given log_format may describe the wrapper too, so the whole line is tried as well. */
static LineKind match_any_way(TextLog *log, Bytes line) {
    Bytes inner = log->web.line = unwrap_line(&log->unwrapper, line);
    log->web.stamp = log->unwrapper.stamp;
    bool was_wrapped = inner.size < line.size;
    if (!job_ok(log->unwrapper.job))
        return LINE_FAILED;
    if (inner.size == 0)
        return LINE_ASIDE;
    if (match_somehow(&log->match, &log->patterns, inner))
        return LINE_ROW;
    for (size_t i = 0; was_wrapped && i < log->patterns.count; i++)
        if (match_plainly(&log->match, log->patterns.items[i], line))
            return LINE_ROW;
    return judge_misfit(inner, was_wrapped);
}

static LineKind read_line(Reader *reader, Bytes line) {
    TextLog *log = reader->state;
    log->web.line = line;
    log->web.stamp.size = 0;
    if (log->has_wrappers || log->patterns.count == 0 ||
        !match_plainly(&log->match, log->patterns.items[0], line)) {
        LineKind kind = match_any_way(log, line);
        if (kind != LINE_ROW)
            return kind;
    }
    if (log->pattern != log->match.pattern) {
        log->pattern = log->match.pattern;
        WebLayout layout = log->pattern->layout;
        for (WebPart part = WEB_HEADER; part < WEB_PART_COUNT; part++)
            if (layout.columns[part] > log->pattern->useful_count)
                layout.columns[part] = 0;
        web_set_layout(&log->web, &layout);
    }
    return web_read_cells(reader, &log->web, log->match.values);
}

static bool next(Reader *reader, bool *found) {
    return log_next(reader, found, KEY_SIZE_MAX, read_line);
}

/* The variables of a given log_format all go by their own names. */
static void list_fields(Reader *reader, Fields *fields) {
    TextLog *log = reader->state;
    bool is_given = given_format(reader) != NULL;
    match_remainder(&log->match);
    web_list_fields(&log->web, NULL, 0, fields);
    for (size_t i = 0; i < log->match.count; i++) {
        const Variable *variable = &log->pattern->variables[i];
        Bytes value = log->match.values[i];
        if (variable->is_bare && i + 1 == log->match.count)
            scan_take(&value, "\""); /* the line was cut off within the quotes */
        if (!is_given && variable->part == WEB_HEADER + HEADER_USER_AGENT &&
            !scan_is_lacking(value))
            fields_add(fields, bytes_of_text("agent"), value);
        else if (is_given ? !scan_is(variable->name, "host") && !scan_is(variable->name, "status")
                          : (!variable->part || variable->part > WEB_CACHE_STATUS) &&
                                !scan_is_lacking(value))
            fields_add(fields, variable->name, value);
    }
}

#define TEXT_FORMAT(name, ...)                                                                     \
    {                                                                                              \
        name, .content = CONTENT_FIELDS, .is_log = true, .has_independent_lines = true,            \
              .state_size = sizeof(TextLog), .start = start, .next = next,                         \
              .list_fields = list_fields, __VA_ARGS__                                              \
    }

const Format format_web = TEXT_FORMAT("web", .recognise = recognise_request_line),
             format_log_format = TEXT_FORMAT("log_format", ),
             format_combined = TEXT_FORMAT("combined", ), format_squid = TEXT_FORMAT("squid", ),
             format_alb = TEXT_FORMAT("alb", ), format_s3 = TEXT_FORMAT("s3", ),
             format_haproxy = TEXT_FORMAT("haproxy", ), format_envoy = TEXT_FORMAT("envoy", ),
             format_lancache = TEXT_FORMAT("lancache", );
