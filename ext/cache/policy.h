/* An eviction policy or a server's model, as a run sees it. order.h says how to write a policy. */
#ifndef LRUBLOOM_CACHE_POLICY_H
#define LRUBLOOM_CACHE_POLICY_H

#include "cache/cache.h"

typedef struct Replayer {
    /* Returns the state. A policy allocates here all that it will need, but a server may allocate,
     * and so fail the job, during the replay. */
    void *(*start)(Job *job, Cache *cache);

    /* Spans follow one another from position 0. */
    void (*replay)(void *state, Cache *cache, Span span);

    /* Evicts the next victim from a cache that holds a key. NULL if it has no order to show. */
    KeyId (*evict)(void *state, Cache *cache);
} Replayer;

struct Policy {
    const char *name;
    const Replayer *replayer;
    uint64_t smallest_capacity; /* below it, lru runs instead */
    bool needs_future;          /* it reads the trace's `next`, and in bytes gives only a bound */
    bool is_server;             /* a model, which needs a capacity in bytes, sizes and times */
};

/* The eviction policies. The first is lru. */
extern const Policy *const policies[];
extern const size_t policy_count;

/* The policy with every member at its default. */
CacheDescription cache_description_of(const Policy *policy);

#endif
