/* A cache's size as a user writes it: 1000, '10%' or '64MiB'. */
#ifndef LRUBLOOM_CACHE_CAPACITY_H
#define LRUBLOOM_CACHE_CAPACITY_H

#include "trace/trace.h"

typedef struct Capacity {
    uint64_t amount;
    bool in_bytes;
    Bytes percentage; /* its digits, borrowed; empty unless it is a share of the distinct keys */
} Capacity;

bool capacity_parse(Bytes text, Capacity *capacity);

/* Replaces a percentage by a number of entries, once the trace has been read. */
void capacity_resolve(Capacity *capacity, const Trace *trace);

#endif
