/* A filter that grows a key at a time, and is kept in numbered rows.
 *
 * A Bloom filter cannot grow, and a chain of them costs a read for each. This keeps the leading
 * bits of each key's hash instead, in buckets that split in turn (linear hashing), so that any key
 * needs one row. Later keys keep more bits, which is what holds the rate down at every size.
 *
 * The N buckets have the ids N to 2N - 1. The next to split is N, into 2N and 2N + 1.
 *
 * Rows are read when they are first needed, and changes stay in memory until bloom_set_save().
 * A call that fails loses no key that was added before it. */
#ifndef LRUBLOOM_BLOOM_SET_SET_H
#define LRUBLOOM_BLOOM_SET_SET_H

#include "base/hash.h"
#include "bloom/set/format.h"

/* Where the rows are kept. */
typedef struct SetStorage {
    /* Gives a copy in the job's memory, or leaves `*row` alone if there is no such row. */
    bool (*read)(Job *job, void *context, uint64_t id, Bytes *row);
    bool (*write)(Job *job, void *context, uint64_t id, Bytes row);
    bool (*delete_range)(Job *job, void *context, uint64_t first_id, uint64_t last_id);
} SetStorage;

/* Start with the first three members, and zeros. End with bloom_set_forget(). */
typedef struct BloomSet {
    const SetStorage *storage;
    void *context;
    const char *name; /* for errors */

    SetHeader header;
    int width;                /* of a fingerprint; 0 until the header is read */
    uint64_t first_stored_id; /* from here up to header.buckets, rows await deletion */
    BucketCache cache;
} BloomSet;

typedef struct BloomSetStats {
    uint64_t keys;
    uint64_t bytes;
    double fpr; /* the exact share of all hashes that the set matches */
    double target_fpr;
} BloomSetStats;

/* A set knows a key by this alone. */
static inline uint64_t bloom_set_hash(Bytes key) {
    return hash_xxh3(key);
}

/* Writes the rows of an empty set. The target must satisfy set_target_is_valid(). */
bool bloom_set_create(Job *job, BloomSet *set, double target);

/* Never writes. */
bool bloom_set_contains(Job *job, BloomSet *set, uint64_t hash, bool *is_found);

/* A hash that is matched already changes nothing. Saves the set if it has outgrown its memory. */
bool bloom_set_add(Job *job, BloomSet *set, uint64_t hash, bool *is_new);

/* Never writes, but counts what has yet to be saved. */
bool bloom_set_stats(Job *job, BloomSet *set, BloomSetStats *stats);

static inline bool bloom_set_is_dirty(const BloomSet *set) {
    return set->cache.dirty_count > 0;
}

/* After a failure the rows are half written: save again, or undo the writes and forget. */
bool bloom_set_save(Job *job, BloomSet *set);

/* Reads all the stored rows of a set, and fails unless each is sound and they agree. */
bool bloom_set_verify(Job *job, const SetStorage *storage, void *context, const char *name);

/* Frees all that is in memory, saved or not. Call it whenever something else changes the rows. */
void bloom_set_forget(BloomSet *set);

#endif
