/* memcached's items, and the segmented LRU that each slab class keeps of its own.
 *
 *   new --> HOT --------> COLD --> evicted
 *            |            ^  |
 *            | active     |  | active
 *            +--> WARM ---+  |
 *                  ^---------+
 *
 * An item is active once it has been fetched twice, and after that by any fetch since it last
 * moved. An active item at the end of WARM goes round again.
 *
 * The server's maintainer thread adapts its pace to the traffic, waking several times for each move
 * that it finds to make. The model therefore makes each move as soon as it is due. */
#ifndef LRUBLOOM_SERVERS_MEMCACHED_ITEMS_H
#define LRUBLOOM_SERVERS_MEMCACHED_ITEMS_H

#include "servers/clock.h"
#include "servers/memcached/slabs.h"

typedef struct Lru {
    uint64_t bytes[LIST_COLD + 1]; /* of the items in each segment */
    uint32_t expiring;             /* items that have a TTL */
    uint32_t evictions, failures;  /* of allocation; both since the slab mover last looked */
} Lru;

typedef struct Key {
    ChunkId item; /* its first chunk, while the cache holds the key */
    uint32_t length;
} Key;

typedef struct Items {
    Cache *cache;
    Key *keys; /* by id */
    uint64_t item_bytes_max;
    Clock clock;
    Lru lrus[CLASSES_MAX];
    Slabs slabs;
} Items;

enum { MOVER_WINDOW_MAX = 30 };

typedef struct MemcachedSettings {
    double growth_factor;
    uint32_t mover_window; /* the samples that the slab mover judges by: slab_automove_window */
} MemcachedSettings;

/* What one class did in a second, or the sum of that over the window. */
typedef struct Activity {
    uint64_t age;            /* of its next victim */
    uint32_t eviction_share; /* of all the classes' evictions, in thousandths */
    uint16_t evicting;       /* seconds with evictions */
    uint16_t needy;          /* seconds with evictions, failed allocations or a new page */
} Activity;

typedef struct ClassHistory {
    Activity samples[MOVER_WINDOW_MAX], sum;
    uint32_t pages; /* at the last sample */
} ClassHistory;

/* Start with zeros but for `window`. */
typedef struct Mover {
    uint32_t window;
    uint64_t sample_count;
    ClassHistory histories[CLASSES_MAX];
} Mover;

/* Call it first on the empty cache, and then with the seconds since the last call. All that
 * happened meanwhile counts for the first of them. */
void mover_run(Mover *mover, Items *items, uint32_t seconds);

/* A `set`. If the server refuses it, the key's earlier item is gone as well. */
void items_store(Items *items, KeyId key, uint64_t value_bytes, double ttl);

/* Frees the item of a key that the cache holds. */
void items_remove(Items *items, KeyId key, Outcome cause);

/* Makes an item the newest of a segment. */
void items_move(Items *items, ChunkId item, List segment);

/* The maintainer's work on one class: moves between segments, and freeing expired items there. */
void items_maintain(Items *items, uint8_t class_id);

/* The seconds since the next victim of a class was used, or 0 if it has none. */
uint32_t items_cold_age(const Items *items, uint8_t class_id);

/* The class whose LRU has the item. An item in parts is in the largest's, wherever they lie. */
static inline uint8_t items_class_of(const Items *items, const Chunk *item) {
    return item->next_part ? (uint8_t)(items->slabs.class_count - 1) : item->class_id;
}

/* A request misses from the second of expiry on, but background work frees only after it. */
static inline bool item_has_expired(const Items *items, const Chunk *item) {
    return item->expires_at <= items->clock.now;
}

static inline bool item_is_reclaimable(const Items *items, const Chunk *item) {
    return item->expires_at < items->clock.now;
}

/* A hit. */
static inline void items_fetch(Items *items, ChunkId id) {
    Chunk *item = &items->slabs.chunks[id];
    if (item->is_active)
        return;
    if (!item->was_fetched) {
        item->was_fetched = true;
        return;
    }
    item->used_at = items->clock.now;
    item->is_active = item->segment != LIST_COLD;
    if (item->segment == LIST_COLD) {
        items_move(items, id, LIST_WARM);
        items_maintain(items, items_class_of(items, item));
    }
}

#endif
