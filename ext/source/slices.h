/* Reads a long log on several threads, each of which takes a slice of the file at a time.
 *
 * The rows, counts and errors are those that one thread would give. If anything goes wrong in a
 * slice it is thrown away, and the file's own reader goes on alone from the slice's start. */
#ifndef LRUBLOOM_SOURCE_SLICES_H
#define LRUBLOOM_SOURCE_SLICES_H

#include "source/formats/format.h"

typedef Reader *StartReader(Input *input, const Format *format, ReadOptions options,
                            const Reader *parent);

/* Wraps `reader->next`, if the file, its format and the options allow. `start_reader` will make
 * the reader of each slice. */
bool slices_attach(Reader *reader, StartReader *start_reader);

#endif
