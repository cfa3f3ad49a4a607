/* Loads the rows of a table or query. */
#ifndef LRUBLOOM_API_SOURCE_SOURCE_ROWS_H
#define LRUBLOOM_API_SOURCE_SOURCE_ROWS_H

#include "api/source/source_find.h"
#include "trace/trace.h"

/* Finishes the source's query. */
bool source_load_rows(const Source *source, Needs needs, Trace *trace);

#endif
