/* Notices when whole records, such as "17 4 512", have been taken for keys. */
#ifndef LRUBLOOM_SOURCE_RECORDS_H
#define LRUBLOOM_SOURCE_RECORDS_H

#include "trace/trace.h"

/* Sets `example` unless the shape is SHAPE_KEY. */
LineShape records_find_shape(const Trace *trace, Quoted *example);

#endif
