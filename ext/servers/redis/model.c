/* Redis and Valkey under a cache-aside client: a get is a GET, and after a miss a SET.
 *
 * Before each command the server evicts until used_memory is within maxmemory, and if it cannot, it
 * refuses a SET. A maxmemory of 0 is no limit.
 * A timer advances its clocks, searches for expired keys and resizes its tables.
 * The constants are from the servers' source and default configuration, unless marked. */
#include "base/memory.h"
#include "servers/redis/eviction.h"

enum {
    TICKS_PER_SECOND = 10,     /* hz */
    TICKS_AT_ONCE = 32,        /* the most that the model runs for one pause between requests */
    VALUE_MAX = 512 << 20,     /* proto-max-bulk-len */
    LATENCY_HISTOGRAM = 24720, /* bytes that a command takes from its first use on; measured */

    /* The client's buffers start at these sizes, which the empty server includes. */
    QUERY_BUFFER = 20 << 10,
    REPLY_BUFFER = 1 << 10,
    REPLY_BUFFER_MAX = 16 << 10, /* it grows with the replies, up to this */
    QUERY_BUFFER_DIVISOR = 32,   /* Redis 8 keeps no query buffer of this share of maxmemory */

    /* The search for expired keys goes in rounds, at the default active-expire-effort. */
    KEYS_IN_ROUND = 20,
    BUCKETS_PER_KEY = 20,     /* a round gives up after this many buckets for each key */
    EXPIRED_PERCENT_MAX = 10, /* a round that finds more is followed by another */
    PREFETCHED = 24,          /* how many buckets ahead the model prefetches */
};

#define LAST_TIME 1e15 /* the model's clocks stop here, so that ticks fit an integer */

typedef struct Redis {
    const RedisSettings *settings;
    Keyspace keyspace;
    Eviction eviction;

    uint32_t expiry_cursor; /* the next bucket of EXPIRING_KEYS to search */
    double searches_due;    /* a sample makes only its share of the searches */

    uint64_t tick;
    double next_tick_time;

    uint64_t query_buffer, reply_buffer; /* the client's, in bytes */
    uint64_t long_query_tick;            /* when a value last enlarged the query buffer */
    bool has_deleted;
    uint32_t cluster_key_bytes;
    uint32_t frequency_count; /* the first rows, which are a census with LFU counters */
} Redis;

static void resize_buffer(Redis *redis, uint64_t *buffer, uint64_t bytes) {
    redis->keyspace.bytes += bytes - *buffer;
    *buffer = bytes;
}

/* Checks whole buckets from the cursor on, and returns the percentage of keys that had expired. */
static uint64_t expire_round(Redis *redis) {
    Keyspace *keyspace = &redis->keyspace;
    const Table *table = &keyspace->tables[EXPIRING_KEYS];
    const uint64_t wanted = min_u64(KEYS_IN_ROUND, table->keys);
    uint64_t checked = 0, expired = 0;
    for (uint64_t left = wanted * BUCKETS_PER_KEY; left > 0 && checked < wanted; left--) {
        if (redis->expiry_cursor >= table->bucket_count)
            redis->expiry_cursor = 0;
        if ((uint64_t)redis->expiry_cursor + PREFETCHED < table->bucket_count)
            table_prefetch_keys(table, &table->buckets[redis->expiry_cursor + PREFETCHED], PLACES);
        Walk walk = {table->buckets[redis->expiry_cursor++]};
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

/* An expired key that this search does not find keeps its memory until it is asked for. */
static void search_for_expired(Redis *redis) {
    redis->searches_due += redis->keyspace.cache->scale;
    if (redis->searches_due < 1)
        return;
    redis->searches_due--;
    while (expire_round(redis) > EXPIRED_PERCENT_MAX)
        continue;
}

/* What the searches of a pause come to. They go round all the keys with a TTL, so on average each
 * is found half a round after it expires. */
static void expire_during_pause(Keyspace *keyspace, double time) {
    const double keys =
        (double)cache_unscale(keyspace->cache, keyspace->tables[EXPIRING_KEYS].keys);
    keyspace->now = time;
    while (keyspace->timers->soonest <= time - keys / (2 * KEYS_IN_ROUND * TICKS_PER_SECOND))
        keyspace_remove(keyspace, &keyspace->entries[timers_first(keyspace->timers)],
                        OUTCOME_EXPIRED);
}

/* Runs the timer's ticks up to `time`. */
static void run_timer(Redis *redis, double time) {
    Keyspace *keyspace = &redis->keyspace;
    const uint64_t tick = (uint64_t)(fmin(time, LAST_TIME) * TICKS_PER_SECOND);
    const uint64_t ticks = min_u64(tick - redis->tick, TICKS_AT_ONCE);
    const bool is_pause = keyspace->timers && ticks > 1;
    if (is_pause)
        expire_during_pause(keyspace, time);
    for (uint64_t ago = ticks; !is_pause && ago-- > 0;) {
        keyspace->now = (double)(tick - ago) / TICKS_PER_SECOND;
        search_for_expired(redis);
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
    const uint32_t footprint =
        (uint32_t)key_footprint(redis->settings, keyspace->keys[id].length, size, ttl != NO_TTL) +
        redis->cluster_key_bytes;
    Entry *entry = look_up(keyspace, id);
    if (entry) {
        keyspace->bytes += cache_unscale(cache, footprint) - cache_unscale(cache, entry->footprint);
        entry->footprint = footprint;
        eviction_touch(&redis->eviction, keyspace, entry);
    } else {
        entry = keyspace_add(keyspace, id, eviction_first_use(&redis->eviction), footprint);
    }
    keyspace_set_ttl(keyspace, entry, ttl);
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

/* The second step of prefetching: a key's entry, or the buckets that a new one would go into. */
ALWAYS_INLINE void prefetch_entry(const Keyspace *keyspace, const Trace *trace, uint32_t position) {
    if (position + LOOKAHEAD / 2 >= trace->count)
        return;
    const KeyId id = trace->ids[position + LOOKAHEAD / 2];
    const EntryId entry = keyspace->keys[id].entry;
    const Entry *held = &keyspace->entries[entry];
    for (const Table *table = keyspace->tables; table < keyspace->tables + TABLE_COUNT; table++)
        fetch_early(entry == NO_ENTRY ? (const void *)table_bucket_of(table, id) : held);
}

/* Gives a key of a census the LFU counter that it had. */
static void restore_frequency(Redis *redis, Request request) {
    Entry *entry = keyspace_find(&redis->keyspace, request.id);
    const Capture *census = trace_census(redis->keyspace.cache->trace);
    if (entry)
        entry->use = redis->eviction.lfu_clock << 8 | census->frequencies[request.position];
}

ALWAYS_INLINE Outcome serve(void *state, Cache *cache, Request request) {
    Redis *redis = state;
    prefetch_entry(&redis->keyspace, cache->trace, request.position);
    advance_time(redis, request.time);
    if (request.op == OP_GET)
        return run_get(redis, request);
    if (request.op == OP_SET) {
        run_set(redis, request.id, request.size, request.ttl);
        if (request.position < redis->frequency_count)
            restore_frequency(redis, request);
    } else if (request.op == OP_DELETE) {
        run_delete(redis, request.id);
    }
    return OUTCOME_WRITE;
}

static void replay(void *state, Cache *cache, Span span) {
    cache_serve_span(cache, state, span, serve, prefetch_key);
}

/* Whether the timer ticks more often than requests come. Keeping each deadline in order then costs
 * less than running the searches. */
static bool has_long_pauses(const Cache *cache) {
    const Trace *trace = cache->trace;
    const double seconds = trace->reading.last_time - trace->reading.first_time;
    return (trace->ttls || cache->description->ttl != NO_TTL) &&
           seconds * TICKS_PER_SECOND * cache->scale > trace->count;
}

static void *start(Job *job, Cache *cache) {
    const RedisSettings *settings = cache->description->settings;
    const Dictionary *dictionary = &cache->trace->keys;
    const uint64_t maxmemory = cache->capacity > 0 ? cache->capacity : UINT64_MAX;
    /* No key is smaller than an object, and none is added while maxmemory is exceeded. */
    const uint64_t most_keys = min_u64(dictionary->count, maxmemory / OBJECT_BYTES + 1);
    void *entries = memory_allocate(job, 1 + most_keys + 1, sizeof(Entry));
    Key *keys = memory_allocate(job, dictionary->count, sizeof *keys);
    Redis *redis = memory_allocate(job, 1, sizeof *redis);
    if (!entries || !keys || !redis)
        return NULL;
    *redis = (Redis){.settings = settings,
                     .keyspace = {.cache = cache,
                                  .keys = keys,
                                  .entries = align_array(entries),
                                  .maxmemory = maxmemory,
                                  .bytes = settings->build->empty_bytes + settings->overhead},
                     .eviction.settings = *settings,
                     .query_buffer = QUERY_BUFFER,
                     .reply_buffer = REPLY_BUFFER};
    if (has_long_pauses(cache) &&
        !(redis->keyspace.timers = timers_start(job, (uint32_t)most_keys + 2)))
        return NULL;
    if (cache->description->is_in_cluster) {
        redis->keyspace.bytes += settings->build->cluster_bytes;
        redis->cluster_key_bytes = settings->build->cluster_key_bytes;
    }
    const Capture *census = trace_census(cache->trace);
    if (census && census->frequencies && capture_is_lfu(census) && settings->ranking == RANK_LFU)
        redis->frequency_count = census->census_count;
    Keyspace *keyspace = &redis->keyspace;
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        keyspace->tables[id] = (Table){id, job, cache, settings->build, keyspace->entries};
        if (!table_start(&keyspace->tables[id]))
            return NULL;
    }
    uint32_t *lengths = trace_key_sizes(job, cache->trace);
    if (!lengths)
        return NULL;
    for (KeyId id = 0; id < dictionary->count; id++)
        keys[id].length = lengths[id];
    memory_free(job, lengths);
    cache->peak_bytes = keyspace_used(keyspace);
    return redis;
}

const Replayer redis_replayer = {.start = start, .replay = replay};
