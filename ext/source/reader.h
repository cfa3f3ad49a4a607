/* Sets a format to work on an input, with the columns that the description chooses. */
#ifndef LRUBLOOM_SOURCE_READER_H
#define LRUBLOOM_SOURCE_READER_H

#include "source/formats/format.h"

/* An input that is text must have been through text_start(). The reader belongs to the input's job,
 * and the description in `options` must last as long. */
Reader *reader_start(Input *input, const Format *format, ReadOptions options);

#endif
