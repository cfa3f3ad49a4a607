/* A JSON object a line. Web requests are found by inference, and Mooncake's prompts by their
 * members. Any other object has its columns under the roles' own names, or at the paths that a
 * description chooses. An array in place of the key stands for a request to each element. */
#include "base/memory.h"
#include "source/columns.h"
#include "source/formats/excerpt.h"
#include "source/formats/web/json_sample.h"
#include "source/formats/web/looks.h"
#include "source/formats/web/table.h"
#include "source/input/json_picker.h"
#include "text/date_spelling.h"

#include <math.h>

/* The picker has these paths, then the chosen columns, and then the parts of a web request. */
enum { CADDY_LOGGER, PROMPT_BLOCKS, PROMPT_TIME, PROMPT_TOKENS, BAILIAN_CHAT, FIRST_CHOSEN };
static const char *const known_paths[FIRST_CHOSEN] = {"logger", "hash_ids", "timestamp",
                                                      "input_length", "chat_id"};
_Static_assert(FIRST_CHOSEN + BOUND_COLUMNS_MAX + WEB_HEADER <= JSON_PATHS_MAX,
               "every column needs a path, though a header may go without");

typedef struct Jsonl {
    Web web; /* the columns of its layout are the picker's paths */
    bool is_web;
    const char *web_paths[WEB_PART_COUNT];
    Unwrapper unwrapper;
    JsonPicker picker;
    RoleSet unchosen_roles; /* which a request or a prompt fills by itself */
    bool has_choices;

    /* Of the latest line. */
    int64_t tokens_left, block_tokens; /* both 0 unless it is a prompt */
    Bytes object;
    PathSet key_path;    /* if it leads to an array */
    size_t next_element; /* to look at for more keys */
} Jsonl;

static bool is_sampled(Bytes line, bool was_wrapped) {
    (void)was_wrapped;
    return scan_ends(line, "}") && scan_find(line, '/') < line.size;
}

static bool find_web_paths(Job *scratch, Reader *reader, Jsonl *log) {
    Unwrapper unwrapper = {scratch, .keeps_json = log->unwrapper.keeps_json};
    SampleLines lines;
    WebSample sample;
    if (!excerpt_sample(reader->input, &unwrapper, is_sampled, &lines) ||
        !json_sample_make(scratch, lines.items, lines.count,
                          reader->options.description->log_format, &sample) ||
        !web_table_start(reader, &log->web, &sample, &log->is_web))
        return false;
    for (WebPart part = WEB_REQUEST; log->is_web && part < WEB_PART_COUNT; part++) {
        Buffer path = {reader->input->job};
        if (log->web.layout.columns[part]) {
            buffer_append(&path, sample.names[log->web.layout.columns[part] - 1]);
            log->web_paths[part] = buffer_text(&path);
        }
    }
    return job_ok(reader->input->job);
}

/* The requests may be the lines themselves, or be within a shipper's "message". */
static bool infer_layout(Reader *reader, Jsonl *log) {
    Job scratch;
    job_begin_child(&scratch, reader->input->job, true);
    log->unwrapper.keeps_json = true;
    bool is_sound = find_web_paths(&scratch, reader, log);
    if (is_sound && !log->is_web) {
        log->unwrapper.keeps_json = false;
        is_sound = find_web_paths(&scratch, reader, log);
        log->unwrapper.keeps_json = !log->is_web;
    }
    memory_free_all(&scratch);
    return job_adopt(reader->input->job, &scratch) && is_sound;
}

static bool start(Reader *reader) {
    Jsonl *log = reader->state;
    log->picker.copy.job = log->unwrapper.job = reader->input->job;
    log->has_choices = description_chooses_columns(reader->options.description);
    const Jsonl *whole = reader->parent ? reader->parent->state : log;
    if (!columns_choose(reader, true) || (whole == log && !infer_layout(reader, log)))
        return false;
    log->is_web = whole->is_web;
    log->unwrapper.keeps_json = whole->unwrapper.keeps_json;
    for (size_t i = 0; i < FIRST_CHOSEN; i++)
        json_picker_add_path(&log->picker, known_paths[i]);
    for (size_t i = 0; i < reader->columns->count; i++)
        json_picker_add_path(&log->picker, reader->columns->items[i].name);
    WebLayout layout = {.is_day_first = whole->web.layout.is_day_first};
    for (WebPart part = WEB_REQUEST; part < WEB_PART_COUNT; part++) {
        if (whole->web_paths[part] && log->picker.path_count < JSON_PATHS_MAX) {
            json_picker_add_path(&log->picker, whole->web_paths[part]);
            layout.columns[part] = (uint16_t)log->picker.path_count;
        }
    }
    web_set_layout(&log->web, &layout);
    for (Role role = 0; role < ROLE_COUNT; role++)
        log->unchosen_roles |= (RoleSet)(reader->options.description->choices[role].count == 0)
                               << role;
    log->web.own_roles = whole->web.own_roles | (log->unchosen_roles & ~(1U << ROLE_KEY));
    log->has_choices |= log->is_web && !(log->web.own_roles & 1U << ROLE_KEY);
    reader->columns->items[0].was_found |= log->is_web && reader->columns->items[0].is_default;
    return true;
}

static Bytes value_at(const Jsonl *log, size_t path) {
    return json_picker_value(&log->picker, path);
}

/* For a terminal, Caddy puts the time, the level and the logger before the object, with tabs. */
static Bytes time_in_prefix(Bytes prefix) {
    double time;
    Bytes first = scan_first(prefix, scan_find(prefix, '\t'));
    return scan_timestamp(first, &time) ? first
                                        : scan_first(prefix, date_measure(prefix, false, &time));
}

/* LINE_ROW if the line is an object, after its wrappers and anything that ends in a blank. */
static LineKind parse(Jsonl *log, Bytes line) {
    bool is_bare =
        log->unwrapper.keeps_json && line.data[0] == '{' && !scan_begins(line, "{\"log\":");
    Bytes inner = log->web.line = is_bare ? line : unwrap_line(&log->unwrapper, line);
    Bytes prefix = scan_first(inner, is_bare ? 0 : scan_find(inner, '{'));
    log->web.stamp = is_bare           ? prefix
                     : prefix.size > 0 ? time_in_prefix(prefix)
                                       : log->unwrapper.stamp;
    log->object = bytes_after(inner, prefix.size);
    bool is_valid = log->object.size > 0 && (prefix.size == 0 || log->object.data[-1] <= ' ');
    if (!job_ok(log->unwrapper.job) ||
        (is_valid && !json_picker_read(&log->picker, log->object, &is_valid)))
        return LINE_FAILED;
    if (is_valid)
        return LINE_ROW;
    if (scan_begins(inner, "{"))
        return LINE_UNREADABLE;
    return inner.size < line.size ? LINE_ASIDE : web_judge_other_line(line);
}

/* A line that lacks the target or the status is some other message. Caddy's errors and its proxy's
 * notes repeat a request that its access log has too. */
static LineKind read_web_request(Reader *reader, Jsonl *log) {
    const uint16_t *columns = log->web.layout.columns;
    Bytes logger = value_at(log, CADDY_LOGGER);
    if ((scan_begins(logger, "http.log.") || scan_begins(logger, "http.handlers")) &&
        !scan_begins(logger, "http.log.access"))
        return LINE_ASIDE;
    JsonPicker *picker = &log->picker;
    size_t first = FIRST_CHOSEN + reader->columns->count;
    PathSet lacking =
        ~picker->found & UINT64_MAX << first & UINT64_MAX >> (64 - picker->path_count);
    if (columns[WEB_STATUS] && lacking >> (columns[WEB_STATUS] - 1) & 1)
        return LINE_ASIDE;
    for (; lacking; lacking &= lacking - 1) /* a header that was not sent is left out */
        picker->values[__builtin_ctzll(lacking)] = bytes_of_text("");
    return web_read_cells(reader, &log->web, picker->values);
}

/* A block has the usual number of tokens, unless the prompt's length rules that out. */
static void measure_prompt(Jsonl *log, int64_t usual) {
    int64_t blocks = 0, tokens;
    for (size_t i = 0; i < log->picker.element_count; i++)
        blocks += (int64_t)(log->picker.elements[i].paths >> PROMPT_BLOCKS & 1);
    if (!scan_integer(value_at(log, PROMPT_TOKENS), &tokens) || tokens <= 0 || tokens > INT32_MAX)
        tokens = blocks * usual;
    const bool fits = tokens > (blocks - 1) * usual && tokens < (blocks + 1) * usual;
    log->block_tokens =
        fits || blocks == 0
            ? usual
            : (int64_t)power_of_two_from((uint64_t)ceil((double)tokens / (double)blocks));
    log->tokens_left = tokens;
}

/* Mooncake counts milliseconds and has blocks of 512 tokens. Bailian, whose lines are otherwise
 * alike, has seconds and 16. */
static LineKind read_prompt(Reader *reader, Jsonl *log) {
    Bytes time = value_at(log, PROMPT_TIME);
    TimeUnit unit = value_at(log, BAILIAN_CHAT).data ? TIME_UNIT_S : TIME_UNIT_MS;
    log->key_path = (PathSet)1 << PROMPT_BLOCKS;
    measure_prompt(log, unit == TIME_UNIT_S ? 16 : 512);
    reader->settled_roles = log->unchosen_roles;
    reader->columns->items[0].was_found |= reader->columns->items[0].is_default;
    return !time.data || cell_time(reader, unit, time, &reader->access.time) ? LINE_ROW
                                                                             : LINE_UNREADABLE;
}

static LineKind apply_columns(Reader *reader, Jsonl *log) {
    const Choice *key = &reader->options.description->choices[ROLE_KEY];
    Bytes cells[BOUND_COLUMNS_MAX];
    for (size_t i = 0; i < reader->columns->count; i++)
        cells[i] = value_at(log, FIRST_CHOSEN + i);
    if (!(reader->settled_roles & 1U << ROLE_KEY))
        log->key_path = key->count > 1 ? 0 : log->picker.arrays & (PathSet)1 << FIRST_CHOSEN;
    if (log->key_path) /* its elements are taken later, and any may be empty */
        cells[0] = bytes_of_text("[]");
    return columns_read_line(reader, cells);
}

static void take_block(Reader *reader, Jsonl *log) {
    const int64_t tokens =
        log->tokens_left < log->block_tokens ? log->tokens_left : log->block_tokens;
    log->tokens_left -= tokens;
    reader->access.continues = reader->is_within_line;
    if (reader->options.description->choices[ROLE_COST].count == 0)
        reader->access.cost = (double)tokens;
}

/* Moves on to the next element of the key's array, if there is one. */
static LineKind take_element(Reader *reader, Jsonl *log) {
    while (log->key_path && log->next_element < log->picker.element_count) {
        JsonElement element = log->picker.elements[log->next_element++];
        if (!(element.paths & log->key_path) || element.text.size == 0)
            continue;
        reader->access.key = element.text;
        if (log->key_path == (PathSet)1 << PROMPT_BLOCKS)
            take_block(reader, log);
        reader->is_within_line = true;
        bool is_sound =
            reader_check_key(reader) && reader_set_count(reader, reader->access.repeats);
        return is_sound ? LINE_ROW : LINE_FAILED;
    }
    reader->repeats = 0;
    reader->is_within_line = false;
    return LINE_NO_REQUEST;
}

static LineKind read_line(Reader *reader, Bytes line) {
    Jsonl *log = reader->state;
    reader->access = access_blank();
    log->key_path = log->next_element = reader->settled_roles = 0;
    LineKind kind = parse(log, line);
    if (kind != LINE_ROW)
        return kind;
    bool has_row = log->is_web || log->picker.arrays >> PROMPT_BLOCKS & 1;
    if (has_row)
        kind = log->is_web ? read_web_request(reader, log) : read_prompt(reader, log);
    if (kind == LINE_ROW && (!has_row || log->has_choices))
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
    const Jsonl *log = reader->state;
    if (log->is_web)
        web_list_fields(&log->web, log->picker.paths, log->picker.path_count, fields);
    fields->object = log->object;
}

static LineKind recognise(Job *job, Bytes line) {
    if (scan_find(line, '{') == line.size)
        return web_judge_other_line(line);
    bool may_be_prompt = scan_holds(line, "\"hash_ids\"");
    if (!may_be_prompt && !is_sampled(line, false))
        return scan_ends(line, "}") ? LINE_ASIDE : LINE_UNREADABLE;
    Job scratch;
    job_begin_child(&scratch, job, true);
    WebSample sample = {0};
    bool is_made = json_sample_make(&scratch, &line, 1, NULL, &sample);
    LineKind kind = !is_made || sample.row_count == 0                   ? LINE_UNREADABLE
                    : may_be_prompt || json_sample_has_request(&sample) ? LINE_ROW
                                                                        : LINE_ASIDE;
    memory_free_all(&scratch);
    return job_adopt(job, &scratch) ? kind : LINE_FAILED;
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
