/* A JSON object a line. Those of Caddy, Cloudflare and Mooncake are known by their members. Any
 * other has its columns under the roles' own names, or the paths that a description chooses. An
 * array in place of the key stands for a request to each element. */
#include "base/memory.h"
#include "source/columns.h"
#include "source/formats/web/web.h"
#include "source/input/json_picker.h"

/* A web log has a path for each of these. */
enum { URI, METHOD, HOST, STATUS, SIZE, TIME, CLIENT, WEB_PATH_COUNT };

enum {
    CADDY = 0,
    CLOUDFLARE = CADDY + WEB_PATH_COUNT,
    CLOUDFLARE_CACHE_STATUS = CLOUDFLARE + WEB_PATH_COUNT,
    CADDY_LOGGER,
    MOONCAKE_BLOCKS,
    MOONCAKE_TIME,
    FIRST_CHOSEN,
};
_Static_assert(FIRST_CHOSEN + BOUND_COLUMNS_MAX <= JSON_PATHS_MAX, "every column needs a path");

static const char *const known_paths[FIRST_CHOSEN] = {
    [CADDY + URI] = "request.uri",
    [CADDY + METHOD] = "request.method",
    [CADDY + HOST] = "request.host",
    [CADDY + STATUS] = "status",
    [CADDY + SIZE] = "size",
    [CADDY + TIME] = "ts",
    [CADDY + CLIENT] = "request.remote_ip",
    [CADDY_LOGGER] = "logger",
    [CLOUDFLARE + URI] = "ClientRequestURI",
    [CLOUDFLARE + METHOD] = "ClientRequestMethod",
    [CLOUDFLARE + HOST] = "ClientRequestHost",
    [CLOUDFLARE + STATUS] = "EdgeResponseStatus",
    [CLOUDFLARE + SIZE] = "EdgeResponseBytes",
    [CLOUDFLARE + TIME] = "EdgeStartTimestamp",
    [CLOUDFLARE + CLIENT] = "ClientIP",
    [CLOUDFLARE_CACHE_STATUS] = "CacheCacheStatus",
    [MOONCAKE_BLOCKS] = "hash_ids",
    [MOONCAKE_TIME] = "timestamp",
};

typedef enum Writer {
    WRITER_UNKNOWN,
    WRITER_CADDY,
    WRITER_CADDY_OTHER, /* one of its loggers that is not for requests */
    WRITER_CLOUDFLARE,
    WRITER_MOONCAKE,
} Writer;

typedef struct Jsonl {
    Web web;
    JsonPicker picker;
    bool has_choices;

    /* Of the latest line. */
    Bytes prefix, object;
    Writer writer;
    PathSet key_path;    /* if it leads to an array */
    size_t next_element; /* to look at for more keys */
} Jsonl;

static void start_picker(Job *job, Jsonl *log) {
    log->picker.copy.job = job;
    for (size_t i = 0; i < FIRST_CHOSEN; i++)
        json_picker_add_path(&log->picker, known_paths[i]);
}

static bool start(Reader *reader) {
    Jsonl *log = reader->state;
    start_picker(reader->input->job, log);
    log->has_choices = description_chooses_columns(reader->options.description);
    if (!columns_choose(reader, true))
        return false;
    for (size_t i = 0; i < reader->columns->count; i++)
        json_picker_add_path(&log->picker, reader->columns->items[i].name);
    return true;
}

static Bytes value_at(const Jsonl *log, size_t path) {
    return json_picker_value(&log->picker, path);
}

/* For a terminal, Caddy puts the time, the level and the logger before the object, with tabs. */
static Bytes caddy_header(const Jsonl *log, size_t path, int place) {
    Bytes value = value_at(log, path);
    Bytes rest = log->prefix;
    if (!value.data && scan_ends(rest, "\t"))
        for (int i = 0; i <= place; i++)
            value = scan_take_cell(&rest, '\t');
    return value;
}

static Writer identify_writer(const Jsonl *log) {
    if (caddy_header(log, CADDY + TIME, 0).data) {
        Bytes logger = caddy_header(log, CADDY_LOGGER, 2);
        if (value_at(log, CADDY + URI).data && value_at(log, CADDY + SIZE).data &&
            (!logger.data || scan_begins(logger, "http.log.access")))
            return WRITER_CADDY;
        if (scan_begins(logger, "http.log") || scan_begins(logger, "http.handlers") ||
            scan_is(logger, "tls.cache.maintenance"))
            return WRITER_CADDY_OTHER;
    }
    if (value_at(log, CLOUDFLARE + URI).data)
        return WRITER_CLOUDFLARE;
    return log->picker.arrays >> MOONCAKE_BLOCKS & 1 ? WRITER_MOONCAKE : WRITER_UNKNOWN;
}

/* LINE_ROW if the line is an object, after anything that ends in a blank. */
static LineKind parse(Jsonl *log, Bytes line) {
    Bytes rest = line.data[0] == '{' ? line : log_without_service(line);
    log->prefix = scan_first(rest, scan_find(rest, '{'));
    log->object = bytes_after(rest, log->prefix.size);
    bool is_valid = log->object.size > 0 && (log->prefix.size == 0 || log->object.data[-1] <= ' ');
    if (is_valid && !json_picker_read(&log->picker, log->object, &is_valid))
        return LINE_FAILED;
    if (!is_valid)
        return scan_begins(rest, "{") ? LINE_UNREADABLE : web_judge_other_line(line);
    log->writer = identify_writer(log);
    return LINE_ROW;
}

ALWAYS_INLINE LineKind read_web_request(Reader *reader, Jsonl *log, size_t first_path) {
    const Description *description = reader->options.description;
    WebRequest *request = &log->web.request;
    *request = (WebRequest){
        .method = value_at(log, first_path + METHOD),
        .host = value_at(log, first_path + HOST),
        .target = value_at(log, first_path + URI),
        .status = value_at(log, first_path + STATUS),
        .size = value_at(log, first_path + SIZE),
        .client = value_at(log, first_path + CLIENT),
        .cache_status = value_at(log, CLOUDFLARE_CACHE_STATUS),
        .time = ABSENT,
    };
    Bytes time = caddy_header(log, first_path + TIME, 0);
    bool has_unit = description->time_unit != TIME_UNIT_DEFAULT;
    if (time.data && !(has_unit ? cell_time(reader, TIME_UNIT_S, time, &request->time)
                                : log_parse_time(time, &request->time)))
        return LINE_UNREADABLE;
    return web_make_row(reader, &log->web);
}

static LineKind read_mooncake_request(Reader *reader, Jsonl *log) {
    Bytes time = value_at(log, MOONCAKE_TIME);
    log->key_path = (PathSet)1 << MOONCAKE_BLOCKS;
    bool is_sound = !time.data || cell_time(reader, TIME_UNIT_MS, time, &reader->access.time);
    return is_sound ? LINE_ROW : LINE_UNREADABLE;
}

static LineKind apply_columns(Reader *reader, Jsonl *log) {
    const Choice *key = &reader->options.description->choices[ROLE_KEY];
    bool has_row = log->writer != WRITER_UNKNOWN;
    Bytes cells[BOUND_COLUMNS_MAX];
    for (size_t i = 0; i < reader->columns->count; i++)
        cells[i] = value_at(log, FIRST_CHOSEN + i);
    if (!has_row || key->count > 0)
        log->key_path = key->count > 1 ? 0 : log->picker.arrays & (PathSet)1 << FIRST_CHOSEN;
    if (log->key_path) /* its elements are taken later, and any may be empty */
        cells[0] = bytes_of_text("[]");
    return columns_read_line(reader, cells, has_row);
}

/* Moves on to the next element of the key's array, if there is one. */
static LineKind take_element(Reader *reader, Jsonl *log) {
    while (log->key_path && log->next_element < log->picker.element_count) {
        JsonElement element = log->picker.elements[log->next_element++];
        if (!(element.paths & log->key_path) || element.text.size == 0)
            continue;
        reader->access.key = element.text;
        reader->is_within_line = true;
        bool is_sound = (element.text.size <= KEY_SIZE_MAX || log_refuse_long_key(reader)) &&
                        reader_set_count(reader, reader->access.repeats);
        return is_sound ? LINE_ROW : LINE_FAILED;
    }
    reader->repeats = 0;
    reader->is_within_line = false;
    return LINE_NO_REQUEST;
}

static LineKind read_line(Reader *reader, Bytes line) {
    Jsonl *log = reader->state;
    reader->access = access_blank();
    log->key_path = log->next_element = 0;
    LineKind kind = parse(log, line);
    if (kind != LINE_ROW)
        return kind;
    switch (log->writer) {
    case WRITER_CADDY: kind = read_web_request(reader, log, CADDY); break;
    case WRITER_CLOUDFLARE: kind = read_web_request(reader, log, CLOUDFLARE); break;
    case WRITER_MOONCAKE: kind = read_mooncake_request(reader, log); break;
    case WRITER_CADDY_OTHER: kind = LINE_ASIDE; break;
    case WRITER_UNKNOWN: break;
    }
    /* A log of a known writer is sound even if it has no requests. */
    reader->columns->items[0].was_found |=
        log->writer != WRITER_UNKNOWN && reader->columns->items[0].is_default;
    if (kind == LINE_ROW && (log->writer == WRITER_UNKNOWN || log->has_choices))
        kind = apply_columns(reader, log);
    if (kind != LINE_ROW)
        log->key_path = 0;
    return log->key_path ? take_element(reader, log) : kind;
}

static bool next(Reader *reader, bool *found) {
    Jsonl *log = reader->state;
    LineKind kind = take_element(reader, log);
    *found = true;
    if (kind != LINE_NO_REQUEST)
        return kind == LINE_ROW;
    return log_next(reader, found, LONG_LINE_MAX, read_line) &&
           (*found || columns_check_found(reader));
}

static void list_fields(Reader *reader, Fields *fields) {
    Jsonl *log = reader->state;
    if (log->writer == WRITER_CADDY)
        log->web.request.status = (Bytes){0}; /* the object has it, under that very name */
    if (log->writer == WRITER_CADDY || log->writer == WRITER_CLOUDFLARE)
        web_list_fields(reader, fields);
    fields->object = log->object;
}

static LineKind recognise(Job *job, Bytes line) {
    if (scan_find(line, '{') == line.size)
        return web_judge_other_line(line);
    Jsonl *log = memory_allocate(job, 1, sizeof *log);
    if (!log)
        return LINE_FAILED;
    start_picker(job, log);
    LineKind kind = parse(log, line);
    if (kind == LINE_ROW && log->writer == WRITER_UNKNOWN)
        kind = LINE_ASIDE;
    memory_free(job, log->picker.copy.data);
    memory_free(job, log->picker.elements);
    memory_free(job, log);
    return kind;
}

const Format format_jsonl = {
    "jsonl",
    .content = CONTENT_COLUMNS,
    .is_log = true,
    .has_independent_lines = true,
    .state_size = sizeof(Jsonl),
    .recognise = recognise,
    .start = start,
    .next = next,
    .list_fields = list_fields,
};
