/* A min-heap of key ids, any of which can be found, changed or removed. A node has four children,
 * which halves the depth and so the cache misses. */
#ifndef LRUBLOOM_CACHE_CONTAINERS_HEAP_H
#define LRUBLOOM_CACHE_CONTAINERS_HEAP_H

#include "trace/dictionary.h"

typedef struct HeapItem {
    double priority; /* from 0 up */
    uint32_t tie;    /* orders equal priorities */
    KeyId id;
} HeapItem;

typedef struct Heap {
    HeapItem *items;  /* the least is first */
    uint32_t *places; /* by id */
    uint32_t count;
} Heap;

typedef Uint128 HeapRank;

/* Doubles from 0 up sort as their bits do, so items compare as integers, without a branch. */
static inline HeapRank heap_rank(const HeapItem *item) {
    uint64_t bits;
    memcpy(&bits, &item->priority, sizeof bits);
    return (HeapRank)bits << 64 | item->tie;
}

/* With room for `most` items, of ids below `keys`. */
bool heap_start(Job *job, Heap *heap, uint64_t most, uint32_t keys);

void heap_push(Heap *heap, HeapItem item);

/* Puts `item` in the place of the one for `id`. It may be for that key or for a new one. */
void heap_replace(Heap *heap, KeyId id, HeapItem item);

void heap_remove(Heap *heap, KeyId id);

#endif
