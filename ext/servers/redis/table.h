/* One of the server's two hash tables. Its buckets are modelled one by one, because they decide
 * how much memory it takes, and how likely each key is to be sampled.
 *
 * A table grows and shrinks with its count of keys. The server moves keys to the new array a few at
 * a time and holds both arrays meanwhile. Here they move at once, and only the memory lingers. */
#ifndef LRUBLOOM_SERVERS_REDIS_TABLE_H
#define LRUBLOOM_SERVERS_REDIS_TABLE_H

#include "base/hash.h"
#include "servers/redis/settings.h"

typedef enum TableId { ALL_KEYS, EXPIRING_KEYS, TABLE_COUNT } TableId;

/* An index into the array of entries, whose first is unused. */
typedef uint32_t EntryId;
enum { NO_ENTRY = 0 };

/* A key that the server holds. */
typedef struct Entry {
    KeyId id;                  /* NO_KEY once the entry is free */
    uint32_t use;              /* see eviction.h */
    double deadline;           /* NO_TTL unless it is in EXPIRING_KEYS */
    uint32_t footprint;        /* see footprint.c */
    EntryId next[TABLE_COUNT]; /* in its bucket's overflow */
} Entry;

/* A Valkey bucket holds this many keys and a link to an overflow bucket. A Redis bucket is a linked
 * list, but the model stores it in the same way, because an array can be prefetched. */
enum { PLACES = 6 };

/* The order is the server's, since the first of equal candidates is evicted. Redis puts the newest
 * key first, and Valkey fills the first hole. There is no hole while there is overflow. */
typedef struct Bucket {
    EntryId places[PLACES];
    EntryId overflow;
    uint16_t keys;
    uint16_t links; /* the server's allocations for keys that do not fit its own bucket */
} Bucket;

typedef struct Table {
    TableId id;
    Job *job;
    const Cache *cache;
    const RedisBuild *build;
    Entry *entries; /* the two tables share them */
    Bucket *buckets;
    void *allocation;            /* that holds them */
    uint32_t keys, bucket_count; /* in a sample, its share of the server's */

    /* Of the real server's table, whatever the sample. */
    uint64_t size, old_size; /* in buckets, a power of two; the old is 0 unless keys are moving */
    uint64_t unmoved_keys;   /* about how many are still in the old array */
    uint64_t link_bytes;     /* that each of `links` stands for */
    uint64_t bytes;          /* of both arrays and the links */
} Table;

/* Where an array of entries or buckets begins in an allocation with one to spare, so that none of
 * them lies across two cache lines. */
static inline void *align_array(void *allocation) {
    _Static_assert(sizeof(Entry) == 32 && sizeof(Bucket) == 32, "half a cache line");
    return (char *)allocation + -(uintptr_t)allocation % 32;
}

static inline Bucket *table_bucket(const Table *table, uint32_t hash) {
    return &table->buckets[(uint64_t)hash * table->bucket_count >> 32];
}

static inline Bucket *table_bucket_of(const Table *table, KeyId id) {
    return table_bucket(table, (uint32_t)hash_mix(id));
}

/* The next bucket, around the end. */
static inline Bucket *table_after(const Table *table, Bucket *bucket) {
    return bucket + 1 < table->buckets + table->bucket_count ? bucket + 1 : table->buckets;
}

/* Prefetches the first `places` keys of a bucket. */
ALWAYS_INLINE void table_prefetch_keys(const Table *table, const Bucket *bucket, int places) {
    for (int place = 0; place < places; place++)
        fetch_early(&table->entries[bucket->places[place]]);
}

/* Goes through a bucket's keys. Start with zeros but for `bucket`. */
typedef struct Walk {
    Bucket bucket; /* a copy, so that the key last given may be removed */
    int place;
} Walk;

/* The next key. It may be called `bucket.keys` times. */
static inline EntryId walk_next(Walk *walk, const Table *table) {
    while (walk->place < PLACES) {
        const EntryId entry = walk->bucket.places[walk->place++];
        if (entry != NO_ENTRY)
            return entry;
    }
    const EntryId entry = walk->bucket.overflow;
    walk->bucket.overflow = table->entries[entry].next[table->id];
    return entry;
}

/* The caller has set the members before `buckets`. If a later resize runs out of memory, the job
 * fails and the table stays usable. */
bool table_start(Table *table);

/* Here and below, `room` is the bytes left below maxmemory. */
void table_insert(Table *table, EntryId entry, uint64_t room);

void table_remove(Table *table, EntryId entry);

/* What the server does for a table in `ticks` runs of its timer. */
void table_tick(Table *table, uint64_t room, uint64_t ticks);

/* Shrinks a table that is so nearly empty that sampling it would take long. The server would do
 * that within a tick, but a trace can have any number of rows in one. */
void table_shrink_if_bare(Table *table);

#endif
