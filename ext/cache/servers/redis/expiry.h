/* The search for expired keys. One that is not found keeps its memory until it is asked for.
 *
 * The constants are from the servers' source, at the default active-expire-effort. */
#ifndef LRUBLOOM_CACHE_SERVERS_REDIS_EXPIRY_H
#define LRUBLOOM_CACHE_SERVERS_REDIS_EXPIRY_H

#include "cache/servers/redis/keyspace.h"

enum { EXPIRED_PERCENT_MAX = 10 }; /* the server tolerates this many among the keys with a TTL */

/* Start with zeros. */
typedef struct Expiry {
    uint32_t cursor;        /* a position in EXPIRING_KEYS */
    double expired_percent; /* a moving average of what the searches found */
    double next_extra_time;
} Expiry;

/* Whether so many keys have expired that the server searches between commands too. */
static inline bool expiry_wants_extra_search(const Expiry *expiry, double now) {
    return expiry->expired_percent >= EXPIRED_PERCENT_MAX && now >= expiry->next_extra_time;
}

/* Checks keys in rounds, until one finds few that have expired. */
void expiry_search(Expiry *expiry, Keyspace *keyspace);

#endif
