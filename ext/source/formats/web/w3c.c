/* The W3C extended format of IIS and CloudFront. A directive names the columns of the rows below
 * it, and comes again, perhaps changed, when the server restarts.
 *
 *   #Fields: date time cs-method cs-uri-stem cs-uri-query sc-status sc-bytes
 *   2024-03-01 10:00:00 GET /a x=1 200 20
 *
 * Tabs separate a row that has one, and blanks any other. Zeek's http.log has the same shape. */
#include "source/formats/web/table.h"

typedef struct W3c {
    Web web;
    Buffer header; /* the latest list of names */
    Bytes names[SAMPLE_COLUMNS_MAX], cells[SAMPLE_COLUMNS_MAX];
    size_t column_count;
    size_t cells_needed; /* to have the request, uncut */
} W3c;

static Bytes take_name(Bytes *rest) {
    Bytes name = scan_first(*rest, scan_find_either(*rest, ' ', '\t'));
    *rest = bytes_trim(bytes_after(*rest, name.size));
    return name;
}

static bool read_header(Reader *reader, Bytes names) {
    W3c *log = reader->state;
    log->header.job = reader->input->job;
    log->header.size = log->column_count = log->cells_needed = 0;
    buffer_append(&log->header, bytes_trim(names));
    for (Bytes rest = buffer_bytes(&log->header);
         rest.size > 0 && log->column_count < SAMPLE_COLUMNS_MAX;)
        log->names[log->column_count++] = take_name(&rest);
    bool is_web;
    if (!job_ok(log->header.job) ||
        !web_table_start(reader, &log->web, &(WebSample){log->names, NULL, log->column_count},
                         &is_web))
        return false;
    const uint16_t *columns = log->web.layout.columns;
    for (WebPart part = WEB_REQUEST; part <= WEB_CACHE_STATUS; part++)
        log->cells_needed = max_size(log->cells_needed, columns[part] + 1U);
    log->cells_needed = min_size(log->cells_needed, log->column_count);
    return columns[WEB_TARGET] ||
           text_fail(reader->input, reader->input->line,
                     "names no column cs-uri-stem; have the server log it, or give the format "
                     "'csv' and the columns' positions");
}

static LineKind read_directive(Reader *reader, Bytes line) {
    W3c *log = reader->state;
    if (scan_take(&line, "#Fields:") || scan_take(&line, "#fields\t"))
        return read_header(reader, line) ? LINE_NO_REQUEST : LINE_FAILED;
    if (scan_take(&line, "#Date:")) { /* for rows that have only a time of day */
        line = bytes_trim(line);
        web_read_time(&log->web.day, take_name(&line), false);
    }
    return LINE_ASIDE;
}

/* AWS adds columns at the end. With blanks, one too many means that a cell held one. */
static bool split(W3c *log, Bytes line) {
    bool has_tabs = scan_find(line, '\t') < line.size;
    size_t found = 0;
    for (size_t i = 0; i < log->column_count; i++) {
        found += line.size > 0;
        log->cells[i] = has_tabs ? scan_take_cell(&line, '\t') : scan_take_field(&line, ' ');
    }
    return found > 0 && found >= log->cells_needed && (has_tabs || line.size == 0);
}

static LineKind read_line(Reader *reader, Bytes line) {
    W3c *log = reader->state;
    if (line.data[0] == '#')
        return read_directive(reader, line);
    log->web.line = line;
    return split(log, line) ? web_read_cells(reader, &log->web, log->cells) : LINE_UNREADABLE;
}

static bool next(Reader *reader, bool *found) {
    return log_next(reader, found, KEY_SIZE_MAX, read_line);
}

static void list_fields(Reader *reader, Fields *fields) {
    const W3c *log = reader->state;
    web_list_fields(&log->web, NULL, 0, fields);
    for (size_t i = 0; i < log->column_count; i++)
        fields_add(fields, log->names[i], log->cells[i]);
}

static LineKind recognise(Job *job, Bytes line) {
    (void)job;
    if ((scan_begins(line, "#Fields:") && scan_holds(line, "cs-uri")) ||
        (scan_begins(line, "#fields\t") && scan_holds(line, "\turi\t")))
        return LINE_NO_REQUEST;
    return line.data[0] == '#' ? LINE_ASIDE : LINE_UNREADABLE;
}

const Format format_w3c = {
    "w3c",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .state_size = sizeof(W3c),
    .recognise = recognise,
    .next = next,
    .list_fields = list_fields,
};
