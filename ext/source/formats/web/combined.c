/* The Common Log Format of Apache, nginx, Varnish and Traefik, with anything before or behind it.
 *
 *   [host:port] client ident user [date] "request" status size ["referrer" "agent" ...]
 *
 * A user may hold blanks, and a request quotes, so the line is read outward from its date. */
#include "source/formats/web/web.h"
#include "text/date.h"

typedef struct Combined {
    Web web;
    Bytes head, tail; /* of the latest line: before its date, and after its size */

    /* Neighbouring lines mostly have the same date. */
    uint8_t date[COMMON_DATE_SIZE];
    double time;
} Combined;

ALWAYS_INLINE bool read_date(Combined *log, Bytes text) {
    bool is_usual = text.size == sizeof log->date;
    if (is_usual && log->date[0] && memcmp(text.data, log->date, sizeof log->date) == 0) {
        log->web.request.time = log->time;
        return true;
    }
    if (!date_parse(text, &log->web.request.time) || log->web.request.time < 0)
        return false;
    if (is_usual) {
        memcpy(log->date, text.data, sizeof log->date);
        log->time = log->web.request.time;
    }
    return true;
}

/* Takes all up to the quote that opens the request. An IPv6 address has brackets too. */
ALWAYS_INLINE bool take_date(Combined *log, Bytes *rest) {
    const uint8_t *start = rest->data;
    for (;;) {
        scan_take_cell(rest, '[');
        if (rest->size == 0)
            return false;
        Bytes date = scan_first(*rest, scan_find_either(*rest, ']', '['));
        Bytes after = bytes_after(*rest, date.size);
        if (scan_take(&after, "] \"") && read_date(log, date)) {
            log->head = (Bytes){start, (size_t)(date.data - 1 - start)};
            *rest = after;
            return true;
        }
    }
}

/* The request ends at the first quote that has a status and a size after it. If it has plainly
 * ended without them, the line has other fields there, and later numbers must not be taken for
 * them. */
ALWAYS_INLINE bool take_request(Bytes *rest, WebRequest *request) {
    Bytes text = *rest;
    for (size_t end = 0;; end++) {
        end += scan_find(bytes_after(text, end), '"');
        if (end == text.size)
            return false;
        *rest = bytes_after(text, end);
        if (!scan_take(rest, "\" ") || scan_is_escaped(text, end))
            continue;
        request->status = scan_take_word(rest);
        request->size = scan_take_word(rest);
        if (web_is_status(request->status) && web_is_size(request->size)) {
            web_split_request(scan_first(text, end), request);
            return true;
        }
        Bytes before = scan_first(text, end);
        if (scan_begins(request->status, "\"") ||
            scan_begins(scan_take_last(&before, ' '), "HTTP/"))
            return false;
    }
}

/* As opposed to an address without a port, or the last word of what syslog or Compose put first. */
static bool is_virtual_host(Bytes word) {
    Bytes name = word;
    int64_t port;
    bool has_port = scan_integer(scan_take_last(&name, ':'), &port) && name.size > 0;
    if (has_port && scan_begins(name, "[") && scan_ends(name, "]"))
        return true;
    name = has_port ? name : word;
    bool has_letter = false;
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        bool is_letter = (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
        if (!is_letter && (byte < '0' || byte > '9') && byte != '.' && byte != '-' && byte != '_')
            return false;
        has_letter |= is_letter;
    }
    return has_port || (has_letter && name.size > 1);
}

/* The client stands before the ident, which is a dash nearly always. Any host is before the client,
 * and before the addresses that it forwarded for. */
ALWAYS_INLINE bool read_head(Bytes head, WebRequest *request) {
    Bytes first = scan_first(head, scan_find(head, ' '));
    Bytes rest = bytes_after(head, first.size);
    request->client = first;
    request->host = (Bytes){0};
    if (scan_begins(rest, " - "))
        return true;
    scan_take_blanks(&rest);
    Bytes second = scan_take_word(&rest);
    size_t count = 2;
    for (Bytes previous = first, word = second; rest.size > 0; count++) {
        Bytes following = scan_take_word(&rest);
        if (scan_is(following, "-") && rest.size > 0) {
            request->client = word;
            request->host = is_virtual_host(previous) ? previous : (Bytes){0};
            return true;
        }
        bool is_forwarded_for = scan_ends(word, ",") || scan_ends(word, "\"");
        previous = is_forwarded_for ? previous : word;
        word = following;
    }
    if (count == 4 && scan_find(first, ':') < first.size && is_virtual_host(first)) {
        request->host = first;
        request->client = second;
    }
    return count == 3 || count == 4;
}

ALWAYS_INLINE LineKind parse(Combined *log, Bytes line) {
    WebRequest *request = &log->web.request;
    log->tail = line;
    if (take_date(log, &log->tail) && take_request(&log->tail, request) &&
        read_head(log->head, request))
        return LINE_ROW;
    return web_judge_other_line(line);
}

static Bytes take_quoted(Bytes *rest) {
    if (!scan_take(rest, "\""))
        return (Bytes){0};
    size_t end = scan_find(*rest, '"');
    while (end < rest->size && scan_is_escaped(*rest, end))
        end += 1 + scan_find(bytes_after(*rest, end + 1), '"');
    Bytes text = scan_first(*rest, end);
    *rest = bytes_after(*rest, end + (end < rest->size));
    scan_take_blanks(rest);
    return text;
}

/* nginx's or Varnish's word, if a field behind the agent is one: HIT, "HIT" or cache=HIT. */
static Bytes find_cache_status(Bytes tail) {
    static const char *const words[] = {"hit",   "miss",     "expired",     "bypass",
                                        "stale", "updating", "revalidated", "pass"};
    take_quoted(&tail);
    take_quoted(&tail);
    while (tail.size > 0) {
        Bytes field = scan_take_word(&tail);
        Bytes value = scan_take_last(&field, '=');
        if (scan_begins(value, "\""))
            value = take_quoted(&value);
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (bytes_match(value, words[i]))
                return value;
    }
    return (Bytes){0};
}

static LineKind read_line(Reader *reader, Bytes line) {
    Combined *log = reader->state;
    LineKind kind = parse(log, line);
    if (kind != LINE_ROW)
        return kind;
    if (reader->has_cache_status || reader->input->line <= LOG_FIRST_LINES) {
        log->web.request.cache_status = find_cache_status(log->tail);
        reader->has_cache_status |= log->web.request.cache_status.size > 0;
        if (!log->web.request.cache_status.data && reader->has_cache_status)
            log->web.request.cache_status = scan_first(log->tail, 0);
    }
    return web_make_row(reader, &log->web);
}

static bool next(Reader *reader, bool *found) {
    return log_next(reader, found, KEY_SIZE_MAX, read_line);
}

static void list_fields(Reader *reader, Fields *fields) {
    static const char *const names[] = {"referrer", "agent"};
    Bytes tail = ((const Combined *)reader->state)->tail;
    web_list_fields(reader, fields);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        web_add_field(fields, names[i], take_quoted(&tail));
}

static LineKind recognise(Job *job, Bytes line) {
    (void)job;
    return parse(&(Combined){0}, line);
}

const Format format_combined = {
    "combined",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .has_independent_lines = true,
    .state_size = sizeof(Combined),
    .recognise = recognise,
    .next = next,
    .list_fields = list_fields,
};
