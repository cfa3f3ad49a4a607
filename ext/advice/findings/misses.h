/* Why reads miss. */
#ifndef LRUBLOOM_ADVICE_FINDINGS_MISSES_H
#define LRUBLOOM_ADVICE_FINDINGS_MISSES_H

#include "advice/search/answer.h"

/* The advice's `misses`: those of the chosen cache by cause, by group of keys and over time. */
json_t *misses_value(const Question *question, Workload *workload, Found chosen);

/* The advice's `shortfall`: why even unlimited room falls short of the target. */
json_t *shortfall_value(const Question *question, Workload *workload, const Answer *answer);

#endif
