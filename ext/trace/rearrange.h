/* Puts a trace's rows in another order, or leaves some out. */
#ifndef LRUBLOOM_TRACE_REARRANGE_H
#define LRUBLOOM_TRACE_REARRANGE_H

#include "trace/trace.h"

/* These three work in place, a column at a time, and leave the ids for trace_renumber(). */

/* Every row must have a time. Ties stay as they are. */
bool trace_sort_by_time(Job *job, Trace *trace);
/* A position may come more than once. */
bool trace_take_rows(Job *job, Trace *trace, const uint32_t *positions, uint32_t count);

bool trace_drop_fills(Job *job, Trace *trace);

/* Gives a copy of a Trace columns of its own, with those rows. Its ids and keys stay the
 * original's. */
bool trace_copy_rows(Job *job, Trace *copy, const uint32_t *positions, uint32_t count);

/* Numbers the keys in order of first appearance, and forgets those that no longer appear. */
bool trace_renumber(Job *job, Trace *trace);

#endif
