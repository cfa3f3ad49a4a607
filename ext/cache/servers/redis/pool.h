/* The eviction pool: the best victims among the keys sampled so far.
 *
 * A candidate keeps the score that it had when it was sampled, and stays though its key is used or
 * removed. A key sampled twice is there twice. */
#ifndef LRUBLOOM_CACHE_SERVERS_REDIS_POOL_H
#define LRUBLOOM_CACHE_SERVERS_REDIS_POOL_H

#include "trace/dictionary.h"

enum { POOL_SIZE = 16 }; /* from the servers' source */

typedef struct Candidate {
    double score;
    KeyId id;
} Candidate;

/* Scores ascend. Among equals, the candidate that came first is taken first. */
typedef struct Pool {
    Candidate candidates[POOL_SIZE];
    uint32_t count;
} Pool;

static inline void pool_offer(Pool *pool, Candidate offered) {
    Candidate *at = pool->candidates;
    if (pool->count < POOL_SIZE) {
        for (at += pool->count++; at > pool->candidates && at[-1].score >= offered.score; at--)
            at[0] = at[-1];
    } else if (at->score < offered.score) {
        for (; at < pool->candidates + POOL_SIZE - 1 && at[1].score < offered.score; at++)
            at[0] = at[1];
    } else {
        return;
    }
    *at = offered;
}

/* Removes the candidate with the highest score from a pool that has one. */
static inline KeyId pool_take(Pool *pool) {
    return pool->candidates[--pool->count].id;
}

#endif
