#include "cache/servers/redis/buckets.h"

/* All from the servers' source. */
typedef struct Shape {
    uint64_t bucket_bytes;
    uint64_t keys_per_bucket; /* with more than this, a table grows if there is room */
    double forced_load;       /* with more keys to a bucket than this, it grows in any case */
    double resized_load;      /* the most keys to a bucket just after resizing */

    /* Keys that overflow a bucket go to a chain of links. Redis 7's are counted with its keys. */
    uint64_t link_bytes, keys_per_link;

    /* A miss and its SET make three look-ups, and each moves the keys of a bucket that has any. */
    uint64_t moved_by_insertion;
} Shape;

static const Shape shapes[] = {
    [LAYOUT_REDIS_7] = {8, 1, 1.618, 1, 0, 1, 5},
    [LAYOUT_REDIS_8] = {8, 1, 1.618, 1, 16, 1, 5},
    [LAYOUT_VALKEY] = {64, 7, 35, 6.4, 64, 6, 21},
};

enum {
    SMALLEST_TABLE = 4,    /* keys */
    MOVED_BY_TICK = 10000, /* keys: the timer moves them for a millisecond, at about 100 ns each */
    MARGIN_DIVISOR = 512,  /* the model's own: its margin is this share of a full table */
};

static const Shape *shape_of(const Buckets *buckets) {
    return &shapes[buckets->build->layout];
}

/* The mean number of links on a bucket, whose keys have a Poisson distribution. */
static double expected_links(const Shape *shape, double load) {
    double links = 0, probability = exp(-load);
    for (uint64_t keys = 1; (double)keys < load || probability > 1e-9; keys++) {
        probability *= load / (double)keys;
        if (keys > shape->keys_per_bucket) {
            uint64_t needed = (keys - shape->keys_per_bucket - 1) / shape->keys_per_link + 1;
            links += probability * (double)needed;
        }
    }
    return links;
}

void buckets_recount(Buckets *buckets, uint64_t keys) {
    const Shape *shape = shape_of(buckets);
    const double count = (double)buckets->count;
    const double links = count * expected_links(shape, (double)keys / count);
    buckets->bytes = (buckets->count + buckets->old_count) * shape->bucket_bytes +
                     (uint64_t)links * shape->link_bytes;
    buckets->counted_keys = keys;
    buckets->margin = buckets->count * shape->keys_per_bucket / MARGIN_DIVISOR;
}

static void resize(Buckets *buckets, uint64_t keys, uint64_t room) {
    const Shape *shape = shape_of(buckets);
    const double needed = (double)max_u64(keys, SMALLEST_TABLE) / shape->resized_load;
    const uint64_t count = power_of_two_from((uint64_t)ceil(needed));
    if (count == buckets->count || count * shape->bucket_bytes > room)
        return;
    buckets->old_count = buckets->count;
    buckets->count = count;
    buckets->unmoved_keys = keys;
}

static void move_keys(Buckets *buckets, uint64_t keys) {
    buckets->unmoved_keys -= min_u64(buckets->unmoved_keys, keys);
    if (buckets->unmoved_keys == 0)
        buckets->old_count = 0;
}

void buckets_after_insertion(Buckets *buckets, uint64_t keys, uint64_t room) {
    const Shape *shape = shape_of(buckets);
    if (buckets->old_count > 0)
        move_keys(buckets, (keys - buckets->counted_keys) * shape->moved_by_insertion);
    else if ((double)keys > (double)buckets->count * shape->forced_load)
        resize(buckets, keys, UINT64_MAX);
    else if (keys > buckets->count * shape->keys_per_bucket)
        resize(buckets, keys, room);
    buckets_recount(buckets, keys);
}

void buckets_tick(Buckets *buckets, uint64_t keys, uint64_t room, uint64_t ticks) {
    const double slots = (double)(buckets->count * shape_of(buckets)->keys_per_bucket);
    if (buckets->old_count == 0 && (double)keys < slots * buckets->build->least_fill)
        resize(buckets, keys, buckets->build->shrinks_when_full ? UINT64_MAX : room);
    if (buckets->old_count > 0) {
        move_keys(buckets, ticks * MOVED_BY_TICK);
        buckets_recount(buckets, keys);
    }
}
