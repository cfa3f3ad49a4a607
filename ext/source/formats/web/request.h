/* One request of a web log, whatever wrote it and however its fields were laid out. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_REQUEST_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_REQUEST_H

#include "trace/evidence.h"

/* From the word of nginx, Varnish, Squid, Apache or a CDN, in any letter case. */
CacheStatus cache_status_parse(Bytes text);

typedef enum Header {
    /* Of the request. */
    HEADER_USER_AGENT,
    HEADER_ACCEPT_ENCODING,
    HEADER_RANGE,

    /* Of the answer. */
    HEADER_CACHE_CONTROL,
    HEADER_EXPIRES,
    HEADER_AGE,
    HEADER_ACCEL_EXPIRES, /* X-Accel-Expires */
    HEADER_SET_COOKIE,    /* only whether it is empty matters, since a log may have a mere flag */
    HEADER_VARY,
    HEADER_MAX_AGE, /* no header, but a column of seconds that some exports have */
    HEADER_CONTENT_LENGTH,
    HEADER_CONTENT_RANGE,
    HEADER_COUNT
} Header;

/* The parts of a line, as written. A part that the log does not record has no data. */
typedef struct WebRequest {
    Bytes method;
    Bytes host;          /* perhaps with a port */
    Bytes target, query; /* the query is apart only if the log has it so, and has no ? */
    Bytes status, size;
    Bytes client, cache_status;
    Bytes edge, node; /* the location of a CDN that answered, or the user's own server */
    double time;

    CacheStatus cache;           /* what `cache_status` means; web_make_row() sets it */
    Bytes headers[HEADER_COUNT]; /* one that is logged but was not sent has data, and a size of 0 */
} WebRequest;

static inline bool web_logs_header(const WebRequest *request, Header header) {
    return request->headers[header].data != NULL;
}

static inline bool web_has_header(const WebRequest *request, Header header) {
    return request->headers[header].size > 0;
}

/* Sets a header from its field in a log. A dash means that it was not sent, and so does a flag for
 * Set-Cookie that says no. */
void web_set_header(WebRequest *request, Header header, Bytes text);

#endif
