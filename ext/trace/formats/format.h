/* A file format turns an input into accesses. Each is a file here and a line in trace/file.c. */
#ifndef LRUBLOOM_TRACE_FORMATS_FORMAT_H
#define LRUBLOOM_TRACE_FORMATS_FORMAT_H

#include "trace/access.h"
#include "trace/input/input.h"

typedef enum Role { ROLE_KEY, ROLE_SIZE, ROLE_TIME, ROLE_COUNT } Role;

/* Also the name of the role's column, unless the user chooses another. */
static inline const char *role_name(Role role) {
    return role == ROLE_KEY ? "key" : role == ROLE_SIZE ? "size" : "time";
}

/* Where a user chooses the role's column, as a message says it. */
static inline const char *role_option(Role role) {
    static const char *const options[ROLE_COUNT] = {"trace_file's key_column (advise's --key)",
                                                    "trace_file's size_column (advise's --size)",
                                                    "trace_file's time_column (advise's --time)"};
    return options[role];
}

/* The user's choice of a column: a name, a position, or neither. */
typedef struct Column {
    const char *name;
    uint64_t position; /* from 1 */
} Column;

static inline bool column_is_chosen(Column column) {
    return column.name || column.position > 0;
}

typedef struct ReadOptions {
    Column columns[ROLE_COUNT];
    Needs needs;
} ReadOptions;

typedef struct Reader {
    Input *input;
    const struct Format *format;
    ReadOptions options;
    void *state; /* the format's own; it starts as zeros */

    Access access;      /* the latest; its size and time start as ABSENT */
    const Bytes *cells; /* its whole row, if the format has columns; otherwise NULL */
    size_t cell_count;
    char digits[20]; /* of a key that the file holds as a number */
} Reader;

static inline Need reader_need(const Reader *reader, Role role) {
    Needs needs = reader->options.needs;
    return role == ROLE_KEY ? NEED_REQUIRED : role == ROLE_SIZE ? needs.size : needs.time;
}

static inline void reader_set_numeric_key(Reader *reader, uint64_t key) {
    char *end = reader->digits + sizeof reader->digits;
    char *first = number_write_digits(key, end);
    reader->access.key = (Bytes){(const uint8_t *)first, (size_t)(end - first)};
}

/* What a format says of each access. */
typedef enum Content { CONTENT_KEYS, CONTENT_KEYS_SIZES_TIMES, CONTENT_COLUMNS } Content;

typedef struct Format {
    const char *name;
    const char *endings[2]; /* of the file names that choose it */
    Content content;
    bool is_binary;
    size_t state_size;
    bool (*start)(Reader *reader); /* may be NULL */
    bool (*next)(Reader *reader, bool *found);
} Format;

extern const Format format_lines, format_csv, format_tsv, format_oracle_general, format_arc,
    format_lirs;

#endif
