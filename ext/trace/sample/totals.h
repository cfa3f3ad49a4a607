/* Adds up the totals of a whole source, as its rows go by, for the Sample that is taken from it. */
#ifndef LRUBLOOM_TRACE_SAMPLE_TOTALS_H
#define LRUBLOOM_TRACE_SAMPLE_TOTALS_H

#include "hll/registers.h"
#include "trace/trace.h"

/* A run of rows, as read, that will become a Milestone. */
typedef struct Stretch {
    double totals[TOTAL_COUNT];
    double unsized_gets;
    double time;  /* of its last read */
    uint32_t end; /* the number of rows that the sample had when it ended */
} Stretch;

/* Of the HyperLogLogs that count keys: to within 0.2% in all, and 7% by size. */
enum { KEYS_PRECISION = 18, SIZE_CLASS_PRECISION = 8 };

enum { HASH_GROUP = 256 };

typedef struct SampleTotals {
    Stretch current;
    double stride; /* the reads in a stretch, which double whenever `stretches` is full */
    uint64_t fills;
    double first_time, last_time, shortest_ttl;
    SizeClass size_classes[SIZE_CLASS_COUNT];
    uint8_t size_class_keys[SIZE_CLASS_COUNT][1 << SIZE_CLASS_PRECISION];
    uint8_t keys[1 << KEYS_PRECISION];
    uint64_t hashes[HASH_GROUP]; /* on their way to `keys`, whose cache misses then overlap */
    size_t hash_count;
    size_t count;
    Stretch stretches[MILESTONES_MAX];
} SampleTotals;

SampleTotals *sample_totals_start(Job *job);

/* For sample_totals_add(). */
void sample_totals_count_keys(SampleTotals *totals);
void sample_totals_add_rare(SampleTotals *totals, const Access *access);
void sample_totals_end_stretch(SampleTotals *totals, uint32_t rows);

/* `hash` is the key's, and `rows` is how many the sample has, with this one if it is kept. */
ALWAYS_INLINE void sample_totals_add(SampleTotals *totals, const Access *access, uint64_t hash,
                                     uint32_t rows) {
    Stretch *stretch = &totals->current;
    totals->hashes[totals->hash_count++] = hash;
    if (totals->hash_count == HASH_GROUP)
        sample_totals_count_keys(totals);
    if (access->time > totals->last_time)
        totals->last_time = access->time;
    if (access->time < totals->first_time && access->time >= 0)
        totals->first_time = access->time;
    if (access->ttl > 0 && access->ttl < totals->shortest_ttl)
        totals->shortest_ttl = access->ttl;
    if (access->size >= 0 && access->op != OP_PASS && access->op != OP_DELETE) {
        size_t index = size_class_of(access->size);
        SizeClass *class = &totals->size_classes[index];
        double size = (double)access->size;
        class->rows++;
        class->bytes += size;
        class->largest = size > class->largest ? size : class->largest;
        registers_add(totals->size_class_keys[index], SIZE_CLASS_PRECISION, hash);
    }
    if (access->op != OP_GET)
        sample_totals_add_rare(totals, access);
    else if (access->size >= 0)
        stretch->totals[TOTAL_READ_BYTES] += (double)access->size;
    else
        stretch->unsized_gets++;
    if (!op_is_read(access->op))
        return;
    stretch->time = access->time;
    if (++stretch->totals[TOTAL_READS] == totals->stride)
        sample_totals_end_stretch(totals, rows);
}

/* The sample, which has these rows, is about to keep only the ids marked in `keeps`. */
void sample_totals_thin(SampleTotals *totals, const Trace *rows, const bool *keeps);

/* Frees the totals, and gives a surveyed trace its `sample` and the whole source's `reading`. The
 * rows are still as read. They will lose their fills, and with `by_time` be put in order. */
bool sample_totals_finish(Job *job, SampleTotals *totals, double rate, bool by_time, Trace *trace);

#endif
