#include "cache/servers/redis/eviction.h"

static double score_of(const Eviction *eviction, const Keyspace *keyspace, const Slot *slot) {
    if (eviction->settings.ranking == RANK_TTL)
        return -slot->deadline;
    if (eviction->settings.is_volatile)
        slot = &keyspace->tables[ALL_KEYS].slots[keyspace->keys[slot->id].positions[ALL_KEYS]];
    if (eviction->settings.ranking == RANK_LFU)
        return LFU_COUNT_MAX - lfu_count(eviction, slot->use);
    return (eviction->lru_clock - slot->use) & LRU_CLOCK_MASK;
}

/* A full pool drops its lowest. Among equals, the candidate that came first is taken first, and a
 * key sampled twice is there twice. */
static void offer(Eviction *eviction, Candidate offered) {
    Candidate *const pool = eviction->pool;
    Candidate *at = pool;
    if (eviction->pool_count < POOL_SIZE) {
        for (at += eviction->pool_count++; at > pool && at[-1].score >= offered.score; at--)
            at[0] = at[-1];
    } else if (at->score < offered.score) {
        for (; at < pool + POOL_SIZE - 1 && at[1].score < offered.score; at++)
            at[0] = at[1];
    } else {
        return;
    }
    *at = offered;
}

/* Gives where a sample begins. It prefetches the keys of the next sample, and the slots of the one
 * after that. */
static uint32_t draw_sample(Eviction *eviction, Keyspace *keyspace, const Table *table) {
    uint32_t *draws = eviction->next_draws;
    const uint32_t first = draw_below(draws[0], table->count);
    draws[0] = draws[1];
    draws[1] = keyspace_draw(keyspace);

    const uint32_t next = draw_below(draws[0], table->count);
    const uint32_t later = draw_below(draws[1], table->count);
    for (uint32_t i = 0; i < eviction->settings.samples; i++) {
        if (next + i < table->count)
            __builtin_prefetch(&keyspace->keys[table->slots[next + i].id]);
        if (later + i < table->count)
            __builtin_prefetch(&table->slots[later + i]);
    }
    return first;
}

/* From a table that has a key. A sample is a run of neighbours. */
static const Slot *choose_victim(Eviction *eviction, Keyspace *keyspace, TableId which) {
    const Table *table = &keyspace->tables[which];
    for (;;) {
        uint32_t position = draw_sample(eviction, keyspace, table);
        if (eviction->settings.ranking == RANK_RANDOM)
            return &table->slots[position];
        for (uint64_t left = min_u64(eviction->settings.samples, table->count); left > 0; left--) {
            const Slot *slot = &table->slots[position];
            offer(eviction, (Candidate){score_of(eviction, keyspace, slot), slot->id});
            position = position + 1 < table->count ? position + 1 : 0;
        }
        while (eviction->pool_count > 0) {
            const Slot *best =
                table_find(keyspace, which, eviction->pool[--eviction->pool_count].id);
            if (best)
                return best;
        }
    }
}

bool evict_key(Eviction *eviction, Keyspace *keyspace) {
    const TableId which = eviction->settings.is_volatile ? EXPIRING_KEYS : ALL_KEYS;
    if (eviction->settings.ranking == RANK_NONE || keyspace->tables[which].count == 0)
        return false;
    const Slot *victim = choose_victim(eviction, keyspace, which);
    keyspace_remove(keyspace, victim->id,
                    keyspace_has_expired(keyspace, victim) ? OUTCOME_EXPIRED : OUTCOME_EVICTED);
    return true;
}
