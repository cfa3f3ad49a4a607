/* What to read as a trace, and how. Start with zeros, which are the defaults.
 *
 * A description borrows all that it points to. */
#ifndef LRUBLOOM_SOURCE_DESCRIPTION_H
#define LRUBLOOM_SOURCE_DESCRIPTION_H

#include "base/job.h"
#include "trace/access.h"
#include "trace/sample/sample.h"

struct json_t;

/* What a column says of a request. ROLE_REPEATS is the member called `count`. */
typedef enum Role {
    ROLE_KEY,
    ROLE_SIZE,
    ROLE_TIME,
    ROLE_OP,
    ROLE_TTL,
    ROLE_COST,
    ROLE_REPEATS,
    ROLE_CLIENT,
    ROLE_COUNT
} Role;

typedef unsigned RoleSet; /* a bit for each */

/* The role's member in a description, and the name of its column unless another is chosen. */
const char *role_name(Role role);

/* A name (in JSON lines, a path), or else a position. */
typedef struct Column {
    const char *name;
    uint64_t position; /* from 1 */
} Column;

enum { CHOICE_COLUMNS_MAX = 16, OP_WORDS_MAX = 1000, QUERY_NAMES_MAX = 1000 };

/* The user's choice of columns for a role. Only a key or a size can have several. */
typedef struct Choice {
    Column columns[CHOICE_COLUMNS_MAX];
    size_t count;     /* 0 for the default */
    bool is_left_out; /* by null */
} Choice;

typedef enum Order { ORDER_DEFAULT, ORDER_TIME, ORDER_READ } Order;

typedef struct OpWord {
    const char *word;
    Op op;
} OpWord;

/* Query parameters to cut from a URL. In a name, * stands for any run of bytes. */
typedef struct QueryFilter {
    bool drops_all;
    const char *const *names;
    size_t count;
} QueryFilter;

/* What the user has said about the cache that wrote a web log. Zeros say nothing. */
typedef struct RuleHints {
    double ttl;      /* the cache's own, which stands wherever the log does not contradict it */
    bool is_varnish; /* though its statuses may be spelled otherwise */
    const char *log_format; /* its configuration's, which is used if it fits the lines; or NULL */
} RuleHints;

typedef struct Description {
    /* Files or `from`, never both. A path that names no file is tried as a glob. */
    const char *const *files;
    size_t file_count;
    const char *from;

    const char *format;     /* NULL to recognise it */
    const char *log_format; /* nginx's or Apache's own string, or NULL */
    uint8_t separator;      /* 0 to find it; ' ' is any run of blanks */

    Choice choices[ROLE_COUNT];
    TimeUnit time_unit;
    int64_t size_unit; /* 0 is as 1 */
    const OpWord *ops;
    size_t op_count;
    QueryFilter drop_query;
    Order order;
    Sampling sample;
    bool ignores_rules; /* a web log's headers and cache statuses change nothing */
    RuleHints hints;

    /* It is trace_file's, which gives a file as it stands: no log is recognised, only the key, size
     * and time are read, and a value that is no number is absent. */
    bool is_raw;
} Description;

typedef struct ReadOptions {
    const Description *description; /* its files, format, drop_query and order are the caller's */
    Needs needs;
    bool wants_fields;  /* rows may be asked for their fields, so one thread must read them all */
    bool wants_touches; /* a reader keeps those of MONITOR and captures, which give no rows */
} ReadOptions;

/* What a format tells of each request. */
typedef enum Content {
    CONTENT_KEYS,
    CONTENT_KEYS_SIZES_TIMES,
    CONTENT_FIELDS,  /* a whole row, and fields that a description may choose instead */
    CONTENT_COLUMNS, /* columns that the format binds itself: see columns.h */
} Content;

/* Whether the user has chosen a column for any role. */
bool description_chooses_columns(const Description *description);

/* Sets the members that a JSON object has, and leaves the others as they are. The document must
 * last as long as the description. */
bool description_apply(Job *job, struct json_t *object, Description *description);

/* Fails unless there is exactly one of `file` and `from`, and the other members suit it. */
bool description_check(Job *job, const Description *description);

#endif
