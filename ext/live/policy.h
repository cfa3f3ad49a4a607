/* A live cache's eviction policy: what a hit, an insertion and a removal do to the order, and who
 * is the victim. The rules are those of the policies that replay a trace.
 *
 *                      first queue                    second queue
 *   lru, fifo, clock   all the residents
 *   sieve              from the hand to the newest    from the oldest up to the hand
 *   s3fifo             the small queue                the main queue
 */
#ifndef LRUBLOOM_LIVE_POLICY_H
#define LRUBLOOM_LIVE_POLICY_H

#include "cache/policies/s3fifo.h"
#include "live/order.h"

typedef enum LivePolicy { LIVE_LRU, LIVE_FIFO, LIVE_CLOCK, LIVE_SIEVE, LIVE_S3FIFO } LivePolicy;

typedef struct Residents {
    LivePolicy policy;
    bool in_bytes;
    LiveOrder order;           /* read it through residents_order() */
    LiveEntry *last_hit;       /* under LRU, if it has yet to move */
    uint64_t used, small_used; /* in the capacity's unit */
    S3FifoShares shares;
} Residents;

static inline uint64_t residents_size_of(const Residents *residents, const LiveEntry *entry) {
    return residents->in_bytes ? (uint64_t)entry->key_size + entry->value_size : 1;
}

/* The order, with every hit applied. */
LiveOrder *residents_order(Residents *residents);

void residents_hit(Residents *residents, LiveEntry *entry);

/* A key is returning if it was a ghost. */
void residents_insert(Residents *residents, LiveEntry *entry, bool is_returning);

/* Gives `entry` the place and the hits of `old`, which the caller then removes. */
void residents_insert_like(Residents *residents, LiveEntry *entry, LiveEntry *old);

/* Takes over the caller's reference to the entry. */
void residents_remove(Residents *residents, LiveEntry *entry);

/* The entry to evict now. There must be a resident. */
LiveEntry *residents_victim(Residents *residents);

#endif
