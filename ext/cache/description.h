/* A cache but for its capacity. description_json.h reads one. */
#ifndef LRUBLOOM_CACHE_DESCRIPTION_H
#define LRUBLOOM_CACHE_DESCRIPTION_H

#include "text/document.h"
#include "trace/trace.h"

#include <math.h>

#define NO_TTL ((double)INFINITY)

typedef struct Policy Policy;

/* Its text lasts as long as the job and the JSON that it was read from. */
typedef struct CacheDescription {
    const Policy *policy;
    const char *name;
    double ttl;           /* seconds, for entries whose rows give none, or NO_TTL */
    uint64_t min_uses;    /* a missing key is stored from this get on */
    uint64_t doorkeeper;  /* the filter's bytes, or 0 for none */
    uint64_t max_object;  /* bytes, or UINT64_MAX */
    bool invalidates;     /* a set acts as a delete */
    const void *settings; /* a server's own */
} CacheDescription;

/* Whether any entry would have a TTL. */
static inline bool description_expires(const CacheDescription *description, const Trace *trace) {
    return trace->ttls || description->ttl != NO_TTL;
}

/* Whether it may turn away an object that would fit. */
static inline bool description_filters(const CacheDescription *description) {
    return description->min_uses > 1 || description->doorkeeper > 0 ||
           description->max_object != UINT64_MAX;
}

#endif
