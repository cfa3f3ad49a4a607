/* What a cache would make of a whole source, from a sample and a cache scaled down to match. */
#ifndef LRUBLOOM_CACHE_SAMPLING_ESTIMATE_H
#define LRUBLOOM_CACHE_SAMPLING_ESTIMATE_H

#include "cache/sampling/weights.h"
#include "cache/setup.h"

/* The setup has been prepared for the weights' trace, and `totals` has only its `has_bytes` set.
 * Each replay frees all of the job's memory. */
bool estimate_totals(Job *job, const Weights *weights, const Setup *setup, Totals *totals);

/* How many times that goes through the sample. */
uint64_t estimate_passes(const Setup *setup);

#endif
