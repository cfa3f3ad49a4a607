#include "cache/servers/redis/table.h"

#include "base/memory.h"

/* All from the servers' source. */
typedef struct Shape {
    uint64_t bucket_bytes;
    uint64_t link_bytes;      /* Redis 7 has one for every key, which footprint.h counts */
    uint64_t keys_per_bucket; /* with more than this, a table grows if there is room */
    double forced_load;       /* with more keys to a bucket than this, it grows in any case */
    double resized_load;      /* the most keys to a bucket just after resizing */

    /* A miss and its SET make three look-ups, and each moves the keys of a bucket that has any. */
    uint64_t moved_by_insertion;
} Shape;

static const Shape shapes[] = {
    [LAYOUT_REDIS_7] = {8, 0, 1, 1.618, 1, 5},
    [LAYOUT_REDIS_8] = {8, 16, 1, 1.618, 1, 5},
    [LAYOUT_VALKEY] = {64, 64, 7, 35, 6.4, 21},
};

enum {
    KEYS_BESIDE_LINK = 6,  /* in Valkey, of a bucket or link whose seventh place has a link */
    SMALLEST_TABLE = 4,    /* keys */
    MOVED_BY_TICK = 10000, /* keys: the timer moves them for a millisecond, at about 100 ns each */
    BARE_BUCKETS = 256,    /* for each key; the model's own bound */
};

static const Shape *shape_of(const Table *table) {
    return &shapes[table->build->layout];
}

static uint64_t server_keys(const Table *table) {
    return cache_unscale(table->cache, table->keys);
}

static uint64_t size_for(const Table *table, uint64_t keys) {
    const double needed = (double)max_u64(keys, SMALLEST_TABLE) / shape_of(table)->resized_load;
    return power_of_two_from((uint64_t)ceil(needed));
}

static uint32_t buckets_for(const Table *table, uint64_t size) {
    return (uint32_t)min_u64(max_u64(cache_scale(table->cache, size), 1), UINT32_MAX);
}

bool table_start(Job *job, Table *table, uint64_t most_keys) {
    const uint64_t largest = size_for(table, cache_unscale(table->cache, most_keys));
    table->buckets = memory_allocate(job, buckets_for(table, largest), sizeof(Bucket));
    table->link_bytes = cache_unscale(table->cache, shape_of(table)->link_bytes);
    return table->buckets != NULL;
}

/* Redis puts a key straight into an empty bucket, and gives any other a link for good. */
static bool needs_link(const Table *table, const Bucket *bucket) {
    if (table->build->layout == LAYOUT_VALKEY)
        return bucket->keys > bucket->links * KEYS_BESIDE_LINK + KEYS_BESIDE_LINK;
    return bucket->keys > 0;
}

/* Whether a link goes with the key that has `ahead` keys before it. Valkey frees a last link that
 * is down to one key, but looks only when it takes from that link to fill a hole. */
static bool frees_link(const Table *table, const Bucket *bucket, int ahead) {
    if (table->build->layout == LAYOUT_VALKEY) {
        const int before_last_link = bucket->links * KEYS_BESIDE_LINK;
        return ahead < before_last_link && bucket->keys <= before_last_link + 2;
    }
    return ahead + 1 < bucket->keys || bucket->links == bucket->keys;
}

/* Redis puts a key before the others, and Valkey in the first free place. */
static inline void add_to_bucket(Table *table, EntryId entry) {
    Entry *entries = table->entries;
    Bucket *bucket = table_bucket_of(table, entries[entry].id);
    EntryId *at = &bucket->first;
    if (table->build->layout == LAYOUT_VALKEY) {
        uint16_t place = 0;
        for (; *at != NO_ENTRY && entries[*at].places[table->id] == place; place++)
            at = &entries[*at].next[table->id];
        entries[entry].places[table->id] = place;
    }
    entries[entry].next[table->id] = *at;
    *at = entry;

    const bool is_linked = needs_link(table, bucket);
    bucket->keys++;
    bucket->links = (uint16_t)(bucket->links + is_linked);
    table->bytes += is_linked * table->link_bytes;
}

/* Empties the buckets, and returns their entries, in order, as one list. */
static EntryId take_entries(Table *table) {
    EntryId list = NO_ENTRY, *end = &list;
    for (Bucket *bucket = table->buckets; bucket < table->buckets + table->bucket_count; bucket++) {
        for (*end = bucket->first; *end != NO_ENTRY;)
            end = &table->entries[*end].next[table->id];
        *bucket = (Bucket){0};
    }
    return list;
}

static void resize(Table *table, uint64_t room) {
    const uint64_t bucket_bytes = shape_of(table)->bucket_bytes;
    const uint64_t size = size_for(table, server_keys(table));
    if (size == table->size || size * bucket_bytes > room)
        return;
    const EntryId list = take_entries(table);
    table->old_size = table->size;
    table->size = size;
    table->bucket_count = buckets_for(table, size);
    table->unmoved_keys = server_keys(table);
    table->bytes = (table->old_size + size) * bucket_bytes;
    for (EntryId entry = list, next; entry != NO_ENTRY; entry = next) {
        next = table->entries[entry].next[table->id];
        add_to_bucket(table, entry);
    }
}

static void move_keys(Table *table, uint64_t keys) {
    table->unmoved_keys -= min_u64(table->unmoved_keys, keys);
    if (table->unmoved_keys == 0) {
        table->bytes -= table->old_size * shape_of(table)->bucket_bytes;
        table->old_size = 0;
    }
}

void table_insert(Table *table, EntryId entry, uint64_t room) {
    const Shape *shape = shape_of(table);
    table->keys++;
    const uint64_t keys = server_keys(table);
    if (table->old_size > 0)
        move_keys(table, cache_unscale(table->cache, shape->moved_by_insertion));
    else if (keys > table->size * shape->keys_per_bucket)
        resize(table, (double)keys > (double)table->size * shape->forced_load ? UINT64_MAX : room);
    add_to_bucket(table, entry);
}

void table_remove(Table *table, EntryId entry) {
    Bucket *bucket = table_bucket_of(table, table->entries[entry].id);
    EntryId *at = &bucket->first;
    int ahead = 0;
    for (; *at != entry; ahead++)
        at = &table->entries[*at].next[table->id];
    *at = table->entries[entry].next[table->id];

    const bool is_freed = frees_link(table, bucket, ahead);
    bucket->keys--;
    bucket->links = (uint16_t)(bucket->links - is_freed);
    table->bytes -= is_freed * table->link_bytes;
    table->keys--;
}

void table_tick(Table *table, uint64_t room, uint64_t ticks) {
    const double places = (double)(table->size * shape_of(table)->keys_per_bucket);
    if (table->old_size == 0 && (double)server_keys(table) < places * table->build->least_fill)
        resize(table, table->build->shrinks_when_full ? UINT64_MAX : room);
    move_keys(table, ticks * MOVED_BY_TICK);
}

void table_shrink_if_bare(Table *table) {
    if (table->keys < table->bucket_count / BARE_BUCKETS)
        resize(table, UINT64_MAX);
}
