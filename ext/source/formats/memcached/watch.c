/* The stream of memcached's `watch fetchers mutations deletions`.
 *
 *   ts=1798319244.162771 gid=4 type=item_store key=a status=stored cmd=set ttl=30 cfd=23 size=50
 *
 * The server logs a lookup of its own just before each store or deletion, which is no read. So a
 * get waits in a ring until it is clear that no such line follows it. */
#include "source/formats/memcached/watch.h"

#include "base/hash.h"
#include "source/formats/log.h"

#include <inttypes.h>
#include <math.h>

enum {
    KEY_MAX = 250,
    RING_SIZE = 256, /* rows; the server's other threads may log between a lookup and its store */
    MISSES_KEPT = 1 << 15,
};

#define OWN_LOOKUP_SECONDS 0.05
#define FILL_SECONDS 10

typedef struct WatchRow {
    uint8_t key[KEY_MAX];
    size_t key_size;
    uint64_t hash;
    double time, ttl;
    int64_t size;
    Op op;
    bool is_hit;
    bool is_dropped;
    double earlier_miss; /* for a get: the key's `misses` entry before it */
} WatchRow;

typedef struct Miss {
    uint64_t hash;
    double time; /* of a miss that no store has yet answered, or 0 */
} Miss;

typedef struct Watch {
    WatchRow ring[RING_SIZE];
    uint64_t added, given;
    Miss misses[MISSES_KEPT];
    uint64_t refused; /* the hash of a key that was just refused, whose lookup comes afterwards */
} Watch;

Bytes memcached_value(Bytes line, const char *name) {
    const uint8_t *at = memmem(line.data, line.size, name, strlen(name));
    Bytes rest = bytes_after(line, at ? (size_t)(at - line.data) + strlen(name) : line.size);
    return scan_take_cell(&rest, ' ');
}

/* The microseconds have no leading zeros. */
static bool read_time(Bytes line, double *time) {
    int64_t seconds, microseconds;
    if (!scan_take(&line, "ts=") || !scan_integer(scan_take_cell(&line, '.'), &seconds) ||
        !scan_integer(scan_take_cell(&line, ' '), &microseconds))
        return false;
    *time = (double)seconds + (double)microseconds / 1e6;
    return true;
}

size_t memcached_decode_key(Bytes text, uint8_t *key, size_t capacity) {
    size_t size = 0;
    for (size_t i = 0; i < text.size && size < capacity; i++) {
        const bool is_escape = text.data[i] == '%' && i + 2 < text.size;
        unsigned byte = is_escape ? 0 : text.data[i];
        for (int digit = 0; is_escape && digit < 2; digit++, i++)
            byte = byte << 4 | ((text.data[i + 1] & 15U) + 9 * (text.data[i + 1] >> 6));
        key[size++] = (uint8_t)byte;
    }
    return size;
}

/* Drops the lookup that the server made for this store or deletion. */
static void drop_own_lookup(Watch *watch, const WatchRow *row) {
    for (uint64_t at = watch->added; at-- > watch->given;) {
        WatchRow *other = &watch->ring[at % RING_SIZE];
        if (other->hash != row->hash || other->is_dropped)
            continue;
        other->is_dropped =
            other->op == OP_GET && fabs(row->time - other->time) <= OWN_LOOKUP_SECONDS;
        if (other->is_dropped)
            watch->misses[row->hash % MISSES_KEPT].time = other->earlier_miss;
        return;
    }
}

static LineKind read_store(Watch *watch, Bytes line, WatchRow *row) {
    const Bytes status = memcached_value(line, " status=");
    int64_t ttl;
    if (scan_is(status, "too_large") || scan_is(status, "no_memory")) {
        watch->refused = row->hash;
        return LINE_NO_REQUEST;
    }
    drop_own_lookup(watch, row);
    if (!scan_is(status, "stored"))
        return LINE_NO_REQUEST;
    if (!scan_integer(memcached_value(line, " ttl="), &ttl) || row->size == ABSENT)
        return LINE_UNREADABLE;
    Miss *miss = &watch->misses[row->hash % MISSES_KEPT];
    const bool is_fill =
        miss->hash == row->hash && miss->time > 0 && row->time - miss->time <= FILL_SECONDS;
    miss->time = miss->hash == row->hash ? 0 : miss->time;
    row->op = ttl > INT32_MAX ? OP_DELETE
              : is_fill       ? OP_FILL
                              : OP_SET; /* a TTL in the past wraps round */
    row->ttl = ttl > INT32_MAX ? 0 : (double)ttl;
    return LINE_ROW;
}

static LineKind read_get(Watch *watch, Bytes line, WatchRow *row) {
    if (watch->refused == row->hash) {
        watch->refused = 0;
        return LINE_NO_REQUEST;
    }
    Miss *miss = &watch->misses[row->hash % MISSES_KEPT];
    row->is_hit = scan_is(memcached_value(line, " status="), "found");
    row->size = row->is_hit ? row->size : ABSENT;
    row->earlier_miss = miss->hash == row->hash ? miss->time : 0;
    *miss = (Miss){row->hash, row->is_hit ? 0 : row->time};
    return LINE_ROW;
}

static LineKind read_line(Reader *reader, Bytes line) {
    Watch *watch = reader->state;
    WatchRow *row = &watch->ring[watch->added % RING_SIZE];
    int64_t skipped;
    if (scan_take(&line, "skipped=") && scan_integer(line, &skipped)) {
        reader->caveats.dropped_lines += (uint64_t)skipped;
        return LINE_ASIDE;
    }
    *row = (WatchRow){0};
    if (!read_time(line, &row->time))
        return scan_is(line, "OK") ? LINE_ASIDE : LINE_UNREADABLE;
    const Bytes type = memcached_value(line, " type=");
    if (!scan_begins(type, "item_") && !scan_is(type, "deleted"))
        return LINE_NO_REQUEST;
    if (!scan_holds(line, " size=") && !scan_holds(line, " clsid="))
        return LINE_UNREADABLE; /* it is cut off */
    row->key_size = memcached_decode_key(memcached_value(line, " key="), row->key, sizeof row->key);
    row->hash = hash_xxh3((Bytes){row->key, row->key_size});
    if (!scan_integer(memcached_value(line, " size="), &row->size))
        row->size = ABSENT;
    if (scan_is(type, "deleted")) {
        drop_own_lookup(watch, row);
        row->op = OP_DELETE;
    }
    const LineKind kind = row->key_size == 0          ? LINE_UNREADABLE
                          : row->op == OP_DELETE      ? LINE_ROW
                          : scan_is(type, "item_get") ? read_get(watch, line, row)
                                                      : read_store(watch, line, row);
    watch->added += kind == LINE_ROW;
    return kind;
}

static bool check_gaps(const Reader *reader) {
    const uint64_t dropped = reader->caveats.dropped_lines;
    return dropped <= reader->input->line / LINES_PER_UNREADABLE ||
           job_fail(reader->input->job,
                    "memcached skipped %" PRIu64 " lines of %s, as its reader fell behind; record "
                    "it again on the server's own machine",
                    dropped, reader->input->name.text);
}

static bool next(Reader *reader, bool *found) {
    Watch *watch = reader->state;
    const WatchRow *row;
    do {
        for (*found = true; *found && watch->added - watch->given < RING_SIZE - 1;)
            if (!log_next(reader, found, KEY_SIZE_MAX, read_line))
                return false;
        if (watch->added == watch->given || (!*found && reader->input->has_more_to_come)) {
            *found = false;
            return reader->input->has_more_to_come || check_gaps(reader);
        }
        row = &watch->ring[watch->given++ % RING_SIZE];
    } while (row->is_dropped);
    Access *access = &reader->access;
    access->key = (Bytes){row->key, row->key_size};
    access->is_blob = memchr(row->key, '\0', row->key_size) != NULL;
    access->size = row->op == OP_DELETE ? ABSENT : row->size;
    access->time = row->time;
    access->op = row->op;
    access->ttl = row->ttl;
    access->evidence.cache = row->op != OP_GET ? CACHE_NOT_LOGGED
                             : row->is_hit     ? CACHE_HIT
                                               : CACHE_MISS;
    reader->tally.server_lookups += row->op == OP_GET;
    reader->tally.server_hits += row->is_hit;
    return *found = true;
}

static LineKind recognise(Job *job, Bytes line) {
    (void)job;
    double time;
    return read_time(line, &time) && scan_holds(line, " gid=") ? LINE_ROW
           : scan_is(line, "OK")                               ? LINE_ASIDE
                                                               : LINE_UNREADABLE;
}

const Format format_watch = {
    "watch",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .is_keyspace = true,
    .state_size = sizeof(Watch),
    .recognise = recognise,
    .next = next,
};
