/* SIEVE (Zhang et al., NSDI 2024): a hand moves from the oldest key to the newest, clearing the
 * marks that hits have set and evicting the unmarked. Survivors stay where they are.
 *
 * The queue is kept as two rings, cut at the hand, so an eviction never takes from a middle. */
#include "cache/containers/ring.h"
#include "cache/order.h"

enum { PASSED, AHEAD };

struct Order {
    Ring rings[2]; /* from the oldest key up to the hand, and from the hand to the newest */
};

static bool start(Job *job, Order *sieve, const Cache *cache) {
    return rings_start(job, sieve->rings, COUNT_OF(sieve->rings), cache);
}

ALWAYS_INLINE void hit(Order *sieve, Use use) {
    (void)sieve;
    cache_set_mark(use.cache, use.id, true);
}

/* A hand that has gone past the newest key returns to the oldest. */
ALWAYS_INLINE void wrap_hand(Order *sieve) {
    if (ring_is_empty(&sieve->rings[AHEAD])) {
        Ring empty = sieve->rings[AHEAD];
        sieve->rings[AHEAD] = sieve->rings[PASSED];
        sieve->rings[PASSED] = empty;
    }
}

ALWAYS_INLINE KeyId evict(Order *sieve, Use use) {
    KeyId id;
    while (cache_mark(use.cache, id = ring_take(&sieve->rings[AHEAD]))) {
        cache_set_mark(use.cache, id, false);
        ring_append(&sieve->rings[PASSED], id);
        wrap_hand(sieve);
    }
    wrap_hand(sieve);
    return id;
}

ALWAYS_INLINE void insert(Order *sieve, Use use) {
    cache_set_mark(use.cache, use.id, false);
    ring_append(&sieve->rings[AHEAD], use.id);
}

ALWAYS_INLINE void withdraw(Order *sieve, Use use) {
    if (!ring_remove(&sieve->rings[AHEAD], use.id))
        ring_remove(&sieve->rings[PASSED], use.id);
    wrap_hand(sieve);
}

ALWAYS_INLINE KeyId guess_victim(const Order *sieve, const Cache *cache) {
    (void)cache;
    return ring_peek(&sieve->rings[AHEAD]);
}

static const Ordering ordering = {start,
                                  .hit = hit,
                                  .evict = evict,
                                  .insert = insert,
                                  .remove = withdraw,
                                  .guess_victim = guess_victim};

#include "cache/engine.h"

const Policy sieve_policy = {"sieve", &engine_replayer, .complexity = 4};
