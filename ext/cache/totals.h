/* What a cache made of a trace. */
#ifndef LRUBLOOM_CACHE_TOTALS_H
#define LRUBLOOM_CACHE_TOTALS_H

#include "cache/cache.h"

/* After the warm-up. A bound has only `accesses`, `hits` and `bytes`. From a sample, they are
 * estimates of the whole source's. */
typedef struct Totals {
    uint64_t accesses, hits;
    uint64_t late_accesses, late_hits; /* those of them in the second half of the trace's reads */
    Counts counts;
    uint64_t bytes, missed_bytes; /* if has_bytes */
    double missed_cost;           /* if the trace has costs; a row without one costs 1 */
    uint64_t peak_bytes;          /* of a server, over the warm-up too */
    double hit_rate_error;        /* of a sample, if the setup wants it: half of a 95% interval */
    bool has_bytes;               /* every row has a size, and they add up within 63 bits */
    bool is_exact;
} Totals;

#endif
