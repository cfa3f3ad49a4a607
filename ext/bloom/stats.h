/* What a filter's bits tell of its keys and of its false-positive rate. */
#ifndef LRUBLOOM_BLOOM_STATS_H
#define LRUBLOOM_BLOOM_STATS_H

#include "bloom/filter.h"

typedef struct BloomStats {
    uint64_t bits_set;
    double keys; /* an estimate; infinite if every bit is set */
    double fpr;  /* the chance that this very filter passes a key it was never given */
} BloomStats;

bool bloom_filter_stats(Job *job, const BloomFilter *filter, BloomStats *stats);

#endif
