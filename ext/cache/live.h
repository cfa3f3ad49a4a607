/* A cache that holds real values, under LRU or FIFO. Every operation is O(1), amortised.
 *
 * It outlives the jobs that fill it: a job only checks the allocations and hears of a failure,
 * which leaves the cache as it was. Each cache has a memory budget to itself. */
#ifndef LRUBLOOM_CACHE_LIVE_H
#define LRUBLOOM_CACHE_LIVE_H

#include "base/job.h"

typedef enum LivePolicy { LIVE_LRU, LIVE_FIFO } LivePolicy;

typedef struct LiveOptions {
    uint64_t capacity; /* in entries */
    LivePolicy policy;
} LiveOptions;

/* The cache keeps the last two fields for its user, and does not look at them. */
typedef struct LiveItem {
    Bytes key;
    Bytes value;
    bool is_blob_key;
    uint8_t value_type;
} LiveItem;

typedef struct LiveCache LiveCache;

LiveCache *live_create(Job *job, LiveOptions options);

/* Its scans must have ended. */
void live_destroy(LiveCache *cache);

bool live_contains(const LiveCache *cache, Bytes key);

/* Sets `*item`, to NULL on a miss. It lasts until the next put or removal. */
bool live_get(Job *job, LiveCache *cache, Bytes key, const LiveItem **item);

/* Copies the item. A resident key keeps the `is_blob_key` that it came with. */
bool live_put(Job *job, LiveCache *cache, const LiveItem *item);

/* Removes `old_key` and puts the item, or does neither. The item's key must not be resident. */
bool live_rekey(Job *job, LiveCache *cache, Bytes old_key, const LiveItem *item);

bool live_remove(Job *job, LiveCache *cache, Bytes key);

/* A pass over the items as they were when it began, whatever happens to the cache meanwhile.
 * It starts as zeros and must not move. */
typedef struct LiveScan {
    struct LiveEntry *current;
    LiveCache *following; /* while it walks this cache's own list; NULL once that changes */
    struct LiveScan *next_follower;
    struct LiveEntry **saved; /* then the entries still to come, last first */
    size_t saved_count;
} LiveScan;

/* Over all the items, the next to be evicted first, or over the one with this key. Each of the
 * two ends the scan's previous pass, and neither changes the order. */
void live_scan_all(LiveScan *scan, LiveCache *cache);
void live_scan_key(LiveScan *scan, LiveCache *cache, Bytes key);

/* NULL after the last. */
const LiveItem *live_scan_item(const LiveScan *scan);
void live_scan_next(LiveScan *scan);
void live_scan_end(LiveScan *scan);

#endif
