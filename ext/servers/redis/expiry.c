#include "servers/redis/expiry.h"

enum {
    KEYS_IN_ROUND = 20,
    BUCKETS_PER_KEY = 20,     /* a round looks no further for its keys */
    EXPIRED_PERCENT_MAX = 10, /* a round that finds more is followed by another */
    PREFETCHED = 24,          /* the model's own: how many buckets ahead */
};

/* Checks whole buckets from the cursor on, and returns the percentage of keys that had expired. */
static uint64_t run_round(Expiry *expiry, Keyspace *keyspace) {
    const Table *table = &keyspace->tables[EXPIRING_KEYS];
    const uint64_t wanted = min_u64(KEYS_IN_ROUND, table->keys);
    uint64_t checked = 0, expired = 0;
    for (uint64_t left = wanted * BUCKETS_PER_KEY; left > 0 && checked < wanted; left--) {
        if (expiry->cursor >= table->bucket_count)
            expiry->cursor = 0;
        if ((uint64_t)expiry->cursor + PREFETCHED < table->bucket_count)
            table_prefetch_keys(table, &table->buckets[expiry->cursor + PREFETCHED], PLACES);
        Walk walk = {table->buckets[expiry->cursor++]};
        for (int keys = walk.bucket.keys; keys > 0; keys--, checked++) {
            Entry *entry = &keyspace->entries[walk_next(&walk, table)];
            if (keyspace_has_expired(keyspace, entry)) {
                keyspace_remove(keyspace, entry, OUTCOME_EXPIRED);
                expired++;
            }
        }
    }
    return 100 * expired / max_u64(checked, 1);
}

void expiry_tick(Expiry *expiry, Keyspace *keyspace) {
    expiry->due += keyspace->cache->scale;
    if (expiry->due < 1)
        return;
    expiry->due--;
    while (run_round(expiry, keyspace) > EXPIRED_PERCENT_MAX)
        continue;
}
