#include "source/formats/web/log_pattern.h"

#include "base/memory.h"
#include "source/input/scan.h"

/* In order of preference. Apache's are without their modifiers, but for %>s. */
static const struct {
    const char *name;
    Meaning meaning;
} known[] = {
    {"request", MEANS_REQUEST},
    {"%r", MEANS_REQUEST},
    {"request_uri", MEANS_TARGET},
    {"uri", MEANS_PATH},
    {"document_uri", MEANS_PATH},
    {"%U", MEANS_PATH},
    {"args", MEANS_QUERY},
    {"query_string", MEANS_QUERY},
    {"%q", MEANS_QUERY},
    {"request_method", MEANS_METHOD},
    {"%m", MEANS_METHOD},
    {"host", MEANS_HOST},
    {"http_host", MEANS_HOST},
    {"server_name", MEANS_HOST},
    {"%{Host}i", MEANS_HOST},
    {"%V", MEANS_HOST},
    {"%v", MEANS_HOST},
    {"status", MEANS_STATUS},
    {"%>s", MEANS_STATUS},
    {"%s", MEANS_STATUS},
    {"body_bytes_sent", MEANS_SIZE},
    {"bytes_sent", MEANS_SIZE},
    {"%b", MEANS_SIZE},
    {"%B", MEANS_SIZE},
    {"%O", MEANS_SIZE},
    {"msec", MEANS_TIME},
    {"time_iso8601", MEANS_TIME},
    {"time_local", MEANS_TIME},
    {"%{usec}t", MEANS_TIME},
    {"%{msec}t", MEANS_TIME},
    {"%{sec}t", MEANS_TIME},
    {"%{%s}t", MEANS_TIME},
    {"%t", MEANS_TIME},
    {"remote_addr", MEANS_CLIENT},
    {"%a", MEANS_CLIENT},
    {"%h", MEANS_CLIENT},
    {"upstream_cache_status", MEANS_CACHE_STATUS},
    {"%{cache-status}e", MEANS_CACHE_STATUS},
    {"%{Varnish:handling}x", MEANS_CACHE_STATUS},
    {"%{Varnish:hitmiss}x", MEANS_CACHE_STATUS},
    {"http_user_agent", MEANS_HEADER + HEADER_USER_AGENT},
    {"%{User-Agent}i", MEANS_HEADER + HEADER_USER_AGENT},
    {"http_accept_encoding", MEANS_HEADER + HEADER_ACCEPT_ENCODING},
    {"%{Accept-Encoding}i", MEANS_HEADER + HEADER_ACCEPT_ENCODING},
    {"http_range", MEANS_HEADER + HEADER_RANGE},
    {"%{Range}i", MEANS_HEADER + HEADER_RANGE},
    {"upstream_http_cache_control", MEANS_HEADER + HEADER_CACHE_CONTROL},
    {"sent_http_cache_control", MEANS_HEADER + HEADER_CACHE_CONTROL},
    {"%{Cache-Control}o", MEANS_HEADER + HEADER_CACHE_CONTROL},
    {"upstream_http_expires", MEANS_HEADER + HEADER_EXPIRES},
    {"sent_http_expires", MEANS_HEADER + HEADER_EXPIRES},
    {"%{Expires}o", MEANS_HEADER + HEADER_EXPIRES},
    {"upstream_http_age", MEANS_HEADER + HEADER_AGE},
    {"sent_http_age", MEANS_HEADER + HEADER_AGE},
    {"%{Age}o", MEANS_HEADER + HEADER_AGE},
    {"upstream_http_x_accel_expires", MEANS_HEADER + HEADER_ACCEL_EXPIRES},
    {"sent_http_x_accel_expires", MEANS_HEADER + HEADER_ACCEL_EXPIRES},
    {"%{X-Accel-Expires}o", MEANS_HEADER + HEADER_ACCEL_EXPIRES},
    {"upstream_http_set_cookie", MEANS_HEADER + HEADER_SET_COOKIE},
    {"sent_http_set_cookie", MEANS_HEADER + HEADER_SET_COOKIE},
    {"%{Set-Cookie}o", MEANS_HEADER + HEADER_SET_COOKIE},
    {"sets_cookie", MEANS_HEADER + HEADER_SET_COOKIE},
    {"upstream_http_vary", MEANS_HEADER + HEADER_VARY},
    {"sent_http_vary", MEANS_HEADER + HEADER_VARY},
    {"%{Vary}o", MEANS_HEADER + HEADER_VARY},
    {"upstream_http_content_length", MEANS_HEADER + HEADER_CONTENT_LENGTH},
    {"sent_http_content_length", MEANS_HEADER + HEADER_CONTENT_LENGTH},
    {"%{Content-Length}o", MEANS_HEADER + HEADER_CONTENT_LENGTH},
    {"upstream_http_content_range", MEANS_HEADER + HEADER_CONTENT_RANGE},
    {"sent_http_content_range", MEANS_HEADER + HEADER_CONTENT_RANGE},
    {"%{Content-Range}o", MEANS_HEADER + HEADER_CONTENT_RANGE},
};

typedef struct Compiler {
    Job *job;
    LogPattern *pattern;
    Bytes rest;
    uint8_t *end; /* of the names and fixed texts so far, which are never longer than the source */
} Compiler;

static bool is_name_byte(uint8_t byte) {
    return ((byte | ' ') >= 'a' && (byte | ' ') <= 'z') || (byte >= '0' && byte <= '9') ||
           byte == '_';
}

static uint8_t take_byte(Bytes *rest) {
    *rest = bytes_after(*rest, 1);
    return rest->data[-1];
}

/* Copies up to `quote`, or to the end if that is 0, undoing the escapes that both servers have. */
static uint8_t *copy_unescaped(Bytes *rest, uint8_t quote, uint8_t *to) {
    while (rest->size > 0) {
        uint8_t byte = take_byte(rest);
        if (byte == quote)
            break;
        if (byte == '\\' && rest->size > 0 && strchr("\"'\\tn", rest->data[0])) {
            byte = take_byte(rest);
            byte = byte == 't' ? '\t' : byte == 'n' ? '\n' : byte;
        }
        *to++ = byte;
    }
    return to;
}

static bool is_directive(Bytes text, const char *name) {
    size_t size = strlen(name);
    return text.size > size && text.data[size] <= ' ' && bytes_match(scan_first(text, size), name);
}

/* The string itself, out of `log_format main '...' '...';` or `LogFormat "..." name`. */
static Bytes unwrap(Bytes text, uint8_t *room) {
    bool is_nginx = is_directive(text, "log_format") ||
                    (scan_begins(text, "'") && (scan_ends(text, "'") || scan_ends(text, "';")));
    bool is_apache = is_directive(text, "LogFormat") ||
                     (scan_begins(text, "\"") && memmem(text.data, text.size, "\\\"", 2));
    uint8_t *end = is_nginx || is_apache ? room : copy_unescaped(&text, 0, room);
    while (text.size > 0) {
        uint8_t byte = take_byte(&text);
        if (byte == '\'' || byte == '"')
            end = copy_unescaped(&text, byte, end);
    }
    return bytes_trim((Bytes){room, (size_t)(end - room)});
}

static void emit(Compiler *compiler, Bytes text) {
    compiler->end = mempcpy(compiler->end, text.data, text.size);
}

/* $name or ${name}. */
static void take_nginx_name(Compiler *compiler) {
    bool has_braces = scan_take(&compiler->rest, "{");
    while (compiler->rest.size > 0 && is_name_byte(compiler->rest.data[0]))
        *compiler->end++ = take_byte(&compiler->rest);
    if (has_braces)
        scan_take(&compiler->rest, "}");
}

/* %, then any modifiers such as !200,304 or >, any {argument}, and a letter, or ^ and two. */
static void take_apache_name(Compiler *compiler) {
    Bytes *rest = &compiler->rest;
    bool is_final = false;
    while (rest->size > 0 && strchr("!<>,0123456789", rest->data[0]))
        is_final |= take_byte(rest) == '>';
    emit(compiler, bytes_of_text(is_final && scan_begins(*rest, "s") ? "%>" : "%"));
    if (scan_take(rest, "{")) {
        emit(compiler, bytes_of_text("{"));
        if (!scan_take(rest, "begin:"))
            scan_take(rest, "end:");
        while (rest->size > 0 && compiler->end[-1] != '}')
            *compiler->end++ = take_byte(rest);
    }
    Bytes letters = scan_first(*rest, min_u64(rest->size, scan_begins(*rest, "^") ? 3 : 1));
    emit(compiler, letters);
    *rest = bytes_after(*rest, letters.size);
}

static size_t count_blanks(Bytes text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == ' ';
    return count;
}

/* The letter of an Apache directive has a case. Arguments, and nginx's names, have none. */
static Variable describe(Bytes name) {
    Variable variable = {name, .rank = COUNT_OF(known)};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const char *known_name = known[i].name;
        if (bytes_match(name, known_name) &&
            (known_name[0] != '%' || scan_ends(name, known_name + name.size - 1)))
            variable = (Variable){name, .meaning = known[i].meaning, .rank = i};
    }
    variable.blanks = scan_is(name, "time_local") || scan_is(name, "%t");
    if (!variable.meaning && scan_begins(name, "%{%") && scan_ends(name, "}t")) {
        variable.meaning = MEANS_TIME;
        variable.is_date = true;
        variable.blanks = count_blanks(name);
    }
    return variable;
}

/* Apache writes a time with a fraction in pieces: %{%F %T}t.%{msec_frac}t %{%z}t. */
static bool join_times(Variable *last, const Variable *next) {
    bool is_piece = scan_ends(next->name, "_frac}t") || (last->is_date && next->is_date);
    if (last->meaning != MEANS_TIME || !is_piece || last->after.size > 1)
        return false;
    last->blanks += count_blanks(last->after) + next->blanks;
    return true;
}

/* Two variables with nothing between can be read only as one. */
static bool join_neighbours(Variable *last, const Variable *next) {
    if (last->meaning == MEANS_PATH && next->meaning == MEANS_QUERY) {
        last->meaning = MEANS_TARGET;
        last->adds_dash = !scan_begins(next->name, "%");
        return true;
    }
    if (last->meaning == MEANS_HOST &&
        (next->meaning == MEANS_TARGET || next->meaning == MEANS_PATH)) {
        *last = *next;
        last->has_host = true;
        return true;
    }
    return !next->meaning && (!last->meaning || scan_is(next->name, "is_args"));
}

static bool add_variable(Compiler *compiler, Variable variable) {
    LogPattern *pattern = compiler->pattern;
    if (pattern->count > 0) {
        Variable *last = &pattern->variables[pattern->count - 1];
        if (join_times(last, &variable))
            return true;
        if (last->after.size == 0)
            return join_neighbours(last, &variable) ||
                   job_fail(compiler->job,
                            "log_format has nothing between %s and %s, so its lines cannot be cut "
                            "there; have the server put a blank between them",
                            bytes_quote(last->name).text, bytes_quote(variable.name).text);
    }
    if (pattern->count == VARIABLES_MAX)
        return job_fail(compiler->job, "log_format has more than the limit of %d variables",
                        VARIABLES_MAX);
    pattern->variables[pattern->count++] = variable;
    return true;
}

static bool starts_variable(Bytes text, uint8_t sign) {
    return text.size > 1 && text.data[0] == sign &&
           (sign == '%' ? text.data[1] != '%' : is_name_byte(text.data[1]) || text.data[1] == '{');
}

static Bytes take_fixed_text(Compiler *compiler, uint8_t sign) {
    const uint8_t *start = compiler->end;
    while (compiler->rest.size > 0 && !starts_variable(compiler->rest, sign)) {
        if (sign == '%' && scan_begins(compiler->rest, "%%"))
            take_byte(&compiler->rest);
        *compiler->end++ = take_byte(&compiler->rest);
    }
    return (Bytes){start, (size_t)(compiler->end - start)};
}

static void choose_variables(LogPattern *pattern) {
    for (const Variable *each = pattern->variables; each < pattern->variables + pattern->count;
         each++) {
        const Variable **used = &pattern->used[each->meaning];
        if (each->meaning && (!*used || each->rank < (*used)->rank))
            *used = each;
    }
}

bool log_pattern_compile(Job *job, const char *text, LogPattern *pattern) {
    Bytes source = bytes_trim(bytes_of_text(text));
    uint8_t *room = memory_allocate(job, 2, source.size);
    if (!room)
        return false;
    Compiler compiler = {job, pattern, unwrap(source, room), room + source.size};
    Bytes from_dollar = bytes_after(compiler.rest, scan_find(compiler.rest, '$'));
    uint8_t sign = starts_variable(from_dollar, '$') ? '$' : '%';
    pattern->before = take_fixed_text(&compiler, sign);
    while (compiler.rest.size > 0) {
        const uint8_t *name = compiler.end;
        take_byte(&compiler.rest);
        (sign == '$' ? take_nginx_name : take_apache_name)(&compiler);
        if (!add_variable(&compiler, describe((Bytes){name, (size_t)(compiler.end - name)})))
            return false;
        pattern->variables[pattern->count - 1].after = take_fixed_text(&compiler, sign);
    }
    choose_variables(pattern);
    return true;
}
