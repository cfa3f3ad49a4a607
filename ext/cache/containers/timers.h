/* Deadlines for keys, with the soonest always at hand.
 *
 * Keys stored with the same TTL expire in the order that they were stored, so they are chained, and
 * only each chain's head is in a heap. Most traces have few TTLs, so each step takes constant time.
 * If every row has a different TTL, this is an ordinary heap. */
#ifndef LRUBLOOM_CACHE_CONTAINERS_TIMERS_H
#define LRUBLOOM_CACHE_CONTAINERS_TIMERS_H

#include "cache/containers/heap.h"

enum { TIMER_TAIL_BITS = 8 };

typedef struct Timer {
    double deadline;
    KeyId earlier, later; /* in its chain, or NO_KEY; `later` is the key itself once cancelled */
} Timer;

typedef struct Timers {
    double soonest; /* infinite if there is no timer */
    Timer *of;      /* by id */
    Heap heads;
    KeyId tails[1 << TIMER_TAIL_BITS]; /* by a TTL's hash: the last key given it, or NO_KEY */
} Timers;

Timers *timers_start(Job *job, uint32_t keys);

/* For a key that has no timer. */
void timers_set(Timers *timers, KeyId id, double now, double ttl);

/* For a key that has one. */
void timers_cancel(Timers *timers, KeyId id);

static inline double timers_deadline(const Timers *timers, KeyId id) {
    return timers->of[id].deadline;
}

/* The key whose deadline is `soonest`. */
static inline KeyId timers_first(const Timers *timers) {
    return timers->heads.items[0].id;
}

/* A key that is due soon after this one, or NO_KEY. */
static inline KeyId timers_guess_after(const Timers *timers, KeyId id) {
    KeyId next = timers->of[id].later;
    return next == NO_KEY ? NO_KEY : timers->of[next].later;
}

#endif
