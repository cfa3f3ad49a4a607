/* The curve counts how often each stack distance occurs.
 *
 * Threads take a stretch of the trace each, and each starts with an empty stack. That leaves only
 * a stretch's first uses without a distance. They are in the right order, and all that they hide
 * is repeats, so the stack of the stretch before can carry on with just those. */
#include "cache/curve.h"

#include "base/memory.h"
#include "cache/run.h"
#include "cache/stack.h"
#include "os/thread.h"

/* A stretch has this many rows for each key, or too much would be left to carry on with. */
enum { STRETCHES_MAX = 8, STRETCH_ROWS_MIN = 1 << 16, STRETCH_ROWS_PER_KEY = 3 };

typedef struct Stretch {
    const Trace *trace;
    uint32_t begin, end;
    uint32_t warmup; /* the first row that counts */
    Stack *stack;
    uint32_t *counts; /* by distance */
} Stretch;

/* Lists the uses in a group of rows. A set is a use, and a pass is none. */
static size_t list_uses(const Trace *trace, uint32_t begin, uint32_t end, uint32_t *rows) {
    uint32_t length = (uint32_t)min_u64(end - begin, STACK_GROUP_MAX);
    if (!trace->ops) {
        for (uint32_t i = 0; i < length; i++)
            rows[i] = begin + i;
        return length;
    }
    size_t count = 0;
    for (uint32_t row = begin; row < begin + length; row++) {
        rows[count] = row;
        count += trace->ops[row] != OP_PASS;
    }
    return count;
}

/* Asks about Ctrl-C after every so many groups. */
static bool step_group(Job *job, uint32_t rows_before) {
    return job_step(job, rows_before + STACK_GROUP_MAX - 1);
}

static void count_group(Stretch stretch, const uint32_t *rows, size_t count) {
    const uint8_t *ops = stretch.trace->ops;
    Reuse reuses[STACK_GROUP_MAX];
    count = stack_use(stretch.stack, rows, count, reuses);
    for (size_t i = 0; i < count; i++) {
        uint32_t row = reuses[i].row;
        stretch.counts[reuses[i].distance] += row >= stretch.warmup && (!ops || ops[row] == OP_GET);
    }
}

static bool count_stretch(Job *job, void *stretches, size_t index) {
    const Stretch stretch = ((const Stretch *)stretches)[index];
    for (uint32_t row = stretch.begin; row < stretch.end; row += STACK_GROUP_MAX) {
        uint32_t rows[STACK_GROUP_MAX];
        count_group(stretch, rows, list_uses(stretch.trace, row, stretch.end, rows));
        if (!step_group(job, row - stretch.begin))
            return false;
    }
    return true;
}

/* Folds a stretch into the one before it. */
static bool carry_on(Job *job, Stretch earlier, Stretch later) {
    uint32_t count;
    const uint32_t *rows = stack_first_uses(later.stack, &count);
    for (uint32_t i = 0; i < count && step_group(job, i); i += STACK_GROUP_MAX)
        count_group(earlier, rows + i, min_u64(count - i, STACK_GROUP_MAX));
    for (uint32_t distance = 1; distance <= count; distance++)
        earlier.counts[distance] += later.counts[distance];
    stack_free(job, later.stack);
    memory_free(job, later.counts);
    return job_ok(job);
}

/* Extra stretches take at most half of what the memory budget has left. */
static uint32_t choose_stretches(const Job *job, const Trace *trace) {
    uint64_t keys = trace->keys.count;
    uint64_t rows_each = max_u64(STRETCH_ROWS_PER_KEY * keys, STRETCH_ROWS_MIN);
    uint64_t bytes_each = (STACK_BYTES_PER_KEY + sizeof(uint32_t)) * keys + trace->count / 4 + 1;
    uint64_t most = min_u64(trace->count / rows_each,
                            (job->host->memory - job->root->memory_used) / 2 / bytes_each);
    return (uint32_t)max_u64(min_u64(most, min_u64(job->host->threads, STRETCHES_MAX)), 1);
}

/* By distance, how many of the gets from `warmup` on have it. */
static uint32_t *count_distances(Job *job, const Trace *trace, uint32_t warmup) {
    Stretch stretches[STRETCHES_MAX] = {0};
    uint32_t count = choose_stretches(job, trace);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t begin = (uint32_t)((uint64_t)trace->count * i / count);
        uint32_t end = (uint32_t)((uint64_t)trace->count * (i + 1) / count);
        uint32_t carried = (uint32_t)min_u64(trace->keys.count, trace->count - end);
        stretches[i] = (Stretch){trace,
                                 begin,
                                 end,
                                 warmup,
                                 stack_start(job, trace, end - begin + carried),
                                 memory_allocate(job, trace->keys.count + 1, sizeof(uint32_t))};
    }
    job_stage(job, "measuring", trace->count);
    if (!job_ok(job) || !run_in_parallel(job, count_stretch, stretches, count))
        return NULL;
    while (--count > 0)
        if (!carry_on(job, stretches[count - 1], stretches[count]))
            return NULL;
    stack_free(job, stretches[0].stack);
    return stretches[0].counts;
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
    Stack *stack = check_possible(job, trace) ? stack_start(job, trace, trace->count) : NULL;
    uint32_t *distances = stack ? memory_allocate(job, trace->count, sizeof *distances) : NULL;
    if (!distances)
        return NULL;
    job_stage(job, "measuring", trace->count);
    for (uint32_t row = 0; row < trace->count && step_group(job, row); row += STACK_GROUP_MAX) {
        uint32_t rows[STACK_GROUP_MAX];
        Reuse reuses[STACK_GROUP_MAX];
        size_t count = stack_use(stack, rows, list_uses(trace, row, trace->count, rows), reuses);
        for (size_t i = 0; i < count; i++)
            distances[reuses[i].row] = reuses[i].distance;
    }
    if (!job_ok(job))
        return NULL;
    stack_free(job, stack);
    return distances;
}

bool curve_compute(Job *job, const Trace *trace, uint64_t warmup, Curve *curve) {
    if (!check_possible(job, trace))
        return false;
    uint64_t reads = count_reads(trace);
    *curve = (Curve){.accesses = reads - min_u64(warmup, reads),
                     .hits = count_distances(job, trace, position_after_reads(trace, warmup)),
                     .largest = trace->keys.count};
    if (!curve->hits)
        return false;
    for (uint32_t capacity = 1; capacity <= curve->largest; capacity++)
        curve->hits[capacity] += curve->hits[capacity - 1];
    return true;
}
