/* The shape that holds n keys, at least 1, at a false-positive rate p between 0 and 1. */
#ifndef LRUBLOOM_BLOOM_SIZING_H
#define LRUBLOOM_BLOOM_SIZING_H

#include "bloom/filter.h"

typedef struct BloomSizing {
    uint64_t n;
    double p;
    uint64_t m;
    uint32_t k;
    double bits_per_key;
    double expected_fpr;
} BloomSizing;

/* The textbook's formulas, rounded as the sizing report shows them. They are limits for large n. */
bool bloom_size_by_textbook(Job *job, uint64_t n, double p, BloomSizing *sizing);

/* An xxh3 shape whose rate, on average over sets of n keys, is at most p however small n is. */
bool bloom_size_to_meet(Job *job, uint64_t n, double p, BloomShape *shape);

#endif
