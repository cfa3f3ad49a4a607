/* One of the server's two hash tables. Its buckets are modelled one by one, because they decide
 * how much memory it takes, and how likely each key is to be sampled.
 *
 * A table grows and shrinks with its count of keys. The server moves keys to the new array a few at
 * a time and holds both arrays meanwhile. Here they move at once, and only the memory lingers. */
#ifndef LRUBLOOM_CACHE_SERVERS_REDIS_TABLE_H
#define LRUBLOOM_CACHE_SERVERS_REDIS_TABLE_H

#include "base/hash.h"
#include "cache/servers/redis/settings.h"

typedef enum TableId { ALL_KEYS, EXPIRING_KEYS, TABLE_COUNT } TableId;

/* An index into the array of entries, whose first is unused. */
typedef uint32_t EntryId;
enum { NO_ENTRY = 0 };

/* A key that the server holds. */
typedef struct Entry {
    KeyId id;
    uint32_t use;                 /* see eviction.h */
    double deadline;              /* NO_TTL unless it is in EXPIRING_KEYS */
    uint32_t footprint;           /* see footprint.h */
    EntryId next[TABLE_COUNT];    /* in its bucket; of equal candidates, the first is evicted */
    uint16_t places[TABLE_COUNT]; /* in its bucket, in Valkey */
} Entry;

typedef struct Bucket {
    EntryId first;
    uint16_t keys;
    uint16_t links; /* allocations for the keys that overflow it */
} Bucket;

typedef struct Table {
    TableId id;
    const Cache *cache;
    const RedisBuild *build;
    Entry *entries; /* the two tables share them */
    Bucket *buckets;
    uint32_t keys, bucket_count; /* in a sample, its share of the server's */

    /* The server's own. */
    uint64_t size, old_size; /* in buckets, a power of two; the old is 0 unless keys are moving */
    uint64_t unmoved_keys;   /* about how many are still in the old array */
    uint64_t link_bytes;     /* that each of `links` stands for */
    uint64_t bytes;          /* of both arrays and the links */
} Table;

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

/* Allocates buckets for up to `most_keys`, in a table that has the members before `buckets`. */
bool table_start(Job *job, Table *table, uint64_t most_keys);

/* Here and below, `room` is the bytes left below maxmemory. */
void table_insert(Table *table, EntryId entry, uint64_t room);

void table_remove(Table *table, EntryId entry);

/* What the server does for a table in `ticks` runs of its timer. */
void table_tick(Table *table, uint64_t room, uint64_t ticks);

/* Shrinks a table that is so nearly empty that sampling it would take long. The server would do
 * that within a tick, but a trace can have any number of rows in one. */
void table_shrink_if_bare(Table *table);

#endif
