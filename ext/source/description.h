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
    ROLE_COUNT
} Role;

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

/* How the source was given. */
typedef enum Style {
    STYLE_DESCRIBED, /* as a description */

    /* By a name, such as 'file:path', perhaps with a format and columns for key, size and time.
     * A server's log is read as if described. Anything else is plain: it keeps its order, its other
     * columns are ignored, and what a row lacks stays absent. */
    STYLE_NAMED,

    /* To trace_file. It is plain, no log is recognised, and a date is no time. */
    STYLE_RAW,
} Style;

/* TIME_UNIT_DEFAULT is the format's own unit, or else seconds. */
typedef enum TimeUnit {
    TIME_UNIT_DEFAULT,
    TIME_UNIT_S,
    TIME_UNIT_MS,
    TIME_UNIT_US,
    TIME_UNIT_NS,
    TIME_UNIT_FILETIME,
} TimeUnit;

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

typedef struct Description {
    Style style;

    /* Files or `from`, never both. If the style is STYLE_DESCRIBED, a path that names no file is
     * tried as a glob. */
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
    bool is_from_flags; /* the advice's options made it, so an error names those */
} Description;

/* Whether the user has chosen a column for any role. */
bool description_chooses_columns(const Description *description);

/* Where a user chooses the role's column, as a message says it. */
const char *description_option(const Description *description, Role role);

/* What a call makes of a role's column. A plain source has only a key, a size and a time. */
Need description_need(const Description *description, bool is_plain, Needs needs, Role role);

/* Sets the members that a JSON object has, and leaves the others as they are. The document must
 * last as long as the description. */
bool description_apply(Job *job, struct json_t *object, Description *description);

/* Fails unless there is exactly one of `file` and `from`, and the other members suit it. */
bool description_check(Job *job, const Description *description);

#endif
