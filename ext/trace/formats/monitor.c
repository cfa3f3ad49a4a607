/* The output of `redis-cli monitor` or `valkey-cli monitor`.
 *
 * A line may give several rows, and an EXPIRE gives its TTL to a write some lines before. So rows
 * wait in a queue, and a write leaves it only when no EXPIRE is likely to come. */
#include "base/hash.h"
#include "base/memory.h"
#include "trace/formats/log.h"
#include "trace/formats/monitor_history.h"
#include "trace/formats/monitor_line.h"

enum {
    WAIT_ROWS = 1 << 13, /* a write waits for so many more rows, */
    WAIT_SECONDS = 60,   /* or for so long */
    COUNTER_SIZE = 8,
    BURSTS_PER_SECOND = 10,
};

typedef struct Waiting {
    const Command *command;
    double time, ttl;
    int64_t size;
    uint64_t text_at; /* its key and then its client, among all the text ever queued */
    uint32_t key_size, client_size;
    Op op;
} Waiting;

typedef struct RedisMonitor {
    History history;
    bool has_ended;

    /* The queue. What has left is dropped from the arrays now and then. */
    Waiting *rows;
    size_t first, count, capacity;
    uint64_t rows_dropped, text_dropped;
    Buffer text;

    /* The latest line. */
    MonitorLine line;
    const Command *command;
    Client *client;
    Argument *arguments;
    size_t argument_count, argument_capacity;
} RedisMonitor;

static bool start(Reader *reader) {
    RedisMonitor *log = reader->state;
    log->history.job = log->text.job = reader->input->job;
    return true;
}

static Bytes key_of(const RedisMonitor *log, const Waiting *row) {
    return (Bytes){log->text.data + (row->text_at - log->text_dropped), row->key_size};
}

/* Makes a row for the key just behind the queue, which `log->count++` then admits. */
static Waiting *prepare_row(Reader *reader, Argument key, Op op, uint64_t *hash) {
    RedisMonitor *log = reader->state;
    const MonitorLine *line = &log->line;
    size_t prefix_size = scan_is(line->database, "0") ? 0 : line->database.size + 1;
    size_t key_size = prefix_size + key.size;
    size_t client_size = min_u64(line->client.size, KEY_SIZE_MAX);
    if (key_size > KEY_SIZE_MAX && !log_refuse_long_key(reader))
        return NULL;
    if (log->count == log->capacity) {
        Waiting *rows =
            memory_reserve(log->text.job, log->rows, &log->capacity, log->count + 1, sizeof *rows);
        if (!rows)
            return NULL;
        log->rows = rows;
    }
    Waiting *row = &log->rows[log->count];
    *row = (Waiting){log->command,
                     line->time,
                     .size = ABSENT,
                     log->text_dropped + log->text.size,
                     (uint32_t)key_size,
                     (uint32_t)client_size,
                     op};
    uint8_t *text = buffer_extend(&log->text, key_size + client_size);
    if (!text)
        return NULL;
    if (prefix_size > 0)
        memcpy(mempcpy(text, line->database.data, line->database.size), ":", 1);
    monitor_unescape(key, text + prefix_size);
    memcpy(text + key_size, line->client.data, client_size);
    *hash = hash_xxh3((Bytes){text, key_size});
    return row;
}

static bool add_gets(Reader *reader, size_t count) {
    RedisMonitor *log = reader->state;
    client_begin_read(log->client);
    for (size_t i = 0; i < count; i++, log->count++) {
        uint64_t hash;
        if (!prepare_row(reader, log->arguments[i], OP_GET, &hash) ||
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
    for (size_t i = 0; i < count; i++, log->count++) {
        uint64_t hash;
        WrittenKey *key =
            prepare_row(reader, log->arguments[i], OP_DELETE, &hash) ? find_key(log, hash) : NULL;
        if (!key)
            return false;
        *key = (WrittenKey){key->hash};
        client_answers_read(log->client, hash);
    }
    return true;
}

/* The size of a value that a command changes and does not replace. A burst of additions adds up.
 * Later ones may overwrite members, or make up for removals, so the largest burst stands. */
static int64_t estimate_size(const RedisMonitor *log, WrittenKey *key, int64_t added) {
    if (log->command->effect == EFFECT_APPEND)
        return key->size + added;
    if (log->command->effect == EFFECT_COUNT)
        return key->size > 0 ? key->size : COUNTER_SIZE;
    if ((log->line.time - key->burst_start) * BURSTS_PER_SECOND > 1) {
        key->burst_start = log->line.time;
        key->burst_size = 0;
    }
    key->burst_size += added;
    return key->burst_size > key->size ? key->burst_size : key->size;
}

/* With a `ttl` of ABSENT, the key keeps the expiry that it has. */
static bool add_write(Reader *reader, Argument name, size_t size, double ttl) {
    RedisMonitor *log = reader->state;
    uint64_t hash;
    Waiting *row = prepare_row(reader, name, OP_SET, &hash);
    WrittenKey *key = row ? find_key(log, hash) : NULL;
    if (!key)
        return false;
    if (client_answers_read(log->client, hash))
        row->op = OP_FILL;
    bool is_estimate = log->command->effect >= EFFECT_APPEND;
    row->size = key->size = is_estimate ? estimate_size(log, key, (int64_t)size) : (int64_t)size;
    if (ttl != ABSENT)
        key->expiry = ttl > 0 ? row->time + ttl : 0;
    row->ttl = ttl != ABSENT ? ttl : key->expiry > 0 ? key->expiry - row->time : 0;
    key->row = log->rows_dropped + ++log->count;
    reader->tally.sized_bytes += (uint64_t)row->size;
    reader->tally.estimated_bytes += is_estimate ? (uint64_t)row->size : 0;
    return true;
}

static Verdict verdict_of(bool is_added) {
    return is_added ? LINE_ROW : LINE_FAILED;
}

/* Redis refuses a TTL that is not above 0, but takes a moment in the past as a deletion. */
static Verdict add_expiring_write(Reader *reader, Argument value, Bytes time, Expiry expiry) {
    RedisMonitor *log = reader->state;
    double ttl;
    if (!monitor_parse_ttl(time, expiry, log->line.time, &ttl) || (ttl <= 0 && expiry < AT_SECOND))
        return LINE_NO_REQUEST;
    return verdict_of(ttl > 0 ? add_write(reader, log->arguments[0], value.size, ttl)
                              : add_deletes(reader, 1));
}

static Verdict add_set(Reader *reader) {
    static const char *const options[] = {[IN_SECONDS] = "ex",
                                          [IN_MILLISECONDS] = "px",
                                          [AT_SECOND] = "exat",
                                          [AT_MILLISECOND] = "pxat"};
    RedisMonitor *log = reader->state;
    const Argument *arguments = log->arguments;
    double ttl = 0;
    for (size_t i = 2; i < log->argument_count; i++) {
        for (Expiry expiry = 0; expiry < COUNT_OF(options) && i + 1 < log->argument_count; expiry++)
            if (bytes_match(arguments[i].text, options[expiry]))
                return add_expiring_write(reader, arguments[1], arguments[i + 1].text, expiry);
        if (bytes_match(arguments[i].text, "keepttl"))
            ttl = ABSENT;
    }
    return verdict_of(add_write(reader, arguments[0], arguments[1].size, ttl));
}

static Verdict add_pairs(Reader *reader) {
    const RedisMonitor *log = reader->state;
    for (size_t i = 0; i + 1 < log->argument_count; i += 2)
        if (!add_write(reader, log->arguments[i], log->arguments[i + 1].size, 0))
            return LINE_FAILED;
    return LINE_ROW;
}

static Verdict add_change(Reader *reader) {
    const RedisMonitor *log = reader->state;
    size_t size = 0;
    for (size_t i = 1; i < log->argument_count; i++)
        size += log->arguments[i].size;
    return verdict_of(add_write(reader, log->arguments[0], size, ABSENT));
}

/* NX, XX, GT or LT. To the last two, a key with no expiry has an infinite one. */
static bool meets_condition(Bytes condition, double old_expiry, double new_expiry) {
    if (bytes_match(condition, "nx") || bytes_match(condition, "xx"))
        return (old_expiry == 0) == bytes_match(condition, "nx");
    return (old_expiry > 0 && new_expiry > old_expiry) == bytes_match(condition, "gt");
}

static Verdict apply_expire(Reader *reader) {
    RedisMonitor *log = reader->state;
    double now = log->line.time;
    double ttl;
    if (!monitor_parse_ttl(log->arguments[1].text, log->command->expiry, now, &ttl))
        return LINE_NO_REQUEST;
    uint64_t hash;
    size_t text_size = log->text.size;
    WrittenKey *key =
        prepare_row(reader, log->arguments[0], OP_DELETE, &hash) ? find_key(log, hash) : NULL;
    if (!key)
        return LINE_FAILED;
    log->text.size = text_size;
    if (log->argument_count > 2 && !meets_condition(log->arguments[2].text, key->expiry, now + ttl))
        return LINE_NO_REQUEST;
    if (ttl <= 0)
        return verdict_of(add_deletes(reader, 1));
    key->expiry = now + ttl;
    if (key->row > log->rows_dropped + log->first) {
        Waiting *write = &log->rows[key->row - 1 - log->rows_dropped];
        if (now - write->time <= WAIT_SECONDS)
            write->ttl = ttl;
    }
    return LINE_NO_REQUEST;
}

static Verdict add_rows(Reader *reader) {
    const RedisMonitor *log = reader->state;
    const Command *command = log->command;
    size_t key_count = command->has_many_keys ? log->argument_count : 1;
    switch (command->effect) {
    case EFFECT_GET: return verdict_of(add_gets(reader, key_count));
    case EFFECT_GET_AND_DELETE: return verdict_of(add_gets(reader, 1) && add_deletes(reader, 1));
    case EFFECT_DELETE: return verdict_of(add_deletes(reader, key_count));
    case EFFECT_SET: return add_set(reader);
    case EFFECT_SET_EXPIRING:
        return add_expiring_write(reader, log->arguments[2], log->arguments[1].text,
                                  command->expiry);
    case EFFECT_SET_PAIRS: return add_pairs(reader);
    case EFFECT_EXPIRE: return apply_expire(reader);
    default: return add_change(reader);
    }
}

static Verdict split_arguments(RedisMonitor *log) {
    log->argument_count = 0;
    for (Bytes rest = log->line.rest; rest.size > 0; log->argument_count++) {
        if (log->argument_count == log->argument_capacity) {
            Argument *arguments =
                memory_reserve(log->text.job, log->arguments, &log->argument_capacity,
                               log->argument_count + 1, sizeof *arguments);
            if (!arguments)
                return LINE_FAILED;
            log->arguments = arguments;
        }
        if (!monitor_take_argument(&rest, &log->arguments[log->argument_count]))
            return LINE_UNREADABLE;
    }
    Effect effect = log->command->effect;
    size_t least = effect <= EFFECT_DELETE || effect == EFFECT_COUNT ? 1
                   : effect == EFFECT_SET_EXPIRING                   ? 3
                                                                     : 2;
    return log->argument_count >= least ? LINE_ROW : LINE_UNREADABLE;
}

/* What redis-cli itself prints. */
static Verdict judge_other_line(Bytes line) {
    bool is_aside = scan_is(line, "OK") || scan_is(line, "+OK") || scan_begins(line, "Warning: ") ||
                    scan_begins(line, "Error: ") || scan_begins(line, "AUTH failed") ||
                    scan_begins(line, "^C") || scan_begins(line, "#");
    return is_aside ? LINE_ASIDE : LINE_UNREADABLE;
}

static Verdict read_line(Reader *reader, Bytes text) {
    RedisMonitor *log = reader->state;
    if (!monitor_parse_line(text, &log->line))
        return judge_other_line(text);
    log->command = monitor_find_command(log->line.name);
    if (!log->command)
        return LINE_NO_REQUEST;
    Verdict verdict = split_arguments(log);
    if (verdict != LINE_ROW)
        return verdict;
    log->client = history_client(&log->history, log->line.client);
    return log->client ? add_rows(reader) : LINE_FAILED;
}

static bool may_leave(const RedisMonitor *log) {
    if (log->first == log->count)
        return false;
    const Waiting *row = &log->rows[log->first];
    return (row->op != OP_SET && row->op != OP_FILL) || log->count - log->first > WAIT_ROWS ||
           log->line.time - row->time > WAIT_SECONDS;
}

/* Once half the rows have left, so that each row is moved about once. */
static void drop_departed(RedisMonitor *log) {
    size_t kept = log->count - log->first;
    if (log->first == 0 || log->first < kept)
        return;
    size_t text_gone = kept ? log->rows[log->first].text_at - log->text_dropped : log->text.size;
    memmove(log->rows, log->rows + log->first, kept * sizeof *log->rows);
    memmove(log->text.data, log->text.data + text_gone, log->text.size - text_gone);
    log->rows_dropped += log->first;
    log->text_dropped += text_gone;
    log->text.size -= text_gone;
    log->count = kept;
    log->first = 0;
}

static bool next(Reader *reader, bool *found) {
    RedisMonitor *log = reader->state;
    while (!log->has_ended && !may_leave(log)) {
        drop_departed(log);
        if (!log_next(reader, found, LONG_LINE_MAX, read_line))
            return false;
        log->has_ended = !*found;
    }
    *found = log->first < log->count;
    if (*found) {
        const Waiting *row = &log->rows[log->first++];
        Bytes key = key_of(log, row);
        reader->access = (Access){key,
                                  scan_find(key, '\0') < key.size,
                                  row->size,
                                  row->time,
                                  row->op,
                                  row->ttl,
                                  .cost = ABSENT,
                                  .repeats = 1};
    }
    return true;
}

static void list_fields(Reader *reader, Fields *fields) {
    const RedisMonitor *log = reader->state;
    const Waiting *row = &log->rows[log->first - 1];
    const char *name = row->command->name;
    fields_add(fields, bytes_of_text("command"),
               (Bytes){(const uint8_t *)name, strnlen(name, sizeof row->command->name)});
    fields_add(fields, bytes_of_text("client"),
               (Bytes){key_of(log, row).data + row->key_size, row->client_size});
}

static Verdict recognise(Job *job, Bytes line) {
    (void)job;
    return monitor_parse_line(line, &(MonitorLine){0}) ? LINE_ROW : judge_other_line(line);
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
