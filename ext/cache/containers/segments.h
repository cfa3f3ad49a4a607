/* A few queues, with each key in at most one. Its mark in the cache says which. */
#ifndef LRUBLOOM_CACHE_CONTAINERS_SEGMENTS_H
#define LRUBLOOM_CACHE_CONTAINERS_SEGMENTS_H

#include "cache/containers/queue.h"

/* A policy numbers its segments from 1. */
enum { NO_SEGMENT, SEGMENTS_MAX = 4 };

typedef struct Segments {
    Queue queues[1 + SEGMENTS_MAX];
} Segments;

static inline bool segments_start(Job *job, Segments *segments, const Cache *cache) {
    return queues_start(job, segments->queues, 1 + SEGMENTS_MAX, cache);
}

static inline uint64_t segment_used(const Segments *segments, unsigned segment) {
    return segments->queues[segment].used;
}

static inline bool segment_is_empty(const Segments *segments, unsigned segment) {
    return queue_is_empty(&segments->queues[segment]);
}

static inline KeyId segment_oldest(const Segments *segments, unsigned segment) {
    return queue_oldest(&segments->queues[segment]);
}

/* Appends a key that is in no queue. */
ALWAYS_INLINE void segment_append(Segments *segments, Cache *cache, unsigned segment, KeyId id) {
    queue_append(&segments->queues[segment], cache, id);
    cache_set_mark(cache, id, segment);
}

/* Removes the segment's oldest key. */
ALWAYS_INLINE KeyId segment_take(Segments *segments, Cache *cache, unsigned segment) {
    KeyId id = queue_take(&segments->queues[segment], cache);
    cache_set_mark(cache, id, NO_SEGMENT);
    return id;
}

/* Moves one segment's oldest key to the newest end of another, and returns it. */
ALWAYS_INLINE KeyId segment_pass_on(Segments *segments, Cache *cache, unsigned from, unsigned to) {
    KeyId id = queue_take(&segments->queues[from], cache);
    segment_append(segments, cache, to, id);
    return id;
}

/* Removes a key from whichever segment holds it. */
ALWAYS_INLINE void segments_remove(Segments *segments, Cache *cache, KeyId id) {
    queue_remove(&segments->queues[cache_mark(cache, id)], cache, id);
    cache_set_mark(cache, id, NO_SEGMENT);
}

/* Accounts for a change in a key's size, and returns its segment. */
ALWAYS_INLINE unsigned segments_resize(Segments *segments, const Cache *cache, KeyId id,
                                       uint64_t growth) {
    segments->queues[cache_mark(cache, id)].used += growth;
    return cache_mark(cache, id);
}

ALWAYS_INLINE void segments_prefetch(const Segments *segments, KeyId id) {
    fetch_early(&segments->queues[0].links[id]);
}

ALWAYS_INLINE void segments_prefetch_neighbours(const Segments *segments, KeyId id) {
    links_prefetch_neighbours(segments->queues[0].links, id);
}

#endif
