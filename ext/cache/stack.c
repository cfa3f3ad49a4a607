/* Uses are numbered from 0. A stack distance is the gap between the numbers of a key's last two
 * uses, less the uses in that gap that a later one has superseded.
 *
 * Those are counted in a bitmap under a tree. For each child, a node holds the bits set in all
 * the children after it, so a count reads one number on each level and an update is one vector
 * addition there, with no branch to mispredict. */
#include "cache/stack.h"

#include "cache/containers/bitmap.h"

enum { FANOUT = 16, LEVELS_MAX = 7 }; /* 64 * 16^7 uses */

typedef uint32_t HalfNode __attribute__((vector_size(FANOUT / 2 * sizeof(uint32_t)), aligned(4)));

typedef union Node {
    uint32_t later[FANOUT];
    HalfNode halves[2];
} Node;

struct Stack {
    const KeyId *ids;
    uint32_t *after_last; /* by id: one past the number of its last use, or 0 */
    uint32_t *first_uses;
    uint32_t uses, keys_used;
    uint64_t *superseded;
    uint8_t *tree; /* the memory of all the levels */
    Node *levels[LEVELS_MAX];
    int level_count;
};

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

Stack *stack_start(Job *job, const Trace *trace, uint32_t most) {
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

void stack_free(Job *job, Stack *stack) {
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

size_t stack_use(Stack *stack, const uint32_t *rows, size_t count, Reuse *reuses) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return use_group_avx2(stack, rows, count, reuses);
#endif
    return use_group(stack, rows, count, reuses);
}

const uint32_t *stack_first_uses(const Stack *stack, uint32_t *count) {
    *count = stack->keys_used;
    return stack->first_uses;
}
