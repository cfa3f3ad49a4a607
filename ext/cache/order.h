/* All that an eviction policy does: it keeps the residents in an order, and names the next victim.
 *
 * A policy's file defines `struct Order` and a constant Ordering called `ordering`, and then
 * includes engine.h, which does the rest. policies/fifo.c is the model. */
#ifndef LRUBLOOM_CACHE_ORDER_H
#define LRUBLOOM_CACHE_ORDER_H

#include "base/memory.h"
#include "cache/cache.h"

typedef struct Order Order;

/* A request, as a policy sees it. */
typedef struct Use {
    Cache *cache;
    uint32_t position;
    KeyId id;
    uint64_t size;     /* the room that the key has or wants: 1 if counting entries */
    uint64_t growth;   /* what a set has just added to a resident's size, modulo 2^64 */
    double expires_at; /* NO_TTL if never */
} Use;

/* All but `start` should be ALWAYS_INLINE. `hit`, `miss` and the last three may be left out. */
typedef struct Ordering {
    /* Sets up an Order that is all zeros, and allocates all that it will need. */
    bool (*start)(Job *job, Order *order, const Cache *cache);

    /* A get or a set found the key resident. */
    void (*hit)(Order *order, Use use);

    /* A get or a set found the key absent. It may yet be refused. */
    void (*miss)(Order *order, Use use);

    /* Takes out a resident and returns it. `use.size` is the room still wanted, which is 0 when a
     * resident has grown. */
    KeyId (*evict)(Order *order, Use use);

    /* The key that just missed has been stored. */
    void (*insert)(Order *order, Use use);

    /* Takes out the resident `use.id`, which was deleted or has expired, and leaves no ghost. */
    void (*remove)(Order *order, Use use);

    /* Starts fetching what a use of this key will read, other than its mark. */
    void (*prefetch)(const Order *order, KeyId id);

    /* A key that will probably be evicted soon, or NO_KEY. It is only prefetched. */
    KeyId (*guess_victim)(const Order *order, const Cache *cache);

    /* Some rows after `prefetch`, starts fetching what that memory points to. */
    void (*prefetch_further)(const Order *order, KeyId id);
} Ordering;

#endif
