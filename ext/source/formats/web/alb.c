/* The log of an AWS Application Load Balancer, or of a Classic one, which has no type.
 *
 *   type time balancer client:port target:port three durations status target's-status
 *   bytes-received bytes-sent "request" ... */
#include "source/formats/web/web.h"
#include "text/date.h"

static LineKind parse(Bytes line, WebRequest *request) {
    enum { WORDS_BEFORE_STATUS = 4 };
    if (line.data[0] == '#')
        return LINE_ASIDE;
    if (line.data[0] > '9')
        scan_take_word(&line);
    Bytes date = scan_take_word(&line);
    if (!scan_ends(date, "Z") || !date_parse(date, &request->time) || request->time < 0)
        return LINE_UNREADABLE;
    scan_take_word(&line);
    request->client = scan_take_word(&line);
    scan_take_last(&request->client, ':');
    for (int i = 0; i < WORDS_BEFORE_STATUS; i++)
        scan_take_word(&line);
    request->status = scan_take_word(&line);
    scan_take_word(&line);
    Bytes received = scan_take_word(&line);
    request->size = scan_take_word(&line);
    bool is_sound = web_is_status(request->status) && web_is_size(received) &&
                    web_is_size(request->size) && web_take_request(&line, request);
    return is_sound ? LINE_ROW : LINE_UNREADABLE;
}

static LineKind read_line(Reader *reader, Bytes line) {
    Web *web = reader->state;
    LineKind kind = parse(line, &web->request);
    return kind == LINE_ROW ? web_make_row(reader, web) : kind;
}

static bool next(Reader *reader, bool *found) {
    return log_next(reader, found, KEY_SIZE_MAX, read_line);
}

static LineKind recognise(Job *job, Bytes line) {
    (void)job;
    return parse(line, &(WebRequest){0});
}

const Format format_alb = {
    "alb",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .has_independent_lines = true,
    .state_size = sizeof(Web),
    .recognise = recognise,
    .next = next,
    .list_fields = web_list_fields,
};
