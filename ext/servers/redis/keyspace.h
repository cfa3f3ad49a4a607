/* The keys that a server holds, in its two hash tables, and the memory that it uses. Memory is
 * always the real server's: a sample's key counts as all those that it stands for. */
#ifndef LRUBLOOM_SERVERS_REDIS_KEYSPACE_H
#define LRUBLOOM_SERVERS_REDIS_KEYSPACE_H

#include "cache/containers/timers.h"
#include "servers/redis/table.h"

typedef struct Key {
    EntryId entry; /* NO_ENTRY unless it is held */
    uint32_t length;
} Key;

typedef struct Keyspace {
    Cache *cache;
    Key *keys; /* by id */
    Entry *entries;
    EntryId last_entry; /* the highest ever used */
    EntryId free_entry; /* heads a list through next[ALL_KEYS] */
    Table tables[TABLE_COUNT];
    Timers *timers; /* by EntryId, for a trace with long pauses; otherwise NULL */
    uint64_t maxmemory;
    uint64_t bytes; /* all of used_memory but the tables */
    double now;
    uint64_t random;
} Keyspace;

static inline uint32_t keyspace_draw(Keyspace *keyspace) {
    return (uint32_t)(random_next(&keyspace->random) >> 32);
}

static inline uint32_t keyspace_draw_below(Keyspace *keyspace, uint32_t limit) {
    return (uint32_t)((uint64_t)keyspace_draw(keyspace) * limit >> 32);
}

static inline uint64_t keyspace_used(const Keyspace *keyspace) {
    return keyspace->bytes + keyspace->tables[ALL_KEYS].bytes +
           keyspace->tables[EXPIRING_KEYS].bytes;
}

/* What is left below maxmemory. */
static inline uint64_t keyspace_room(const Keyspace *keyspace) {
    return keyspace->maxmemory - min_u64(keyspace->maxmemory, keyspace_used(keyspace));
}

/* NULL if the key is not held. */
static inline Entry *keyspace_find(const Keyspace *keyspace, KeyId id) {
    const EntryId entry = keyspace->keys[id].entry;
    return entry == NO_ENTRY ? NULL : &keyspace->entries[entry];
}

static inline bool keyspace_has_expired(const Keyspace *keyspace, const Entry *entry) {
    return entry->deadline <= keyspace->now;
}

/* Adds a key that has no TTL yet. */
static inline Entry *keyspace_add(Keyspace *keyspace, KeyId id, uint32_t use, uint32_t footprint) {
    const EntryId entry =
        keyspace->free_entry != NO_ENTRY ? keyspace->free_entry : ++keyspace->last_entry;
    keyspace->free_entry = keyspace->entries[entry].next[ALL_KEYS];
    keyspace->entries[entry] = (Entry){id, use, NO_TTL, footprint};
    keyspace->keys[id].entry = entry;
    keyspace->bytes += cache_unscale(keyspace->cache, footprint);
    table_insert(&keyspace->tables[ALL_KEYS], entry, keyspace_room(keyspace));
    return &keyspace->entries[entry];
}

static inline void keyspace_set_ttl(Keyspace *keyspace, Entry *entry, double ttl) {
    Table *table = &keyspace->tables[EXPIRING_KEYS];
    const EntryId id = (EntryId)(entry - keyspace->entries);
    if (entry->deadline == NO_TTL && ttl != NO_TTL)
        table_insert(table, id, keyspace_room(keyspace));
    else if (entry->deadline != NO_TTL && ttl == NO_TTL)
        table_remove(table, id);
    if (keyspace->timers && entry->deadline != NO_TTL)
        timers_cancel(keyspace->timers, id);
    if (keyspace->timers && ttl != NO_TTL)
        timers_set(keyspace->timers, id, keyspace->now, ttl);
    entry->deadline = keyspace->now + ttl;
}

/* Prefetches what removing a key would touch. */
ALWAYS_INLINE void keyspace_prefetch_removal(const Keyspace *keyspace, KeyId id) {
    fetch_early(&keyspace->keys[id]);
    fetch_early(&keyspace->cache->keys[id]);
    fetch_early(table_bucket_of(&keyspace->tables[ALL_KEYS], id));
    fetch_early(table_bucket_of(&keyspace->tables[EXPIRING_KEYS], id));
}

static inline void keyspace_remove(Keyspace *keyspace, Entry *entry, Outcome cause) {
    const EntryId freed = (EntryId)(entry - keyspace->entries);
    keyspace_set_ttl(keyspace, entry, NO_TTL);
    table_remove(&keyspace->tables[ALL_KEYS], freed);
    entry->next[ALL_KEYS] = keyspace->free_entry;
    keyspace->free_entry = freed;
    keyspace->keys[entry->id].entry = NO_ENTRY;
    keyspace->bytes -= cache_unscale(keyspace->cache, entry->footprint);
    cache_note_absent(keyspace->cache, entry->id, cause);
    entry->id = NO_KEY;
}

#endif
