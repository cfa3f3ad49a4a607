/* A stable sort that is fastest on what is nearly in order, or is a few ordered runs end to end. */
#ifndef LRUBLOOM_TRACE_SORT_H
#define LRUBLOOM_TRACE_SORT_H

#include "base/job.h"

/* The numbers from 0 below `count`, in the job's memory, or NULL. */
uint32_t *sort_positions(Job *job, uint32_t count);

/* Sorts the keys, none of which is a NaN, and moves each position with its key. */
bool sort_by_key(Job *job, double *keys, uint32_t *positions, uint32_t count);

#endif
