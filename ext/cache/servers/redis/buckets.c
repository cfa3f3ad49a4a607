#include "cache/servers/redis/buckets.h"

/* All from the servers' source. */
typedef struct Shape {
    uint64_t bucket_bytes;
    uint64_t keys_per_bucket; /* with more than this, a table grows if there is room */
    double forced_load;       /* with more keys to a bucket than this, it grows in any case */
    double resized_load;      /* the most keys to a bucket just after resizing */

    /* Keys that overflow a bucket go to a chain of links. Redis 7's are counted with its keys. */
    uint64_t link_bytes, keys_per_link;
} Shape;

static const Shape shapes[] = {
    [LAYOUT_REDIS_7] = {8, 1, 1.618, 1, 0, 1},
    [LAYOUT_REDIS_8] = {8, 1, 1.618, 1, 16, 1},
    [LAYOUT_VALKEY] = {64, 7, 35, 6.4, 64, 6},
};

enum {
    /* A miss and its SET look the key up three times, and each moves a bucket that has keys. */
    MOVED_BY_INSERTION = 4,
    /* The timer moves keys for a millisecond, at about 100 ns each. */
    KEYS_MOVED_BY_TICK = 10000,
    /* The chains are worked out again when the keys have changed by this share of a full table. */
    RECOUNT_DIVISOR = 256,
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

static void recount(Buckets *buckets, uint64_t keys) {
    const Shape *shape = shape_of(buckets);
    const double count = (double)buckets->count;
    const double links = count * expected_links(shape, (double)keys / count);
    buckets->bytes = (buckets->count + buckets->old_count) * shape->bucket_bytes +
                     (uint64_t)links * shape->link_bytes;

    const uint64_t full = buckets->count * shape->keys_per_bucket;
    const uint64_t margin = full / RECOUNT_DIVISOR;
    buckets->low = keys - min_u64(keys, margin);
    buckets->high = keys + margin;
}

static void recount_if_outdated(Buckets *buckets, uint64_t keys) {
    if (keys < buckets->low || keys > buckets->high)
        recount(buckets, keys);
}

static uint64_t count_for(const Shape *shape, uint64_t keys) {
    return power_of_two_from((uint64_t)ceil((double)max_u64(keys, 4) / shape->resized_load));
}

static void resize(Buckets *buckets, uint64_t keys, uint64_t room) {
    const Shape *shape = shape_of(buckets);
    const uint64_t count = count_for(shape, keys);
    if (count == buckets->count || count * shape->bucket_bytes > room)
        return;
    buckets->old_count = buckets->unmoved = buckets->count;
    buckets->count = count;
    recount(buckets, keys);
}

static void move_keys(Buckets *buckets, uint64_t keys, uint64_t moved_buckets) {
    buckets->unmoved -= min_u64(buckets->unmoved, moved_buckets);
    if (buckets->unmoved == 0) {
        buckets->old_count = 0;
        recount(buckets, keys);
    }
}

void buckets_after_insertion(Buckets *buckets, uint64_t keys, uint64_t room) {
    const Shape *shape = shape_of(buckets);
    if (buckets->old_count > 0)
        move_keys(buckets, keys, MOVED_BY_INSERTION);
    else if ((double)keys > (double)buckets->count * shape->forced_load)
        resize(buckets, keys, UINT64_MAX);
    else if (keys > buckets->count * shape->keys_per_bucket)
        resize(buckets, keys, room);
    recount_if_outdated(buckets, keys);
}

void buckets_after_removal(Buckets *buckets, uint64_t keys) {
    recount_if_outdated(buckets, keys);
}

void buckets_tick(Buckets *buckets, uint64_t keys, uint64_t room, uint64_t ticks) {
    const Shape *shape = shape_of(buckets);
    const double fill = (double)keys / (double)max_u64(buckets->count * shape->keys_per_bucket, 1);
    if (buckets->old_count == 0 && buckets->count > 0 && fill < buckets->build->least_fill)
        resize(buckets, keys, buckets->build->shrinks_when_full ? UINT64_MAX : room);
    if (buckets->old_count > 0)
        move_keys(buckets, keys, ticks * KEYS_MOVED_BY_TICK / shape->keys_per_bucket);
}
