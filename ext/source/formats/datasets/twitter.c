/* Twitter's cache traces. There is no header, and a key may hold commas without being in quotes.
 *
 *   time,key,key size,value size,client,operation,TTL */
#include "source/cells.h"
#include "source/formats/log.h"

enum { TIME, KEY, KEY_SIZE, VALUE_SIZE, CLIENT, OP, TTL, CELL_COUNT };

typedef struct Twitter {
    Bytes cells[CELL_COUNT];
} Twitter;

ALWAYS_INLINE void split(Bytes line, uint8_t separator, Bytes *cells) {
    cells[TIME] = scan_take_cell(&line, separator);
    for (int i = TTL; i > KEY; i--)
        cells[i] = scan_take_last(&line, separator);
    cells[KEY] = line;
}

/* A spreadsheet may change the separator, put cells in quotes, and pad rows to the length of those
 * whose keys it has cut at their commas. */
static void split_resaved(Bytes line, Bytes *cells) {
    Bytes start = scan_first(line, min_size(line.size, scan_find(line, ',') + 1));
    uint8_t separator = scan_separator(start, CSV_SEPARATORS);
    while (line.size > 0 && line.data[line.size - 1] == separator)
        line.size--;
    split(line, separator, cells);
    for (Bytes *cell = cells; cell < cells + CELL_COUNT; cell++)
        *cell = scan_unquote(*cell);
}

/* Reads all but the time's unit and the operation, which a description may have a say in. */
ALWAYS_INLINE bool read_cells(const Bytes *cells, Access *access) {
    access->key = cells[KEY];
    int64_t number, key_size, ttl;
    if (cells[KEY].size == 0 || !scan_integer(cells[KEY_SIZE], &key_size) ||
        !scan_integer(cells[VALUE_SIZE], &access->size) || !scan_integer(cells[CLIENT], &number) ||
        !scan_integer(cells[TTL], &ttl))
        return false;
    access->ttl = (double)ttl;
    access_set_key_size(access, (uint64_t)key_size);
    return scan_integer(cells[TIME], &number) || scan_timestamp(cells[TIME], &access->time);
}

ALWAYS_INLINE bool parse(Bytes line, Bytes *cells, Access *access) {
    split(line, ',', cells);
    if (!scan_begins(cells[KEY], "\"") && !scan_begins(cells[OP], "\"") &&
        read_cells(cells, access))
        return true;
    split_resaved(line, cells);
    return read_cells(cells, access);
}

static bool keeps_expiry(Bytes op) {
    return scan_is(op, "incr") || scan_is(op, "decr") || scan_is(op, "append") ||
           scan_is(op, "prepend");
}

static LineKind read_line(Reader *reader, Bytes line) {
    Bytes *cells = ((Twitter *)reader->state)->cells;
    Access *access = &reader->access;
    if (!parse(line, cells, access) ||
        !cell_time(reader, TIME_UNIT_DEFAULT, cells[TIME], &access->time))
        return line.data[0] == '#' ? LINE_ASIDE : LINE_UNREADABLE;
    if (!log_read_op(reader, cells[OP]))
        return LINE_FAILED;
    if (access->op == OP_SET && access->ttl == 0 && keeps_expiry(cells[OP]))
        access->ttl = TTL_KEPT;
    return LINE_ROW;
}

static bool next(Reader *reader, bool *found) {
    return log_next(reader, found, KEY_SIZE_MAX, read_line);
}

static void list_fields(Reader *reader, Fields *fields) {
    static const char *const names[CELL_COUNT] = {"time",   "key", "key_size", "size",
                                                  "client", "op",  "ttl"};
    for (int i = 0; i < CELL_COUNT; i++)
        fields_add(fields, bytes_of_text(names[i]), ((const Twitter *)reader->state)->cells[i]);
}

static LineKind recognise(Job *job, Bytes line) {
    (void)job;
    Bytes cells[CELL_COUNT];
    Access access;
    if (parse(line, cells, &access) && cell_op(&(Description){0}, cells[OP], &access.op))
        return LINE_ROW;
    return line.data[0] == '#' ? LINE_ASIDE : LINE_UNREADABLE;
}

const Format format_twitter = {
    "twitter",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .is_delimited = true,
    .has_independent_lines = true,
    .state_size = sizeof(Twitter),
    .recognise = recognise,
    .next = next,
    .list_fields = list_fields,
};
