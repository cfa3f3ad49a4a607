/* From a row's cells to its request, by a layout; and what the user is told of that layout. */
#include "base/hash.h"
#include "base/memory.h"
#include "source/cells.h"
#include "source/formats/web/looks.h"
#include "source/formats/web/names.h"
#include "source/formats/web/web.h"
#include "text/date.h"
#include "text/document.h"
#include "text/mask.h"

bool web_parse_new_time(LatestTime *latest, Bytes text, bool is_day_first) {
    double seconds;
    bool is_clock = text.size > 2 && text.data[2] == ':';
    if (!(is_clock ? date_parse_clock(text, &seconds)
                   : web_parse_time(text, is_day_first, &seconds)))
        return false;
    latest->seconds = seconds;
    latest->size = text.size <= sizeof latest->text ? text.size : 0;
    memcpy(latest->text, text.data, latest->size);
    return true;
}

void web_set_layout(Web *web, const WebLayout *layout) {
    web->layout = *layout;
    web->request = (WebRequest){0};
    web->header_count = 0;
    for (Header header = 0; header < HEADER_COUNT; header++)
        if (layout->columns[WEB_HEADER + header])
            web->headers[web->header_count++] = header;
}

ALWAYS_INLINE Bytes cell_for(const Web *web, const Bytes *cells, WebPart part) {
    size_t column = web->layout.columns[part];
    return column ? cells[column - 1] : (Bytes){0};
}

ALWAYS_INLINE bool read_time(Reader *reader, Web *web, const Bytes *cells) {
    const WebLayout *layout = &web->layout;
    double *time = &web->request.time;
    Bytes text = layout->columns[WEB_TIME] ? cell_for(web, cells, WEB_TIME) : web->stamp;
    if (!layout->columns[WEB_TIME] && text.size == 0) {
        *time = ABSENT;
        return true;
    }
    if (reader->options.description->time_unit != TIME_UNIT_DEFAULT &&
        cell_time(reader, TIME_UNIT_S, text, time))
        return true;
    if (!web_read_time(&web->time, text, layout->is_day_first))
        return false;
    *time = web->time.seconds;
    if (text.size > 2 && text.data[2] == ':') {
        if (layout->columns[WEB_DAY] &&
            !web_read_time(&web->day, cell_for(web, cells, WEB_DAY), layout->is_day_first))
            return false;
        *time += web->day.seconds;
    }
    return true;
}

/* Respells a number such as 5,120 or "200 OK" in plain digits, and none as a dash. */
static bool tidy_number(Bytes *text, char room[NUMBER_ROOM]) {
    int64_t number;
    Bytes word = *text;
    if (word.size == 0 || scan_is(word, "-1") || scan_is(word, "null")) {
        *text = bytes_of_text("-");
        return true;
    }
    if (scan_find(word, ' ') == 3 && (word.size > sizeof "200 KB" - 1 || scan_ends(word, "OK")))
        word.size = 3;
    if (!web_parse_size(word, &number))
        return false;
    char *first = number_write_digits((uint64_t)number, room + NUMBER_ROOM);
    *text = (Bytes){(const uint8_t *)first, (size_t)(room + NUMBER_ROOM - first)};
    return true;
}

ALWAYS_INLINE bool read_number(Bytes cell, char room[NUMBER_ROOM], Bytes *text) {
    *text = cell;
    return !cell.data || web_is_size(cell) || tidy_number(text, room);
}

/* A target of its own may begin with its host, as in shop.example/a. */
ALWAYS_INLINE void read_target(Web *web, const Bytes *cells) {
    WebRequest *request = &web->request;
    Bytes target = cell_for(web, cells, WEB_TARGET);
    if (target.size > 0 && target.data[0] != '/') {
        Bytes host = scan_first(target, scan_find(target, '/'));
        if (host.size < target.size && !scan_ends(host, ":")) {
            request->host = host;
            target = bytes_after(target, host.size);
        }
    }
    request->target = target;
    request->query = cell_for(web, cells, WEB_QUERY);
    scan_take(&request->query, "?");
    if (request->query.size > 0 && scan_find(target, '?') < target.size)
        request->query.size = 0;
}

static bool is_repeat(Reader *reader, Web *web, Bytes id) {
    enum { IDS_KEPT = 4096 };
    if (!web->ids && !(web->ids = memory_allocate(reader->input->job, IDS_KEPT, sizeof *web->ids)))
        return false;
    uint64_t hash = hash_xxh3(id);
    bool is_known = web->ids[hash % IDS_KEPT] == hash;
    web->ids[hash % IDS_KEPT] = hash;
    return is_known;
}

/* What few logs have. */
static LineKind read_rare_parts(Reader *reader, Web *web, const Bytes *cells) {
    WebRequest *request = &web->request;
    if (web->layout.columns[WEB_HIT_FLAG]) {
        Bytes flag = cell_for(web, cells, WEB_HIT_FLAG);
        bool is_hit = bytes_match(flag, "true") || bytes_match(flag, "yes") || scan_is(flag, "1");
        request->cache_status = bytes_of_text(is_hit ? "HIT" : "MISS");
    }
    Bytes id = cell_for(web, cells, WEB_REQUEST_ID);
    bool is_skipped = !scan_is_lacking(id) && is_repeat(reader, web, id);
    return !job_ok(reader->input->job) ? LINE_FAILED : is_skipped ? LINE_NO_REQUEST : LINE_ROW;
}

static bool add_text(Job *job, json_t *object, const char *name, Bytes text) {
    return scan_is_lacking(text) ||
           json_object_set_new(object, name, document_string(job, text)) == 0 ||
           job_out_of_memory(job);
}

/* A format is shown exactly, tabs and all, unless it is not UTF-8. */
static bool add_format(Job *job, json_t *object, const char *format) {
    return !format || json_object_set_new(object, "log_format", json_string(format)) == 0 ||
           add_text(job, object, "log_format", bytes_of_text(format));
}

/* Records the latest row as it was understood. */
static bool show_reading(Reader *reader, const Web *web, const Bytes *cells) {
    enum { SHOWN_SIZE_MAX = 2000 };
    Job *job = reader->input->job;
    const WebRequest *request = &web->request;
    json_t *shown = document_keep(job, json_object());
    Buffer text = {.job = job};
    bool is_written =
        shown &&
        add_text(job, shown, "line",
                 scan_first(web->line, min_size(web->line.size, SHOWN_SIZE_MAX))) &&
        add_text(job, shown, "key", reader->access.key) &&
        add_text(job, shown, "size", cell_for(web, cells, WEB_SIZE)) &&
        add_text(job, shown, "time",
                 web->layout.columns[WEB_TIME] ? cell_for(web, cells, WEB_TIME) : web->stamp) &&
        add_text(job, shown, "status", request->status) &&
        add_text(job, shown, "cache_status", request->cache_status) &&
        add_format(job, shown, web->log_format) && document_write(&text, shown, JSON_COMPACT);
    reader->layout = buffer_text(&text);
    return is_written && job_ok(job);
}

LineKind web_read_cells(Reader *reader, Web *web, const Bytes *cells) {
    WebRequest *request = &web->request;
    const uint16_t *columns = web->layout.columns;
    request->host = cell_for(web, cells, WEB_HOST);
    if (columns[WEB_REQUEST]) {
        Bytes line = cell_for(web, cells, WEB_REQUEST);
        if (line.size == 0)
            return LINE_NO_REQUEST;
        web_split_request(line, request);
    } else if (columns[WEB_METHOD]) {
        Bytes method = cell_for(web, cells, WEB_METHOD);
        request->method = scan_is(method, "get")    ? bytes_of_text("GET")
                          : scan_is(method, "head") ? bytes_of_text("HEAD")
                          : method.data             ? method
                                                    : bytes_of_text("-");
    }
    if (columns[WEB_TARGET])
        read_target(web, cells);
    else if (!columns[WEB_REQUEST]) /* a column is chosen for the key */
        request->target = bytes_of_text("/");
    if (request->target.size == 0)
        return LINE_NO_REQUEST;
    WebPart size = columns[WEB_SIZE] ? WEB_SIZE : WEB_HEADER + HEADER_CONTENT_LENGTH;
    if (!read_time(reader, web, cells) ||
        !read_number(cell_for(web, cells, WEB_STATUS), web->status_digits, &request->status) ||
        !read_number(cell_for(web, cells, size), web->size_digits, &request->size))
        return LINE_UNREADABLE;
    request->client = cell_for(web, cells, WEB_CLIENT);
    request->node = cell_for(web, cells, WEB_NODE);
    request->edge = cell_for(web, cells, WEB_EDGE);
    request->cache_status = cell_for(web, cells, WEB_CACHE_STATUS);
    for (size_t i = 0; i < web->header_count; i++)
        web_set_header(request, web->headers[i],
                       cell_for(web, cells, WEB_HEADER + web->headers[i]));
    LineKind kind = columns[WEB_HIT_FLAG] || columns[WEB_REQUEST_ID]
                        ? read_rare_parts(reader, web, cells)
                        : LINE_ROW;
    if (kind == LINE_ROW)
        kind = web_make_row(reader, web);
    if (kind == LINE_ROW && !reader->layout && !reader->parent && !show_reading(reader, web, cells))
        return LINE_FAILED;
    return kind;
}

void web_drop_needless_doubts(const Reader *reader, WebLayout *layout) {
    const Choice *choices = reader->options.description->choices;
    if (layout->rivals[WEB_SIZE] &&
        (reader_need(reader, ROLE_SIZE) == NEED_IGNORED || choices[ROLE_SIZE].count > 0))
        layout->columns[WEB_SIZE] = layout->rivals[WEB_SIZE] = 0;
    if (choices[ROLE_KEY].count > 0 || layout->key_column)
        layout->rivals[WEB_REQUEST] = layout->rivals[WEB_TARGET] = layout->rivals[WEB_HOST] = 0;
}

/* As in: field 7 ('5120') */
static const char *name_field(Buffer *text, const WebSample *sample, size_t column) {
    if (sample->names && sample->names[column - 1].size > 0)
        buffer_append_text(text, mask_quote_line(sample->names[column - 1]).text);
    else
        buffer_printf(text, "field %zu", column);
    for (size_t row = 0; row < sample->row_count; row++) {
        Bytes value = sample->cells[row * sample->column_count + column - 1];
        if (!scan_is_lacking(value)) {
            buffer_printf(text, " (%s)", mask_quote_line(value).text);
            break;
        }
    }
    return buffer_text(text);
}

bool web_refuse_doubts(const Reader *reader, const WebLayout *layout, const WebSample *sample,
                       const char *log_format) {
    Job *job = reader->input->job;
    WebPart part = WEB_REQUEST;
    while (part < WEB_PART_COUNT && !layout->rivals[part])
        part++;
    if (part == WEB_PART_COUNT)
        return true;
    const char *file = reader->input->name.text;
    const char *option = job_remedy(job, "the description's \"log_format\"", "--log-format");
    const char *rival = name_field(&(Buffer){job}, sample, layout->rivals[part]);
    Bytes variable = web_part_variable(part);
    if (part == WEB_TIME)
        return job_fail(job,
                        "%s has dates in %s that may have the day or the month first; give this in "
                        "%s, with $time" DAY_FIRST_SUFFIX " for $time if it is the day: %s",
                        file, rival, option, log_format);
    if (layout->rivals[part] == layout->columns[part])
        return job_fail(
            job,
            "%s does not show whether %s is the size; give this in %s, with another name "
            "for $%.*s if it is not: %s",
            file, rival, option, (int)variable.size, variable.data, log_format);
    return job_fail(
        job,
        "the %s in %s could be %s or %s; give this in %s, with $%.*s moved if it is the "
        "second: %s",
        web_part_name(part), file, name_field(&(Buffer){job}, sample, layout->columns[part]), rival,
        option, (int)variable.size, variable.data, log_format);
}
