/* Greedy-Dual-Size-Frequency (Cherkasova, 1998): evict the key with the lowest priority, which is
 * its count times its cost over its size, on top of the priority of the last victim before it.
 *
 * A heap of all the residents would outgrow the processor's cache. So they are kept in no order,
 * and only those up to a threshold are in a heap too. When that runs out, a sample picks a new
 * threshold and one scan refills it. The sample changes the speed, never the victim. */
#include "base/hash.h"
#include "cache/containers/heap.h"
#include "cache/order.h"

/* The threshold is the lowest priority in a sample of n residents, so about one resident in n
 * enters the heap. A small cache takes a smaller sample, and a tiny one puts all in the heap. */
enum { SAMPLE_MAX = 48, RESIDENTS_PER_SAMPLE = 128 };

typedef struct Entry {
    uint32_t place; /* among the residents */
    uint32_t count;
} Entry;

struct Order {
    Entry *entries;      /* by id */
    HeapItem *residents; /* a tie is the position of the key's last use */
    uint32_t count;
    Heap lowest;        /* each of its keys is marked */
    HeapRank threshold; /* 0 until the first eviction */
    double clock;       /* the paper's L */
    uint64_t random;
};

static bool start(Job *job, Order *gdsf, const Cache *cache) {
    uint32_t keys = cache->trace->keys.count;
    gdsf->entries = memory_resize(job, NULL, keys, sizeof *gdsf->entries);
    gdsf->residents = memory_resize(job, NULL, cache_most_keys(cache), sizeof *gdsf->residents);
    return heap_start(job, &gdsf->lowest, cache_most_keys(cache), keys);
}

ALWAYS_INLINE void enter_heap_if_low(Order *gdsf, Cache *cache, HeapItem item) {
    if (heap_rank(&item) < gdsf->threshold) {
        cache_set_mark(cache, item.id, true);
        heap_push(&gdsf->lowest, item);
    }
}

ALWAYS_INLINE void leave_heap(Order *gdsf, Cache *cache, KeyId id) {
    if (cache_mark(cache, id)) {
        cache_set_mark(cache, id, false);
        heap_remove(&gdsf->lowest, id);
    }
}

ALWAYS_INLINE void set_priority(Order *gdsf, Use use, Entry entry) {
    double worth = entry.count * cost_of_miss(use.cache->trace, use.position);
    HeapItem item = {gdsf->clock + worth / (double)max_u64(use.size, 1), use.position, use.id};
    gdsf->entries[use.id] = entry;
    gdsf->residents[entry.place] = item;
    enter_heap_if_low(gdsf, use.cache, item);
}

ALWAYS_INLINE void hit(Order *gdsf, Use use) {
    Entry entry = gdsf->entries[use.id];
    leave_heap(gdsf, use.cache, use.id);
    set_priority(gdsf, use, (Entry){entry.place, entry.count + 1});
}

ALWAYS_INLINE void insert(Order *gdsf, Use use) {
    set_priority(gdsf, use, (Entry){gdsf->count++, 1});
}

/* Removes a resident, and moves the last one into its place. */
ALWAYS_INLINE void withdraw(Order *gdsf, Use use) {
    leave_heap(gdsf, use.cache, use.id);
    uint32_t place = gdsf->entries[use.id].place;
    HeapItem last = gdsf->residents[--gdsf->count];
    gdsf->residents[place] = last;
    gdsf->entries[last.id].place = place;
}

ALWAYS_INLINE void refill_heap(Order *gdsf, Cache *cache) {
    const HeapItem *residents = gdsf->residents;
    const uint32_t count = gdsf->count;
    gdsf->threshold = ~(HeapRank)0;
    for (uint64_t i = 0; i < min_u64(count / RESIDENTS_PER_SAMPLE, SAMPLE_MAX); i++) {
        HeapRank above = heap_rank(&residents[random_next(&gdsf->random) % count]) + 1;
        gdsf->threshold = above < gdsf->threshold ? above : gdsf->threshold;
    }
    for (uint32_t place = 0; place < count; place++)
        enter_heap_if_low(gdsf, cache, residents[place]);
}

ALWAYS_INLINE KeyId evict(Order *gdsf, Use use) {
    if (gdsf->lowest.count == 0)
        refill_heap(gdsf, use.cache);
    const HeapItem *least = gdsf->lowest.items;
    gdsf->clock = least->priority;
    use.id = least->id;
    withdraw(gdsf, use);
    return use.id;
}

ALWAYS_INLINE void prefetch(const Order *gdsf, KeyId id) {
    fetch_early(&gdsf->entries[id]);
}

ALWAYS_INLINE KeyId guess_victim(const Order *gdsf, const Cache *cache) {
    (void)cache;
    return gdsf->lowest.items[0].id;
}

static const Ordering ordering = {start,  hit,      NULL,     evict,
                                  insert, withdraw, prefetch, guess_victim};

#include "cache/engine.h"

const Policy gdsf_policy = {"gdsf", &engine_replayer, .weighs_sizes = true, .complexity = 11};
