/* Eviction by sampling, and the record of each key's use that it ranks by.
 *
 * An entry's `use` is, as in the server, either of
 *
 *   LRU   [the second of its last use: 24 bits]
 *   LFU   [the minute of its last use: 16 bits | a logarithmic counter: 8 bits]
 *
 * The constants are from the servers' source and default configuration. */
#ifndef LRUBLOOM_SERVERS_REDIS_EVICTION_H
#define LRUBLOOM_SERVERS_REDIS_EVICTION_H

#include "servers/redis/keyspace.h"

enum {
    LRU_CLOCK_MASK = (1 << 24) - 1,
    LFU_CLOCK_MASK = (1 << 16) - 1,
    LFU_FIRST_COUNT = 5, /* a new key's, so that it is not the next victim at once */
    LFU_COUNT_MAX = 255,
    LFU_LOG_FACTOR = 10, /* lfu-log-factor */
    POOL_SIZE = 16,
};

typedef struct Sampler {
    EntryId entries[SAMPLES_MAX + PLACES]; /* the extra places take what is discarded */
    uint32_t count;
    uint32_t next_hashes[2]; /* the next two buckets, picked early so that they can be prefetched */
} Sampler;

/* A candidate for eviction. Its score is not updated if its key is later used or removed. */
typedef struct PoolEntry {
    double score; /* the highest is evicted first */
    KeyId id;
    EntryId entry; /* the key's entry when it was sampled */
} PoolEntry;

/* Start with zeros but for `settings`. */
typedef struct Eviction {
    RedisSettings settings;
    uint32_t lru_clock, lfu_clock;
    PoolEntry pool[POOL_SIZE]; /* the best of those sampled so far, by ascending score */
    uint32_t pool_count;       /* they take the last places */
    Sampler sampler;
} Eviction;

static inline void eviction_set_clocks(Eviction *eviction, uint64_t seconds) {
    eviction->lru_clock = seconds & LRU_CLOCK_MASK;
    eviction->lfu_clock = seconds / 60 & LFU_CLOCK_MASK;
}

/* Each turn of the minute since the key's last use takes 1 from its counter (lfu-decay-time). */
static inline uint32_t lfu_count(const Eviction *eviction, uint32_t use) {
    const uint32_t count = use & LFU_COUNT_MAX;
    const uint32_t idle_minutes = (eviction->lfu_clock - (use >> 8)) & LFU_CLOCK_MASK;
    return count > idle_minutes ? count - idle_minutes : 0;
}

static inline uint32_t eviction_first_use(const Eviction *eviction) {
    return eviction->settings.ranking == RANK_LFU ? eviction->lfu_clock << 8 | LFU_FIRST_COUNT
                                                  : eviction->lru_clock;
}

/* Records a use. The higher an LFU counter is, the less likely it is to rise. */
static inline void eviction_touch(const Eviction *eviction, Keyspace *keyspace, Entry *entry) {
    if (eviction->settings.ranking != RANK_LFU) {
        entry->use = eviction->lru_clock;
        return;
    }
    const uint32_t count = lfu_count(eviction, entry->use);
    const uint32_t gained = count > LFU_FIRST_COUNT ? count - LFU_FIRST_COUNT : 0;
    const bool rises = keyspace_draw_below(keyspace, gained * LFU_LOG_FACTOR + 1) == 0;
    entry->use = eviction->lfu_clock << 8 | (count + (rises && count < LFU_COUNT_MAX));
}

/* Evicts one key. False if the policy allows none. */
bool evict_key(Eviction *eviction, Keyspace *keyspace);

/* Evicts until `extra` more bytes are within maxmemory, and says whether they are. */
static inline bool evict_for(Eviction *eviction, Keyspace *keyspace, uint64_t extra) {
    while (keyspace_used(keyspace) + extra > keyspace->maxmemory) {
        if (!evict_key(eviction, keyspace))
            return false;
    }
    return true;
}

#endif
