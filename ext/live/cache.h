/* A cache that holds real values. Every operation is O(1), amortised.
 *
 * It outlives the jobs that fill it: a job only checks the allocations and hears of a failure.
 * Each cache has a memory budget to itself. */
#ifndef LRUBLOOM_LIVE_CACHE_H
#define LRUBLOOM_LIVE_CACHE_H

#include "live/policy.h"

typedef struct LiveOptions {
    uint64_t capacity;
    bool in_bytes; /* of keys and values; otherwise the capacity counts entries */
    LivePolicy policy;
    double ttl; /* in seconds; 0 for none */
} LiveOptions;

typedef struct LiveStats {
    uint64_t entries, bytes;
    uint64_t hits, misses; /* of live_get() */
    uint64_t evictions, expirations;
} LiveStats;

typedef struct LiveCache LiveCache;

LiveCache *live_create(Job *job, LiveOptions options);

/* Its scans must have ended. */
void live_destroy(LiveCache *cache);

/* Sets the cache's clock, in seconds, and removes what has expired. Time must not go back. */
void live_set_time(LiveCache *cache, double now);

LiveStats live_stats(const LiveCache *cache);

/* Each gives NULL if the key is not resident. The entry lasts until the cache next changes.
 * A peek counts nothing, and the policy does not see it. */
LiveEntry *live_peek(const LiveCache *cache, Bytes key);
const LiveEntry *live_get(LiveCache *cache, Bytes key);

/* Copies the item. A resident key keeps the `is_blob_key` that it came with. An item larger than
 * the capacity is not stored, and removes its key. A failure leaves the cache as it was, unless
 * all that failed was to remember a victim as a ghost. */
bool live_put(Job *job, LiveCache *cache, const LiveItem *item);

/* Removes `old_key` and the item's key, which must differ, and puts the item; or fails as above. */
bool live_rekey(Job *job, LiveCache *cache, Bytes old_key, const LiveItem *item);

/* Says whether the key was resident. */
bool live_remove(LiveCache *cache, Bytes key);

/* Begins a pass over the residents as they are now, whatever happens to the cache meanwhile. */
bool live_scan_all(Job *job, LiveScan *scan, LiveCache *cache);

#endif
