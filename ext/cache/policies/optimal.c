/* Belady's optimal rule: evict the key whose next get is furthest away. A value that will be
 * overwritten, deleted or expired before that get is finished with, and goes first.
 *
 * A resident is a bit at the position of its next get, so the victim is the highest bit. Each level
 * above the first has a bit for each word below that is not zero. Bits in the past need no
 * clearing, since some bit in the future is always higher. */
#include "cache/containers/bitmap.h"
#include "cache/containers/ring.h"
#include "cache/order.h"

enum { LEVELS_MAX = 6 }; /* 64^6 positions */
enum { AWAITED, FINISHED };

struct Order {
    uint64_t *levels[LEVELS_MAX];
    int level_count;
    Ring finished;
    const uint32_t *next; /* the trace's */
    const uint8_t *ops;
};

static bool start(Job *job, Order *optimal, const Cache *cache) {
    optimal->next = cache->trace->next;
    optimal->ops = cache->trace->ops;
    uint64_t highest = cache->trace->count;
    do {
        optimal->levels[optimal->level_count++] = bitmap_allocate(job, highest);
        highest /= 64;
    } while (highest > 0);
    return job_ok(job) && rings_start(job, &optimal->finished, 1, cache);
}

/* The position of the get that the resident value could next answer, or NEVER. */
ALWAYS_INLINE uint32_t next_get(const Order *optimal, Use use) {
    const double *times = use.cache->trace->times;
    uint32_t next = optimal->next[use.position];
    while (optimal->ops && next != NEVER && optimal->ops[next] != OP_GET)
        next = optimal->ops[next] == OP_PASS ? optimal->next[next] : NEVER;
    bool is_late = use.expires_at != NO_TTL && next != NEVER && times[next] >= use.expires_at;
    return is_late ? NEVER : next;
}

ALWAYS_INLINE void await(Order *optimal, Use use, uint32_t position) {
    if (position == NEVER) {
        cache_set_mark(use.cache, use.id, FINISHED);
        ring_append(&optimal->finished, use.id);
        return;
    }
    bitmap_set(optimal->levels[0], position);
    for (int level = 1; level < optimal->level_count; level++) {
        position /= 64;
        bool is_known_above = optimal->levels[level][position / 64] != 0;
        bitmap_set(optimal->levels[level], position);
        if (is_known_above)
            break;
    }
}

/* A newcomer is often the next victim, which `evict` will look up by its position. */
ALWAYS_INLINE void insert(Order *optimal, Use use) {
    const Trace *trace = use.cache->trace;
    uint32_t position = next_get(optimal, use);
    fetch_early(&trace->ids[min_u64(position, trace->count)]);
    await(optimal, use, position);
}

/* The bit of an awaited key is not cleared: `evict` skips keys that are no longer held. */
ALWAYS_INLINE void withdraw(Order *optimal, Use use) {
    if (cache_mark(use.cache, use.id) == FINISHED) {
        cache_set_mark(use.cache, use.id, AWAITED);
        ring_remove(&optimal->finished, use.id);
    }
}

ALWAYS_INLINE void hit(Order *optimal, Use use) {
    withdraw(optimal, use);
    await(optimal, use, next_get(optimal, use));
}

ALWAYS_INLINE uint32_t take_furthest(Order *optimal) {
    uint32_t furthest = 0;
    for (int level = optimal->level_count; level-- > 0;)
        furthest = furthest * 64 + 63 - (uint32_t)__builtin_clzll(optimal->levels[level][furthest]);
    uint64_t has_emptied = 1;
    uint32_t bit = furthest;
    for (int level = 0; level < optimal->level_count; level++, bit /= 64) {
        uint64_t *word = &optimal->levels[level][bit / 64];
        *word ^= has_emptied << bit % 64;
        has_emptied = *word == 0;
    }
    return furthest;
}

ALWAYS_INLINE KeyId evict(Order *optimal, Use use) {
    KeyId id;
    if (!ring_is_empty(&optimal->finished)) {
        cache_set_mark(use.cache, id = ring_take(&optimal->finished), AWAITED);
        return id;
    }
    do
        id = use.cache->trace->ids[take_furthest(optimal)];
    while (use.cache->trace->times && !cache_holds(use.cache, id));
    return id;
}

static const Ordering ordering = {start, .hit = hit, .evict = evict, .insert = insert,
                                  .remove = withdraw};

#include "cache/engine.h"

const Policy optimal_policy = {"optimal", &engine_replayer, .needs_future = true};
