/* The search for expired keys. One that is not found keeps its memory until it is asked for.
 *
 * The constants are from the servers' source, at the default active-expire-effort. */
#ifndef LRUBLOOM_SERVERS_REDIS_EXPIRY_H
#define LRUBLOOM_SERVERS_REDIS_EXPIRY_H

#include "servers/redis/keyspace.h"

/* Start with zeros. */
typedef struct Expiry {
    uint32_t cursor; /* the next bucket of EXPIRING_KEYS */
    double due;      /* searches; a sample has only its share of them */
} Expiry;

/* At a tick of the timer: checks keys in rounds, until one finds few that have expired. */
void expiry_tick(Expiry *expiry, Keyspace *keyspace);

#endif
