/* A file format turns an input into rows. Each is a file here and a name in format.c. */
#ifndef LRUBLOOM_SOURCE_FORMATS_FORMAT_H
#define LRUBLOOM_SOURCE_FORMATS_FORMAT_H

#include "source/description.h"
#include "source/formats/fields.h"
#include "source/input/input.h"
#include "trace/builder.h"

/* Reads the rows of one file. A table's rows go through one too, with an input that has no bytes.
 */
typedef struct Reader {
    Input *input;
    const struct Format *format;
    ReadOptions options;
    bool (*next)(struct Reader *reader, bool *found); /* the format's, or a wrapper of it */
    void *state;                                      /* the format's own; it starts as zeros */

    /* The latest row. Until a format sets them, it is a get with no size, time, TTL or cost. */
    Access access;
    uint64_t repeats;   /* how many more requests it stands for */
    const Bytes *cells; /* its whole row, if the format has columns; otherwise NULL */
    size_t cell_count;
    char digits[20]; /* of a key that the file holds as a number */

    RoleSet settled_roles; /* those of its roles that no column is to replace */

    Tally tally;
    Caveats caveats;
    const char *layout; /* how its first web request was understood, as JSON; or NULL */
    bool is_cdn;
    const Capture *capture;  /* what the file has told so far, if it is one */
    Buffer touches;          /* each a Touch, if the options want them */
    Fields fields;           /* room for Format.list_fields */
    struct Columns *columns; /* NULL unless it reads columns by name or position */
    int64_t undated_times;   /* for time_unit_guess() */

    /* Of a log. */
    struct Slices *slices;       /* NULL unless threads read it */
    const struct Reader *parent; /* of a slice's reader: the one for the whole file */
    bool is_within_line;         /* the latest line may have more rows to give */
    bool has_dependent_lines;    /* in this file, although its format has not as a rule */
    uint64_t first_unreadable_line;
    Quoted first_unreadable;
} Reader;

static inline void reader_set_numeric_key(Reader *reader, uint64_t key) {
    char *end = reader->digits + sizeof reader->digits;
    char *first = number_write_digits(key, end);
    reader->access.key = (Bytes){(const uint8_t *)first, (size_t)(end - first)};
}

/* Makes the row stand for `count` requests. Refuses more than the budget could hold. */
bool reader_set_count(Reader *reader, uint64_t count);

/* Fails if the row's key is longer than KEY_SIZE_MAX. */
bool reader_check_key(Reader *reader);

/* Keeps a change of expiry, if the options want those. */
bool reader_add_touch(Reader *reader, Touch touch);

/* What this call makes of a role's column. */
Need reader_need(const Reader *reader, Role role);

/* Where this caller chooses a role's column, as an error names it: "--key". */
const char *reader_option(const Reader *reader, Role role);

/* Fills `reader->fields` for the latest row. */
bool reader_list_fields(Reader *reader);

/* What a line of a log is. */
typedef enum LineKind {
    LINE_ROW,
    LINE_NO_REQUEST, /* the format's own, but a header, a POST or a PING */
    LINE_ASIDE,      /* a comment, or another logger's: no evidence for or against the format */
    LINE_UNREADABLE,
    LINE_FAILED, /* the job holds the reason */
} LineKind;

typedef struct Format {
    const char *name;
    const char *endings[2]; /* of the file names that choose it */
    Content content;
    bool is_binary;
    bool is_log;       /* a server wrote it, so a few unreadable lines are passed over */
    bool is_keyspace;  /* that server is Redis or memcached, and shows its writes */
    bool is_delimited; /* it is a CSV file too, and is read as one once a column is chosen */
    bool has_independent_lines; /* each can be read alone, so threads can share them out */
    size_t state_size;

    /* Judges one of a file's first lines by itself, by a signature that no list of keys has. It may
     * be given only the start of a long line. NULL if the format is known only by its name. */
    LineKind (*recognise)(Job *job, Bytes line);

    bool (*start)(Reader *reader); /* may be NULL */
    bool (*next)(Reader *reader, bool *found);

    /* Of a binary format, and otherwise NULL. After `next` has found a row, this gives that one and
     * as many of the following as are already in the window. */
    void (*take_numbered)(Reader *reader, NumberedRows *rows);

    void (*list_fields)(Reader *reader, Fields *fields); /* of the latest row; may be NULL */
} Format;

extern const Format format_lines, format_csv, format_tsv, format_oracle_general, format_arc,
    format_lirs, format_web, format_haproxy, format_envoy, format_lancache, format_combined,
    format_w3c, format_squid, format_alb, format_s3, format_jsonl, format_monitor, format_twitter,
    format_cachelib, format_capture, format_watch, format_log_format;

/* Those that can be named or recognised. */
enum { FORMAT_COUNT = 21 };
extern const Format *const trace_formats[FORMAT_COUNT];

/* The format of this name, in any letter case. NULL, after listing the names, if there is none. */
const Format *trace_format_named(Job *job, const char *name);

#endif
