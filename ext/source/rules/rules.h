/* Works out how the cache that wrote a web log treats each path, from the log's headers and cache
 * statuses, and writes that into the trace as passes, TTLs, sizes and keys. docs/reference/rules.md
 * has the rules as a user sees them. */
#ifndef LRUBLOOM_SOURCE_RULES_RULES_H
#define LRUBLOOM_SOURCE_RULES_RULES_H

#include "source/description.h"
#include "trace/trace.h"

/* Uses up `trace->evidence`, and sets `observed` and `rules` if there were statuses or headers. The
 * rows are in the order of replay, and their missing values have not been filled
 * in. The keys are numbered in order of first appearance, before and after. */
bool rules_apply(Job *job, RuleHints hints, Trace *trace);

#endif
