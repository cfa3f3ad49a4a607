/* Queues of key ids, from which any key can be removed: circular lists in an array of links.
 *
 * Queues that never hold the same key at once share one array. It has a link for each key, and
 * after those an anchor for each queue, which joins its newest key to its oldest. */
#ifndef LRUBLOOM_CACHE_CONTAINERS_QUEUE_H
#define LRUBLOOM_CACHE_CONTAINERS_QUEUE_H

#include "base/memory.h"
#include "cache/cache.h"

typedef struct Link {
    KeyId older, newer;
} Link;

static inline Link *links_allocate(Job *job, const Cache *cache, uint64_t anchors) {
    return memory_allocate(job, cache->trace->keys.count + anchors, sizeof(Link));
}

static inline void links_start_anchor(Link *links, KeyId anchor) {
    links[anchor] = (Link){anchor, anchor};
}

static inline void links_append(Link *links, KeyId anchor, KeyId id) {
    KeyId newest = links[anchor].older;
    links[id] = (Link){newest, anchor};
    links[newest].newer = id;
    links[anchor].older = id;
}

static inline void links_remove(Link *links, KeyId id) {
    Link link = links[id];
    links[link.older].newer = link.newer;
    links[link.newer].older = link.older;
}

/* Starts fetching what links_remove() will write. */
ALWAYS_INLINE void links_prefetch_neighbours(const Link *links, KeyId id) {
    fetch_early(&links[links[id].older]);
    fetch_early(&links[links[id].newer]);
}

/* A list that knows the total size of its keys, in the capacity's unit. */
typedef struct Queue {
    Link *links;
    KeyId anchor;
    uint64_t used;
} Queue;

/* Starts `count` queues that share an array. */
static inline bool queues_start(Job *job, Queue *queues, uint32_t count, const Cache *cache) {
    Link *links = links_allocate(job, cache, count);
    for (uint32_t i = 0; links && i < count; i++) {
        queues[i] = (Queue){.links = links, .anchor = cache->trace->keys.count + i};
        links_start_anchor(links, queues[i].anchor);
    }
    return links;
}

static inline KeyId queue_oldest(const Queue *queue) {
    return queue->links[queue->anchor].newer;
}

/* Objects can be of size 0, so `used` alone does not tell. */
static inline bool queue_is_empty(const Queue *queue) {
    return queue->used == 0 && queue_oldest(queue) == queue->anchor;
}

ALWAYS_INLINE void queue_append(Queue *queue, const Cache *cache, KeyId id) {
    links_append(queue->links, queue->anchor, id);
    queue->used += cache_size_of(cache, id);
}

ALWAYS_INLINE void queue_remove(Queue *queue, const Cache *cache, KeyId id) {
    links_remove(queue->links, id);
    queue->used -= cache_size_of(cache, id);
}

/* Makes a key of the queue its newest. */
static inline void queue_refresh(Queue *queue, KeyId id) {
    links_remove(queue->links, id);
    links_append(queue->links, queue->anchor, id);
}

/* Removes the oldest key. Those after it will be wanted soon, so the second is fetched now. */
ALWAYS_INLINE KeyId queue_take(Queue *queue, const Cache *cache) {
    KeyId id = queue_oldest(queue);
    queue_remove(queue, cache, id);
    KeyId second = queue->links[queue_oldest(queue)].newer;
    __builtin_prefetch(&queue->links[second]);
    if (second != queue->anchor) {
        __builtin_prefetch(&cache->keys[second]);
        if (cache->sizes)
            __builtin_prefetch(&cache->sizes[second]);
    }
    return id;
}

#endif
