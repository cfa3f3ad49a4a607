/* What was read: whether it will do for the question, and what the reader should know about it. */
#ifndef LRUBLOOM_ADVICE_FINDINGS_READING_H
#define LRUBLOOM_ADVICE_FINDINGS_READING_H

#include "advice/question.h"
#include "advice/search/replays.h"

/* Opens the trace as a workload, if it has all that the question needs. */
bool reading_check(Job *job, const Question *question, Trace *trace, Workload *workload);

/* Sets `reading` and `observed`, and adds to `warnings`. */
bool reading_write(const Question *question, const Workload *workload, bool samples_to_fit,
                   json_t *advice);

#endif
