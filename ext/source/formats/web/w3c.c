/* The W3C extended format of IIS and CloudFront. A directive names the columns of the rows below
 * it, and comes again, perhaps changed, when the server restarts.
 *
 *   #Fields: date time cs-method cs-uri-stem cs-uri-query sc-status sc-bytes
 *   2024-03-01 10:00:00 GET /a x=1 200 20
 *
 * Tabs separate a row that has one, and blanks any other. */
#include "source/formats/web/web.h"
#include "text/date.h"

typedef enum Part {
    PART_DATE,
    PART_TIME,
    PART_METHOD,
    PART_HOST,
    PART_TARGET,
    PART_QUERY,
    PART_STATUS,
    PART_SIZE,
    PART_CLIENT,
    PART_CACHE_STATUS,
    PART_COUNT
} Part;

/* The first of these that the file has holds the part. */
static const char *const part_names[PART_COUNT][3] = {
    [PART_DATE] = {"date"},
    [PART_TIME] = {"time", "timestamp(ms)", "timestamp"},
    [PART_METHOD] = {"cs-method"},
    [PART_HOST] = {"cs(Host)", "cs-host", "x-host-header"},
    [PART_TARGET] = {"cs-uri-stem", "cs-uri"},
    [PART_QUERY] = {"cs-uri-query"},
    [PART_STATUS] = {"sc-status"},
    [PART_SIZE] = {"sc-bytes"},
    [PART_CLIENT] = {"c-ip"},
    [PART_CACHE_STATUS] = {"x-edge-result-type", "x-edge-response-result-type"},
};

typedef struct W3c {
    Web web;
    Buffer header;                  /* the latest list of names */
    Fields columns;                 /* those names, with the cells of the latest row */
    const Field *parts[PART_COUNT]; /* among the columns, or NULL */
    size_t cells_needed;            /* to have every part, uncut */
    double midnight;                /* from #Date, for rows that have only a time of day */
} W3c;

static bool start(Reader *reader) {
    W3c *log = reader->state;
    log->header.job = log->columns.job = reader->input->job;
    return true;
}

static Bytes take_name(Bytes *rest) {
    Bytes name = scan_first(*rest, scan_find_either(*rest, ' ', '\t'));
    *rest = bytes_trim(bytes_after(*rest, name.size));
    return name;
}

static void find_parts(W3c *log) {
    log->cells_needed = 0;
    for (Part part = 0; part < PART_COUNT; part++) {
        const char *const *names = part_names[part];
        const Field *column = NULL;
        for (size_t i = 0; !column && i < COUNT_OF(part_names[part]) && names[i]; i++)
            column = fields_find(&log->columns, names[i]);
        log->parts[part] = column;
        if (column)
            log->cells_needed =
                max_u64(log->cells_needed, (size_t)(column - log->columns.items) + 2);
    }
    log->cells_needed = min_u64(log->cells_needed, log->columns.count);
    if (!fields_find(&log->columns, "cs-uri-stem")) /* cs-uri has its query in it */
        log->parts[PART_QUERY] = NULL;
}

static bool read_header(Reader *reader, Bytes names) {
    W3c *log = reader->state;
    log->header.size = log->columns.count = 0;
    buffer_append(&log->header, bytes_trim(names));
    for (Bytes rest = buffer_bytes(&log->header); rest.size > 0;)
        fields_add(&log->columns, take_name(&rest), (Bytes){0});
    find_parts(log);
    return job_ok(reader->input->job) &&
           (log->parts[PART_TARGET] ||
            text_fail(reader->input, reader->input->line,
                      "names no column cs-uri-stem; have the server log it, or give the format "
                      "'csv' and the columns' positions"));
}

static LineKind read_directive(Reader *reader, Bytes line) {
    W3c *log = reader->state;
    if (scan_take(&line, "#Fields:"))
        return read_header(reader, line) ? LINE_NO_REQUEST : LINE_FAILED;
    if (scan_take(&line, "#Date:")) {
        line = bytes_trim(line);
        if (!date_parse(take_name(&line), &log->midnight))
            log->midnight = 0;
    }
    return LINE_ASIDE;
}

/* Between blanks, a cell that holds one is in quotes. */
static Bytes take_cell(Bytes *rest) {
    if (!scan_begins(*rest, "\""))
        return scan_take_word(rest);
    const uint8_t *end = memmem(rest->data + 1, rest->size - 1, "\" ", 2);
    if (!end && (rest->size == 1 || !scan_ends(*rest, "\"")))
        return scan_take_word(rest);
    Bytes cell = {rest->data + 1, end ? (size_t)(end - rest->data) - 1 : rest->size - 2};
    *rest = bytes_after(*rest, cell.size + 2);
    scan_take_blanks(rest);
    return cell;
}

/* AWS adds columns at the end. With blanks, one too many means that a cell held one. */
static bool split(W3c *log, Bytes line) {
    bool has_tabs = scan_find(line, '\t') < line.size;
    size_t found = 0;
    for (size_t i = 0; i < log->columns.count; i++) {
        found += line.size > 0;
        log->columns.items[i].value = has_tabs ? scan_take_cell(&line, '\t') : take_cell(&line);
    }
    return found > 0 && found >= log->cells_needed && (has_tabs || line.size == 0);
}

static Bytes part_of(const W3c *log, Part part) {
    return log->parts[part] ? log->parts[part]->value : (Bytes){0};
}

static bool read_time(const W3c *log, double *time) {
    Bytes date = part_of(log, PART_DATE);
    Bytes clock = part_of(log, PART_TIME);
    *time = ABSENT;
    if (!clock.data)
        return true;
    if (scan_find(clock, ':') != 2)
        return log_parse_time(clock, time);
    double midnight = log->midnight;
    if ((date.data && !date_parse(date, &midnight)) || !date_parse_clock(clock, time))
        return false;
    *time += midnight;
    return midnight >= 0;
}

static LineKind read_line(Reader *reader, Bytes line) {
    W3c *log = reader->state;
    if (line.data[0] == '#')
        return read_directive(reader, line);
    if (!split(log, line))
        return LINE_UNREADABLE;
    WebRequest *request = &log->web.request;
    *request = (WebRequest){
        .method = part_of(log, PART_METHOD),
        .host = part_of(log, PART_HOST),
        .target = part_of(log, PART_TARGET),
        .query = part_of(log, PART_QUERY),
        .status = part_of(log, PART_STATUS),
        .size = part_of(log, PART_SIZE),
        .client = part_of(log, PART_CLIENT),
        .cache_status = part_of(log, PART_CACHE_STATUS),
    };
    /* A status is any number here, since one that was never sent is 0 or 000. */
    bool is_sound = read_time(log, &request->time) &&
                    (!request->status.data || web_is_size(request->status)) &&
                    (!request->size.data || web_is_size(request->size));
    return is_sound ? web_make_row(reader, &log->web) : LINE_UNREADABLE;
}

static bool next(Reader *reader, bool *found) {
    return log_next(reader, found, KEY_SIZE_MAX, read_line);
}

static void list_fields(Reader *reader, Fields *fields) {
    web_list_fields(reader, fields);
    fields_add_all(fields, &((const W3c *)reader->state)->columns);
}

static LineKind recognise(Job *job, Bytes line) {
    (void)job;
    if (scan_begins(line, "#Fields:") && memmem(line.data, line.size, "cs-uri", 6))
        return LINE_NO_REQUEST;
    return line.data[0] == '#' ? LINE_ASIDE : LINE_UNREADABLE;
}

const Format format_w3c = {
    "w3c",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .state_size = sizeof(W3c),
    .recognise = recognise,
    .start = start,
    .next = next,
    .list_fields = list_fields,
};
