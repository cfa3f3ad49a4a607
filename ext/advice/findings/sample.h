/* How far an answer from a sample can be trusted. */
#ifndef LRUBLOOM_ADVICE_FINDINGS_INTERVALS_H
#define LRUBLOOM_ADVICE_FINDINGS_INTERVALS_H

#include "advice/search/answer.h"

/* Measures the errors of the hit rates that the advice shows, finds the answer's `safe_capacity`,
 * and may add to `warnings`. It does nothing for a whole trace. */
bool intervals_find(const Question *question, Workload *workload, Answer *answer, json_t *advice);

#endif
