/* Squid's native log, whose columns are padded with blanks.
 *
 *   time  elapsed  client  result/status  size  method  URL  user  peer  type */
#include "source/formats/web/web.h"

static LineKind parse(Bytes line, WebRequest *request) {
    if (line.data[0] == '#')
        return LINE_ASIDE;
    bool has_time = scan_timestamp(scan_take_word(&line), &request->time);
    Bytes elapsed = scan_take_word(&line);
    scan_take(&elapsed, "-"); /* the clock was set back */
    request->client = scan_take_word(&line);
    request->status = scan_take_word(&line);
    request->cache_status = scan_take_cell(&request->status, '/');
    request->size = scan_take_word(&line);
    request->method = scan_take_word(&line);
    request->target = scan_take_word(&line);
    /* Something must follow the URL, or it may have been cut. */
    bool is_sound = has_time && (elapsed.size == 0 || web_is_size(elapsed)) &&
                    web_is_status(request->status) && web_is_size(request->size) && line.size > 0;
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

const Format format_squid = {
    "squid",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .has_independent_lines = true,
    .state_size = sizeof(Web),
    .recognise = recognise,
    .next = next,
    .list_fields = web_list_fields,
};
