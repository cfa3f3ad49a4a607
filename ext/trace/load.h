/* From a description of files to a trace. */
#ifndef LRUBLOOM_TRACE_LOAD_H
#define LRUBLOOM_TRACE_LOAD_H

#include "trace/description.h"
#include "trace/trace.h"

/* Reads each file once, so it may be a pipe. The trace belongs to the job and meets `needs`. */
bool trace_load_files(Job *job, const Description *description, Needs needs, Trace *trace);

#endif
