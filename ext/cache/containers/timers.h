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
    KeyId scout;   /* see timers_scout() */
    uint32_t lead; /* about how many timers it is ahead of the first; 0 to start again */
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

/* One more of the keys that are due soon, or NO_KEY, for prefetching. Keys expire in bursts, and
 * following their chain then would wait for memory at each link. So this follows it beforehand, a
 * link for each timer that is set. There must be a timer. */
static inline KeyId timers_scout(Timers *timers) {
    enum { LEAD_MAX = 256 };
    if (timers->lead == LEAD_MAX)
        return NO_KEY;
    const KeyId next = timers->lead > 0 ? timers->of[timers->scout].later : timers_first(timers);
    const bool has_ended = timers->lead > 0 && (next == NO_KEY || next == timers->scout);
    timers->lead = has_ended ? 0 : timers->lead + 1;
    return timers->scout = next;
}

#endif
