/* Redis and Valkey under a cache-aside client: a get is a GET, and after a miss a SET.
 *
 * Before each command the server evicts until used_memory is within maxmemory, and if it cannot, it
 * refuses a SET. Ten times a second a timer advances its clocks, looks for expired keys and resizes
 * its tables. Constants are from the servers' source and default configuration unless they say
 * otherwise. */
#include "base/hash.h"
#include "base/memory.h"
#include "cache/servers/redis/buckets.h"
#include "cache/servers/redis/footprint.h"
#include "cache/servers/redis/pool.h"

enum {
    TICKS_PER_SECOND = 10, /* hz */
    TICKS_AT_ONCE = 32,    /* the model's own bound on the work for a pause between requests */

    LRU_CLOCK_MASK = (1 << 24) - 1, /* seconds */
    LFU_CLOCK_MASK = (1 << 16) - 1, /* minutes, each of which takes 1 from an idle counter */
    LFU_FIRST_COUNT = 5,
    LFU_COUNT_MAX = 255,
    LFU_LOG_FACTOR = 10,

    EXPIRY_SAMPLES = 20,    /* keys in a round of the search for expired ones */
    STALE_PERCENT_MAX = 10, /* another round follows one that found more than this expired */

    VALUE_MAX = 512 << 20,      /* proto-max-bulk-len */
    QUERY_BUFFER_BYTES = 20480, /* part of the empty server; a longer value enlarges it */
    REPLY_BUFFER_LEAST = 1024,  /* it grows with the replies */
    REPLY_BUFFER_MOST = 16384,
    HISTOGRAM_BYTES = 24720, /* of a command's latencies, from its first use; measured */
};

#define FAST_CYCLE_PAUSE 0.002 /* seconds between searches for expired keys, while many are */
#define STALE_WEIGHT 0.05      /* of the latest search, in the moving share of expired keys */
#define LAST_TIME 1e15         /* the clocks stop here, so that ticks fit an integer */

/* There are two tables: one of all the keys, and one of those with a TTL. */
typedef enum TableId { ALL_KEYS, EXPIRING_KEYS, TABLE_COUNT } TableId;

typedef struct Slot {
    KeyId id;
    uint32_t use;    /* in ALL_KEYS: the LRU clock, or the LFU clock above 8 bits of counter */
    double deadline; /* or NO_TTL */
} Slot;

/* The slots are in random order, as hashing would leave them, but without gaps. */
typedef struct Table {
    Slot *slots;
    uint32_t count;
    Buckets buckets;
} Table;

typedef struct Key {
    uint32_t positions[TABLE_COUNT]; /* or NEVER */
    uint32_t length;
    uint32_t footprint;
} Key;

typedef struct Redis {
    RedisSettings settings;
    Cache *cache;
    Key *keys; /* by id */
    Table tables[TABLE_COUNT];
    Pool pool;
    uint64_t random;

    uint64_t fixed_bytes, key_bytes;
    uint64_t query_bytes, reply_bytes; /* in the client's buffers */
    uint64_t long_query_tick;          /* when a value last enlarged the query buffer */
    bool has_deleted;

    double now, next_tick_time;
    uint64_t tick;
    uint32_t lru_clock, lfu_clock;

    uint32_t expiry_cursor;
    double stale_percent, next_fast_cycle;
} Redis;

static inline uint32_t random_below(Redis *redis, uint32_t limit) {
    return (uint32_t)((random_next(&redis->random) >> 32) * limit >> 32);
}

static inline uint64_t used_memory(const Redis *redis) {
    return redis->fixed_bytes + redis->key_bytes + redis->query_bytes + redis->reply_bytes +
           redis->tables[ALL_KEYS].buckets.bytes + redis->tables[EXPIRING_KEYS].buckets.bytes;
}

static inline uint64_t free_memory(const Redis *redis) {
    return redis->cache->capacity - min_u64(redis->cache->capacity, used_memory(redis));
}

static inline bool table_has(const Redis *redis, TableId table, KeyId id) {
    return redis->keys[id].positions[table] != NEVER;
}

static inline Slot *slot_of(const Redis *redis, TableId table, KeyId id) {
    return &redis->tables[table].slots[redis->keys[id].positions[table]];
}

static inline void place(Redis *redis, TableId table, uint32_t position, Slot slot) {
    redis->tables[table].slots[position] = slot;
    redis->keys[slot.id].positions[table] = position;
}

static inline void table_insert(Redis *redis, TableId which, Slot slot) {
    Table *table = &redis->tables[which];
    const uint32_t last = table->count++, position = random_below(redis, table->count);
    if (position != last)
        place(redis, which, last, table->slots[position]);
    place(redis, which, position, slot);
    buckets_after_insertion(&table->buckets, table->count, free_memory(redis));
}

static inline void table_remove(Redis *redis, TableId which, KeyId id) {
    Table *table = &redis->tables[which];
    if (!table_has(redis, which, id))
        return;
    place(redis, which, redis->keys[id].positions[which], table->slots[--table->count]);
    redis->keys[id].positions[which] = NEVER;
    buckets_after_removal(&table->buckets, table->count);
}

static inline void remove_key(Redis *redis, KeyId id, Outcome cause) {
    redis->key_bytes -= redis->keys[id].footprint;
    table_remove(redis, ALL_KEYS, id);
    table_remove(redis, EXPIRING_KEYS, id);
    cache_note_absent(redis->cache, id, cause);
}

static inline bool has_expired(const Redis *redis, const Slot *slot) {
    return slot->deadline <= redis->now;
}

static inline uint32_t lfu_count(const Redis *redis, uint32_t use) {
    const uint32_t count = use & LFU_COUNT_MAX;
    const uint32_t idle_minutes = (redis->lfu_clock - (use >> 8)) & LFU_CLOCK_MASK;
    return count > idle_minutes ? count - idle_minutes : 0;
}

static inline uint32_t use_with_count(const Redis *redis, uint32_t count) {
    return redis->settings.ranking == RANK_LFU ? redis->lfu_clock << 8 | count : redis->lru_clock;
}

/* The higher an LFU counter is, the less likely a use is to raise it. */
static inline void touch(Redis *redis, Slot *slot) {
    uint32_t count = 0;
    if (redis->settings.ranking == RANK_LFU) {
        count = lfu_count(redis, slot->use);
        const uint32_t gained = count > LFU_FIRST_COUNT ? count - LFU_FIRST_COUNT : 0;
        count += count < LFU_COUNT_MAX && random_below(redis, gained * LFU_LOG_FACTOR + 1) == 0;
    }
    slot->use = use_with_count(redis, count);
}

/* The highest is evicted first. */
static inline double score(const Redis *redis, const Slot *sampled) {
    if (redis->settings.ranking == RANK_TTL)
        return -sampled->deadline;
    const uint32_t use =
        (redis->settings.is_volatile ? slot_of(redis, ALL_KEYS, sampled->id) : sampled)->use;
    return redis->settings.ranking == RANK_LFU ? LFU_COUNT_MAX - lfu_count(redis, use)
                                               : (redis->lru_clock - use) & LRU_CLOCK_MASK;
}

/* NO_KEY if the policy allows none. A sample is a run of neighbours in the table. */
static inline KeyId choose_victim(Redis *redis) {
    const TableId which = redis->settings.is_volatile ? EXPIRING_KEYS : ALL_KEYS;
    const Table *table = &redis->tables[which];
    while (table->count > 0 && redis->settings.ranking != RANK_NONE) {
        uint32_t position = random_below(redis, table->count);
        if (redis->settings.ranking == RANK_RANDOM)
            return table->slots[position].id;
        for (uint64_t left = min_u64(redis->settings.samples, table->count); left > 0; left--) {
            const Slot *slot = &table->slots[position];
            pool_offer(&redis->pool, (Candidate){score(redis, slot), slot->id});
            position = position + 1 < table->count ? position + 1 : 0;
        }
        while (redis->pool.count > 0) {
            const KeyId id = pool_take(&redis->pool);
            if (table_has(redis, which, id))
                return id;
        }
    }
    return NO_KEY;
}

/* Evicts until a command's arguments fit within maxmemory, and says whether they do. */
static bool make_room(Redis *redis, uint64_t argument_bytes) {
    while (used_memory(redis) + argument_bytes > redis->cache->capacity) {
        const KeyId victim = choose_victim(redis);
        if (victim == NO_KEY)
            return false;
        const bool is_stale = has_expired(redis, slot_of(redis, ALL_KEYS, victim));
        remove_key(redis, victim, is_stale ? OUTCOME_EXPIRED : OUTCOME_EVICTED);
    }
    return true;
}

/* Checks the keys at the cursor, and returns how many had expired. */
static uint32_t expire_round(Redis *redis, uint32_t samples) {
    const Table *table = &redis->tables[EXPIRING_KEYS];
    uint32_t expired = 0;
    while (samples-- > 0) {
        if (redis->expiry_cursor >= table->count)
            redis->expiry_cursor = 0;
        const Slot *slot = &table->slots[redis->expiry_cursor];
        if (has_expired(redis, slot)) {
            remove_key(redis, slot->id, OUTCOME_EXPIRED); /* another key takes the slot */
            expired++;
        } else {
            redis->expiry_cursor++;
        }
    }
    return expired;
}

static void expire_cycle(Redis *redis) {
    uint64_t total_sampled = 0, total_expired = 0;
    uint32_t sampled, expired;
    do {
        sampled = (uint32_t)min_u64(EXPIRY_SAMPLES, redis->tables[EXPIRING_KEYS].count);
        expired = expire_round(redis, sampled);
        total_sampled += sampled;
        total_expired += expired;
    } while (expired * 100 > sampled * STALE_PERCENT_MAX);
    const double percent = 100 * (double)total_expired / (double)max_u64(total_sampled, 1);
    redis->stale_percent += STALE_WEIGHT * (percent - redis->stale_percent);
}

/* Runs the timer's ticks up to `time`. */
static void run_timer(Redis *redis, double time) {
    const uint64_t tick = (uint64_t)(fmin(time, LAST_TIME) * TICKS_PER_SECOND);
    const uint64_t ticks = min_u64(tick - redis->tick, TICKS_AT_ONCE);
    for (uint64_t ago = ticks; ago-- > 0;) {
        redis->now = (double)(tick - ago) / TICKS_PER_SECOND;
        expire_cycle(redis);
    }
    redis->tick = tick;
    redis->next_tick_time = (double)(tick + 1) / TICKS_PER_SECOND;
    redis->lru_clock = tick / TICKS_PER_SECOND & LRU_CLOCK_MASK;
    redis->lfu_clock = tick / TICKS_PER_SECOND / 60 & LFU_CLOCK_MASK;
    if (tick > redis->long_query_tick + 1)
        redis->query_bytes = 0;
    for (Table *table = redis->tables; table < redis->tables + TABLE_COUNT; table++)
        buckets_tick(&table->buckets, table->count, free_memory(redis), ticks);
}

static inline void advance(Redis *redis, double time) {
    if (time >= redis->next_tick_time)
        run_timer(redis, time);
    redis->now = time;
    if (redis->stale_percent >= STALE_PERCENT_MAX && time >= redis->next_fast_cycle) {
        redis->next_fast_cycle = time + FAST_CYCLE_PAUSE;
        expire_cycle(redis);
    }
}

/* The key's slot, or NULL. Looking at an expired key removes it. */
static inline Slot *look_up(Redis *redis, KeyId id) {
    if (!table_has(redis, ALL_KEYS, id))
        return NULL;
    Slot *slot = slot_of(redis, ALL_KEYS, id);
    if (!has_expired(redis, slot))
        return slot;
    remove_key(redis, id, OUTCOME_EXPIRED);
    return NULL;
}

/* Reads a SET, and says whether the server will run it. The value is in memory before the server
 * evicts for it, and a long one also leaves a query buffer of its size. */
static inline bool receive(Redis *redis, uint64_t size) {
    if (size > VALUE_MAX)
        return false;
    const uint64_t bytes = string_footprint(redis->settings.build, size);
    if (bytes > QUERY_BUFFER_BYTES) {
        redis->query_bytes = bytes - QUERY_BUFFER_BYTES;
        redis->long_query_tick = redis->tick;
    }
    redis->reply_bytes = max_u64(redis->reply_bytes, min_u64(bytes, REPLY_BUFFER_MOST));
    return make_room(redis, bytes);
}

static void run_set(Redis *redis, KeyId id, uint64_t size, double ttl) {
    if (!receive(redis, size)) {
        if (!table_has(redis, ALL_KEYS, id))
            cache_note_absent(redis->cache, id, OUTCOME_REFUSED);
        return;
    }
    Key *key = &redis->keys[id];
    const Slot stored = {id, use_with_count(redis, LFU_FIRST_COUNT), redis->now + ttl};
    Slot *slot = look_up(redis, id);
    redis->key_bytes -= slot ? key->footprint : 0;
    key->footprint =
        (uint32_t)pair_footprint(&redis->settings, (Pair){key->length, size, ttl != NO_TTL});
    redis->key_bytes += key->footprint;
    if (slot) {
        touch(redis, slot);
        slot->deadline = stored.deadline;
    } else {
        table_insert(redis, ALL_KEYS, stored);
    }

    if (ttl == NO_TTL)
        table_remove(redis, EXPIRING_KEYS, id);
    else if (table_has(redis, EXPIRING_KEYS, id))
        *slot_of(redis, EXPIRING_KEYS, id) = stored;
    else
        table_insert(redis, EXPIRING_KEYS, stored);
    cache_note_stored(redis->cache, id, size);
    redis->cache->peak_bytes = max_u64(redis->cache->peak_bytes, used_memory(redis));
}

static void run_delete(Redis *redis, KeyId id) {
    make_room(redis, 0);
    if (look_up(redis, id))
        remove_key(redis, id, OUTCOME_DELETED);
    redis->fixed_bytes += redis->has_deleted ? 0 : HISTOGRAM_BYTES;
    redis->has_deleted = true;
}

ALWAYS_INLINE Outcome serve(void *state, Cache *cache, Request request) {
    Redis *redis = state;
    advance(redis, request.time);
    if (request.op != OP_GET) {
        if (request.op == OP_SET)
            run_set(redis, request.id, request.size, request.ttl);
        else if (request.op == OP_DELETE)
            run_delete(redis, request.id);
        return OUTCOME_WRITE;
    }
    if (used_memory(redis) > cache->capacity)
        make_room(redis, 0);
    Slot *slot = look_up(redis, request.id);
    const Outcome found = cache_look_up(cache, request.id);
    if (slot)
        touch(redis, slot);
    else
        run_set(redis, request.id, request.size, request.ttl);
    return found;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    __builtin_prefetch(&((const Redis *)state)->keys[id]);
}

static void replay(void *state, Cache *cache, Span span) {
    cache_serve_span(cache, state, span, serve, prefetch);
}

static void *start(Job *job, Cache *cache) {
    Redis *redis = memory_allocate(job, 1, sizeof *redis);
    if (!redis)
        return NULL;
    const RedisSettings *settings = cache->description->settings;
    const Dictionary *dictionary = &cache->trace->keys;
    *redis = (Redis){.settings = *settings,
                     .cache = cache,
                     .keys = memory_allocate(job, dictionary->count, sizeof(Key)),
                     .fixed_bytes = settings->build->empty_bytes + settings->overhead,
                     .reply_bytes = REPLY_BUFFER_LEAST};
    /* A key takes at least an object, and none is added while maxmemory is exceeded. */
    const uint64_t most_keys = min_u64(dictionary->count, cache->capacity / OBJECT_BYTES + 1);
    for (Table *table = redis->tables; table < redis->tables + TABLE_COUNT; table++) {
        table->slots = memory_allocate(job, most_keys, sizeof(Slot));
        table->buckets.build = settings->build;
    }
    if (!job_ok(job))
        return NULL;
    for (KeyId id = 0; id < dictionary->count; id++)
        redis->keys[id] = (Key){{NEVER, NEVER}, (uint32_t)dictionary_key(dictionary, id).size};
    cache->peak_bytes = used_memory(redis);
    return redis;
}

const Replayer redis_replayer = {start, replay};
