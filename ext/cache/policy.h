/* The list of eviction policies, and what a run needs of a policy or a server's model.
 * order.h says how to write a policy. */
#ifndef LRUBLOOM_CACHE_POLICY_H
#define LRUBLOOM_CACHE_POLICY_H

#include "cache/cache.h"

typedef struct Replayer {
    /* Returns the state. A policy allocates here all that it will need, but a server may allocate,
     * and so fail the job, during the replay. */
    void *(*start)(Job *job, Cache *cache);

    /* Each span begins where the last one ended. The first may begin at any position. */
    void (*replay)(void *state, Cache *cache, Span span);

    /* Evicts the next victim from a cache that is not empty, for lru_contents. May be NULL. */
    KeyId (*evict)(void *state, Cache *cache);
} Replayer;

struct Policy {
    const char *name;
    const Replayer *replayer;
    uint64_t smallest_capacity; /* below it, lru runs instead */
    bool needs_future;          /* it reads the trace's `next`, and in bytes gives only a bound */
    bool is_server;             /* a model, which needs a capacity in bytes, sizes and times */
    bool weighs_sizes;          /* it is only worth advising for a capacity in bytes */
    bool has_short_memory;      /* once it has been filled, it keeps no trace of earlier requests */
    bool honours_age;    /* what it gets from a shield has only the rest of the shield's TTL */
    unsigned complexity; /* its place in the advice, from 1 for the simplest; 0 to leave it out */
};

/* For a description that has a `fleet`. */
extern const Replayer fleet_replayer;

/* The eviction policies. The first is lru. */
extern const Policy *const policies[];
extern const size_t policy_count;

/* NULL past the last. */
const Policy *policy_of_complexity(unsigned complexity);

/* The policy with every member at its default. */
CacheDescription cache_description_of(const Policy *policy);

/* The same by its name, in any letter case. */
bool cache_description_named(Job *job, Bytes name, CacheDescription *description);

/* Reads an object such as {"policy": "s3fifo", "ttl": "10m", "min_uses": 2}. For one that may
 * describe a server, use cache_description_read() in servers/server.h. */
bool cache_description_of_object(Job *job, const json_t *object, CacheDescription *description);

#endif
