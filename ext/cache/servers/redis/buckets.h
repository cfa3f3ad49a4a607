/* The memory of one of the server's hash tables, which grows and shrinks with its count of keys.
 * While keys move from one array of buckets to the next, it holds both. */
#ifndef LRUBLOOM_CACHE_SERVERS_REDIS_BUCKETS_H
#define LRUBLOOM_CACHE_SERVERS_REDIS_BUCKETS_H

#include "cache/servers/redis/settings.h"

/* Start with zeros but for `build`. */
typedef struct Buckets {
    const RedisBuild *build;
    uint64_t count, old_count; /* the old array's is 0 unless keys are moving */
    uint64_t unmoved_keys;     /* about how many are still in the old array */
    uint64_t counted_keys;     /* when `bytes` was worked out */
    uint64_t bytes;            /* of both arrays, and of the chains that hang from them */
    uint64_t margin;           /* `bytes` stands until the keys differ by more than this */
} Buckets;

/* Whether a change to this many keys must be followed by one of the next two calls. */
static inline bool buckets_need_update(const Buckets *buckets, uint64_t keys) {
    return keys + buckets->margin < buckets->counted_keys ||
           keys > buckets->counted_keys + buckets->margin;
}

/* Brings `bytes` up to date. */
void buckets_recount(Buckets *buckets, uint64_t keys);

/* The same, after growing the table if it should. `room` is what is left below maxmemory. */
void buckets_after_insertion(Buckets *buckets, uint64_t keys, uint64_t room);

/* What the server does for a table in `ticks` runs of its timer. */
void buckets_tick(Buckets *buckets, uint64_t keys, uint64_t room, uint64_t ticks);

#endif
