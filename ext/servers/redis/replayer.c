/* Chooses the run of the model that is reported.
 *
 * A server that holds a few hundred keys hits more or less by where the hot ones lie in its hash
 * table: runs differ with a standard deviation of up to 0.4 points, however long they are. So where
 * that is cheap, several runs are tried, and the one with the median hits is repeated. */
#include "base/memory.h"
#include "servers/redis/model.h"
#include "servers/redis/settings.h"

#include <stdlib.h>

enum {
    PILOTS = 7,
    PILOT_ROWS_MAX = 200000, /* all the pilots then take about a tenth of a second */
    FEW_KEYS = 1000,
};

typedef struct Pilot {
    uint32_t hits, seed;
} Pilot;

/* Whether the trace is short, and the server has room for some of its values, but only few. */
static bool wants_pilots(const Cache *cache) {
    const RedisSettings *settings = cache->description->settings;
    const Trace *trace = cache->trace;
    const uint64_t empty_bytes = settings->build->empty_bytes + settings->overhead;
    if (trace->count > PILOT_ROWS_MAX || cache->scale < 1 || cache->capacity <= empty_bytes)
        return false;
    double bytes = 0;
    for (uint32_t i = 0; i < trace->count; i++)
        bytes += (double)trace->sizes[i];
    const double room = (double)(cache->capacity - empty_bytes);
    return room * trace->count < bytes * (double)min_u64(FEW_KEYS, trace->keys.count);
}

/* On a copy of a cache that has served nothing. */
static uint32_t count_hits(Job *job, Cache cache, uint32_t seed) {
    cache.keys = memory_allocate(job, cache.trace->keys.count, sizeof *cache.keys);
    Redis *redis = cache.keys ? redis_start(job, &cache, seed) : NULL;
    if (!redis)
        return 0;
    uint32_t hits = 0;
    for (uint32_t i = 0; i < cache.trace->count && job_ok(job); i++) {
        uint8_t outcome;
        redis_replay(redis, &cache, (Span){i, i + 1, &outcome});
        hits += outcome == OUTCOME_HIT;
    }
    redis_free(job, redis);
    memory_free(job, cache.keys);
    return hits;
}

static int compare_pilots(const void *left, const void *right) {
    const Pilot *a = left, *b = right;
    if (a->hits != b->hits)
        return a->hits < b->hits ? -1 : 1;
    return (a->seed > b->seed) - (a->seed < b->seed);
}

static uint32_t median_seed(Job *job, const Cache *cache) {
    Pilot pilots[PILOTS];
    for (uint32_t seed = 0; seed < PILOTS; seed++)
        pilots[seed] = (Pilot){count_hits(job, *cache, seed), seed};
    qsort(pilots, PILOTS, sizeof *pilots, compare_pilots);
    return pilots[PILOTS / 2].seed;
}

static void *start(Job *job, Cache *cache) {
    const uint32_t seed = wants_pilots(cache) ? median_seed(job, cache) : 0;
    return job_advance(job, 0) ? redis_start(job, cache, seed) : NULL;
}

const Replayer redis_replayer = {start, redis_replay};
