/* Changes that might help the chosen cache, each replayed in the same room. */
#ifndef LRUBLOOM_ADVICE_FINDINGS_WHAT_IF_H
#define LRUBLOOM_ADVICE_FINDINGS_WHAT_IF_H

#include "advice/search/answer.h"

/* Adds to an array those that clearly do, the largest gain first. It may rewrite the trace's keys,
 * so nothing can be replayed after it. */
bool what_if_list(const Question *question, Workload *workload, Found chosen, json_t *list);

#endif
