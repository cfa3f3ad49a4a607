#include "servers/redis/draw.h"

enum {
    STEPS_PER_KEY = 10,  /* Redis gives up after this many buckets for each key that it wants */
    LEAST_GAP = 5,       /* empty buckets in a row, before it goes elsewhere */
    KEYS_FOR_RANDOM = 7, /* Valkey picks a random key from a sample of this many */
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

static Bucket *draw_bucket(Draw *draw, Keyspace *keyspace, const Table *table) {
    uint32_t *hashes = draw->next_hashes;
    Bucket *drawn = table_bucket(table, hashes[0]);
    hashes[0] = hashes[1];
    hashes[1] = keyspace_draw(keyspace);

    Bucket *next = table_bucket(table, hashes[0]), *later = table_bucket(table, hashes[1]);
    if (table->build->layout == LAYOUT_VALKEY)
        prefetch(table, next, later, 2, PLACES);
    else
        prefetch(table, next, later, 10, 3);
    return drawn;
}

/* Adds a bucket's keys to the `count` so far. Past `wanted`, each may replace an earlier one. */
static inline void take_bucket(Draw *draw, Keyspace *keyspace, const Table *table,
                               const Bucket *bucket, uint32_t wanted) {
    Walk walk = {*bucket};
    for (int left = bucket->keys; left > 0; left--) {
        const uint32_t seen = draw->count++;
        const uint32_t place = seen < wanted ? seen : keyspace_draw_below(keyspace, seen + 1);
        draw->entries[min_u64(place, wanted)] = walk_next(&walk, table);
    }
}

/* Redis leaves a run of empty buckets for another place, and in the end gives up. */
static void take_as_redis(Draw *draw, Keyspace *keyspace, const Table *table, uint32_t wanted) {
    const uint64_t longest_gap = max_u64(LEAST_GAP, wanted + 1);
    Bucket *bucket = draw_bucket(draw, keyspace, table);
    for (uint32_t step = 0, gap = 0; step < wanted * STEPS_PER_KEY && draw->count < wanted;
         step++) {
        take_bucket(draw, keyspace, table, bucket, wanted);
        gap = bucket->keys == 0 ? gap + 1 : 0;
        if (gap == longest_gap) {
            bucket = draw_bucket(draw, keyspace, table);
            gap = 0;
        }
        bucket = table_after(table, bucket);
    }
}

static void take_as_valkey(Draw *draw, Keyspace *keyspace, const Table *table, uint32_t wanted) {
    for (Bucket *bucket = draw_bucket(draw, keyspace, table); draw->count < wanted;
         bucket = table_after(table, bucket))
        take_bucket(draw, keyspace, table, bucket, wanted);
}

void draw_keys(Draw *draw, Keyspace *keyspace, const Table *table, uint32_t wanted) {
    wanted = (uint32_t)min_u64(wanted, table->keys);
    draw->count = 0;
    if (table->build->layout == LAYOUT_VALKEY)
        take_as_valkey(draw, keyspace, table, wanted);
    else
        take_as_redis(draw, keyspace, table, wanted);
    draw->count = (uint32_t)min_u64(draw->count, wanted);
}

EntryId draw_one_key(Draw *draw, Keyspace *keyspace, const Table *table) {
    if (table->build->layout == LAYOUT_VALKEY) {
        draw_keys(draw, keyspace, table, KEYS_FOR_RANDOM);
        return draw->entries[keyspace_draw_below(keyspace, draw->count)];
    }
    for (draw->count = 0; draw->count == 0;)
        take_bucket(draw, keyspace, table, draw_bucket(draw, keyspace, table), 1);
    return draw->entries[0];
}
