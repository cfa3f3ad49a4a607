#include "servers/redis/table.h"

#include "base/memory.h"

/* All from the servers' source. */
typedef struct Shape {
    uint64_t bucket_bytes;
    uint64_t link_bytes;      /* Redis 7 has one for every key, which footprint.c counts */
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

static bool is_valkey(const Table *table) {
    return table->build->layout == LAYOUT_VALKEY;
}

bool table_start(Table *table) {
    table->bucket_count = 1;
    table->buckets = table->allocation = memory_allocate(table->job, 1, sizeof(Bucket));
    table->link_bytes = cache_unscale(table->cache, shape_of(table)->link_bytes);
    return table->buckets != NULL;
}

/* The first place that has `entry`, or PLACES. */
static inline int find_place(const Bucket *bucket, EntryId entry) {
    unsigned matches = 1u << PLACES;
    for (int place = 0; place < PLACES; place++)
        matches |= (unsigned)(bucket->places[place] == entry) << place;
    return __builtin_ctz(matches);
}

/* Redis puts a key straight into an empty bucket, and gives any other a link for good. */
static bool needs_link(const Table *table, const Bucket *bucket) {
    return bucket->keys > (is_valkey(table) ? (bucket->links + 1) * PLACES : 0);
}

/* Whether a link goes with the key that has `ahead` keys before it. Valkey frees a last link that
 * is down to one key, but looks only when it takes from that link to fill a hole. */
static bool frees_link(const Table *table, const Bucket *bucket, int ahead) {
    if (is_valkey(table))
        return (ahead < bucket->links * PLACES) & (bucket->keys <= bucket->links * PLACES + 2);
    return (ahead + 1 < bucket->keys) | (bucket->links == bucket->keys);
}

static inline void add_to_bucket(Table *table, EntryId entry) {
    Bucket *bucket = table_bucket_of(table, table->entries[entry].id);
    if (bucket->keys >= PLACES) {
        const EntryId spilled = is_valkey(table) ? entry : bucket->places[PLACES - 1];
        table->entries[spilled].next[table->id] = bucket->overflow;
        bucket->overflow = spilled;
    }
    if (!is_valkey(table)) {
        for (int place = PLACES - 1; place > 0; place--)
            bucket->places[place] = bucket->places[place - 1];
        bucket->places[0] = entry;
    } else if (bucket->keys < PLACES) {
        bucket->places[find_place(bucket, NO_ENTRY)] = entry;
    }
    const bool is_linked = needs_link(table, bucket);
    bucket->keys++;
    bucket->links = (uint16_t)(bucket->links + is_linked);
    table->bytes += is_linked * table->link_bytes;
}

static void resize(Table *table, uint64_t room) {
    const Shape *shape = shape_of(table);
    const double needed = (double)max_u64(server_keys(table), SMALLEST_TABLE) / shape->resized_load;
    const uint64_t size = power_of_two_from((uint64_t)ceil(needed));
    if (size == table->size || size * shape->bucket_bytes > room)
        return;
    const uint64_t count = min_u64(max_u64(cache_scale(table->cache, size), 1), UINT32_MAX);
    void *allocation = memory_allocate(table->job, count + 1, sizeof(Bucket));
    if (!allocation)
        return;

    const Table old = *table;
    table->allocation = allocation;
    table->buckets = align_array(allocation);
    table->bucket_count = (uint32_t)count;
    table->size = size;
    table->old_size = old.size;
    table->unmoved_keys = server_keys(table);
    table->bytes = (old.size + size) * shape->bucket_bytes;
    for (uint32_t i = 0; i < old.bucket_count; i++) {
        Walk walk = {old.buckets[i]};
        for (int left = walk.bucket.keys; left > 0; left--)
            add_to_bucket(table, walk_next(&walk, table));
    }
    memory_free(table->job, old.allocation);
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

/* Returns how many keys were before it. */
static inline int take_from_bucket(Table *table, Bucket *bucket, EntryId entry) {
    int ahead = find_place(bucket, entry);
    EntryId *link = &bucket->overflow;
    if (ahead == PLACES) {
        for (; *link != entry; ahead++)
            link = &table->entries[*link].next[table->id];
    } else {
        int hole = ahead;
        for (; !is_valkey(table) && hole < PLACES - 1; hole++)
            bucket->places[hole] = bucket->places[hole + 1];
        bucket->places[hole] = bucket->overflow;
    }
    *link = table->entries[*link].next[table->id]; /* that of NO_ENTRY is NO_ENTRY */
    return ahead;
}

void table_remove(Table *table, EntryId entry) {
    Bucket *bucket = table_bucket_of(table, table->entries[entry].id);
    const int ahead = take_from_bucket(table, bucket, entry);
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
