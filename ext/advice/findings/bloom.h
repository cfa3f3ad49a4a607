/* Whether a Bloom filter of the keys that exist would pay, in front of an LRU cache. */
#ifndef LRUBLOOM_ADVICE_FINDINGS_MEMBERS_H
#define LRUBLOOM_ADVICE_FINDINGS_MEMBERS_H

#include "advice/search/comparison.h"

/* Sets `bloom`, and may add to `warnings`. The comparison is in entries. */
bool members_write(const Workload *workload, Trace *members, const Comparison *comparison,
                   json_t *advice);

#endif
