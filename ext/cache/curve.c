/* A use's stack distance is the number of distinct keys used since its key's last use, itself
 * included. LRU with at least that many entries has a hit there, so the curve is a running sum of
 * how often each distance occurs.
 *
 * Uses are numbered from 0. A distance is the difference between the numbers of a key's last two
 * uses, less the uses in between whose key was used again since. Those superseded uses are counted
 * in a bitmap under a tree. For each child, a node holds the bits set in all the children after it,
 * so a count reads one number on each level and an update is one vector addition, with no branch.
 *
 * Each thread takes a section of the trace and starts with an empty stack, which leaves only the
 * first use of each key in a section without a distance. Feeding just those to the stack of the
 * section before gives their distances, since repeats do not add distinct keys. */
#include "cache/curve.h"

#include "base/memory.h"
#include "cache/containers/bitmap.h"
#include "cache/run.h"
#include "os/thread.h"
#include "trace/trace.h"

enum { STACK_GROUP_MAX = 256 };

/* A row whose key has been used before. */
typedef struct Reuse {
    uint32_t row, distance;
} Reuse;

/* A stack takes at most this many bytes for each key, and a quarter of a byte for each use. */
enum { STACK_BYTES_PER_KEY = 8 };

enum { FANOUT = 16, LEVELS_MAX = 7 }; /* 64 * 16^7 uses */

typedef uint32_t HalfNode __attribute__((vector_size(FANOUT / 2 * sizeof(uint32_t)), aligned(4)));

typedef union Node {
    uint32_t later[FANOUT];
    HalfNode halves[2];
} Node;

typedef struct Stack {
    const KeyId *ids;
    uint32_t *after_last; /* by id: one past the number of its last use, or 0 */
    uint32_t *first_uses; /* the rows at which keys were first used, in order */
    uint32_t uses, keys_used;
    uint64_t *superseded;
    uint8_t *tree; /* the memory of all the levels */
    Node *levels[LEVELS_MAX];
    int level_count;
} Stack;

static void start_tree(Job *job, Stack *stack, uint32_t most) {
    size_t starts[LEVELS_MAX + 1] = {0};
    uint32_t last = most / 64;
    do {
        last /= FANOUT;
        starts[stack->level_count + 1] = starts[stack->level_count] + last + 1;
        stack->level_count++;
    } while (last > 0);
    stack->tree = memory_allocate(job, starts[stack->level_count] + 1, sizeof(Node));
    size_t to_cache_line = -(uintptr_t)stack->tree % sizeof(Node);
    for (int level = 0; stack->tree && level < stack->level_count; level++)
        stack->levels[level] = (Node *)(stack->tree + to_cache_line) + starts[level];
}

/* With room for `most` uses. */
static Stack *stack_start(Job *job, const Trace *trace, uint32_t most) {
    Stack *stack = memory_allocate(job, 1, sizeof *stack);
    if (!stack)
        return NULL;
    stack->ids = trace->ids;
    stack->after_last = memory_allocate(job, trace->keys.count, sizeof *stack->after_last);
    stack->first_uses = memory_resize(job, NULL, trace->keys.count + 1, sizeof *stack->first_uses);
    stack->superseded = bitmap_allocate(job, most);
    start_tree(job, stack, most);
    return job_ok(job) ? stack : NULL;
}

static void stack_free(Job *job, Stack *stack) {
    memory_free(job, stack->after_last);
    memory_free(job, stack->first_uses);
    memory_free(job, stack->superseded);
    memory_free(job, stack->tree);
    memory_free(job, stack);
}

/* Marks a use as superseded, and returns how many later ones already were. */
ALWAYS_INLINE uint32_t supersede(const Stack *stack, uint32_t use) {
    static const uint32_t ones_then_zeros[2 * FANOUT] = {1, 1, 1, 1, 1, 1, 1, 1,
                                                         1, 1, 1, 1, 1, 1, 1, 1};
    uint32_t child = use / 64;
    uint32_t later = (uint32_t)__builtin_popcountll(stack->superseded[child] >> use % 64);
    bitmap_set(stack->superseded, use);
    for (int level = 0; level < stack->level_count; level++, child /= FANOUT) {
        Node *node = &stack->levels[level][child / FANOUT];
        const HalfNode *is_before = (const HalfNode *)(ones_then_zeros + FANOUT - child % FANOUT);
        later += node->later[child % FANOUT];
        node->halves[0] += is_before[0];
        node->halves[1] += is_before[1];
    }
    return later;
}

/* Takes the whole group through each step in turn, so that its cache misses overlap. */
ALWAYS_INLINE size_t use_group(Stack *shared, const uint32_t *rows, size_t count, Reuse *reuses) {
    Stack stack = *shared;
    uint32_t lasts[STACK_GROUP_MAX];
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&stack.after_last[stack.ids[rows[i]]]);
    for (size_t i = 0; i < count; i++) {
        uint32_t *after_last = &stack.after_last[stack.ids[rows[i]]];
        lasts[i] = *after_last - 1;
        *after_last = stack.uses + (uint32_t)i + 1;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        uint32_t last = lasts[found] = lasts[i];
        reuses[found] = (Reuse){row, stack.uses + (uint32_t)i - last};
        stack.first_uses[stack.keys_used] = row;
        found += last != NEVER;
        stack.keys_used += last == NEVER;
    }
    for (size_t i = 0; i < found; i++) {
        __builtin_prefetch(&stack.superseded[lasts[i] / 64]);
        __builtin_prefetch(&stack.levels[0][lasts[i] / 64 / FANOUT]);
    }
    for (size_t i = 0; i < found; i++)
        reuses[i].distance -= supersede(&stack, lasts[i]);
    shared->uses += (uint32_t)count;
    shared->keys_used = stack.keys_used;
    return found;
}

#ifdef __x86_64__
__attribute__((target("avx2,popcnt"))) static size_t
use_group_avx2(Stack *stack, const uint32_t *rows, size_t count, Reuse *reuses) {
    return use_group(stack, rows, count, reuses);
}
#endif

/* Uses the keys of up to STACK_GROUP_MAX rows in turn. Returns how many `reuses` it wrote. */
static size_t stack_use(Stack *stack, const uint32_t *rows, size_t count, Reuse *reuses) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return use_group_avx2(stack, rows, count, reuses);
#endif
    return use_group(stack, rows, count, reuses);
}

/* A section has at least this many rows for each key. With fewer, merging would be most of the
 * work. */
enum { SECTIONES_MAX = 8, SECTION_ROWS_MIN = 1 << 16, SECTION_ROWS_PER_KEY = 3 };

typedef struct Section {
    const Trace *trace;
    uint32_t begin, end;
    uint32_t warmup; /* the first row that counts */
    Stack *stack;
    uint32_t *counts; /* by distance */
} Section;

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

/* job_step() for a loop that takes a group at a time. */
static bool step_group(Job *job, uint32_t rows_before) {
    return job_step(job, rows_before + STACK_GROUP_MAX - 1);
}

static void count_group(Section section, const uint32_t *rows, size_t count) {
    const uint8_t *ops = section.trace->ops;
    Reuse reuses[STACK_GROUP_MAX];
    count = stack_use(section.stack, rows, count, reuses);
    for (size_t i = 0; i < count; i++) {
        uint32_t row = reuses[i].row;
        section.counts[reuses[i].distance] += row >= section.warmup && (!ops || ops[row] == OP_GET);
    }
}

static bool count_section(Job *job, void *sectiones, size_t index) {
    const Section section = ((const Section *)sectiones)[index];
    for (uint32_t row = section.begin; row < section.end; row += STACK_GROUP_MAX) {
        uint32_t rows[STACK_GROUP_MAX];
        count_group(section, rows, list_uses(section.trace, row, section.end, rows));
        if (!step_group(job, row - section.begin))
            return false;
    }
    return true;
}

/* Merges a section into the one before it. */
static bool merge_sections(Job *job, Section earlier, Section later) {
    const uint32_t count = later.stack->keys_used;
    const uint32_t *rows = later.stack->first_uses;
    for (uint32_t i = 0; i < count && step_group(job, i); i += STACK_GROUP_MAX)
        count_group(earlier, rows + i, min_size(count - i, STACK_GROUP_MAX));
    for (uint32_t distance = 1; distance <= count; distance++)
        earlier.counts[distance] += later.counts[distance];
    stack_free(job, later.stack);
    memory_free(job, later.counts);
    return job_ok(job);
}

/* Extra sectiones take at most half of what the memory budget has left. */
static uint32_t choose_sectiones(const Job *job, const Trace *trace) {
    uint64_t keys = trace->keys.count;
    uint64_t rows_each = max_u64(SECTION_ROWS_PER_KEY * keys, SECTION_ROWS_MIN);
    uint64_t bytes_each = (STACK_BYTES_PER_KEY + sizeof(uint32_t)) * keys + trace->count / 4 + 1;
    uint64_t most = min_u64(trace->count / rows_each,
                            (job->host->memory - job->root->memory_used) / 2 / bytes_each);
    return (uint32_t)max_u64(min_u64(most, min_u64(job->host->threads, SECTIONES_MAX)), 1);
}

/* By distance, how many of the gets from `warmup` on have it. */
static uint32_t *count_distances(Job *job, const Trace *trace, uint32_t warmup) {
    Section sectiones[SECTIONES_MAX] = {0};
    uint32_t count = choose_sectiones(job, trace);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t begin = (uint32_t)((uint64_t)trace->count * i / count);
        uint32_t end = (uint32_t)((uint64_t)trace->count * (i + 1) / count);
        uint32_t carried = (uint32_t)min_u64(trace->keys.count, trace->count - end);
        sectiones[i] = (Section){trace,
                                 begin,
                                 end,
                                 warmup,
                                 stack_start(job, trace, end - begin + carried),
                                 memory_allocate(job, trace->keys.count + 1, sizeof(uint32_t))};
    }
    job_stage(job, "measuring", trace->count);
    if (!job_ok(job) || !run_in_parallel(job, count_section, sectiones, count))
        return NULL;
    while (--count > 0)
        if (!merge_sections(job, sectiones[count - 1], sectiones[count]))
            return NULL;
    stack_free(job, sectiones[0].stack);
    return sectiones[0].counts;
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
