/* Finds query parameters that split a cache, though the answer does not depend on them. */
#ifndef LRUBLOOM_ADVICE_FINDINGS_PARAMETERS_H
#define LRUBLOOM_ADVICE_FINDINGS_PARAMETERS_H

#include "text/document.h"
#include "trace/trace.h"

enum { PARAMETERS_MAX = 64 };

/* An array of their names, as `drop_query` takes them. It belongs to the job. */
json_t *parameters_to_drop(Job *job, const Trace *trace);

#endif
