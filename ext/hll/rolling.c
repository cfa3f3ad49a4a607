#include "hll/rolling.h"

#include "base/memory.h"
#include "hll/format.h"

#include <math.h>

enum { STRIDE_MIN = 32 };

typedef struct HllSuffix {
    size_t first;
    Hll sketch;
} HllSuffix;

static bool batch_append(Job *job, HllBatch *batch, Bytes blob) {
    size_t *ends =
        memory_reserve(job, batch->ends, &batch->capacity, batch->count + 1, sizeof *ends);
    if (!ends)
        return false;
    batch->ends = ends;
    batch->blobs.job = job;
    buffer_append(&batch->blobs, blob);
    ends[batch->count++] = batch->blobs.size;
    return job_ok(job);
}

static Bytes batch_at(const HllBatch *batch, size_t index) {
    return bytes_after((Bytes){batch->blobs.data, batch->ends[index]},
                       index > 0 ? batch->ends[index - 1] : 0);
}

bool hll_rolling_push(Job *job, HllRolling *queue, Bytes blob) {
    return hll_unite_stored(job, &queue->newer_union, blob) &&
           batch_append(job, &queue->newer, blob);
}

/* The longest suffix, or NULL. */
static HllSuffix *top_suffix(const HllRolling *queue) {
    return queue->suffix_count > 0 ? &queue->suffixes[queue->suffix_count - 1] : NULL;
}

void hll_rolling_pop(Job *job, HllRolling *queue) {
    if (queue->departed == queue->older.count) {
        HllBatch spent = queue->older;
        spent.count = spent.blobs.size = 0;
        queue->older = queue->newer;
        queue->newer = spent;
        queue->departed = 0;
        hll_free(job, &queue->newer_union);
    }
    HllSuffix *top = top_suffix(queue);
    if (top && top->first == queue->departed) {
        hll_free(job, &top->sketch);
        queue->suffix_count--;
    }
    queue->departed++;
}

/* Pushes the suffix that starts at `first`, as a copy of the one before and the sketches between.
 */
static bool push_suffix(Job *job, HllRolling *queue, size_t first) {
    HllSuffix suffix = {first};
    const HllSuffix *top = top_suffix(queue);
    if (top && !hll_unite(job, &suffix.sketch, &top->sketch))
        return false;
    for (size_t i = first; i < (top ? top->first : queue->older.count); i++)
        if (!hll_unite_stored(job, &suffix.sketch, batch_at(&queue->older, i)) ||
            !job_advance(job, 1))
            return false;
    HllSuffix *suffixes = memory_reserve(job, queue->suffixes, &queue->suffix_capacity,
                                         queue->suffix_count + 1, sizeof suffix);
    if (!suffixes)
        return false;
    queue->suffixes = suffixes;
    suffixes[queue->suffix_count++] = suffix;
    return true;
}

/* Extends the stack back to the oldest sketch in the queue. A suffix may be far larger than the
 * sketches in it, so of n only about every sqrt(n)th is kept, until its turn is near. */
static bool reach_oldest(Job *job, HllRolling *queue) {
    size_t stride = max_u64((size_t)sqrt((double)queue->older.count), STRIDE_MIN);
    size_t first = queue->suffix_count > 0 ? top_suffix(queue)->first : queue->older.count;
    while (first > queue->departed) {
        first -= first - queue->departed > stride ? stride : 1;
        if (!push_suffix(job, queue, first))
            return false;
    }
    return true;
}

bool hll_rolling_unite(Job *job, HllRolling *queue, Hll *into) {
    if (!reach_oldest(job, queue))
        return false;
    const HllSuffix *top = top_suffix(queue);
    return (!top || hll_unite(job, into, &top->sketch)) &&
           hll_unite(job, into, &queue->newer_union);
}
