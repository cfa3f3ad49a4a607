/* LRU's stack, which tells the stack distance of each use: the number of distinct keys used since
 * its key's last use, itself included. A cache of at least that many entries has a hit there. */
#ifndef LRUBLOOM_CACHE_STACK_H
#define LRUBLOOM_CACHE_STACK_H

#include "trace/trace.h"

enum { STACK_GROUP_MAX = 256 };

typedef struct Stack Stack;

/* A row whose key has been used before. */
typedef struct Reuse {
    uint32_t row, distance;
} Reuse;

/* Each takes at most this many bytes for each key, and a quarter of a byte for each use. */
enum { STACK_BYTES_PER_KEY = 8 };

/* With room for `most` uses. */
Stack *stack_start(Job *job, const Trace *trace, uint32_t most);

void stack_free(Job *job, Stack *stack);

/* Uses the keys of up to STACK_GROUP_MAX rows in turn. Returns how many `reuses` it wrote. */
size_t stack_use(Stack *stack, const uint32_t *rows, size_t count, Reuse *reuses);

/* The rows so far that were the first uses of their keys, in order. */
const uint32_t *stack_first_uses(const Stack *stack, uint32_t *count);

#endif
