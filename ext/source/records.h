/* Notices when whole records, such as "17 4 512", or the wrong column would be taken for keys. */
#ifndef LRUBLOOM_SOURCE_RECORDS_H
#define LRUBLOOM_SOURCE_RECORDS_H

#include "source/input/input.h"
#include "trace/trace.h"

/* For a file in which no request was found, and whose lines would be keys. Fails if the first of
 * them are plainly records. */
bool records_check_lines(Input *input);

/* For the trace of such a file. Fails if its lines have several fields and hardly ever repeat. */
bool records_check_keys(Job *job, Trace *trace);

/* For a trace whose key is a column that the user chose. Fails if it holds dates or statuses. */
bool records_check_column(Job *job, const Trace *trace);

#endif
