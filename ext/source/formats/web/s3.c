/* An S3 server access log. What follows the size varies with the years, and its quotes need not
 * pair up, so it is not read.
 *
 *   owner bucket [date] client requester id operation object "request" status error size ... */
#include "source/formats/web/web.h"
#include "text/date.h"

typedef struct S3 {
    Web web;
    Bytes bucket, operation, object;
} S3;

static LineKind parse(S3 *log, Bytes line) {
    WebRequest *request = &log->web.request;
    if (line.data[0] == '#')
        return LINE_ASIDE;
    scan_take_word(&line);
    log->bucket = scan_take_word(&line);
    if (!scan_take(&line, "[") || !date_parse(scan_take_cell(&line, ']'), &request->time) ||
        request->time < 0 || !scan_take(&line, " "))
        return LINE_UNREADABLE;
    request->client = scan_take_word(&line);
    scan_take_word(&line);
    scan_take_word(&line);
    log->operation = scan_take_word(&line);
    log->object = scan_take_word(&line);
    if (scan_find(log->operation, '.') == log->operation.size)
        return LINE_UNREADABLE;
    if (scan_take(&line, "- ")) /* S3's own work, such as expiry */
        return LINE_NO_REQUEST;
    if (!web_take_request(&line, request))
        return LINE_UNREADABLE;
    request->status = scan_take_word(&line);
    scan_take_word(&line);
    request->size = scan_take_word(&line);
    bool is_sound = web_is_status(request->status) && web_is_size(request->size);
    return is_sound ? LINE_ROW : LINE_UNREADABLE;
}

static LineKind read_line(Reader *reader, Bytes line) {
    S3 *log = reader->state;
    LineKind kind = parse(log, line);
    return kind == LINE_ROW ? web_make_row(reader, &log->web) : kind;
}

static bool next(Reader *reader, bool *found) {
    return log_next(reader, found, KEY_SIZE_MAX, read_line);
}

static void list_fields(Reader *reader, Fields *fields) {
    const S3 *log = reader->state;
    web_list_fields(reader, fields);
    web_add_field(fields, "bucket", log->bucket);
    web_add_field(fields, "operation", log->operation);
    web_add_field(fields, "object", log->object);
}

static LineKind recognise(Job *job, Bytes line) {
    (void)job;
    return parse(&(S3){0}, line);
}

const Format format_s3 = {
    "s3",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .has_independent_lines = true,
    .state_size = sizeof(S3),
    .recognise = recognise,
    .next = next,
    .list_fields = list_fields,
};
