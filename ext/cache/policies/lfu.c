/* LFU: evict the key with the fewest requests since it was inserted, and among equals the one
 * whose last request is oldest. There is a list for each count. */
#include "cache/containers/queue.h"
#include "cache/order.h"

struct Order {
    Link *links;
    uint32_t *counts; /* by id */
    KeyId anchors;    /* the list for a count is anchored at anchors + count */
    uint32_t highest; /* the lists up to this count have been started */
    uint32_t ceiling; /* counting past this could change no eviction */
};

/* A count so high that its key can never be the victim. The residents' counts add up to at most
 * the number of rows, so a full cache of n entries always holds a key with at most rows / n. In
 * bytes a few objects can fill the cache, so there it is the count of the most requested key. */
static uint32_t find_ceiling(Job *job, const Cache *cache, uint32_t *counts) {
    const Trace *trace = cache->trace;
    if (!cache->in_bytes)
        return (uint32_t)min_u64(trace->count / max_u64(cache->capacity, 1) + 1,
                                 trace->count - trace->keys.count + 1);
    uint64_t most = 0;
    for (uint32_t i = 0; i < trace->count && (i % JOB_STRIDE != 0 || job_advance(job, 0)); i++)
        most = max_u64(most, ++counts[trace->ids[i]]);
    return (uint32_t)most + 1;
}

static bool start(Job *job, Order *lfu, const Cache *cache) {
    lfu->anchors = cache->trace->keys.count;
    lfu->counts = memory_allocate(job, cache->trace->keys.count, sizeof *lfu->counts);
    if (!lfu->counts)
        return false;
    lfu->ceiling = find_ceiling(job, cache, lfu->counts);
    lfu->links = links_allocate(job, cache, lfu->ceiling + 1);
    return job_ok(job);
}

ALWAYS_INLINE void set_count(Order *lfu, KeyId id, uint32_t count) {
    if (count > lfu->highest)
        links_start_anchor(lfu->links, lfu->anchors + ++lfu->highest);
    lfu->counts[id] = count;
    links_append(lfu->links, lfu->anchors + count, id);
}

ALWAYS_INLINE void hit(Order *lfu, Use use) {
    uint32_t count = lfu->counts[use.id];
    if (count < lfu->ceiling) {
        links_remove(lfu->links, use.id);
        set_count(lfu, use.id, count + 1);
    }
}

/* The search takes as many steps as the victim had requests, so it costs a constant for each. */
ALWAYS_INLINE KeyId evict(Order *lfu, Use use) {
    (void)use;
    KeyId anchor = lfu->anchors + 1;
    while (lfu->links[anchor].newer == anchor)
        anchor++;
    KeyId victim = lfu->links[anchor].newer;
    links_remove(lfu->links, victim);
    return victim;
}

ALWAYS_INLINE void insert(Order *lfu, Use use) {
    set_count(lfu, use.id, 1);
}

ALWAYS_INLINE void withdraw(Order *lfu, Use use) {
    links_remove(lfu->links, use.id);
}

ALWAYS_INLINE void prefetch(const Order *lfu, KeyId id) {
    fetch_early(&lfu->counts[id]);
    fetch_early(&lfu->links[id]);
}

ALWAYS_INLINE void prefetch_further(const Order *lfu, KeyId id) {
    links_prefetch_neighbours(lfu->links, id);
}

static const Ordering ordering = {start,
                                  .hit = hit,
                                  .evict = evict,
                                  .insert = insert,
                                  .remove = withdraw,
                                  .prefetch = prefetch,
                                  .prefetch_further = prefetch_further};

#include "cache/engine.h"

const Policy lfu_policy = {"lfu", &engine_replayer, .complexity = 5};
