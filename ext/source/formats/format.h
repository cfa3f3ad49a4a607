/* A file format turns an input into rows. Each is a file here and a name in format.c. */
#ifndef LRUBLOOM_SOURCE_FORMATS_FORMAT_H
#define LRUBLOOM_SOURCE_FORMATS_FORMAT_H

#include "source/description.h"
#include "source/formats/fields.h"
#include "source/input/input.h"
#include "trace/reading.h"

typedef struct ReadOptions {
    const Description *description; /* its files, format, drop_query and order are the caller's */
    Needs needs;
    bool wants_fields; /* rows may be asked for their fields, so one thread must read them all */
} ReadOptions;

typedef struct Reader {
    Input *input;
    const struct Format *format;
    ReadOptions options;
    bool (*next)(struct Reader *reader, bool *found); /* the format's, or one around it */
    void *state;                                      /* the format's own; it starts as zeros */

    /* The latest row. Until a format sets them, it is a get with no size, time, TTL or cost. */
    Access access;
    uint64_t repeats;   /* how many more requests it stands for */
    const Bytes *cells; /* its whole row, if the format has columns; otherwise NULL */
    size_t cell_count;
    char digits[20]; /* of a key that the file holds as a number */

    Tally tally;
    Caveats caveats;
    Fields fields; /* room for Format.list_fields */

    /* Of a log. */
    struct Chosen *chosen; /* its columns that are found by name, or NULL */
    struct Slices *slices; /* NULL unless threads read it */
    bool is_within_line;   /* the latest line may have more rows to give */
    bool has_cache_status; /* one of its first lines had */
    uint64_t first_unreadable_line;
    Quoted first_unreadable;
} Reader;

static inline void reader_set_numeric_key(Reader *reader, uint64_t key) {
    char *end = reader->digits + sizeof reader->digits;
    char *first = number_write_digits(key, end);
    reader->access.key = (Bytes){(const uint8_t *)first, (size_t)(end - first)};
}

/* Makes the row stand for `count` requests, from 1 up. Refuses more than the budget could hold. */
bool reader_set_count(Reader *reader, uint64_t count);

/* Fills `reader->fields` for the latest row. */
bool reader_list_fields(Reader *reader);

/* What a format says of each access. */
typedef enum Content {
    CONTENT_KEYS,
    CONTENT_KEYS_SIZES_TIMES,
    CONTENT_FIELDS,  /* a whole row, and fields that a description may choose instead */
    CONTENT_COLUMNS, /* whatever the description chooses, which the format itself sees to */
} Content;

/* What a line of a log is. */
typedef enum LineKind {
    LINE_ROW,
    LINE_NO_REQUEST, /* the format's own, but a header, a POST or a PING */
    LINE_ASIDE,      /* a comment, or another logger's: no sign of the format, nor against it */
    LINE_UNREADABLE,
    LINE_FAILED, /* the job holds the reason */
} LineKind;

typedef struct Format {
    const char *name;
    const char *endings[2]; /* of the file names that choose it */
    Content content;
    bool is_binary;
    bool is_log;       /* its rows may lack a size, be out of order, and be other than gets */
    bool is_delimited; /* it is a CSV file too, and is read as one once a column is chosen */
    bool has_independent_lines; /* none needs those before it, so threads can share them out */
    size_t state_size;

    /* Judges one of a file's first lines by itself, by a signature that no list of keys has. It may
     * be given only the start of a long line. NULL if the format is known only by its name. */
    LineKind (*recognise)(Job *job, Bytes line);

    bool (*start)(Reader *reader); /* may be NULL */
    bool (*next)(Reader *reader, bool *found);
    void (*list_fields)(Reader *reader, Fields *fields); /* of the latest row; may be NULL */
} Format;

/* Whether only its key, size and time are read, as they stand. See Style. */
static inline bool reader_is_plain(const Reader *reader) {
    return reader->options.description->style != STYLE_DESCRIBED && !reader->format->is_log;
}

static inline Need reader_need(const Reader *reader, Role role) {
    return description_need(reader->options.description, reader_is_plain(reader),
                            reader->options.needs, role);
}

extern const Format format_lines, format_csv, format_tsv, format_oracle_general, format_arc,
    format_lirs, format_combined, format_w3c, format_squid, format_alb, format_s3, format_jsonl,
    format_monitor, format_twitter, format_cachelib, format_log_format;

/* Those that can be named or recognised. */
enum { FORMAT_COUNT = 15 };
extern const Format *const trace_formats[FORMAT_COUNT];

/* The format of this name, in any letter case. NULL, after listing the names, if there is none. */
const Format *trace_format_named(Job *job, const char *name);

#endif
