/* The union of a queue of stored sketches, at a few unions for each that passes through.
 *
 * A union cannot be undone, so the queue has two parts. Of the newer sketches it keeps one union.
 * Of the older it keeps a stack of suffixes: the union from each sketch to the last of them.
 * When the older part runs out, the newer takes its place.
 *
 * All zeros is an empty queue. Its memory belongs to the job. */
#ifndef LRUBLOOM_HLL_ROLLING_H
#define LRUBLOOM_HLL_ROLLING_H

#include "base/buffer.h"
#include "hll/sketch.h"

/* Copies of BLOBs, end to end. */
typedef struct HllBatch {
    Buffer blobs;
    size_t *ends;
    size_t count;
    size_t capacity;
} HllBatch;

typedef struct HllRolling {
    HllBatch newer;
    Hll newer_union;

    HllBatch older;
    size_t departed; /* how many of the older have left */
    struct HllSuffix *suffixes;
    size_t suffix_count;
    size_t suffix_capacity;
} HllRolling;

bool hll_rolling_push(Job *job, HllRolling *queue, Bytes blob);

/* Drops the oldest sketch, which must exist. */
void hll_rolling_pop(Job *job, HllRolling *queue);

/* Unites all that are in the queue into `into`. */
bool hll_rolling_unite(Job *job, HllRolling *queue, Hll *into);

#endif
