/* What a single value looks like, with no regard to its name or to the other lines. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_LOOKS_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_LOOKS_H

#include "base/bytes.h"

typedef enum Look {
    LOOKS_ANYTHING,
    LOOKS_UNKNOWN,       /* none of the following */
    LOOKS_REQUEST,       /* GET /a HTTP/1.1 */
    LOOKS_METHOD,        /* GET */
    LOOKS_TARGET,        /* /a, or either of the next */
    LOOKS_URL,           /* https://shop.example/a, shop.example/a */
    LOOKS_QUERY,         /* ?a, a=1&b=2 */
    LOOKS_DOTTED,        /* a name with dots, and perhaps a port */
    LOOKS_DOMAIN,        /* one that ends as many sites' names do */
    LOOKS_ADDRESS,       /* 192.0.2.1, [::1]:80 */
    LOOKS_NUMBER,        /* 0.25 */
    LOOKS_COUNT,         /* 5120, 5,120 */
    LOOKS_STATUS,        /* 100 to 599, or the 0 of a request that got no answer */
    LOOKS_USUAL_STATUS,  /* one that has a meaning */
    LOOKS_TIME,          /* a date with its time of day, or the next */
    LOOKS_EPOCH,         /* a count since 1970 that falls in this century */
    LOOKS_DAY,           /* 2024-03-01 */
    LOOKS_CLOCK,         /* 10:00:00 */
    LOOKS_CACHE_STATUS,  /* HIT, TCP_MISS, RefreshHit */
    LOOKS_FLAG,          /* true, 0 */
    LOOKS_AGENT,         /* curl/8.5.0 */
    LOOKS_CACHE_CONTROL, /* public, max-age=60 */
    LOOKS_ENCODINGS,     /* gzip, br */
    LOOKS_VARY,          /* Accept-Encoding */
    LOOKS_SET_COOKIE,    /* id=1; Path=/ */
    LOOKS_RANGE,         /* bytes=0-99 */
    LOOKS_CONTENT_RANGE, /* bytes 0-99/1000 */
    LOOK_COUNT
} Look;

/* A bit for each Look that a value has. An empty value or a dash has none. */
typedef uint32_t Looks;
Looks looks_of(Bytes value);

static inline bool looks_like(Looks looks, Look look) {
    return looks >> look & 1;
}

bool is_http_method(Bytes word);

/* Whether the text begins as a user agent does, with a product and its version. */
bool begins_like_agent(Bytes text);

bool has_http_method(Bytes line);

/* Whether a line has a method, or a path and what may be a status. A program's other messages
 * seldom do. */
bool may_hold_request(Bytes line);

/* A size as logs and dashboards write it: 5120, 5120.25, 5,120, +5120 or 5120B. */
bool web_parse_size(Bytes text, int64_t *size);

/* A date in any spelling, or a count of seconds or their fractions since 1970. */
bool web_parse_time(Bytes text, bool is_day_first, double *seconds);

#endif
