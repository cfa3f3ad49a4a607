/* Reads a long log on several threads, each of which takes a slice of the file at a time.
 *
 * The rows, counts and errors are those that one thread would give. A slice with anything amiss is
 * put aside, and the reader itself goes on from its start. */
#ifndef LRUBLOOM_SOURCE_SLICES_H
#define LRUBLOOM_SOURCE_SLICES_H

#include "source/formats/format.h"

/* Wraps `reader->next`, if the file, its format and the options allow. */
bool slices_attach(Reader *reader);

#endif
