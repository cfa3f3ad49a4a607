/* An access hits in an LRU cache whose capacity is at least its stack distance: the number of
 * distinct keys requested since its key's last access, itself included. That is the gap between
 * the two positions, less the accesses in the gap that a later one has superseded.
 *
 * Those are counted in a bitmap under a tree. For each child, a node holds the bits set in all
 * the children after it, so a count reads one number on each level and an update is one vector
 * addition there, with no branch to mispredict. */
#include "cache/curve.h"

#include "cache/bitmap.h"
#include "cache/run.h"

enum { FANOUT = 16, LEVELS_MAX = 7, GROUP_SIZE = 256 }; /* 64 * 16^7 positions */

typedef uint32_t Node __attribute__((vector_size(FANOUT * sizeof(uint32_t)), aligned(4)));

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
        Node *node = &set->levels[level][child / FANOUT];
        later += (*node)[child % FANOUT];
        *node += *(const Node *)(ones_then_zeros + FANOUT - child % FANOUT);
    }
    return later;
}

/* Takes a group of accesses through each step in turn, fetching what the next step will read. */
static void count_group(const Superseded *superseded, uint32_t *after_last, const KeyId *ids,
                        uint32_t begin, uint32_t end, uint64_t warmup, uint32_t *hits) {
    struct {
        uint32_t position, last, distance;
    } repeats[GROUP_SIZE];
    size_t count = 0;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t last = after_last[ids[i]] - 1;
        after_last[ids[i]] = i + 1;
        repeats[count].position = i;
        repeats[count].last = last;
        count += last != NEVER;
    }
    for (size_t i = 0; i < count && superseded->level_count > 0; i++) {
        __builtin_prefetch(&superseded->bitmap[repeats[i].last / 64]);
        const Node *node = &superseded->levels[0][repeats[i].last / 64 / FANOUT];
        __builtin_prefetch(node);
        __builtin_prefetch((const char *)(node + 1) - 1);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t gap = repeats[i].position - repeats[i].last;
        repeats[i].distance = gap - supersede(superseded, repeats[i].last);
        __builtin_prefetch(&hits[repeats[i].distance]);
    }
    for (size_t i = 0; i < count; i++)
        hits[repeats[i].distance] += repeats[i].position >= warmup;
}

/* For rows that may be no gets. A set is a use that is not counted, and a pass is no use at all. */
static void count_rows(const Superseded *superseded, uint32_t *after_last, const Trace *trace,
                       uint32_t begin, uint32_t end, uint64_t warmup, uint32_t *hits) {
    for (uint32_t i = begin; i < end; i++) {
        if (trace->ops[i] == OP_PASS) {
            supersede(superseded, i);
            continue;
        }
        uint32_t last = after_last[trace->ids[i]] - 1;
        after_last[trace->ids[i]] = i + 1;
        if (last != NEVER)
            hits[i - last - supersede(superseded, last)] += i >= warmup && trace->ops[i] == OP_GET;
    }
}

/* Counts each stack distance in `hits`. */
static bool count_distances(Job *job, const Trace *trace, uint64_t warmup, uint32_t *hits) {
    Superseded superseded;
    uint32_t *after_last = memory_allocate(job, trace->keys.count, sizeof *after_last);
    if (!after_last || !superseded_start(job, &superseded, trace->count))
        return false;
    for (uint32_t begin = 0; begin < trace->count; begin += GROUP_SIZE) {
        uint32_t end = (uint32_t)min_u64(begin + GROUP_SIZE, trace->count);
        if (trace->ops)
            count_rows(&superseded, after_last, trace, begin, end, warmup, hits);
        else
            count_group(&superseded, after_last, trace->ids, begin, end, warmup, hits);
        if (!job_step(job, end - 1))
            return false;
    }
    return true;
}

bool curve_is_possible(const Trace *trace) {
    if (trace->sample && (trace->sample->shortest_ttl > 0 || trace->reading.deletes > 0))
        return false;
    return !trace->ttls && !(trace->ops && memchr(trace->ops, OP_DELETE, trace->count));
}

static bool check_possible(Job *job, const Trace *trace) {
    return curve_is_possible(trace) ||
           job_fail(job,
                    "the source has %s, which the one-pass curve cannot follow; use lru_replay "
                    "with a list of capacities",
                    trace->ttls || trace->reading.deletes == 0 ? "TTLs" : "deletes");
}

uint32_t *curve_distances(Job *job, const Trace *trace) {
    Superseded superseded;
    if (!check_possible(job, trace) || !superseded_start(job, &superseded, trace->count))
        return NULL;
    uint32_t *lasts = trace_allocate_unset(job, trace);
    uint32_t *distances = memory_allocate(job, trace->count, sizeof *distances);
    job_stage(job, "measuring", trace->count);
    for (uint32_t i = 0; lasts && distances && i < trace->count && job_step(job, i); i++) {
        uint32_t *last = &lasts[trace->ids[i]];
        if (trace_op_at(trace, i) == OP_PASS) {
            supersede(&superseded, i);
            continue;
        }
        if (*last != NEVER)
            distances[i] = i - *last - supersede(&superseded, *last);
        *last = i;
    }
    memory_free(job, lasts);
    return job_ok(job) ? distances : NULL;
}

bool curve_compute(Job *job, const Trace *trace, uint64_t warmup, Curve *curve) {
    if (!check_possible(job, trace))
        return false;
    uint64_t reads = count_reads(trace);
    *curve = (Curve){.accesses = reads - min_u64(warmup, reads),
                     .hits = memory_allocate(job, trace->keys.count + 1, sizeof *curve->hits),
                     .largest = trace->keys.count};
    job_stage(job, "measuring", trace->count);
    if (!curve->hits ||
        !count_distances(job, trace, position_after_reads(trace, warmup), curve->hits))
        return false;
    for (uint32_t capacity = 1; capacity <= curve->largest; capacity++)
        curve->hits[capacity] += curve->hits[capacity - 1];
    return true;
}
