/* Queues of key ids that can be left from the middle: circular lists through an array of links.
 *
 * Queues that never hold the same key at once share one array. It has a link for each key, and
 * after those an anchor for each queue, standing between its newest key and its oldest. */
#ifndef LRUBLOOM_CACHE_QUEUE_H
#define LRUBLOOM_CACHE_QUEUE_H

#include "base/memory.h"
#include "cache/policy.h"

typedef struct Link {
    KeyId older, newer;
} Link;

static inline Link *links_allocate(Job *job, const Cache *cache, uint64_t anchors) {
    return memory_resize(job, NULL, cache->trace->keys.count + anchors, sizeof(Link));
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

/* Writes the keys, oldest first, and returns their end. */
static inline KeyId *links_list(const Link *links, KeyId anchor, KeyId *out) {
    for (KeyId id = links[anchor].newer; id != anchor; id = links[id].newer)
        *out++ = id;
    return out;
}

/* A list that knows its length. */
typedef struct Queue {
    Link *links;
    KeyId anchor;
    uint64_t length;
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

static inline void queue_append(Queue *queue, KeyId id) {
    links_append(queue->links, queue->anchor, id);
    queue->length++;
}

static inline void queue_remove(Queue *queue, KeyId id) {
    links_remove(queue->links, id);
    queue->length--;
}

/* Makes a key of the queue its newest. */
static inline void queue_refresh(Queue *queue, KeyId id) {
    links_remove(queue->links, id);
    links_append(queue->links, queue->anchor, id);
}

/* Removes the oldest key. The one after it will be wanted next, so its link is fetched now. */
static inline KeyId queue_take(Queue *queue) {
    KeyId id = queue_oldest(queue);
    queue_remove(queue, id);
    __builtin_prefetch(&queue->links[queue->links[queue_oldest(queue)].newer]);
    return id;
}

static inline KeyId *queue_list(const Queue *queue, KeyId *out) {
    return links_list(queue->links, queue->anchor, out);
}

#endif
