/* The replays of ideal caches, kept from one question about a trace to the next. A replay is found
 * by a digest of all that it depends on, so the answers are the same with a memo as without. */
#ifndef LRUBLOOM_ADVICE_SEARCH_MEMO_H
#define LRUBLOOM_ADVICE_SEARCH_MEMO_H

#include "advice/search/replays.h"

/* Lets the workload's memo, if it has one, serve these candidates while the trace stays as it is.
 */
void memo_enrol(const Workload *workload, const Candidates *candidates);

/* NULL unless the probe's candidate is enrolled and an earlier question has made this replay. */
const Totals *memo_find(const Workload *workload, Probe probe);

void memo_add(const Workload *workload, Probe probe, Totals totals);

#endif
