/* The keys that a server holds, in its two hash tables, and the memory that it uses. Memory is
 * always the real server's: a sample's key counts as all those that it stands for. */
#ifndef LRUBLOOM_CACHE_SERVERS_REDIS_KEYSPACE_H
#define LRUBLOOM_CACHE_SERVERS_REDIS_KEYSPACE_H

#include "base/hash.h"
#include "cache/servers/redis/buckets.h"

typedef enum TableId { ALL_KEYS, EXPIRING_KEYS, TABLE_COUNT } TableId;

typedef struct Slot {
    KeyId id;
    uint32_t use;    /* kept up in ALL_KEYS alone; see eviction.h */
    double deadline; /* or NO_TTL */
} Slot;

/* The slots are in random order, as hashing would leave them, but without gaps. */
typedef struct Table {
    Slot *slots;
    uint32_t count;
    uint32_t next_draw; /* picks the next key's slot, early enough for that to be prefetched */
    Buckets buckets;
} Table;

typedef struct Key {
    uint32_t positions[TABLE_COUNT]; /* or NEVER */
    uint32_t length;
    uint32_t footprint; /* while it is held */
} Key;

typedef struct Keyspace {
    Cache *cache;
    Key *keys; /* by id */
    Table tables[TABLE_COUNT];
    uint64_t maxmemory;
    uint64_t bytes; /* all of used_memory but the tables' buckets */
    double now;
    uint64_t random;
} Keyspace;

static inline uint32_t keyspace_draw(Keyspace *keyspace) {
    return (uint32_t)(random_next(&keyspace->random) >> 32);
}

/* Scales a draw to a number below `limit`, which changes little if the limit does. */
static inline uint32_t draw_below(uint32_t draw, uint32_t limit) {
    return (uint32_t)((uint64_t)draw * limit >> 32);
}

static inline uint64_t keyspace_used(const Keyspace *keyspace) {
    return keyspace->bytes + keyspace->tables[ALL_KEYS].buckets.bytes +
           keyspace->tables[EXPIRING_KEYS].buckets.bytes;
}

/* What is left below maxmemory. */
static inline uint64_t keyspace_room(const Keyspace *keyspace) {
    return keyspace->maxmemory - min_u64(keyspace->maxmemory, keyspace_used(keyspace));
}

/* The key's slot, or NULL. */
static inline Slot *table_find(const Keyspace *keyspace, TableId table, KeyId id) {
    const uint32_t position = keyspace->keys[id].positions[table];
    return position == NEVER ? NULL : &keyspace->tables[table].slots[position];
}

static inline void table_place(Keyspace *keyspace, TableId table, uint32_t position, Slot slot) {
    keyspace->tables[table].slots[position] = slot;
    keyspace->keys[slot.id].positions[table] = position;
}

static inline void table_insert(Keyspace *keyspace, TableId which, Slot slot) {
    Table *table = &keyspace->tables[which];
    const uint32_t last = table->count++, position = draw_below(table->next_draw, table->count);
    if (position != last)
        table_place(keyspace, which, last, table->slots[position]);
    table_place(keyspace, which, position, slot);
    table->next_draw = keyspace_draw(keyspace);
    __builtin_prefetch(&table->slots[draw_below(table->next_draw, table->count)]);
    const uint64_t keys = cache_unscale(keyspace->cache, table->count);
    if (buckets_need_update(&table->buckets, keys))
        buckets_after_insertion(&table->buckets, keys, keyspace_room(keyspace));
}

/* Does nothing if the key is not there. */
static inline void table_remove(Keyspace *keyspace, TableId which, KeyId id) {
    Table *table = &keyspace->tables[which];
    const uint32_t position = keyspace->keys[id].positions[which];
    if (position == NEVER)
        return;
    table_place(keyspace, which, position, table->slots[--table->count]);
    keyspace->keys[id].positions[which] = NEVER;
    const uint64_t keys = cache_unscale(keyspace->cache, table->count);
    if (buckets_need_update(&table->buckets, keys))
        buckets_recount(&table->buckets, keys);
}

static inline bool keyspace_has_expired(const Keyspace *keyspace, const Slot *slot) {
    return slot->deadline <= keyspace->now;
}

static inline void keyspace_remove(Keyspace *keyspace, KeyId id, Outcome cause) {
    keyspace->bytes -= cache_unscale(keyspace->cache, keyspace->keys[id].footprint);
    table_remove(keyspace, ALL_KEYS, id);
    table_remove(keyspace, EXPIRING_KEYS, id);
    cache_note_absent(keyspace->cache, id, cause);
}

#endif
