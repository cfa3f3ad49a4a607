/* The words for each sign that a source was misread, with its remedy. */
#ifndef LRUBLOOM_ADVICE_FINDINGS_DOUBTS_H
#define LRUBLOOM_ADVICE_FINDINGS_DOUBTS_H

#include "base/job.h"
#include "trace/reading.h"

#include <jansson.h>

/* Adds to `warnings`. */
void doubts_warn(Job *job, const Reading *reading, bool uses_times, json_t *advice);

#endif
