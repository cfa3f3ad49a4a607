/* Any log of nginx or Apache, given the string that wrote it.
 *
 * A value may hold the text that follows it, as a URL may hold a bar. So each value is first taken
 * as short as it can be, and is lengthened if it, or one after it, then has the wrong shape. */
#include "source/formats/web/log_pattern.h"
#include "source/formats/web/web.h"
#include "text/date.h"

enum {
    TRIES_MAX = 2000, /* of places to cut one line */
    NUMERAL_MAX = 64, /* bytes of a status, a size or a time */
};

typedef struct Custom {
    Web web;
    LogPattern pattern;
    size_t needed_count; /* of variables, up to the last that the row needs */

    /* Of the latest line. */
    Bytes values[VARIABLES_MAX];
    size_t value_count;
} Custom;

/* A line that does not match is tried again loosely. It may then be cut off or run on after the
 * last variable that the row needs, and its request may be malformed. */
typedef struct Match {
    Custom *log;
    bool is_loose;
    int tries;
} Match;

static bool start(Reader *reader) {
    const Description *description = reader->options.description;
    Custom *log = reader->state;
    LogPattern *pattern = &log->pattern;
    if (!log_pattern_compile(reader->input->job, description->log_format, pattern))
        return false;
    for (Meaning meaning = 0; meaning < MEANS_HEADER; meaning++)
        if (pattern->used[meaning])
            log->needed_count = max_u64(log->needed_count,
                                        (size_t)(pattern->used[meaning] - pattern->variables) + 1);
    return pattern->used[MEANS_REQUEST] || pattern->used[MEANS_TARGET] ||
           pattern->used[MEANS_PATH] ||
           (description->choices[ROLE_KEY].count > 0 && pattern->count > 0) ||
           job_fail(
               reader->input->job,
               "log_format %s has no $request, $request_uri, $uri, %%r or %%U; give the string "
               "from the server's configuration, in single quotes if a shell reads it",
               bytes_quote(bytes_of_text(description->log_format)).text);
}

static bool has_blank(Bytes text) {
    return scan_find(text, ' ') < text.size;
}

static bool is_time(const Variable *variable, Bytes text, double *time) {
    size_t blanks = 0;
    for (size_t i = 0; i < text.size; i++)
        blanks += text.data[i] == ' ';
    return blanks == variable->blanks &&
           (variable->is_date ? date_parse(text, time) && *time >= 0 : log_parse_time(text, time));
}

static bool is_whole_request(Bytes text) {
    if (!scan_begins(text, "GET ") && !scan_begins(text, "HEAD "))
        return !scan_is(text, "GET") && !scan_is(text, "HEAD");
    return scan_begins(scan_take_last(&text, ' '), "HTTP/");
}

/* `rest` is what follows the value. */
static bool has_shape(Match *match, const Variable *variable, Bytes text, Bytes rest) {
    Custom *log = match->log;
    switch (variable->meaning) {
    case MEANS_STATUS: return web_is_status(text);
    case MEANS_SIZE: return web_is_size(text);
    case MEANS_TIME:
        return variable != log->pattern.used[MEANS_TIME] ||
               is_time(variable, text, &log->web.request.time);
    case MEANS_HOST:
    case MEANS_METHOD: return !has_blank(text);
    case MEANS_REQUEST: return match->is_loose || is_whole_request(text);
    case MEANS_NOTHING: /* nginx lists several upstreams as "a, b : c" */
        return match->is_loose || !scan_begins(variable->after, " ") ||
               (!scan_ends(text, ",") && !scan_ends(text, " :") && !scan_begins(rest, " : "));
    default: return true;
    }
}

static bool is_numeral(const Variable *variable) {
    return variable->meaning >= MEANS_STATUS && variable->meaning <= MEANS_TIME;
}

/* Whether the value may stop where `rest` begins. */
static bool may_stop(const Match *match, const Variable *variable, bool is_last, Bytes rest) {
    Bytes after = variable->after;
    if (is_last && match->is_loose)
        return rest.size > 0 || after.size == 0 || is_numeral(variable);
    return (is_last ? rest.size == after.size : rest.size >= after.size) &&
           memcmp(rest.data, after.data, after.size) == 0;
}

/* Gives value `index` the first size from `least` up that suits it. It begins at `text`. */
static bool extend_value(Match *match, size_t index, Bytes text, size_t least) {
    Custom *log = match->log;
    const Variable *variable = &log->pattern.variables[index];
    uint8_t stop = variable->after.size > 0 ? variable->after.data[0]
                   : match->is_loose        ? ' '
                                            : '\n';
    for (size_t size = least; size <= text.size && match->tries++ < TRIES_MAX; size++) {
        size += scan_find(bytes_after(text, size), stop);
        if (size > NUMERAL_MAX && is_numeral(variable))
            break;
        Bytes rest = bytes_after(text, size);
        log->values[index] = scan_first(text, size);
        if (may_stop(match, variable, index + 1 == log->value_count, rest) &&
            !(stop == '"' && scan_is_escaped(text, size)) &&
            has_shape(match, variable, log->values[index], rest))
            return true;
    }
    return false;
}

static bool match_line(Custom *log, Bytes line, bool is_loose) {
    const LogPattern *pattern = &log->pattern;
    Match match = {log, is_loose};
    log->value_count = is_loose ? log->needed_count : pattern->count;
    if (log->value_count == 0 || line.size < pattern->before.size ||
        memcmp(line.data, pattern->before.data, pattern->before.size) != 0)
        return false;
    size_t start = pattern->before.size;
    for (size_t index = 0, least = 0;;) {
        if (extend_value(&match, index, bytes_after(line, start), least)) {
            start += log->values[index].size + pattern->variables[index].after.size;
            least = 0;
            if (++index == log->value_count)
                return true;
        } else {
            if (index-- == 0)
                return false;
            start = (size_t)(log->values[index].data - line.data);
            least = log->values[index].size + 1;
        }
    }
}

static Bytes value_of(const Custom *log, Meaning meaning) {
    const Variable *variable = log->pattern.used[meaning];
    size_t index = variable ? (size_t)(variable - log->pattern.variables) : SIZE_MAX;
    return index < log->value_count ? log->values[index] : (Bytes){0};
}

/* nginx's $uri is the path after any rewriting, so it is the last resort. */
static void find_target(const Custom *log, WebRequest *request) {
    const Variable *const *used = log->pattern.used;
    request->query = (Bytes){0};
    if (used[MEANS_REQUEST]) {
        web_split_request(value_of(log, MEANS_REQUEST), request);
        if (!used[MEANS_TARGET] || !used[MEANS_TARGET]->has_host)
            return;
    }
    Meaning meaning = used[MEANS_TARGET] ? MEANS_TARGET : MEANS_PATH;
    Bytes target = value_of(log, meaning);
    if (!used[meaning]) { /* a column is chosen for the key */
        request->target = bytes_of_text("/");
        return;
    }
    if (used[meaning]->has_host) {
        request->host = scan_first(target, scan_find(target, '/'));
        target = bytes_after(target, request->host.size);
    }
    if (used[meaning]->adds_dash && scan_ends(target, "-") && scan_find(target, '?') == target.size)
        target.size--;
    request->target = target;
    if (meaning == MEANS_PATH) {
        request->query = value_of(log, MEANS_QUERY);
        scan_take(&request->query, "?");
    }
}

/* The blanks that were trimmed off a line may be what stood before an empty value. They are still
 * in the input's window, which ends in a NUL. */
static Bytes with_trailing_blanks(Bytes line) {
    line.size += strspn((const char *)line.data + line.size, " \t");
    return line;
}

static bool match_somehow(Custom *log, Bytes line) {
    if (match_line(log, line, false))
        return true;
    Bytes whole = with_trailing_blanks(line);
    Bytes bare = log_without_service(line);
    return (whole.size > line.size && match_line(log, whole, false)) ||
           (bare.size < line.size && match_line(log, bare, false)) || match_line(log, line, true);
}

static LineKind read_line(Reader *reader, Bytes line) {
    Custom *log = reader->state;
    WebRequest *request = &log->web.request;
    request->time = ABSENT;
    if (!match_somehow(log, line))
        return web_judge_other_line(line);
    request->method = value_of(log, MEANS_METHOD);
    request->host = value_of(log, MEANS_HOST);
    request->status = value_of(log, MEANS_STATUS);
    request->size = value_of(log, MEANS_SIZE);
    request->client = value_of(log, MEANS_CLIENT);
    request->cache_status = value_of(log, MEANS_CACHE_STATUS);
    for (Header header = 0; header < HEADER_COUNT; header++)
        web_set_header(request, header, value_of(log, MEANS_HEADER + header));
    find_target(log, request);
    return web_make_row(reader, &log->web);
}

static bool next(Reader *reader, bool *found) {
    return log_next(reader, found, KEY_SIZE_MAX, read_line);
}

static void list_fields(Reader *reader, Fields *fields) {
    const Custom *log = reader->state;
    web_list_fields(reader, fields);
    for (size_t i = 0; i < log->value_count; i++) {
        Bytes name = log->pattern.variables[i].name;
        if (!scan_is(name, "host") && !scan_is(name, "status"))
            fields_add(fields, name, log->values[i]);
    }
}

const Format format_log_format = {
    "log_format",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .has_independent_lines = true,
    .state_size = sizeof(Custom),
    .start = start,
    .next = next,
    .list_fields = list_fields,
};
