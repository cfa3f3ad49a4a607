/* Tells from a set of logs which node of a fleet wrote each. */
#ifndef LRUBLOOM_SOURCE_NODES_H
#define LRUBLOOM_SOURCE_NODES_H

#include "trace/trace.h"

/* Files that cover the same time are from different nodes. This gives the evidence of their rows an
 * `edge` for each node, and the rules then see whether those really have caches of their own.
 * `file_starts` has the position of each file's first row, and the rows are as they were read. */
bool nodes_mark_files(Job *job, const uint32_t *file_starts, Trace *trace);

#endif
