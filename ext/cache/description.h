/* Everything about a cache except its capacity. policy.h reads one from JSON. */
#ifndef LRUBLOOM_CACHE_DESCRIPTION_H
#define LRUBLOOM_CACHE_DESCRIPTION_H

#include "cache/capacity.h"
#include "text/document.h"
#include "trace/trace.h"

#include <math.h>

#define NO_TTL ((double)INFINITY)

typedef struct Policy Policy;

enum { NODES_MAX = 1024 };

typedef enum Routing { ROUTING_ROUND_ROBIN, ROUTING_HASH, ROUTING_CLIENT, ROUTING_LOGGED } Routing;
static const char *const routing_names[] = {"round_robin", "hash", "client", "logged"};

/* Several caches side by side, and perhaps one more behind them. */
typedef struct Fleet {
    uint32_t nodes;
    Routing routing;
    bool has_slots; /* a hash is Redis Cluster's */
    bool has_shield;
    Capacity shield_capacity;
    const struct CacheDescription *shield; /* NULL if it is like a node */
} Fleet;

/* Its text lasts as long as the job and the JSON that it was read from. Times are in seconds, and
 * are NO_TTL where there is no limit. */
typedef struct CacheDescription {
    const Policy *policy;
    const char *name;
    double ttl;            /* an entry is removed after this, unless its row has a TTL */
    double lazy_ttl;       /* the same, but it only goes stale and keeps its room */
    bool has_lazy_rows;    /* the rows' own TTLs are lazy too */
    double idle;           /* an entry is removed after this long without a hit or a write */
    uint64_t min_uses;     /* a missing key is stored from this get on */
    uint64_t doorkeeper;   /* the filter's bytes, or 0 for none */
    uint64_t max_object;   /* bytes, or UINT64_MAX */
    bool invalidates;      /* a set acts as a delete */
    bool counts_any_block; /* of a prompt, even after one that missed */
    bool is_in_cluster;    /* it is a node that has some of Redis Cluster's slots */
    const Fleet *fleet;    /* NULL for one cache; otherwise the rest describes each node */
    const void *settings;  /* a server's own */
} CacheDescription;

/* Whether time would remove any entry. */
static inline bool description_expires(const CacheDescription *description, const Trace *trace) {
    return (trace->ttls && !description->has_lazy_rows) || description->ttl != NO_TTL ||
           description->idle != NO_TTL;
}

/* Whether any entry would go stale in place. */
static inline bool description_goes_stale(const CacheDescription *description, const Trace *trace) {
    return (trace->ttls && description->has_lazy_rows) || description->lazy_ttl != NO_TTL;
}

/* How long until an entry that this row stores goes stale in place. */
static inline double description_lazy_ttl(const CacheDescription *description, const Trace *trace,
                                          uint32_t position) {
    bool has_own = description->has_lazy_rows && trace->ttls && trace->ttls[position] > 0;
    return has_own ? trace->ttls[position] : description->lazy_ttl;
}

/* Whether it may turn away an object that would fit. */
static inline bool description_filters(const CacheDescription *description) {
    return description->min_uses > 1 || description->doorkeeper > 0 ||
           description->max_object != UINT64_MAX;
}

#endif
