/* Passes the rows of the sampled keys on to a TraceBuilder, and drops the others. */
#ifndef LRUBLOOM_TRACE_SAMPLE_SAMPLER_H
#define LRUBLOOM_TRACE_SAMPLE_SAMPLER_H

#include "trace/builder.h"

typedef struct Sampler Sampler;

/* Whether a sample at a fixed rate has the key. True if the rate is automatic or 1. */
bool sampling_keeps(const Sampling *sampling, Bytes key);

/* For an automatic or a fixed rate, and a builder that has no rows yet. */
Sampler *sampler_start(Job *job, const Sampling *sampling, Needs needs, TraceBuilder *builder);

bool sampler_add(Sampler *sampler, const Access *access);

/* Frees the sampler. Unless the builder's surveyed trace turned out whole, gives it its `sample`.
 * `by_time` says whether the rows are then to be put in order of time. */
bool sampler_finish(Sampler *sampler, bool by_time, Trace *trace);

#endif
