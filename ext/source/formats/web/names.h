/* The parts of a web request, and what the name of a field says about the part that it holds. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_NAMES_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_NAMES_H

#include "source/formats/web/request.h"

typedef enum WebPart {
    WEB_NOTHING,
    WEB_REQUEST, /* GET /a?b HTTP/1.1 */
    WEB_TARGET,  /* /a or /a?b, perhaps after a host or a whole origin */
    WEB_QUERY,   /* b or ?b, for a target that lacks it */
    WEB_METHOD,
    WEB_HOST,
    WEB_STATUS,
    WEB_SIZE,
    WEB_TIME, /* a date and time, a count since 1970, or the time of day on WEB_DAY */
    WEB_DAY,
    WEB_CLIENT,
    WEB_CACHE_STATUS,
    WEB_HIT_FLAG,   /* true on a hit, and false or left out on a miss */
    WEB_EDGE,       /* which of a CDN's caches answered */
    WEB_NODE,       /* which of the user's own servers answered */
    WEB_REQUEST_ID, /* in a log that has several rows for one request */
    WEB_HEADER,     /* the first of HEADER_COUNT */
    WEB_PART_COUNT = WEB_HEADER + HEADER_COUNT
} WebPart;

/* The part in plain words, such as "cache status". */
const char *web_part_name(WebPart part);

/* The variable that stands for the part in a log_format that we write, without its $. */
Bytes web_part_variable(WebPart part);

/* Ends the variable of a time or a day that is written day first. */
#define DAY_FIRST_SUFFIX "_dmy"

/* The part that a variable of nginx ("status") or a directive of Apache ("%>s") holds. Of several
 * for one part, that with the lowest `rank` is used. */
WebPart web_part_of_variable(Bytes name, size_t *rank);

/* How well the name of a column, a JSON member or a label suits a part. Lower is better. Ranks
 * below NAME_QUALIFIED are for names that some server is known to use for just that part. */
enum {
    NAME_QUALIFIED = 100, /* such a name with more words before it: http.response.status_code */
    NAME_VAGUE,           /* often the part, but the values must agree: "size", "host" */
    NAME_VAGUE_QUALIFIED,
    NAME_SILENT,  /* it says nothing, so the values must decide */
    NAME_AGAINST, /* it names something else: request_length, upstream_status, referer */
};
void web_rank_name(Bytes name, uint8_t ranks[WEB_PART_COUNT]);

/* Whether only a CDN would give a field this name. */
bool web_is_name_of_cdn(Bytes name);

/* A name that is against every part. */
#define IGNORED_NAME "$ignored"

#endif
