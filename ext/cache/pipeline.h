/* A cache in front of a database, with and without a Bloom filter in front of the cache. */
#ifndef LRUBLOOM_CACHE_PIPELINE_H
#define LRUBLOOM_CACHE_PIPELINE_H

#include "bloom/filter.h"
#include "cache/run.h"

/* Each miss is a database call, and its answer is cached even if it is "absent". */
typedef struct PipelineCalls {
    uint64_t requests;
    uint64_t cache_only;
    uint64_t with_filter;
    uint64_t false_positive; /* those of with_filter that were for no member */
} PipelineCalls;

/* A share is taken of all the requests' keys, so both sides have the same capacity. Sets and
 * deletes are refused, since they would change which keys exist. */
bool pipeline_simulate(Job *job, Trace *members, Trace *requests, BloomShape shape, Setup setup,
                       PipelineCalls *calls);

#endif
