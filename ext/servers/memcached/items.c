#include "servers/memcached/items.h"

enum {
    /* A 48-byte header, a CAS number, a NUL after the key and CRLF after the value. It is what the
     * statistic `bytes` counts beyond the key and the value. */
    ITEM_OVERHEAD = 59,
    CRLF_BYTES = 2,
    PART_OVERHEAD = 48,   /* the header of each part of a large item; from the source */
    KEY_LENGTH_MAX = 250, /* from the protocol */

    /* From `stats settings`: the largest shares of a class's bytes, and the greatest ages relative
     * to the end of COLD. */
    HOT_PERCENT = 20,
    WARM_PERCENT = 40,
    HOT_AGE_DIVISOR = 5,
    WARM_AGE_FACTOR = 2,

    ALLOCATION_TRIES = 10, /* from the source */
};

ALWAYS_INLINE void enter_segment(Items *items, uint8_t class_id, ChunkId id, List segment) {
    Chunk *item = &items->slabs.chunks[id];
    item->segment = (uint8_t)segment;
    items->lrus[class_id].bytes[segment] += item->bytes;
    list_append(&items->slabs, class_id, segment, id);
}

ALWAYS_INLINE void leave_segment(Items *items, uint8_t class_id, ChunkId id) {
    const Chunk *item = &items->slabs.chunks[id];
    items->lrus[class_id].bytes[item->segment] -= item->bytes;
    list_remove(&items->slabs, id);
}

ALWAYS_INLINE void move(Items *items, uint8_t class_id, ChunkId id, List segment) {
    leave_segment(items, class_id, id);
    enter_segment(items, class_id, id, segment);
}

void items_move(Items *items, ChunkId item, List segment) {
    move(items, items_class_of(items, &items->slabs.chunks[item]), item, segment);
}

ALWAYS_INLINE void free_parts(Slabs *slabs, ChunkId first) {
    for (ChunkId part = first; part; part = slabs->chunks[part].next_part)
        slabs_free(slabs, part);
}

ALWAYS_INLINE void free_item(Items *items, ChunkId id) {
    const Chunk *item = &items->slabs.chunks[id];
    const uint8_t class_id = items_class_of(items, item);
    items->lrus[class_id].expiring -= item->expires_at != NO_SECOND;
    leave_segment(items, class_id, id);
    free_parts(&items->slabs, id);
}

ALWAYS_INLINE void discard(Items *items, ChunkId id, Outcome cause) {
    const Chunk *item = &items->slabs.chunks[id];
    cache_note_absent(items->cache, item->key,
                      item_has_expired(items, item) ? OUTCOME_EXPIRED : cause);
    free_item(items, id);
}

void items_remove(Items *items, KeyId key, Outcome cause) {
    discard(items, items->keys[key].item, cause);
}

uint32_t items_cold_age(const Items *items, uint8_t class_id) {
    const ChunkId id = list_oldest(&items->slabs, class_id, LIST_COLD);
    return is_anchor(id) ? 0 : items->clock.now - items->slabs.chunks[id].used_at;
}

/* Deals with the oldest item of HOT or WARM. False if it may stay, or there is none. */
ALWAYS_INLINE bool pull_oldest(Items *items, uint8_t class_id, List segment, uint64_t bytes_max,
                               uint64_t age_max) {
    const ChunkId id = list_oldest(&items->slabs, class_id, segment);
    if (is_anchor(id))
        return false;
    Chunk *item = &items->slabs.chunks[id];
    if (item_is_reclaimable(items, item)) {
        items_remove(items, item->key, OUTCOME_EXPIRED);
        return true;
    }
    if (!item->is_active && items->lrus[class_id].bytes[segment] <= bytes_max &&
        items->clock.now - item->used_at <= age_max)
        return false;
    move(items, class_id, id, item->is_active ? LIST_WARM : LIST_COLD);
    item->is_active = false;
    return true;
}

void items_maintain(Items *items, uint8_t class_id) {
    const uint64_t *bytes = items->lrus[class_id].bytes;
    const uint64_t total = bytes[LIST_HOT] + bytes[LIST_WARM] + bytes[LIST_COLD];
    const uint64_t age = items_cold_age(items, class_id);
    while (pull_oldest(items, class_id, LIST_HOT, total * HOT_PERCENT / 100, age / HOT_AGE_DIVISOR))
        continue;
    while (
        pull_oldest(items, class_id, LIST_WARM, total * WARM_PERCENT / 100, age * WARM_AGE_FACTOR))
        continue;
    ChunkId id;
    while (!is_anchor(id = list_oldest(&items->slabs, class_id, LIST_COLD)) &&
           item_is_reclaimable(items, &items->slabs.chunks[id]))
        items_remove(items, items->slabs.chunks[id].key, OUTCOME_EXPIRED);
}

/* In a sample, a class with few chunks evicts unlike the real one, which widens the error. */
static void doubt_class(Items *items, uint8_t class_id) {
    const SlabClass *class = &items->slabs.classes[class_id];
    items->cache->counts.doubtful_misses += 1 / (1 + class->pages * class->chunks_per_page);
}

/* A chunk for the key, if need be by evicting from that class. NO_CHUNK if there is none. */
ALWAYS_INLINE ChunkId allocate_chunk(Items *items, KeyId key, uint64_t bytes) {
    Slabs *slabs = &items->slabs;
    const uint8_t class_id = slabs_class_for(slabs, bytes);
    for (int tries = 1; !slabs_find_room(slabs, class_id); tries++) {
        if (tries == 1 && items->cache->scale < 1)
            doubt_class(items, class_id);
        if (tries == ALLOCATION_TRIES)
            return NO_CHUNK;
        const ChunkId victim = list_oldest(slabs, class_id, LIST_COLD);
        if (is_anchor(victim)) {
            pull_oldest(items, class_id, LIST_HOT, 0, 0);
            continue;
        }
        items->lrus[class_id].evictions++;
        discard(items, victim, OUTCOME_EVICTED);
    }
    const ChunkId id = slabs_take(slabs, class_id);
    slabs->chunks[id].key = key;
    slabs->chunks[id].next_part = NO_CHUNK;
    return id;
}

/* A large item is a small head and a chain of the largest chunks, the last perhaps smaller. */
static ChunkId allocate_parts(Items *items, KeyId key, uint64_t value_bytes) {
    const uint64_t head_bytes =
        ITEM_OVERHEAD - CRLF_BYTES + PART_OVERHEAD + items->keys[key].length;
    const ChunkId head = allocate_chunk(items, key, head_bytes);
    ChunkId last = head;
    for (uint64_t left = value_bytes + CRLF_BYTES; last && left > 0;
         left -= min_u64(left, CHUNK_BYTES_MAX - PART_OVERHEAD)) {
        ChunkId part = allocate_chunk(items, key, left + PART_OVERHEAD);
        if (!part)
            part = allocate_chunk(items, key, CHUNK_BYTES_MAX);
        items->slabs.chunks[last].next_part = part;
        last = part;
    }
    if (!last)
        free_parts(&items->slabs, head);
    return last ? head : NO_CHUNK;
}

ALWAYS_INLINE ChunkId allocate_item(Items *items, KeyId key, uint64_t value_bytes) {
    const uint64_t bytes = ITEM_OVERHEAD + items->keys[key].length + value_bytes;
    if (bytes > items->item_bytes_max || items->keys[key].length > KEY_LENGTH_MAX)
        return NO_CHUNK;
    const ChunkId id = bytes > CHUNK_BYTES_MAX ? allocate_parts(items, key, value_bytes)
                                               : allocate_chunk(items, key, bytes);
    if (id)
        items->slabs.chunks[id].bytes = (uint32_t)bytes;
    else
        items->lrus[slabs_class_for(&items->slabs, bytes)].failures++;
    return id;
}

/* The server finds room for the new item before it frees the old. */
void items_store(Items *items, KeyId key, uint64_t value_bytes, double ttl) {
    const ChunkId id = allocate_item(items, key, value_bytes);
    if (cache_holds(items->cache, key))
        items_remove(items, key, OUTCOME_DELETED);
    if (!id) {
        cache_note_absent(items->cache, key, OUTCOME_REFUSED);
        return;
    }
    Chunk *item = &items->slabs.chunks[id];
    const uint8_t class_id = items_class_of(items, item);
    item->used_at = items->clock.now;
    item->expires_at = clock_after(&items->clock, ttl);
    item->was_fetched = item->is_active = false;
    items->lrus[class_id].expiring += item->expires_at != NO_SECOND;
    items->keys[key].item = id;
    cache_note_stored(items->cache, key, value_bytes);
    enter_segment(items, class_id, id, LIST_HOT);
    items_maintain(items, class_id);
}
