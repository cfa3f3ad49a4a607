#include "cache/containers/heap.h"

#include "base/memory.h"

enum { CHILDREN = 4 };

bool heap_start(Job *job, Heap *heap, uint64_t most, uint32_t keys) {
    *heap = (Heap){.items = memory_resize(job, NULL, most, sizeof *heap->items),
                   .places = memory_resize(job, NULL, keys, sizeof *heap->places)};
    return job_ok(job);
}

static inline void put(Heap *heap, uint64_t place, HeapItem item) {
    heap->items[place] = item;
    heap->places[item.id] = (uint32_t)place;
}

static inline uint64_t lesser(const Heap *heap, uint64_t a, uint64_t b) {
    return a + (b - a) * (heap_rank(&heap->items[b]) < heap_rank(&heap->items[a]));
}

static inline uint64_t least_child(const Heap *heap, uint64_t first) {
    if (first + CHILDREN <= heap->count)
        return lesser(heap, lesser(heap, first, first + 1), lesser(heap, first + 2, first + 3));
    uint64_t least = first;
    for (uint64_t child = first + 1; child < heap->count; child++)
        least = lesser(heap, least, child);
    return least;
}

/* Fills a vacant place, moving other items as the order requires. */
static void settle(Heap *heap, uint64_t place, HeapItem item) {
    HeapRank rank = heap_rank(&item);
    while (place * CHILDREN + 1 < heap->count) {
        uint64_t child = least_child(heap, place * CHILDREN + 1);
        if (rank <= heap_rank(&heap->items[child]))
            break;
        put(heap, place, heap->items[child]);
        place = child;
    }
    while (place > 0 && rank < heap_rank(&heap->items[(place - 1) / CHILDREN])) {
        put(heap, place, heap->items[(place - 1) / CHILDREN]);
        place = (place - 1) / CHILDREN;
    }
    put(heap, place, item);
}

void heap_push(Heap *heap, HeapItem item) {
    settle(heap, heap->count++, item);
}

void heap_replace(Heap *heap, KeyId id, HeapItem item) {
    settle(heap, heap->places[id], item);
}

void heap_remove(Heap *heap, KeyId id) {
    HeapItem last = heap->items[--heap->count];
    if (last.id != id)
        heap_replace(heap, id, last);
}
