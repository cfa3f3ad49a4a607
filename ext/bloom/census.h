/* What a filter's bits tell of its keys and of its false-positive rate. */
#ifndef LRUBLOOM_BLOOM_CENSUS_H
#define LRUBLOOM_BLOOM_CENSUS_H

#include "bloom/filter.h"

typedef struct BloomCensus {
    uint64_t bits_set;
    double keys; /* an estimate; infinite if every bit is set */
    double fpr;  /* the chance that this very filter passes a key it was never given */
} BloomCensus;

bool bloom_take_census(Job *job, const BloomFilter *filter, BloomCensus *census);

#endif
