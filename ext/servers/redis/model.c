/* Redis and Valkey under a cache-aside client: a get is a GET, and after a miss a SET.
 *
 * Before each command the server evicts until used_memory is within maxmemory, and if it cannot, it
 * refuses a SET. A maxmemory of 0 is no limit.
 * A timer advances its clocks, searches for expired keys and resizes its tables.
 * The constants are from the servers' source and default configuration, unless marked. */
#include "servers/redis/model.h"

#include "base/memory.h"
#include "servers/redis/eviction.h"
#include "servers/redis/expiry.h"
#include "servers/redis/footprint.h"

enum {
    TICKS_PER_SECOND = 10,     /* hz */
    TICKS_AT_ONCE = 32,        /* the model's own bound on its work for a pause between requests */
    VALUE_MAX = 512 << 20,     /* proto-max-bulk-len */
    LATENCY_HISTOGRAM = 24720, /* bytes that a command takes from its first use on; measured */

    /* The client's buffers start at these sizes, which the empty server includes. */
    QUERY_BUFFER = 20 << 10,
    REPLY_BUFFER = 1 << 10,
    REPLY_BUFFER_MAX = 16 << 10, /* it grows with the replies, up to this */
    QUERY_BUFFER_DIVISOR = 32,   /* Redis 8 keeps no query buffer of this share of maxmemory */
};

#define LAST_TIME 1e15 /* the model's clocks stop here, so that ticks fit an integer */

struct Redis {
    const RedisSettings *settings;
    Keyspace keyspace;
    Eviction eviction;
    Expiry expiry;

    uint64_t tick;
    double next_tick_time;

    uint64_t query_buffer, reply_buffer; /* the client's, in bytes */
    uint64_t long_query_tick;            /* when a value last enlarged the query buffer */
    bool has_deleted;
};

static void resize_buffer(Redis *redis, uint64_t *buffer, uint64_t bytes) {
    redis->keyspace.bytes += bytes - *buffer;
    *buffer = bytes;
}

/* Runs the timer's ticks up to `time`. */
static void run_timer(Redis *redis, double time) {
    Keyspace *keyspace = &redis->keyspace;
    const uint64_t tick = (uint64_t)(fmin(time, LAST_TIME) * TICKS_PER_SECOND);
    const uint64_t ticks = min_u64(tick - redis->tick, TICKS_AT_ONCE);
    for (uint64_t ago = ticks; ago-- > 0;) {
        keyspace->now = (double)(tick - ago) / TICKS_PER_SECOND;
        expiry_tick(&redis->expiry, keyspace);
    }
    redis->tick = tick;
    redis->next_tick_time = (double)(tick + 1) / TICKS_PER_SECOND;
    eviction_set_clocks(&redis->eviction, tick / TICKS_PER_SECOND);
    if (tick > redis->long_query_tick + 1)
        resize_buffer(redis, &redis->query_buffer, QUERY_BUFFER);
    for (Table *table = keyspace->tables; table < keyspace->tables + TABLE_COUNT; table++)
        table_tick(table, keyspace_room(keyspace), ticks);
}

static inline void advance_time(Redis *redis, double time) {
    if (time >= redis->next_tick_time)
        run_timer(redis, time);
    redis->keyspace.now = time;
}

/* NULL if the key is not held. Looking at an expired key removes it. */
static inline Entry *look_up(Keyspace *keyspace, KeyId id) {
    Entry *entry = keyspace_find(keyspace, id);
    if (!entry || !keyspace_has_expired(keyspace, entry))
        return entry;
    keyspace_remove(keyspace, entry, OUTCOME_EXPIRED);
    return NULL;
}

/* Reads a SET, and says whether the server will run it. The value is in memory before the server
 * evicts for it, and a long one leaves a query buffer of its own size too. */
static bool receive_set(Redis *redis, uint64_t size) {
    if (size > VALUE_MAX)
        return false;
    const uint64_t bytes = string_footprint(redis->settings->build, size);
    if (bytes > QUERY_BUFFER) {
        const bool is_too_long = redis->settings->build->layout == LAYOUT_REDIS_8 &&
                                 size >= redis->keyspace.maxmemory / QUERY_BUFFER_DIVISOR;
        resize_buffer(redis, &redis->query_buffer, is_too_long ? QUERY_BUFFER : bytes);
        redis->long_query_tick = redis->tick;
    }
    if (bytes > redis->reply_buffer)
        resize_buffer(redis, &redis->reply_buffer, min_u64(bytes, REPLY_BUFFER_MAX));
    return evict_for(&redis->eviction, &redis->keyspace, bytes);
}

/* A refused SET leaves the key's earlier value in place. */
static void run_set(Redis *redis, KeyId id, uint64_t size, double ttl) {
    Keyspace *keyspace = &redis->keyspace;
    Cache *cache = keyspace->cache;
    if (!receive_set(redis, size)) {
        if (!cache_holds(cache, id))
            cache_note_absent(cache, id, OUTCOME_REFUSED);
        return;
    }
    const Pair pair = {keyspace->keys[id].length, size, ttl != NO_TTL};
    const uint32_t footprint = (uint32_t)pair_footprint(redis->settings, pair);
    Entry *entry = look_up(keyspace, id);
    if (entry) {
        keyspace->bytes += cache_unscale(cache, footprint) - cache_unscale(cache, entry->footprint);
        entry->footprint = footprint;
        eviction_touch(&redis->eviction, keyspace, entry);
    } else {
        entry = keyspace_add(keyspace, id, eviction_first_use(&redis->eviction), footprint);
    }
    keyspace_set_deadline(keyspace, entry, keyspace->now + ttl);
    cache_note_stored(cache, id, size);
    cache->peak_bytes = max_u64(cache->peak_bytes, keyspace_used(keyspace));
}

static void run_delete(Redis *redis, KeyId id) {
    Keyspace *keyspace = &redis->keyspace;
    evict_for(&redis->eviction, keyspace, 0);
    Entry *entry = look_up(keyspace, id);
    if (entry)
        keyspace_remove(keyspace, entry, OUTCOME_DELETED);
    keyspace->bytes += redis->has_deleted ? 0 : LATENCY_HISTOGRAM;
    redis->has_deleted = true;
}

ALWAYS_INLINE Outcome run_get(Redis *redis, Request request) {
    Keyspace *keyspace = &redis->keyspace;
    evict_for(&redis->eviction, keyspace, 0);
    Entry *entry = look_up(keyspace, request.id);
    const Outcome found = cache_look_up(keyspace->cache, request.id);
    if (entry)
        eviction_touch(&redis->eviction, keyspace, entry);
    else
        run_set(redis, request.id, request.size, request.ttl);
    return found;
}

ALWAYS_INLINE void prefetch_key(const void *state, KeyId id) {
    fetch_early(&((const Redis *)state)->keyspace.keys[id]);
}

/* Halfway between a key's prefetch and its request, its entry is known, or that it has none. */
ALWAYS_INLINE void prefetch_entry(const Keyspace *keyspace, const Trace *trace, uint32_t position) {
    if (position + LOOKAHEAD / 2 >= trace->count)
        return;
    const KeyId id = trace->ids[position + LOOKAHEAD / 2];
    const EntryId entry = keyspace->keys[id].entry;
    const Entry *held = &keyspace->entries[entry];
    for (const Table *table = keyspace->tables; table < keyspace->tables + TABLE_COUNT; table++)
        fetch_early(entry == NO_ENTRY ? (const void *)table_bucket_of(table, id) : held);
}

ALWAYS_INLINE Outcome serve(void *state, Cache *cache, Request request) {
    Redis *redis = state;
    prefetch_entry(&redis->keyspace, cache->trace, request.position);
    advance_time(redis, request.time);
    if (request.op == OP_GET)
        return run_get(redis, request);
    if (request.op == OP_SET)
        run_set(redis, request.id, request.size, request.ttl);
    else if (request.op == OP_DELETE)
        run_delete(redis, request.id);
    return OUTCOME_WRITE;
}

void redis_replay(void *state, Cache *cache, Span span) {
    cache_serve_span(cache, state, span, serve, prefetch_key);
}

static bool start_keyspace(Job *job, Cache *cache, uint32_t seed, Keyspace *keyspace) {
    const RedisSettings *settings = cache->description->settings;
    const Dictionary *dictionary = &cache->trace->keys;
    *keyspace = (Keyspace){.cache = cache,
                           .keys = memory_allocate(job, dictionary->count, sizeof(Key)),
                           .maxmemory = cache->capacity > 0 ? cache->capacity : UINT64_MAX,
                           .bytes = settings->build->empty_bytes + settings->overhead,
                           .random = seed};
    /* No key is smaller than an object, and none is added while maxmemory is exceeded. */
    const uint64_t most_keys = min_u64(dictionary->count, keyspace->maxmemory / OBJECT_BYTES + 1);
    keyspace->allocation = memory_allocate(job, 1 + most_keys + 1, sizeof(Entry));
    if (!keyspace->allocation)
        return false;
    keyspace->entries = align_array(keyspace->allocation);
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        keyspace->tables[id] = (Table){id, seed, job, cache, settings->build, keyspace->entries};
        table_start(&keyspace->tables[id]);
    }
    if (!job_ok(job))
        return false;
    for (KeyId id = 0; id < dictionary->count; id++)
        keyspace->keys[id].length = (uint32_t)dictionary_key(dictionary, id).size;
    return true;
}

Redis *redis_start(Job *job, Cache *cache, uint32_t seed) {
    const RedisSettings *settings = cache->description->settings;
    Redis *redis = memory_allocate(job, 1, sizeof *redis);
    if (!redis || !start_keyspace(job, cache, seed, &redis->keyspace))
        return NULL;
    redis->settings = settings;
    redis->eviction.settings = *settings;
    redis->query_buffer = QUERY_BUFFER;
    redis->reply_buffer = REPLY_BUFFER;
    cache->peak_bytes = keyspace_used(&redis->keyspace);
    return redis;
}

void redis_free(Job *job, Redis *redis) {
    for (TableId id = 0; id < TABLE_COUNT; id++)
        memory_free(job, redis->keyspace.tables[id].allocation);
    memory_free(job, redis->keyspace.allocation);
    memory_free(job, redis->keyspace.keys);
    memory_free(job, redis);
}
