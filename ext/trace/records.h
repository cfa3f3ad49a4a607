/* Notices when whole records, such as "17 4 512", have been taken for keys. */
#ifndef LRUBLOOM_TRACE_RECORDS_H
#define LRUBLOOM_TRACE_RECORDS_H

#include "trace/trace.h"

/* An example if they have been, and otherwise empty. */
Quoted records_find_example(const Trace *trace);

#endif
