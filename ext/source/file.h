/* Reads the accesses of a trace file in order, in bounded memory. */
#ifndef LRUBLOOM_SOURCE_FILE_H
#define LRUBLOOM_SOURCE_FILE_H

#include "source/formats/format.h"

/* A NULL `format` is left to be recognised. The reader belongs to the job, and the
 * description in `options` must last as long. */
Reader *trace_file_open(Job *job, const char *path, const Format *format, ReadOptions options);

/* Sets `reader->access`, whose key lasts until the next call, or finds that there are no more. */
static inline bool trace_file_next(Reader *reader, bool *found) {
    reader->input->accesses++;
    if (reader->repeats == 0)
        return reader->next(reader, found);
    reader->repeats--;
    *found = true;
    return true;
}

/* Appends the latest row's own columns as a JSON object, which is empty if it has none. */
bool trace_file_fields(Reader *reader, Buffer *json);

#endif
