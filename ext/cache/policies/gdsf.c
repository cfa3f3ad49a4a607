/* Greedy-Dual-Size-Frequency (Cherkasova, 1998): evict the key with the lowest priority, which is
 * its count times its cost over its size, on top of the priority of the last victim before it.
 *
 * A hit nearly always raises a priority. The heap then keeps the old one, and learns of the new
 * only if the key comes up for eviction. */
#include "cache/heap.h"
#include "cache/order.h"

typedef struct Resident {
    double priority;
    uint32_t last; /* the position of its last use */
    uint32_t count;
} Resident;

struct Order {
    Resident *residents; /* by id */
    Heap heap;           /* no item is above its resident */
    double clock;        /* the paper's L */
};

static bool start(Job *job, Order *gdsf, const Cache *cache) {
    uint32_t keys = cache->trace->keys.count;
    gdsf->residents = memory_resize(job, NULL, keys, sizeof *gdsf->residents);
    return heap_start(job, &gdsf->heap, cache_most_keys(cache), keys);
}

ALWAYS_INLINE HeapItem item_of(const Order *gdsf, KeyId id) {
    return (HeapItem){gdsf->residents[id].priority, gdsf->residents[id].last, id};
}

ALWAYS_INLINE void set_count(Order *gdsf, Use use, uint32_t count) {
    double worth = count * cost_of_miss(use.cache->trace, use.position);
    double priority = gdsf->clock + worth / (double)max_u64(use.size, 1);
    gdsf->residents[use.id] = (Resident){priority, use.position, count};
}

ALWAYS_INLINE void hit(Order *gdsf, Use use) {
    Resident before = gdsf->residents[use.id];
    set_count(gdsf, use, before.count + 1);
    if (gdsf->residents[use.id].priority < before.priority)
        heap_replace(&gdsf->heap, use.id, item_of(gdsf, use.id));
}

ALWAYS_INLINE KeyId evict(Order *gdsf, Use use) {
    (void)use;
    const HeapItem *least = gdsf->heap.items;
    while (least->tie != gdsf->residents[least->id].last)
        heap_replace(&gdsf->heap, least->id, item_of(gdsf, least->id));
    KeyId victim = least->id;
    gdsf->clock = least->priority;
    heap_remove(&gdsf->heap, victim);
    return victim;
}

ALWAYS_INLINE void insert(Order *gdsf, Use use) {
    set_count(gdsf, use, 1);
    heap_push(&gdsf->heap, item_of(gdsf, use.id));
}

ALWAYS_INLINE void withdraw(Order *gdsf, Use use) {
    heap_remove(&gdsf->heap, use.id);
}

ALWAYS_INLINE void prefetch(const Order *gdsf, KeyId id) {
    fetch_early(&gdsf->residents[id]);
}

static const Ordering ordering = {
    start, .hit = hit, .evict = evict, .insert = insert, .remove = withdraw, .prefetch = prefetch};

#include "cache/engine.h"

const Policy gdsf_policy = {"gdsf", &engine_replayer};
