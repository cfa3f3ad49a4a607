/* Residency, sizes, expiry, ghosts and counts. policy.c keeps the order. */
#include "live/cache.h"

#include "base/hash.h"
#include "live/entry.h"

#include <inttypes.h>

struct LiveCache {
    LiveOptions options;
    LiveStats stats;
    LiveIndex index; /* of the residents and the ghosts */
    Residents residents;
    Arrivals expiring; /* all share one TTL, so the order of puts is the order of expiry */
    Arrivals ghosts;
    uint64_t ghosts_used; /* in the capacity's unit */
    uint64_t footprint;   /* the memory of the entries in the index */
    double now;
};

enum { ALLOCATOR_OVERHEAD = 48, ENTRY_HEADER_SIZE = offsetof(LiveEntry, bytes) };

static uint32_t hash_of(Bytes key) {
    return (uint32_t)hash_xxh3(key);
}

static uint64_t footprint_for(size_t key_size, size_t value_size) {
    return ALLOCATOR_OVERHEAD + ENTRY_HEADER_SIZE + key_size + value_size;
}

static uint64_t footprint_of(const LiveEntry *entry) {
    return footprint_for(entry->key_size, entry->is_ghost ? 0 : entry->value_size);
}

static void write_value(LiveEntry *entry, const LiveItem *item) {
    entry->value_type = item->value_type;
    entry->value_size = (uint32_t)item->value.size;
    memcpy(entry->bytes + entry->key_size, item->value.data, item->value.size);
}

static LiveEntry *entry_create(Job *job, const LiveItem *item, uint32_t hash) {
    LiveEntry *entry =
        memory_allocate_detached(job, 1, sizeof *entry + item->key.size + item->value.size);
    if (!entry)
        return NULL;
    entry->hash = hash;
    entry->references = 1;
    entry->is_blob_key = item->is_blob_key;
    entry->key_size = (uint32_t)item->key.size;
    memcpy(entry->bytes, item->key.data, item->key.size);
    write_value(entry, item);
    return entry;
}

/* Entering and leaving. */

static void start_ttl(LiveCache *cache, LiveEntry *entry) {
    if (cache->options.ttl > 0) {
        entry->deadline = cache->now + cache->options.ttl;
        arrivals_append(&cache->expiring, entry);
    }
}

static void stop_ttl(LiveCache *cache, const LiveEntry *entry) {
    if (cache->options.ttl > 0)
        arrivals_remove(&cache->expiring, entry);
}

/* For a ghost, or for a resident that has its place in the order. */
static void enter(LiveCache *cache, LiveEntry *entry) {
    live_index_add(&cache->index, entry);
    cache->footprint += footprint_of(entry);
    if (entry->is_ghost) {
        cache->ghosts_used += residents_size_of(&cache->residents, entry);
        arrivals_append(&cache->ghosts, entry);
    } else {
        cache->stats.entries++;
        cache->stats.bytes += (uint64_t)entry->key_size + entry->value_size;
        start_ttl(cache, entry);
    }
}

/* NULL is ignored. */
static void discard(LiveCache *cache, LiveEntry *entry) {
    if (!entry)
        return;
    live_index_remove(&cache->index, entry);
    cache->footprint -= footprint_of(entry);
    if (entry->is_ghost) {
        cache->ghosts_used -= residents_size_of(&cache->residents, entry);
        arrivals_remove(&cache->ghosts, entry);
        entry_release(entry);
    } else {
        cache->stats.entries--;
        cache->stats.bytes -= (uint64_t)entry->key_size + entry->value_size;
        stop_ttl(cache, entry);
        residents_remove(&cache->residents, entry);
    }
}

static void leave_ghost(Job *job, LiveCache *cache, const LiveEntry *victim) {
    uint64_t size = residents_size_of(&cache->residents, victim);
    if (size > cache->residents.shares.ghost)
        return;
    LiveItem key_alone = {entry_key(victim), bytes_of_text("")};
    LiveEntry *ghost = entry_create(job, &key_alone, victim->hash);
    if (!ghost)
        return;
    ghost->is_ghost = true;
    ghost->value_size = victim->value_size;
    while (cache->ghosts_used + size > cache->residents.shares.ghost)
        discard(cache, cache->ghosts.first);
    enter(cache, ghost);
}

static bool has_room(const LiveCache *cache, uint64_t size) {
    return cache->residents.used + size <= cache->options.capacity;
}

static void make_room(Job *job, LiveCache *cache, uint64_t size) {
    while (!has_room(cache, size)) {
        LiveEntry *victim = residents_victim(&cache->residents);
        if (victim->is_in_small)
            leave_ghost(job, cache, victim);
        discard(cache, victim);
        cache->stats.evictions++;
    }
}

/* Putting. */

static uint64_t size_of(const LiveCache *cache, const LiveItem *item) {
    return cache->options.in_bytes ? item->key.size + item->value.size : 1;
}

/* The memory that storing an item will free. Only LRU and FIFO know their victim beforehand, so
 * under the others this can be out by one entry. */
static uint64_t expected_release(LiveCache *cache, const LiveItem *item, const LiveEntry *leaving) {
    uint64_t size = size_of(cache, item);
    if (leaving)
        return footprint_of(leaving);
    if (has_room(cache, size))
        return 0;
    return max_u64(footprint_of(order_first(residents_order(&cache->residents))),
                   cache->residents.used + size - cache->options.capacity);
}

static bool check_budget(Job *job, LiveCache *cache, const LiveItem *item,
                         const LiveEntry *leaving) {
    uint64_t added = footprint_for(item->key.size, item->value.size);
    uint64_t held = cache->footprint + cache->index.slot_count * sizeof(LiveSlot);
    if (held + added <= job->host->memory)
        return true;
    uint64_t freed = expected_release(cache, item, leaving);
    bool is_exact = leaving || cache->options.policy <= LIVE_FIFO;
    return (is_exact && added <= freed) || held + added - freed <= job->host->memory ||
           job_fail(job,
                    "the cache would outgrow the memory budget of %" PRIu64 " bytes; lower its "
                    "capacity, or raise the budget with %s",
                    job->host->memory, job_memory_remedy(job));
}

/* The part of a put that can fail. `leaving` is a resident that the item displaces, or NULL. */
static LiveEntry *prepare(Job *job, LiveCache *cache, const LiveItem *item, uint32_t hash,
                          const LiveEntry *leaving) {
    bool is_ready =
        check_budget(job, cache, item, leaving) && live_index_reserve(job, &cache->index);
    return is_ready ? entry_create(job, item, hash) : NULL;
}

static bool replace(Job *job, LiveCache *cache, const LiveItem *item, LiveEntry *old) {
    LiveEntry *entry = old;
    bool is_in_a_scan = old->references > 1 || cache->residents.order.readers;
    if (old->value_size == item->value.size && !is_in_a_scan) {
        write_value(entry, item);
        stop_ttl(cache, entry);
        start_ttl(cache, entry);
    } else {
        entry = prepare(job, cache, item, old->hash, old);
        if (!entry)
            return false;
        entry->is_blob_key = old->is_blob_key;
        residents_insert_like(&cache->residents, entry, old);
        discard(cache, old);
        enter(cache, entry);
    }
    residents_hit(&cache->residents, entry);
    make_room(job, cache, 0);
    return job_ok(job);
}

/* `renamed` is a resident under another key that the item displaces, or NULL. */
static bool store(Job *job, LiveCache *cache, const LiveItem *item, LiveEntry *renamed) {
    uint32_t hash = hash_of(item->key);
    LiveEntry *found = live_index_find(&cache->index, item->key, hash);
    bool is_returning = found && found->is_ghost;
    uint64_t size = size_of(cache, item);
    bool can_fit = size <= cache->options.capacity && cache->options.capacity > 0;
    if (can_fit && found && !is_returning && !renamed)
        return replace(job, cache, item, found);
    LiveEntry *entry = NULL;
    if (can_fit && !(entry = prepare(job, cache, item, hash, renamed)))
        return false;
    discard(cache, found);
    discard(cache, renamed);
    if (entry) {
        make_room(job, cache, size);
        residents_insert(&cache->residents, entry, is_returning);
        enter(cache, entry);
    }
    return job_ok(job);
}

/* The interface. */

LiveCache *live_create(Job *job, LiveOptions options) {
    LiveCache *cache = memory_allocate(job, 1, sizeof *cache);
    if (!cache || !live_index_reserve(job, &cache->index))
        return NULL;
    memory_detach(job, cache);
    cache->options = options;
    cache->residents = (Residents){.policy = options.policy,
                                   .in_bytes = options.in_bytes,
                                   .shares = s3fifo_shares(options.capacity)};
    order_start(&cache->residents.order);
    return cache;
}

void live_destroy(LiveCache *cache) {
    live_index_destroy(&cache->index);
    memory_free_detached(cache);
}

void live_set_time(LiveCache *cache, double now) {
    cache->now = now;
    while (cache->expiring.first && cache->expiring.first->deadline <= now) {
        discard(cache, cache->expiring.first);
        cache->stats.expirations++;
    }
}

LiveStats live_stats(const LiveCache *cache) {
    return cache->stats;
}

LiveEntry *live_peek(const LiveCache *cache, Bytes key) {
    LiveEntry *entry = live_index_find(&cache->index, key, hash_of(key));
    return entry && !entry->is_ghost ? entry : NULL;
}

const LiveEntry *live_get(LiveCache *cache, Bytes key) {
    LiveEntry *entry = live_peek(cache, key);
    if (entry) {
        cache->stats.hits++;
        residents_hit(&cache->residents, entry);
    } else {
        cache->stats.misses++;
    }
    return entry;
}

bool live_put(Job *job, LiveCache *cache, const LiveItem *item) {
    return store(job, cache, item, NULL);
}

bool live_rekey(Job *job, LiveCache *cache, Bytes old_key, const LiveItem *item) {
    return store(job, cache, item, live_peek(cache, old_key));
}

bool live_remove(LiveCache *cache, Bytes key) {
    LiveEntry *entry = live_peek(cache, key);
    bool was_resident = entry != NULL;
    discard(cache, entry);
    return was_resident;
}

bool live_scan_all(Job *job, LiveScan *scan, LiveCache *cache) {
    return live_scan_order(job, scan, residents_order(&cache->residents));
}
