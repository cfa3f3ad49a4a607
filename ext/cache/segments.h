/* A few queues, with each key in at most one, and a record of which. */
#ifndef LRUBLOOM_CACHE_SEGMENTS_H
#define LRUBLOOM_CACHE_SEGMENTS_H

#include "cache/queue.h"

/* A policy numbers its segments from 1. */
enum { NO_SEGMENT, SEGMENTS_MAX = 4 };

typedef struct Segments {
    Queue queues[1 + SEGMENTS_MAX];
    uint8_t *of; /* by id */
} Segments;

static inline bool segments_start(Job *job, Segments *segments, const Cache *cache) {
    segments->of = memory_allocate(job, cache->trace->keys.count, 1);
    return segments->of && queues_start(job, segments->queues, 1 + SEGMENTS_MAX, cache);
}

static inline uint64_t segment_length(const Segments *segments, uint8_t segment) {
    return segments->queues[segment].length;
}

/* Appends a key that is in no queue. */
static inline void segment_append(Segments *segments, uint8_t segment, KeyId id) {
    queue_append(&segments->queues[segment], id);
    segments->of[id] = segment;
}

static inline void segment_remove(Segments *segments, uint8_t segment, KeyId id) {
    queue_remove(&segments->queues[segment], id);
    segments->of[id] = NO_SEGMENT;
}

/* Removes the segment's oldest key. */
static inline KeyId segment_take(Segments *segments, uint8_t segment) {
    KeyId id = queue_take(&segments->queues[segment]);
    segments->of[id] = NO_SEGMENT;
    return id;
}

static inline void segments_prefetch(const Segments *segments, KeyId id) {
    __builtin_prefetch(&segments->of[id]);
    __builtin_prefetch(&segments->queues[0].links[id]);
}

/* Writes the keys of segments 1 to `last`, and returns their end. */
static inline KeyId *segments_list(const Segments *segments, uint8_t last, KeyId *out) {
    for (uint8_t segment = 1; segment <= last; segment++)
        out = queue_list(&segments->queues[segment], out);
    return out;
}

#endif
