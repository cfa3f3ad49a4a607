/* Fills in the sizes and TTLs that the rows of a description or a log lack. */
#ifndef LRUBLOOM_SOURCE_MISSING_H
#define LRUBLOOM_SOURCE_MISSING_H

#include "trace/trace.h"

/* A row takes its key's latest known value; failing that, the next; failing that, the mean size and
 * no TTL. Passes and deletes neither tell nor take: a pass has its own size or 0, and a delete 0.
 *
 * The rows are in the order of replay, and may still include fills. */
bool gaps_fill(Job *job, Trace *trace);

/* For a trace whose keys have changed: fills in anew the sizes of its `size_gaps`, if any. */
bool gaps_refill_sizes(Job *job, Trace *trace);

#endif
