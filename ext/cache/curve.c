/* An access hits in an LRU cache whose capacity is at least its stack distance: the number of
 * distinct keys requested since its key's last access, itself included. That is the gap between
 * the two positions, less the accesses in the gap that a later one has superseded.
 *
 * Those are counted in a bitmap under a tree. For each child, a node holds the bits set in all
 * the children after it, so a count reads one number on each level and an update is one vector
 * addition there, with no branch to mispredict. */
#include "cache/curve.h"

#include "cache/bitmap.h"

enum { FANOUT = 16, LEVELS_MAX = 7, LOOKAHEAD = 16 }; /* 64 * 16^7 positions */

typedef struct Node {
    uint32_t after[FANOUT];
} Node;

typedef struct Superseded {
    uint64_t *bitmap;
    Node *levels[LEVELS_MAX];
    int level_count;
} Superseded;

static bool superseded_start(Job *job, Superseded *set, uint32_t count) {
    *set = (Superseded){.bitmap = bitmap_allocate(job, count)};
    for (uint32_t last = count / 64; last > 0; last /= FANOUT)
        set->levels[set->level_count++] = memory_allocate(job, last / FANOUT + 1, sizeof(Node));
    return job_ok(job);
}

/* Adds a position, and returns how many later ones had been added. */
ALWAYS_INLINE uint32_t supersede(const Superseded *set, uint32_t position) {
    static const uint32_t ones_then_zeros[2 * FANOUT] = {1, 1, 1, 1, 1, 1, 1, 1,
                                                         1, 1, 1, 1, 1, 1, 1, 1};
    uint32_t child = position / 64;
    uint32_t later = (uint32_t)__builtin_popcountll(set->bitmap[child] >> position % 64);
    bitmap_set(set->bitmap, position);
    for (int level = 0; level < set->level_count; level++, child /= FANOUT) {
        uint32_t *restrict after = set->levels[level][child / FANOUT].after;
        const uint32_t *is_earlier = ones_then_zeros + FANOUT - child % FANOUT;
        later += after[child % FANOUT];
        for (int sibling = 0; sibling < FANOUT; sibling++)
            after[sibling] += is_earlier[sibling];
    }
    return later;
}

/* Counts each stack distance in `hits`. */
static bool count_distances(Job *job, const Trace *trace, uint64_t warmup, uint32_t *hits) {
    Superseded superseded;
    uint32_t *after_last = memory_allocate(job, trace->keys.count, sizeof *after_last);
    if (!after_last || !superseded_start(job, &superseded, trace->count))
        return false;
    const KeyId *ids = trace->ids;
    const uint32_t count = trace->count;
    for (uint32_t i = 0; i < count; i++) {
        if (i + LOOKAHEAD < count)
            __builtin_prefetch(&after_last[ids[i + LOOKAHEAD]]);
        uint32_t last = after_last[ids[i]] - 1;
        after_last[ids[i]] = i + 1;
        if (last != NEVER)
            hits[i - last - supersede(&superseded, last)] += i >= warmup;
        if (!job_step(job, i))
            return false;
    }
    return true;
}

bool curve_compute(Job *job, const Trace *trace, uint64_t warmup, Curve *curve) {
    *curve = (Curve){.accesses = trace->count - min_u64(warmup, trace->count),
                     .hits = memory_allocate(job, trace->keys.count + 1, sizeof *curve->hits),
                     .largest = trace->keys.count};
    job_stage(job, "measuring", trace->count);
    if (!curve->hits || !count_distances(job, trace, warmup, curve->hits))
        return false;
    for (uint32_t capacity = 1; capacity <= curve->largest; capacity++)
        curve->hits[capacity] += curve->hits[capacity - 1];
    return true;
}
