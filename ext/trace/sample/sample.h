/* A sample has all the rows of some keys, chosen by their hash (Waldspurger et al., "Efficient MRC
 * Construction with SHARDS", FAST 2015).
 *
 * A few hot keys make up much of a source, and a sample seldom has them. So it also keeps totals of
 * the whole source, which tell an estimate how much it has missed. */
#ifndef LRUBLOOM_TRACE_SAMPLE_SAMPLE_H
#define LRUBLOOM_TRACE_SAMPLE_SAMPLE_H

#include "base/bytes.h"

#define SAMPLE_RATE_MIN 1e-9

/* What a description asks for. Zeros ask for the whole source. */
typedef struct Sampling {
    double rate;
    bool is_auto; /* the highest of 1, 1/2, 1/4, ... that fits the memory budget */
    uint64_t seed;
} Sampling;

static inline bool sampling_is_fixed(const Sampling *sampling) {
    return sampling->rate > 0 && sampling->rate < 1;
}

typedef enum Total {
    TOTAL_READS,
    TOTAL_PASSES,
    TOTAL_WRITES,
    TOTAL_DELETES,
    TOTAL_READ_BYTES, /* in which a get without a size has the mean */
    TOTAL_PASS_BYTES,
    TOTAL_COUNT,
} Total;

/* A point in the order of replay: the whole source's totals up to it, and its position among the
 * sample's rows. Milestones let a warm-up be given in reads of the whole source. */
typedef struct Milestone {
    double totals[TOTAL_COUNT];
    uint32_t position;
} Milestone;

/* The whole source's gets, sets and fills whose sizes take the same number of bits. */
typedef struct SizeClass {
    double rows, bytes, largest;
    double keys; /* to within about 7% */
} SizeClass;

enum { MILESTONES_MAX = 4096, SIZE_CLASS_COUNT = 64 };

static inline size_t size_class_of(int64_t size) {
    return (size_t)(63 - __builtin_clzll(2 * (uint64_t)size + 1));
}

typedef struct Sample {
    double rate;  /* a key's chance of being kept: from SAMPLE_RATE_MIN, and below 1 */
    double scale; /* the best estimate of the share that was in fact kept, in the same range */
    Milestone *milestones; /* ascending, from all zeros to the end of the source */
    size_t milestone_count;
    double milestone_error; /* in reads; 0 if the source was read in the order of replay */
    double shortest_ttl;    /* of any row, or 0 if none has one */
    SizeClass size_classes[SIZE_CLASS_COUNT];
} Sample;

static inline const Milestone *sample_end(const Sample *sample) {
    return &sample->milestones[sample->milestone_count - 1];
}

/* The point just after this many of the source's reads, or its end if it has fewer. */
Milestone sample_after_reads(const Sample *sample, uint64_t reads);

/* The mean size of the whole source's gets, sets and fills that have one. */
double sample_mean_size(const Sample *sample);

/* The nearest whole number from 0 to 2^63 - 1. */
uint64_t round_to_count(double estimate);

#endif
