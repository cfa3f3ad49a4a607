/* Meta's key-value traces, for CacheLib. The header names the columns, whose order varies. A row
 * stands for op_count requests.
 *
 *   op_time,key,key_size,op,op_count,size,cache_hits,ttl */
#include "source/cells.h"
#include "source/formats/log.h"

enum { KEY, OP, OP_COUNT, SIZE, OP_TIME, TTL, CACHE_HITS, KEY_SIZE, PART_COUNT };

static const char *const part_names[PART_COUNT] = {"key",     "op",  "op_count",   "size",
                                                   "op_time", "ttl", "cache_hits", "key_size"};

typedef struct Cachelib {
    Buffer header;
    uint8_t separator;
    Fields columns;                 /* its names, with the cells of the latest row */
    const Field *parts[PART_COUNT]; /* among the columns, or NULL */
} Cachelib;

static bool start(Reader *reader) {
    Cachelib *trace = reader->state;
    trace->header.job = trace->columns.job = reader->input->job;
    return true;
}

static bool is_header(Bytes line) {
    static const char *const signature[] = {"key", "op", "op_count", "key_size"};
    unsigned found = 0;
    for (uint8_t separator = scan_separator(line, CSV_SEPARATORS); line.size > 0;) {
        Bytes name = text_trim(scan_take_field(&line, separator));
        for (size_t i = 0; i < COUNT_OF(signature); i++)
            found |= (unsigned)bytes_match(name, signature[i]) << i;
    }
    return found == (1U << COUNT_OF(signature)) - 1;
}

static bool read_header(Cachelib *trace, Bytes line) {
    trace->header.size = trace->columns.count = 0;
    trace->separator = scan_separator(line, CSV_SEPARATORS);
    buffer_append(&trace->header, line);
    for (Bytes rest = buffer_bytes(&trace->header); rest.size > 0;)
        fields_add(&trace->columns, text_trim(scan_take_field(&rest, trace->separator)),
                   (Bytes){0});
    for (int part = 0; part < PART_COUNT; part++)
        trace->parts[part] = fields_find(&trace->columns, part_names[part]);
    return job_ok(trace->header.job);
}

static bool split(Cachelib *trace, Bytes line) {
    /* An empty last cell follows a separator, or else a tab that was trimmed off. */
    size_t found = line.data[line.size - 1] == trace->separator || line.data[line.size] == '\t';
    for (size_t i = 0; i < trace->columns.count; i++) {
        found += line.size > 0;
        trace->columns.items[i].value = text_trim(scan_take_field(&line, trace->separator));
    }
    return trace->columns.count > 0 && found >= trace->columns.count && line.size == 0;
}

/* A column that is missing or empty counts as 0. */
static bool read_integer(const Field *column, int64_t *integer) {
    *integer = 0;
    return !column || column->value.size == 0 || scan_integer(column->value, integer);
}

static LineKind read_other_line(Cachelib *trace, Bytes line) {
    if (is_header(line))
        return read_header(trace, line) ? LINE_NO_REQUEST : LINE_FAILED;
    return line.data[0] == '#' ? LINE_ASIDE : LINE_UNREADABLE;
}

static LineKind read_line(Reader *reader, Bytes line) {
    Cachelib *trace = reader->state;
    const Field *const *parts = trace->parts;
    Access *access = &reader->access;
    int64_t count, ttl, hits, key_size;
    access->time = ABSENT;
    if (!split(trace, line) || parts[KEY]->value.size == 0 ||
        !scan_integer(parts[OP_COUNT]->value, &count) ||
        !read_integer(parts[SIZE], &access->size) || !read_integer(parts[TTL], &ttl) ||
        !read_integer(parts[CACHE_HITS], &hits) || !read_integer(parts[KEY_SIZE], &key_size) ||
        (parts[OP_TIME] &&
         !cell_time(reader, TIME_UNIT_DEFAULT, parts[OP_TIME]->value, &access->time)))
        return read_other_line(trace, line);
    if (count == 0)
        return LINE_NO_REQUEST;
    access->key = parts[KEY]->value;
    access_set_key_size(access, (uint64_t)key_size);
    access->ttl = (double)ttl;
    Bytes op = parts[OP]->value;
    if (bytes_match(op, "GET_LEASE") || bytes_match(op, "SET_LEASE"))
        op = scan_take_cell(&op, '_');
    if (!log_read_op(reader, op) || !reader_set_count(reader, (uint64_t)count))
        return LINE_FAILED;
    if (parts[CACHE_HITS] && access->op == OP_GET) {
        reader->tally.server_lookups += (uint64_t)count;
        reader->tally.server_hits += min_u64((uint64_t)hits, (uint64_t)count);
    }
    return LINE_ROW;
}

static bool next(Reader *reader, bool *found) {
    return log_next(reader, found, KEY_SIZE_MAX, read_line);
}

static void list_fields(Reader *reader, Fields *fields) {
    fields_add_all(fields, &((const Cachelib *)reader->state)->columns);
}

static LineKind recognise(Job *job, Bytes line) {
    (void)job;
    return is_header(line) ? LINE_NO_REQUEST : line.data[0] == '#' ? LINE_ASIDE : LINE_UNREADABLE;
}

const Format format_cachelib = {
    "cachelib",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .is_delimited = true,
    .state_size = sizeof(Cachelib),
    .recognise = recognise,
    .start = start,
    .next = next,
    .list_fields = list_fields,
};
