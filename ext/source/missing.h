/* Fills in the sizes and TTLs that the rows of a source lack. */
#ifndef LRUBLOOM_SOURCE_MISSING_H
#define LRUBLOOM_SOURCE_MISSING_H

#include "trace/trace.h"

/* A row takes its key's latest known value; failing that, the next; failing that, the mean size and
 * no TTL. Passes and deletes take no part: a pass has its own size or 0, and a delete has 0.
 *
 * The rows are in the order of replay, and may still include fills. */
bool missing_values_fill(Job *job, Trace *trace);

/* For a trace whose keys have changed: works out again the sizes that were filled in, in a new
 * column. */
bool missing_sizes_refill(Job *job, Trace *trace);

#endif
