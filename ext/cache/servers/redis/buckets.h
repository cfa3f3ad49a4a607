/* The memory of one of the server's hash tables, which grows and shrinks with its count of keys.
 * While keys move from one array of buckets to the next, it holds both. */
#ifndef LRUBLOOM_CACHE_SERVERS_REDIS_BUCKETS_H
#define LRUBLOOM_CACHE_SERVERS_REDIS_BUCKETS_H

#include "cache/servers/redis/settings.h"

/* Start with zeros but for `build`. */
typedef struct Buckets {
    const RedisBuild *build;
    uint64_t count, old_count; /* the old array's is 0 unless keys are moving */
    uint64_t unmoved;          /* of the old array's buckets */
    uint64_t bytes;            /* of both arrays, and of the chains that hang from them */
    uint64_t low, high;        /* `bytes` stands while the keys number between these */
} Buckets;

/* These follow a change in the count of keys. `room` is what is left below maxmemory. */
void buckets_after_insertion(Buckets *buckets, uint64_t keys, uint64_t room);
void buckets_after_removal(Buckets *buckets, uint64_t keys);

/* What the server does for a table in `ticks` runs of its timer. */
void buckets_tick(Buckets *buckets, uint64_t keys, uint64_t room, uint64_t ticks);

#endif
