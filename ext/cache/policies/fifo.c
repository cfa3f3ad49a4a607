/* FIFO: evict the key that was inserted first. A hit changes nothing. */
#include "cache/containers/ring.h"
#include "cache/order.h"

struct Order {
    Ring queue;
};

static bool start(Job *job, Order *fifo, const Cache *cache) {
    return rings_start(job, &fifo->queue, 1, cache);
}

ALWAYS_INLINE KeyId evict(Order *fifo, Use use) {
    (void)use;
    return ring_take(&fifo->queue);
}

ALWAYS_INLINE void insert(Order *fifo, Use use) {
    ring_append(&fifo->queue, use.id);
}

ALWAYS_INLINE void withdraw(Order *fifo, Use use) {
    ring_remove(&fifo->queue, use.id);
}

ALWAYS_INLINE KeyId guess_victim(const Order *fifo, const Cache *cache) {
    (void)cache;
    return ring_peek(&fifo->queue);
}

static const Ordering ordering = {start, .evict = evict, .insert = insert, .remove = withdraw,
                                  .guess_victim = guess_victim};

#include "cache/engine.h"

const Policy fifo_policy = {"fifo", &engine_replayer, .has_short_memory = true, .complexity = 2};
