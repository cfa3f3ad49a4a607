#include "servers/redis/eviction.h"

static double score_of(const Eviction *eviction, const Entry *entry) {
    if (eviction->settings.ranking == RANK_TTL)
        return -entry->deadline;
    if (eviction->settings.ranking == RANK_LFU)
        return LFU_COUNT_MAX - lfu_count(eviction, entry->use);
    return (eviction->lru_clock - entry->use) & LRU_CLOCK_MASK;
}

/* A full pool drops its lowest. Among equals, the candidate that came first is taken first, and a
 * key sampled twice is there twice. */
static void offer(Eviction *eviction, const Keyspace *keyspace, Candidate offered) {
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
    keyspace_prefetch_removal(keyspace, offered.id);
}

/* From a table that has a key. */
static Entry *choose_victim(Eviction *eviction, Keyspace *keyspace, const Table *table) {
    Draw *draw = &eviction->draw;
    if (eviction->settings.ranking == RANK_RANDOM)
        return &keyspace->entries[draw_one_key(draw, keyspace, table)];
    for (;;) {
        draw_keys(draw, keyspace, table, eviction->settings.samples);
        for (uint32_t i = 0; i < draw->count; i++) {
            const Entry *entry = &keyspace->entries[draw->entries[i]];
            offer(eviction, keyspace,
                  (Candidate){score_of(eviction, entry), entry->id, draw->entries[i]});
        }
        while (eviction->pool_count > 0) {
            const Candidate candidate = eviction->pool[--eviction->pool_count];
            Entry *best = &keyspace->entries[candidate.entry];
            if (best->id != candidate.id)
                best = keyspace_find(keyspace, candidate.id);
            if (best && (table->id == ALL_KEYS || best->deadline != NO_TTL))
                return best;
        }
    }
}

bool evict_key(Eviction *eviction, Keyspace *keyspace) {
    Table *table = &keyspace->tables[eviction->settings.is_volatile ? EXPIRING_KEYS : ALL_KEYS];
    if (eviction->settings.ranking == RANK_NONE || table->keys == 0)
        return false;
    table_shrink_if_bare(table);
    Entry *victim = choose_victim(eviction, keyspace, table);
    keyspace_remove(keyspace, victim,
                    keyspace_has_expired(keyspace, victim) ? OUTCOME_EXPIRED : OUTCOME_EVICTED);
    return true;
}
