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
enum { WAIT_ROWS = 1 << 13, WAIT_SECONDS = 1 };

typedef struct Waiting {
    const Command *command;
    double time, ttl;
    int64_t size;
    uint64_t text_at; /* its key and then its client, among all the text ever queued */
    uint32_t key_size, client_size;
    Op op;
    bool is_estimate; /* its size is */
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
    size_t gone =
        kept > 0 ? (size_t)(queue->rows[queue->first].text_at - queue->text_dropped) : text->size;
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
            !client_add_read(&log->history, log->client, hash, log->line.time))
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

static bool add_deletes(Reader *reader, const Argument *keys, size_t count) {
    RedisMonitor *log = reader->state;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash;
        if (!add_row(reader, keys[i], OP_DELETE, &hash) || !history_reset_key(&log->history, hash))
            return false;
        client_answers_read(&log->history, log->client, hash, log->line.time);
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
static bool add_write(Reader *reader, Argument name, int64_t size, double ttl) {
    RedisMonitor *log = reader->state;
    uint64_t hash;
    Waiting *row = add_row(reader, name, OP_SET, &hash);
    if (!row)
        return false;
    WrittenKey *key = ttl == ABSENT ? find_key(log, hash) : history_reset_key(&log->history, hash);
    if (!key)
        return false;
    Effect effect = log->line.command->effect;
    if (client_answers_read(&log->history, log->client, hash, row->time) &&
        effect != EFFECT_COUNT && effect != EFFECT_ADD_ENTRY && effect != EFFECT_MOVE_MEMBER)
        row->op = OP_FILL;
    row->is_estimate = effect >= EFFECT_APPEND && effect <= EFFECT_MOVE_MEMBER;
    row->size = row->is_estimate ? estimate_size(log, key, size) : size;
    key->size = row->size == ABSENT ? 0 : row->size;
    if (ttl != ABSENT)
        key->expiry = ttl > 0 ? row->time + ttl : 0;
    row->ttl = ttl != ABSENT ? ttl : key->expiry > 0 ? key->expiry - row->time : 0;
    key->row = log->queue.rows_dropped + log->queue.count;
    reader->tally.sized_bytes += (uint64_t)key->size;
    reader->tally.estimated_bytes += row->is_estimate ? (uint64_t)key->size : 0;
    return true;
}

static LineKind line_kind_of(bool is_added) {
    return is_added ? LINE_ROW : LINE_FAILED;
}

/* What the options of SET and its kin say of the key's expiry. */
typedef enum Lifetime {
    LIFETIME_NOT_GIVEN,
    LIFETIME_GIVEN,
    LIFETIME_PAST,
    LIFETIME_REFUSED
} Lifetime;

/* Redis refuses a TTL that is not above 0, but takes a moment in the past as a deletion. */
static Lifetime read_lifetime(const MonitorLine *line, Bytes time, Expiry expiry, double *ttl) {
    if (!monitor_parse_ttl(time, expiry, line->time, ttl) || (*ttl <= 0 && expiry < AT_SECOND))
        return LIFETIME_REFUSED;
    return *ttl > 0 ? LIFETIME_GIVEN : LIFETIME_PAST;
}

/* Reads the arguments from `first` on. `ttl` becomes ABSENT for KEEPTTL, and 0 for PERSIST. */
static Lifetime read_options(const MonitorLine *line, size_t first, double *ttl) {
    static const char *const options[] = {[IN_SECONDS] = "ex",
                                          [IN_MILLISECONDS] = "px",
                                          [AT_SECOND] = "exat",
                                          [AT_MILLISECOND] = "pxat"};
    for (size_t i = first; i < line->argument_count; i++) {
        const Bytes word = line->arguments[i].text;
        for (Expiry expiry = 0; expiry < COUNT_OF(options) && i + 1 < line->argument_count;
             expiry++)
            if (bytes_match(word, options[expiry]))
                return read_lifetime(line, line->arguments[i + 1].text, expiry, ttl);
        if (bytes_match(word, "keepttl") || bytes_match(word, "persist")) {
            *ttl = bytes_match(word, "persist") ? 0 : ABSENT;
            return LIFETIME_GIVEN;
        }
        if (bytes_match(word, "fields"))
            break;
        i += word.size > 2 &&
             bytes_match(scan_first(word, 2), "if"); /* IFEQ and its kin take a value */
    }
    return LIFETIME_NOT_GIVEN;
}

static LineKind write_key(Reader *reader, Argument key, size_t size, Lifetime lifetime,
                          double ttl) {
    if (lifetime == LIFETIME_REFUSED)
        return LINE_NO_REQUEST;
    return line_kind_of(lifetime == LIFETIME_PAST ? add_deletes(reader, &key, 1)
                                                  : add_write(reader, key, (int64_t)size, ttl));
}

static LineKind add_pairs(Reader *reader, size_t first, size_t end) {
    const MonitorLine *line = &((const RedisMonitor *)reader->state)->line;
    double ttl = 0;
    const Lifetime lifetime = read_options(line, end, &ttl);
    LineKind kind = LINE_NO_REQUEST;
    for (size_t i = first; i + 1 < end && kind != LINE_FAILED; i += 2)
        kind = write_key(reader, line->arguments[i], line->arguments[i + 1].size, lifetime, ttl);
    return kind;
}

/* A hash or a set is one compact list until a member is over 64 bytes. It is then a table, with an
 * entry and a string or two for each member. The overheads are from MEMORY USAGE in Redis 7.0. */
static size_t members_size(const MonitorLine *line, size_t first) {
    enum { COMPACT_MAX = 64, TABLE_BYTES = 120, MEMBER_BYTES = 28 };
    size_t size = 0, longest = 0;
    for (size_t i = first; i < line->argument_count; i++) {
        size += line->arguments[i].size;
        longest = max_size(longest, line->arguments[i].size);
    }
    const bool is_table = longest > COMPACT_MAX && strchr("hsz", line->command->name[0]) &&
                          !strstr(line->command->name, "range");
    return is_table ? size + size / 10 + TABLE_BYTES + MEMBER_BYTES * (line->argument_count - first)
                    : size;
}

static LineKind add_change(Reader *reader) {
    const MonitorLine *line = &((const RedisMonitor *)reader->state)->line;
    const Effect effect = line->command->effect;
    double ttl = ABSENT;
    const bool has_options =
        effect == EFFECT_SET_FIELDS || strcmp(line->command->name, "increx") == 0;
    const Lifetime lifetime = has_options ? read_options(line, 1, &ttl) : LIFETIME_NOT_GIVEN;
    size_t first = 1;
    while (effect == EFFECT_SET_FIELDS && first < line->argument_count &&
           !bytes_match(line->arguments[first - 1].text, "fields"))
        first++;
    return write_key(
        reader, line->arguments[effect == EFFECT_MOVE_MEMBER],
        members_size(line, min_size(first + (effect == EFFECT_SET_FIELDS), line->argument_count)),
        lifetime, ttl);
}

/* The record of the line's first key, or NULL. */
static WrittenKey *find_first_key(Reader *reader, uint64_t *hash) {
    RedisMonitor *log = reader->state;
    if (!add_row(reader, log->line.arguments[0], OP_DELETE, hash))
        return NULL;
    /* That row served only to spell out the key. */
    log->queue.text.size =
        (size_t)(log->queue.rows[--log->queue.count].text_at - log->queue.text_dropped);
    return find_key(log, *hash);
}

/* EXPIRE's NX, XX, GT or LT. For GT and LT, a key with no expiry counts as having an infinite one.
 */
static bool meets_condition(Bytes condition, double old_expiry, double new_expiry) {
    if (bytes_match(condition, "nx") || bytes_match(condition, "xx"))
        return (old_expiry == 0) == bytes_match(condition, "nx");
    return (old_expiry > 0 && new_expiry > old_expiry) == bytes_match(condition, "gt");
}

/* A TTL of 0 is none. One that comes straight after a write is that write's own. */
static LineKind change_expiry(Reader *reader, double ttl, Bytes condition) {
    RedisMonitor *log = reader->state;
    const double now = log->line.time;
    uint64_t hash;
    WrittenKey *key = find_first_key(reader, &hash);
    if (!key)
        return LINE_FAILED;
    if (condition.size > 0 && !meets_condition(condition, key->expiry, now + ttl))
        return LINE_NO_REQUEST;
    if (ttl < 0)
        return line_kind_of(add_deletes(reader, log->line.arguments, 1));
    key->expiry = ttl > 0 ? now + ttl : 0;
    Waiting *write = find_waiting(&log->queue, key->row, now);
    if (write)
        write->ttl = ttl;
    return write || reader_add_touch(reader, (Touch){hash, now, ttl}) ? LINE_NO_REQUEST
                                                                      : LINE_FAILED;
}

static LineKind apply_expire(Reader *reader) {
    const MonitorLine *line = &((const RedisMonitor *)reader->state)->line;
    double ttl;
    if (!monitor_parse_ttl(line->arguments[1].text, line->command->expiry, line->time, &ttl))
        return LINE_NO_REQUEST;
    return change_expiry(reader, ttl > 0 ? ttl : -1,
                         line->argument_count > 2 ? line->arguments[2].text : (Bytes){0});
}

static LineKind get_and_expire(Reader *reader) {
    double ttl = 0;
    const Lifetime lifetime = read_options(&((const RedisMonitor *)reader->state)->line, 1, &ttl);
    return line_kind_of(
        add_gets(reader, 1) &&
        (lifetime == LIFETIME_NOT_GIVEN || lifetime == LIFETIME_REFUSED ||
         change_expiry(reader, lifetime == LIFETIME_PAST ? -1 : ttl, (Bytes){0}) != LINE_FAILED));
}

/* The new key has the size and the expiry of the old one, as far as they are known. */
static LineKind copy_key(Reader *reader) {
    const MonitorLine *line = &((const RedisMonitor *)reader->state)->line;
    uint64_t hash;
    const WrittenKey *found = find_first_key(reader, &hash);
    const WrittenKey old = found ? *found : (WrittenKey){0};
    return line_kind_of(
        found &&
        (line->command->effect == EFFECT_COPY || add_deletes(reader, line->arguments, 1)) &&
        add_write(reader, line->arguments[1], old.row ? old.size : ABSENT,
                  old.expiry > 0 ? old.expiry - line->time : 0));
}

static LineKind flush(Reader *reader) {
    const MonitorLine *line = &((const RedisMonitor *)reader->state)->line;
    int64_t database = 0;
    scan_integer(line->database, &database);
    const Touch touch = {line->command->has_many_keys ? ALL_DATABASES : (uint64_t)database,
                         line->time, TOUCH_FLUSH};
    return reader_add_touch(reader, touch) ? LINE_NO_REQUEST : LINE_FAILED;
}

static LineKind add_rows(Reader *reader) {
    const MonitorLine *line = &((const RedisMonitor *)reader->state)->line;
    const Argument *arguments = line->arguments;
    const size_t key_count = line->command->has_many_keys ? line->argument_count : 1;
    double ttl = 0;
    int64_t pairs;
    switch (line->command->effect) {
    case EFFECT_GET: return line_kind_of(add_gets(reader, key_count));
    case EFFECT_GET_AND_EXPIRE: return get_and_expire(reader);
    case EFFECT_GET_AND_DELETE:
        return line_kind_of(add_gets(reader, 1) && add_deletes(reader, arguments, 1));
    case EFFECT_DELETE: return line_kind_of(add_deletes(reader, arguments, key_count));
    case EFFECT_SET: return add_pairs(reader, 0, 2);
    case EFFECT_SET_EXPIRING: {
        const Lifetime lifetime =
            read_lifetime(line, arguments[1].text, line->command->expiry, &ttl);
        return write_key(reader, arguments[0], arguments[2].size, lifetime, ttl);
    }
    case EFFECT_SET_PAIRS: return add_pairs(reader, 0, line->argument_count);
    case EFFECT_SET_COUNTED:
        return scan_integer(arguments[0].text, &pairs) &&
                       (uint64_t)pairs <= (line->argument_count - 1) / 2
                   ? add_pairs(reader, 1, 1 + 2 * (size_t)pairs)
                   : LINE_NO_REQUEST;
    case EFFECT_STORE: return line_kind_of(add_write(reader, arguments[0], ABSENT, 0));
    case EFFECT_EXPIRE: return apply_expire(reader);
    case EFFECT_PERSIST: return change_expiry(reader, 0, (Bytes){0});
    case EFFECT_RENAME:
    case EFFECT_COPY: return copy_key(reader);
    case EFFECT_FLUSH: return flush(reader);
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
    for (*found = true; *found && !first_may_leave(&log->queue, log->line.time);)
        if (!log_next(reader, found, LONG_LINE_MAX, read_line))
            return false;
    *found |= log->queue.first < log->queue.count && !reader->input->has_more_to_come;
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
    access->is_estimate = row->is_estimate;
    if (reader->options.needs.client)
        access->client =
            client_hash((Bytes){access->key.data + access->key.size, row->client_size});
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
    .is_keyspace = true,
    .state_size = sizeof(RedisMonitor),
    .recognise = recognise,
    .start = start,
    .next = next,
    .list_fields = list_fields,
};
