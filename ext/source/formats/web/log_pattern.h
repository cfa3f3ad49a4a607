/* An nginx log_format or an Apache LogFormat, as a run of variables with fixed text between. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_LOG_PATTERN_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_LOG_PATTERN_H

#include "base/job.h"
#include "source/formats/web/request.h"

/* What a variable tells of a request. */
typedef enum Meaning {
    MEANS_NOTHING,
    MEANS_REQUEST, /* GET /a?b HTTP/1.1 */
    MEANS_TARGET,  /* /a?b */
    MEANS_PATH,    /* /a */
    MEANS_QUERY,   /* b, or ?b */
    MEANS_METHOD,
    MEANS_HOST,
    MEANS_STATUS,
    MEANS_SIZE,
    MEANS_TIME,
    MEANS_CLIENT,
    MEANS_CACHE_STATUS,
    MEANS_HEADER, /* the first of HEADER_COUNT */
    MEANING_COUNT = MEANS_HEADER + HEADER_COUNT
} Meaning;

typedef struct Variable {
    Bytes name;  /* request_time, or %D */
    Bytes after; /* the fixed text that follows it; empty only for the last */
    Meaning meaning;
    size_t rank;    /* the lowest is used, of those that mean the same */
    bool is_date;   /* a time that cannot be a number */
    size_t blanks;  /* within a time */
    bool has_host;  /* at its start, as in $host$request_uri */
    bool adds_dash; /* to a target with no query, as $uri$is_args$args does */
} Variable;

enum { VARIABLES_MAX = 200 };

typedef struct LogPattern {
    Bytes before; /* the fixed text at the start */
    Variable variables[VARIABLES_MAX];
    size_t count;
    const Variable *used[MEANING_COUNT]; /* or NULL */
} LogPattern;

/* `text` is the string, or the whole directive as it stands in the server's configuration. The
 * pattern starts as zeros, and its texts belong to the job. */
bool log_pattern_compile(Job *job, const char *text, LogPattern *pattern);

#endif
