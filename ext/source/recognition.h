/* Works out a file's format from its name and its first lines, which stay unread. */
#ifndef LRUBLOOM_SOURCE_RECOGNITION_H
#define LRUBLOOM_SOURCE_RECOGNITION_H

#include "source/formats/format.h"

/* `name` is the path without any ending of compression. NULL if the job has failed. */
const Format *recognise_format(Input *input, Bytes name, const Description *description);

#endif
