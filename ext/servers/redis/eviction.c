/* The server samples keys from neighbouring buckets, starting at a random one. A key in a crowded
 * part of the table is therefore picked less often than others, and stays longer. */
#include "servers/redis/eviction.h"

enum {
    STEPS_PER_KEY = 10,  /* Redis gives up after this many buckets for each key that it wants */
    LEAST_GAP = 5,       /* empty buckets in a row, before it goes elsewhere */
    KEYS_FOR_RANDOM = 7, /* Valkey picks a random key from a sample of this many */

    PREFETCHED_KEYS_MIN = 1 << 13, /* a smaller table stays in the processor's cache */
};

/* Prefetches what a sample of 5 is likely to read: the first `places` keys of `buckets` buckets
 * from `next` on, and as many buckets from `later` on. */
ALWAYS_INLINE void prefetch(const Table *table, Bucket *next, Bucket *later, int buckets,
                            int places) {
    for (int i = 0; i < buckets; i++) {
        table_prefetch_keys(table, next, places);
        fetch_early(later);
        next = table_after(table, next);
        later = table_after(table, later);
    }
}

static Bucket *pick_bucket(Sampler *sampler, Keyspace *keyspace, const Table *table) {
    uint32_t *hashes = sampler->next_hashes;
    Bucket *drawn = table_bucket(table, hashes[0]);
    hashes[0] = hashes[1];
    hashes[1] = keyspace_draw(keyspace);
    if (table->keys < PREFETCHED_KEYS_MIN)
        return drawn;
    Bucket *next = table_bucket(table, hashes[0]), *later = table_bucket(table, hashes[1]);
    if (table->build->layout == LAYOUT_VALKEY)
        prefetch(table, next, later, 2, PLACES);
    else
        prefetch(table, next, later, 10, 3);
    return drawn;
}

/* Adds a bucket's keys to the `count` so far. Past `wanted`, each may replace an earlier one. */
static inline void take_bucket(Sampler *sampler, Keyspace *keyspace, const Table *table,
                               const Bucket *bucket, uint32_t wanted) {
    Walk walk = {*bucket};
    for (int left = bucket->keys; left > 0; left--) {
        const uint32_t seen = sampler->count++;
        const uint32_t place = seen < wanted ? seen : keyspace_draw_below(keyspace, seen + 1);
        sampler->entries[min_u64(place, wanted)] = walk_next(&walk, table);
    }
}

/* Redis leaves a run of empty buckets for another place, and in the end gives up. Its buckets have
 * no holes, so one whose keys are all wanted is copied without a branch on how many they are. */
static void take_as_redis(Sampler *sampler, Keyspace *keyspace, const Table *table,
                          uint32_t wanted) {
    const uint64_t longest_gap = max_u64(LEAST_GAP, wanted + 1);
    Bucket *bucket = pick_bucket(sampler, keyspace, table);
    uint32_t count = 0;
    for (uint32_t step = 0, gap = 0; step < wanted * STEPS_PER_KEY && count < wanted; step++) {
        const uint32_t keys = bucket->keys;
        sampler->count = count;
        if (keys <= min_u64(wanted - count, PLACES))
            memcpy(sampler->entries + count, bucket->places, sizeof bucket->places);
        else
            take_bucket(sampler, keyspace, table, bucket, wanted);
        count += keys;
        gap = (gap + 1) * (keys == 0);
        if (gap == longest_gap) {
            bucket = pick_bucket(sampler, keyspace, table);
            gap = 0;
        }
        bucket = table_after(table, bucket);
    }
    sampler->count = count;
}

static void take_as_valkey(Sampler *sampler, Keyspace *keyspace, const Table *table,
                           uint32_t wanted) {
    for (Bucket *bucket = pick_bucket(sampler, keyspace, table); sampler->count < wanted;
         bucket = table_after(table, bucket))
        take_bucket(sampler, keyspace, table, bucket, wanted);
}

/* Samples up to `wanted` keys from a table that has one. Redis may find none. */
static void sample_keys(Sampler *sampler, Keyspace *keyspace, const Table *table, uint32_t wanted) {
    wanted = (uint32_t)min_u64(wanted, table->keys);
    sampler->count = 0;
    if (table->build->layout == LAYOUT_VALKEY)
        take_as_valkey(sampler, keyspace, table, wanted);
    else
        take_as_redis(sampler, keyspace, table, wanted);
    sampler->count = (uint32_t)min_u64(sampler->count, wanted);
}

/* Picks one key, as the random policies do. */
static EntryId pick_random_key(Sampler *sampler, Keyspace *keyspace, const Table *table) {
    if (table->build->layout == LAYOUT_VALKEY) {
        sample_keys(sampler, keyspace, table, KEYS_FOR_RANDOM);
        return sampler->entries[keyspace_draw_below(keyspace, sampler->count)];
    }
    for (sampler->count = 0; sampler->count == 0;)
        take_bucket(sampler, keyspace, table, pick_bucket(sampler, keyspace, table), 1);
    return sampler->entries[0];
}

static double score_of(const Eviction *eviction, const Entry *entry) {
    if (eviction->settings.ranking == RANK_TTL)
        return -entry->deadline;
    if (eviction->settings.ranking == RANK_LFU)
        return LFU_COUNT_MAX - lfu_count(eviction, entry->use);
    return (eviction->lru_clock - entry->use) & LRU_CLOCK_MASK;
}

/* A full pool drops its lowest. Among equals, the candidate that came first is taken first, and a
 * key sampled twice is there twice. */
static void offer(Eviction *eviction, const Keyspace *keyspace, PoolEntry offered) {
    PoolEntry *const end = eviction->pool + POOL_SIZE;
    if (eviction->pool_count < POOL_SIZE)
        eviction->pool_count++;
    else if (offered.score <= eviction->pool[0].score)
        return;
    PoolEntry *at = end - eviction->pool_count;
    for (; at + 1 < end && at[1].score < offered.score; at++)
        at[0] = at[1];
    *at = offered;
    keyspace_prefetch_removal(keyspace, offered.id);
}

/* The room is made at the low end, since most new candidates belong near there. */
static PoolEntry take_best(Eviction *eviction) {
    const PoolEntry best = eviction->pool[POOL_SIZE - 1];
    memmove(eviction->pool + 1, eviction->pool, (POOL_SIZE - 1) * sizeof best);
    eviction->pool_count--;
    return best;
}

/* The table must have a key. */
static Entry *choose_victim(Eviction *eviction, Keyspace *keyspace, const Table *table) {
    Sampler *sampler = &eviction->sampler;
    if (eviction->settings.ranking == RANK_RANDOM)
        return &keyspace->entries[pick_random_key(sampler, keyspace, table)];
    for (;;) {
        sample_keys(sampler, keyspace, table, eviction->settings.samples);
        for (uint32_t i = 0; i < sampler->count; i++) {
            const Entry *entry = &keyspace->entries[sampler->entries[i]];
            offer(eviction, keyspace,
                  (PoolEntry){score_of(eviction, entry), entry->id, sampler->entries[i]});
        }
        while (eviction->pool_count > 0) {
            const PoolEntry candidate = take_best(eviction);
            Entry *best = &keyspace->entries[candidate.entry];
            if (best->id != candidate.id)
                best = keyspace_find(keyspace, candidate.id);
            if (best && (table->id == ALL_KEYS || best->deadline != NO_TTL))
                return best;
        }
    }
}

bool evict_key(Eviction *eviction, Keyspace *keyspace) {
    Table *table = &keyspace->tables[eviction->settings.is_volatile ? EXPIRING_KEYS : ALL_KEYS];
    if (eviction->settings.ranking == RANK_NONE || table->keys == 0)
        return false;
    table_shrink_if_bare(table);
    Entry *victim = choose_victim(eviction, keyspace, table);
    keyspace_remove(keyspace, victim,
                    keyspace_has_expired(keyspace, victim) ? OUTCOME_EXPIRED : OUTCOME_EVICTED);
    return true;
}
