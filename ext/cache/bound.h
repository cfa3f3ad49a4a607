/* An upper bound on the hits of any cache in bytes, where the best policy is NP-hard to find:
 * PFOO-L (Berger, Beckmann and Harchol-Balter, 2018). */
#ifndef LRUBLOOM_CACHE_BOUND_H
#define LRUBLOOM_CACHE_BOUND_H

#include "cache/setup.h"

/* Counts the hits of the rows from `begin` on. */
bool bound_hits(Job *job, const Setup *setup, const Trace *trace, uint32_t begin, uint64_t *hits);

#endif
