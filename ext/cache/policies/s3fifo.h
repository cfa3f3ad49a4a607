/* The rules of S3-FIFO, apart from its queues: the replayed policy and the live cache share them.
 * Every amount is in the capacity's unit. */
#ifndef LRUBLOOM_CACHE_POLICIES_S3FIFO_H
#define LRUBLOOM_CACHE_POLICIES_S3FIFO_H

#include "base/bytes.h"

/* A resident's counter of hits: what takes it from the small queue to the main, and its ceiling. */
enum { S3FIFO_PROMOTED_FROM = 2, S3FIFO_COUNTER_MAX = 3 };

/* Each queue's part of the capacity. */
typedef struct S3FifoShares {
    uint64_t small, main, ghost;
    bool has_been_full;
} S3FifoShares;

static inline S3FifoShares s3fifo_shares(uint64_t capacity) {
    uint64_t small = max_u64(capacity / 10, 1);
    return (S3FifoShares){.small = small,
                          .main = capacity - min_u64(small, capacity),
                          .ghost = (uint64_t)((Uint128)capacity * 9 / 10)};
}

/* Which queue to evict from. This also records that the cache has been full. */
static inline bool s3fifo_evicts_from_main(S3FifoShares *shares, uint64_t main_used,
                                           bool small_is_empty) {
    shares->has_been_full = true;
    return main_used > shares->main || small_is_empty;
}

/* A key is returning if the ghost queue remembered it. */
static inline bool s3fifo_enters_main(const S3FifoShares *shares, bool is_returning,
                                      uint64_t small_used) {
    return is_returning || (!shares->has_been_full && small_used >= shares->small);
}

#endif
