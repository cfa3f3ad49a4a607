/* Estimates a cache's totals for a whole source, by replaying a sample in a cache scaled to match.
 */
#ifndef LRUBLOOM_CACHE_SAMPLING_ESTIMATE_H
#define LRUBLOOM_CACHE_SAMPLING_ESTIMATE_H

#include "cache/sampling/weights.h"
#include "cache/setup.h"

/* The setup has been prepared for the weights' trace, and `totals` has only its `has_bytes` set.
 * Each replay frees all of the job's memory. */
bool estimate_totals(Job *job, const Weights *weights, const Setup *setup, Totals *totals);

/* How many replays that takes, for the progress bar. */
uint64_t estimate_passes(const Setup *setup);

#endif
