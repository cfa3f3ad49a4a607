/* Sets a format to work on an input, with the columns that the description chooses. */
#ifndef LRUBLOOM_TRACE_READER_H
#define LRUBLOOM_TRACE_READER_H

#include "trace/formats/format.h"

/* An input that is text must have been through text_start(). The reader belongs to the input's job,
 * and the description in `options` must last as long. */
Reader *reader_start(Input *input, const Format *format, ReadOptions options);

#endif
