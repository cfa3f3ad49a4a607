/* A chained hash table whose entries also form a list, oldest to newest.
 *
 * An entry's item never changes, and an entry is freed by the last to let go of it. So a scan
 * costs nothing to begin: it walks the list itself, and only if the list is about to change under
 * it does it take hold of the entries it has yet to visit. */
#include "cache/live.h"

#include "base/hash.h"
#include "base/memory.h"

#include <inttypes.h>

typedef struct LiveEntry {
    struct LiveEntry *next_in_bucket;
    uint64_t hash;
    LiveItem item;
    struct LiveEntry *older, *newer;
    size_t references;
    uint8_t bytes[]; /* the key, then the value */
} LiveEntry;

struct LiveCache {
    LiveOptions options;
    uint64_t count;
    uint64_t footprint; /* of the resident entries, in bytes */
    LiveEntry *oldest, *newest;
    LiveEntry **buckets;
    size_t bucket_count; /* a power of two */
    LiveScan *followers;
};

enum { FIRST_BUCKET_COUNT = 16, ALLOCATOR_OVERHEAD = 48 };

static void *allocate_lasting(Job *job, uint64_t count, size_t item_size) {
    void *block = memory_allocate(job, count, item_size);
    if (block)
        memory_detach(job, block);
    return block;
}

static LiveEntry *entry_create(Job *job, const LiveItem *item, uint64_t hash) {
    LiveEntry *entry = allocate_lasting(job, 1, sizeof *entry + item->key.size + item->value.size);
    if (!entry)
        return NULL;
    *entry = (LiveEntry){.hash = hash, .item = *item, .references = 1};
    uint8_t *value = entry->bytes + item->key.size;
    entry->item.key.data = memcpy(entry->bytes, item->key.data, item->key.size);
    entry->item.value.data = memcpy(value, item->value.data, item->value.size);
    return entry;
}

static LiveEntry *entry_hold(LiveEntry *entry) {
    if (entry)
        entry->references++;
    return entry;
}

static void entry_release(LiveEntry *entry) {
    if (entry && --entry->references == 0)
        memory_free_detached(entry);
}

static uint64_t footprint_of(const LiveItem *item) {
    return sizeof(LiveEntry) + ALLOCATOR_OVERHEAD + item->key.size + item->value.size;
}

/* The hash table. */

static LiveEntry **bucket_of(const LiveCache *cache, uint64_t hash) {
    return &cache->buckets[hash & (cache->bucket_count - 1)];
}

static LiveEntry *find(const LiveCache *cache, Bytes key, uint64_t hash) {
    LiveEntry *entry = *bucket_of(cache, hash);
    while (entry && !(entry->hash == hash && bytes_equal(entry->item.key, key)))
        entry = entry->next_in_bucket;
    return entry;
}

static void bucket_add(LiveCache *cache, LiveEntry *entry) {
    LiveEntry **bucket = bucket_of(cache, entry->hash);
    entry->next_in_bucket = *bucket;
    *bucket = entry;
}

static void bucket_remove(LiveCache *cache, const LiveEntry *entry) {
    LiveEntry **link = bucket_of(cache, entry->hash);
    while (*link != entry)
        link = &(*link)->next_in_bucket;
    *link = entry->next_in_bucket;
}

/* Keeps the table at most half full: each step along a chain is a likely cache miss. */
static bool grow_buckets(Job *job, LiveCache *cache) {
    if (cache->count <= cache->bucket_count / 2)
        return true;
    LiveEntry **buckets = allocate_lasting(job, 2 * cache->bucket_count, sizeof(LiveEntry *));
    if (!buckets)
        return false;
    memory_free_detached(cache->buckets);
    cache->buckets = buckets;
    cache->bucket_count *= 2;
    for (LiveEntry *entry = cache->oldest; entry; entry = entry->newer)
        bucket_add(cache, entry);
    return true;
}

/* The list. */

/* With no `newer`, the entry becomes the newest. */
static void list_add(LiveCache *cache, LiveEntry *entry, LiveEntry *newer) {
    LiveEntry **from_newer = newer ? &newer->older : &cache->newest;
    entry->older = *from_newer;
    entry->newer = newer;
    *from_newer = entry;
    *(entry->older ? &entry->older->newer : &cache->oldest) = entry;
}

static void list_remove(LiveCache *cache, const LiveEntry *entry) {
    *(entry->older ? &entry->older->newer : &cache->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &cache->newest) = entry->older;
}

/* Scans. */

/* Comes before any change to the list. */
static bool save_scans(Job *job, LiveCache *cache) {
    while (cache->followers) {
        LiveScan *scan = cache->followers;
        scan->saved = allocate_lasting(job, cache->count, sizeof(LiveEntry *));
        if (!scan->saved)
            return false;
        for (LiveEntry *entry = cache->newest; entry != scan->current; entry = entry->older)
            scan->saved[scan->saved_count++] = entry_hold(entry);
        cache->followers = scan->next_follower;
        scan->following = NULL;
    }
    return true;
}

void live_scan_all(LiveScan *scan, LiveCache *cache) {
    live_scan_end(scan);
    if (!cache->oldest)
        return;
    scan->current = entry_hold(cache->oldest);
    scan->following = cache;
    scan->next_follower = cache->followers;
    cache->followers = scan;
}

void live_scan_key(LiveScan *scan, LiveCache *cache, Bytes key) {
    live_scan_end(scan);
    scan->current = entry_hold(find(cache, key, hash_xxh3(key)));
}

const LiveItem *live_scan_item(const LiveScan *scan) {
    return scan->current ? &scan->current->item : NULL;
}

void live_scan_next(LiveScan *scan) {
    LiveEntry *next = NULL;
    if (scan->following)
        next = entry_hold(scan->current->newer);
    else if (scan->saved_count > 0)
        next = scan->saved[--scan->saved_count];
    entry_release(scan->current);
    scan->current = next;
    if (!next)
        live_scan_end(scan);
}

static void stop_following(LiveScan *scan) {
    LiveScan **link = &scan->following->followers;
    while (*link != scan)
        link = &(*link)->next_follower;
    *link = scan->next_follower;
}

void live_scan_end(LiveScan *scan) {
    if (scan->following)
        stop_following(scan);
    entry_release(scan->current);
    while (scan->saved_count > 0)
        entry_release(scan->saved[--scan->saved_count]);
    if (scan->saved)
        memory_free_detached(scan->saved);
    *scan = (LiveScan){0};
}

/* The cache. */

LiveCache *live_create(Job *job, LiveOptions options) {
    LiveCache *cache = memory_allocate(job, 1, sizeof *cache);
    LiveEntry **buckets =
        cache ? allocate_lasting(job, FIRST_BUCKET_COUNT, sizeof(LiveEntry *)) : NULL;
    if (!buckets)
        return NULL;
    memory_detach(job, cache);
    *cache = (LiveCache){options, .buckets = buckets, .bucket_count = FIRST_BUCKET_COUNT};
    return cache;
}

void live_destroy(LiveCache *cache) {
    for (LiveEntry *entry = cache->oldest, *newer; entry; entry = newer) {
        newer = entry->newer;
        entry_release(entry);
    }
    memory_free_detached(cache->buckets);
    memory_free_detached(cache);
}

static void admit(LiveCache *cache, LiveEntry *entry, LiveEntry *newer) {
    bucket_add(cache, entry);
    list_add(cache, entry, newer);
    cache->count++;
    cache->footprint += footprint_of(&entry->item);
}

static void evict(LiveCache *cache, LiveEntry *entry) {
    bucket_remove(cache, entry);
    list_remove(cache, entry);
    cache->count--;
    cache->footprint -= footprint_of(&entry->item);
    entry_release(entry);
}

static bool check_budget(Job *job, const LiveCache *cache, const LiveItem *item,
                         const LiveEntry *leaving) {
    uint64_t added = footprint_of(item);
    uint64_t freed = leaving ? footprint_of(&leaving->item) : 0;
    uint64_t held = cache->footprint + cache->bucket_count * sizeof(LiveEntry *);
    return added <= freed || held + added - freed <= job->host->memory ||
           job_fail(job,
                    "the cache would outgrow the memory budget of %" PRIu64 " bytes; lower its "
                    "capacity, or raise the budget with lrubloom_config('memory', bytes)",
                    job->host->memory);
}

/* Puts the item in, at the cost of `leaving` if there is one. */
static bool store(Job *job, LiveCache *cache, const LiveItem *item, uint64_t hash,
                  LiveEntry *leaving) {
    if (cache->options.capacity == 0)
        return true;
    bool is_same_key =
        leaving && leaving->hash == hash && bytes_equal(leaving->item.key, item->key);
    if (!leaving && cache->count == cache->options.capacity)
        leaving = cache->oldest;
    if (!check_budget(job, cache, item, leaving) || !grow_buckets(job, cache) ||
        !save_scans(job, cache))
        return false;
    LiveEntry *entry = entry_create(job, item, hash);
    if (!entry)
        return false;
    if (is_same_key)
        entry->item.is_blob_key = leaving->item.is_blob_key;
    admit(cache, entry, is_same_key && cache->options.policy == LIVE_FIFO ? leaving : NULL);
    if (leaving)
        evict(cache, leaving);
    return true;
}

bool live_contains(const LiveCache *cache, Bytes key) {
    return find(cache, key, hash_xxh3(key)) != NULL;
}

bool live_get(Job *job, LiveCache *cache, Bytes key, const LiveItem **item) {
    LiveEntry *entry = find(cache, key, hash_xxh3(key));
    *item = entry ? &entry->item : NULL;
    if (!entry || cache->options.policy == LIVE_FIFO)
        return true;
    if (!save_scans(job, cache))
        return false;
    list_remove(cache, entry);
    list_add(cache, entry, NULL);
    return true;
}

bool live_put(Job *job, LiveCache *cache, const LiveItem *item) {
    uint64_t hash = hash_xxh3(item->key);
    return store(job, cache, item, hash, find(cache, item->key, hash));
}

bool live_rekey(Job *job, LiveCache *cache, Bytes old_key, const LiveItem *item) {
    return store(job, cache, item, hash_xxh3(item->key), find(cache, old_key, hash_xxh3(old_key)));
}

bool live_remove(Job *job, LiveCache *cache, Bytes key) {
    LiveEntry *entry = find(cache, key, hash_xxh3(key));
    if (!entry)
        return true;
    if (!save_scans(job, cache))
        return false;
    evict(cache, entry);
    return true;
}
