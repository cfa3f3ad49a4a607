/* The output of `redis-cli monitor` or `valkey-cli monitor`: what each command does to a cache. */
#include "base/hash.h"
#include "base/memory.h"
#include "source/formats/log.h"
#include "source/formats/redis/monitor_history.h"
#include "source/formats/redis/monitor_line.h"
#include "source/formats/wrappers.h"

enum { COUNTER_SIZE = 8, BURSTS_PER_SECOND = 10 };

/* Rows wait in a queue between their line and the reader's caller. A line may give several rows,
 * and an EXPIRE gives its TTL to a write some lines before it. So a write leaves the queue only
 * after this many more rows, or this long, when no EXPIRE is likely to come. */
enum { WAIT_ROWS = 1 << 13, WAIT_SECONDS = 60 };

typedef struct Waiting {
    const Command *command;
    double time, ttl;
    int64_t size;
    uint64_t text_at; /* its key and then its client, among all the text ever queued */
    uint32_t key_size, client_size;
    Op op;
} Waiting;

/* Rows are numbered from 1. Those that have left are dropped from the arrays now and then. */
typedef struct RowQueue {
    Waiting *rows;
    size_t first, count, capacity;
    uint64_t rows_dropped, text_dropped;
    Buffer text;
} RowQueue;

typedef struct RedisMonitor {
    History history;
    RowQueue queue;
    bool has_ended;
    MonitorLine line;     /* the latest */
    Client *client;       /* that sent it */
    const Waiting *given; /* the row last given to the caller */
    Unwrapper unwrapper;
} RedisMonitor;

static bool start(Reader *reader) {
    RedisMonitor *log = reader->state;
    log->history.job = log->queue.text.job = reader->input->job;
    return true;
}

/* Only once half the rows have left, so that each row is moved about once. */
static void drop_departed(RowQueue *queue) {
    Buffer *text = &queue->text;
    size_t kept = queue->count - queue->first;
    if (queue->first == 0 || queue->first < kept)
        return;
    size_t gone = kept > 0 ? queue->rows[queue->first].text_at - queue->text_dropped : text->size;
    if (kept > 0) {
        memmove(queue->rows, queue->rows + queue->first, kept * sizeof *queue->rows);
        memmove(text->data, text->data + gone, text->size - gone);
    }
    queue->rows_dropped += queue->first;
    queue->text_dropped += gone;
    text->size -= gone;
    queue->count = kept;
    queue->first = 0;
}

static Bytes waiting_key(const RowQueue *queue, const Waiting *row) {
    return (Bytes){queue->text.data + (row->text_at - queue->text_dropped), row->key_size};
}

/* Queues a row with no size or TTL, which lasts until the next is added. A key outside database 0
 * gets the database's number in front. */
static Waiting *add_row(Reader *reader, Argument key, Op op, uint64_t *hash) {
    RedisMonitor *log = reader->state;
    RowQueue *queue = &log->queue;
    const MonitorLine *line = &log->line;
    size_t key_size = key.size + (scan_is(line->database, "0") ? 0 : line->database.size + 1);
    if (key_size > KEY_SIZE_MAX && !log_refuse_long_key(reader))
        return NULL;
    drop_departed(queue);
    if (queue->count == queue->capacity) {
        Waiting *rows = memory_reserve(queue->text.job, queue->rows, &queue->capacity,
                                       queue->count + 1, sizeof *rows);
        if (!rows)
            return NULL;
        queue->rows = rows;
    }
    Waiting row = {.command = line->command,
                   .time = line->time,
                   .size = ABSENT,
                   .text_at = queue->text_dropped + queue->text.size,
                   .key_size = (uint32_t)key_size,
                   .client_size = (uint32_t)line->client.size,
                   .op = op};
    uint8_t *text = buffer_extend(&queue->text, row.key_size + row.client_size);
    if (!text)
        return NULL;
    if (row.key_size > key.size)
        text = mempcpy(mempcpy(text, line->database.data, line->database.size), ":", 1);
    monitor_unescape(key, text);
    memcpy(text + key.size, line->client.data, row.client_size);
    *hash = hash_xxh3(waiting_key(queue, &row));
    queue->rows[queue->count] = row;
    return &queue->rows[queue->count++];
}

/* The row of this number, or NULL if it has left the queue or has waited too long. */
static Waiting *find_waiting(RowQueue *queue, uint64_t number, double now) {
    if (number <= queue->rows_dropped + queue->first)
        return NULL;
    Waiting *row = &queue->rows[number - 1 - queue->rows_dropped];
    return now - row->time <= WAIT_SECONDS ? row : NULL;
}

static bool first_may_leave(const RowQueue *queue, double now) {
    if (queue->first == queue->count)
        return false;
    const Waiting *row = &queue->rows[queue->first];
    return (row->op != OP_SET && row->op != OP_FILL) || queue->count - queue->first > WAIT_ROWS ||
           now - row->time > WAIT_SECONDS;
}

static bool add_gets(Reader *reader, size_t count) {
    RedisMonitor *log = reader->state;
    client_begin_read(log->client);
    for (size_t i = 0; i < count; i++) {
        uint64_t hash;
        if (!add_row(reader, log->line.arguments[i], OP_GET, &hash) ||
            !client_add_read(&log->history, log->client, hash))
            return false;
    }
    return true;
}

/* What is known of a key that may still exist. */
static WrittenKey *find_key(RedisMonitor *log, uint64_t hash) {
    WrittenKey *key = history_key(&log->history, hash);
    if (key && key->expiry > 0 && key->expiry <= log->line.time)
        *key = (WrittenKey){key->hash};
    return key;
}

static bool add_deletes(Reader *reader, size_t count) {
    RedisMonitor *log = reader->state;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash;
        if (!add_row(reader, log->line.arguments[i], OP_DELETE, &hash) ||
            !history_reset_key(&log->history, hash))
            return false;
        client_answers_read(log->client, hash);
    }
    return true;
}

/* The size of a value that a command changes and does not replace. A burst of additions adds up.
 * Later ones may overwrite members, or make up for removals, so the largest burst stands. */
static int64_t estimate_size(const RedisMonitor *log, WrittenKey *key, int64_t added) {
    if (log->line.command->effect == EFFECT_APPEND)
        return key->size + added;
    if (log->line.command->effect == EFFECT_COUNT)
        return key->size > 0 ? key->size : COUNTER_SIZE;
    if ((log->line.time - key->burst_start) * BURSTS_PER_SECOND > 1) {
        key->burst_start = log->line.time;
        key->burst_size = 0;
    }
    key->burst_size += added;
    return key->burst_size > key->size ? key->burst_size : key->size;
}

/* With a `ttl` of ABSENT, the key keeps the expiry that it has. Otherwise it starts anew. */
static bool add_write(Reader *reader, Argument name, size_t size, double ttl) {
    RedisMonitor *log = reader->state;
    uint64_t hash;
    Waiting *row = add_row(reader, name, OP_SET, &hash);
    if (!row)
        return false;
    WrittenKey *key = ttl == ABSENT ? find_key(log, hash) : history_reset_key(&log->history, hash);
    if (!key)
        return false;
    if (client_answers_read(log->client, hash))
        row->op = OP_FILL;
    Effect effect = log->line.command->effect;
    bool is_estimate =
        effect == EFFECT_APPEND || effect == EFFECT_COUNT || effect == EFFECT_ADD_MEMBERS;
    row->size = key->size = is_estimate ? estimate_size(log, key, (int64_t)size) : (int64_t)size;
    if (ttl != ABSENT)
        key->expiry = ttl > 0 ? row->time + ttl : 0;
    row->ttl = ttl != ABSENT ? ttl : key->expiry > 0 ? key->expiry - row->time : 0;
    key->row = log->queue.rows_dropped + log->queue.count;
    reader->tally.sized_bytes += (uint64_t)row->size;
    reader->tally.estimated_bytes += is_estimate ? (uint64_t)row->size : 0;
    return true;
}

static LineKind line_kind_of(bool is_added) {
    return is_added ? LINE_ROW : LINE_FAILED;
}

/* Redis refuses a TTL that is not above 0, but takes a moment in the past as a deletion. */
static LineKind add_expiring_write(Reader *reader, Argument value, Bytes time, Expiry expiry) {
    RedisMonitor *log = reader->state;
    double ttl;
    if (!monitor_parse_ttl(time, expiry, log->line.time, &ttl) || (ttl <= 0 && expiry < AT_SECOND))
        return LINE_NO_REQUEST;
    return line_kind_of(ttl > 0 ? add_write(reader, log->line.arguments[0], value.size, ttl)
                                : add_deletes(reader, 1));
}

static LineKind add_set(Reader *reader) {
    static const char *const options[] = {[IN_SECONDS] = "ex",
                                          [IN_MILLISECONDS] = "px",
                                          [AT_SECOND] = "exat",
                                          [AT_MILLISECOND] = "pxat"};
    RedisMonitor *log = reader->state;
    const Argument *arguments = log->line.arguments;
    double ttl = 0;
    for (size_t i = 2; i < log->line.argument_count; i++) {
        for (Expiry expiry = 0; expiry < COUNT_OF(options) && i + 1 < log->line.argument_count;
             expiry++)
            if (bytes_match(arguments[i].text, options[expiry]))
                return add_expiring_write(reader, arguments[1], arguments[i + 1].text, expiry);
        if (bytes_match(arguments[i].text, "keepttl"))
            ttl = ABSENT;
    }
    return line_kind_of(add_write(reader, arguments[0], arguments[1].size, ttl));
}

static LineKind add_pairs(Reader *reader) {
    const RedisMonitor *log = reader->state;
    for (size_t i = 0; i + 1 < log->line.argument_count; i += 2)
        if (!add_write(reader, log->line.arguments[i], log->line.arguments[i + 1].size, 0))
            return LINE_FAILED;
    return LINE_ROW;
}

static LineKind add_change(Reader *reader) {
    const RedisMonitor *log = reader->state;
    size_t size = 0;
    for (size_t i = 1; i < log->line.argument_count; i++)
        size += log->line.arguments[i].size;
    return line_kind_of(add_write(reader, log->line.arguments[0], size, ABSENT));
}

/* EXPIRE's NX, XX, GT or LT. For GT and LT, a key with no expiry counts as having an infinite one.
 */
static bool meets_condition(Bytes condition, double old_expiry, double new_expiry) {
    if (bytes_match(condition, "nx") || bytes_match(condition, "xx"))
        return (old_expiry == 0) == bytes_match(condition, "nx");
    return (old_expiry > 0 && new_expiry > old_expiry) == bytes_match(condition, "gt");
}

static LineKind apply_expire(Reader *reader) {
    RedisMonitor *log = reader->state;
    double now = log->line.time;
    double ttl;
    if (!monitor_parse_ttl(log->line.arguments[1].text, log->line.command->expiry, now, &ttl))
        return LINE_NO_REQUEST;
    uint64_t hash;
    WrittenKey *key =
        add_row(reader, log->line.arguments[0], OP_DELETE, &hash) ? find_key(log, hash) : NULL;
    if (!key)
        return LINE_FAILED;
    /* That row served only to spell out the key. */
    log->queue.text.size = log->queue.rows[--log->queue.count].text_at - log->queue.text_dropped;
    if (log->line.argument_count > 2 &&
        !meets_condition(log->line.arguments[2].text, key->expiry, now + ttl))
        return LINE_NO_REQUEST;
    if (ttl <= 0)
        return line_kind_of(add_deletes(reader, 1));
    key->expiry = now + ttl;
    Waiting *write = find_waiting(&log->queue, key->row, now);
    if (write)
        write->ttl = ttl;
    else
        reader->caveats.lost_changes++;
    return LINE_NO_REQUEST;
}

static LineKind add_rows(Reader *reader) {
    const RedisMonitor *log = reader->state;
    const Command *command = log->line.command;
    size_t key_count = command->has_many_keys ? log->line.argument_count : 1;
    switch (command->effect) {
    case EFFECT_GET: return line_kind_of(add_gets(reader, key_count));
    case EFFECT_GET_AND_EXPIRE:
        reader->caveats.lost_changes += log->line.argument_count > 1;
        return line_kind_of(add_gets(reader, 1));
    case EFFECT_GET_AND_DELETE: return line_kind_of(add_gets(reader, 1) && add_deletes(reader, 1));
    case EFFECT_DELETE: return line_kind_of(add_deletes(reader, key_count));
    case EFFECT_SET: return add_set(reader);
    case EFFECT_SET_EXPIRING:
        return add_expiring_write(reader, log->line.arguments[2], log->line.arguments[1].text,
                                  command->expiry);
    case EFFECT_SET_PAIRS: return add_pairs(reader);
    case EFFECT_EXPIRE: return apply_expire(reader);
    case EFFECT_FLUSH: reader->caveats.flushes++; return LINE_NO_REQUEST;
    case EFFECT_LOST: reader->caveats.lost_changes++; return LINE_NO_REQUEST;
    default: return add_change(reader);
    }
}

/* What redis-cli itself prints. */
static LineKind judge_other_line(Bytes line) {
    bool is_aside = scan_is(line, "OK") || scan_is(line, "+OK") || scan_begins(line, "Warning: ") ||
                    scan_begins(line, "Error: ") || scan_begins(line, "AUTH failed") ||
                    scan_begins(line, "^C") || scan_begins(line, "#");
    return is_aside ? LINE_ASIDE : LINE_UNREADABLE;
}

/* Parses a line that may have anything before MONITOR's own time, such as another clock's. */
static bool parse_after_prefix(Bytes text, MonitorLine *line) {
    Bytes before = scan_first(text, scan_find(text, '"'));
    while (before.size > 0 && !scan_begins(scan_take_last(&before, ' '), "["))
        continue;
    if (before.size == 0)
        return false;
    while (before.size > 0 &&
           (scan_is_digit(before.data[before.size - 1]) || scan_ends(before, ".")))
        before.size--;
    return monitor_parse_line(bytes_after(text, before.size), line);
}

static LineKind read_line(Reader *reader, Bytes text) {
    RedisMonitor *log = reader->state;
    if (!monitor_parse_line(text, &log->line)) {
        log->unwrapper.job = reader->input->job;
        Bytes inner = unwrap_line(&log->unwrapper, text);
        if (!job_ok(reader->input->job))
            return LINE_FAILED;
        if (!parse_after_prefix(inner, &log->line))
            return inner.size < text.size && !scan_holds(inner, "] \"") ? LINE_ASIDE
                                                                        : judge_other_line(inner);
    }
    log->line.command = monitor_find_command(log->line.name);
    if (!log->line.command)
        return LINE_NO_REQUEST;
    if (!monitor_split_arguments(reader->input->job, &log->line))
        return job_ok(reader->input->job) ? LINE_UNREADABLE : LINE_FAILED;
    log->client = history_client(&log->history, log->line.client);
    return log->client ? add_rows(reader) : LINE_FAILED;
}

static bool next(Reader *reader, bool *found) {
    RedisMonitor *log = reader->state;
    while (!log->has_ended && !first_may_leave(&log->queue, log->line.time)) {
        if (!log_next(reader, found, LONG_LINE_MAX, read_line))
            return false;
        log->has_ended = !*found;
    }
    *found = log->queue.first < log->queue.count;
    if (!*found)
        return true;
    const Waiting *row = log->given = &log->queue.rows[log->queue.first++];
    Access *access = &reader->access;
    access->key = waiting_key(&log->queue, row);
    access->is_blob = memchr(access->key.data, '\0', access->key.size) != NULL;
    access->size = row->size;
    access->time = row->time;
    access->op = row->op;
    access->ttl = row->ttl;
    return true;
}

static void list_fields(Reader *reader, Fields *fields) {
    const RedisMonitor *log = reader->state;
    const char *name = log->given->command->name;
    fields_add(fields, bytes_of_text("command"),
               (Bytes){(const uint8_t *)name, strnlen(name, COMMAND_SIZE_MAX)});
    Bytes key = waiting_key(&log->queue, log->given);
    fields_add(fields, bytes_of_text("client"),
               (Bytes){key.data + key.size, log->given->client_size});
}

static LineKind recognise(Job *job, Bytes line) {
    (void)job;
    return parse_after_prefix(line, &(MonitorLine){0}) ? LINE_ROW : judge_other_line(line);
}

const Format format_monitor = {
    "monitor",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .state_size = sizeof(RedisMonitor),
    .recognise = recognise,
    .start = start,
    .next = next,
    .list_fields = list_fields,
};
