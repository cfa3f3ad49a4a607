/* Reads the rows of one file in order, in bounded memory. */
#ifndef LRUBLOOM_SOURCE_READER_H
#define LRUBLOOM_SOURCE_READER_H

#include "source/formats/format.h"

/* A NULL `format` is recognised from the file. The reader belongs to the job, and the description
 * in `options` must last as long. */
Reader *reader_open(Job *job, const char *path, const Format *format, ReadOptions options);

/* A reader of text that comes in parts, each of whole lines and with a NUL after it. A part must
 * last until no more rows are found, and some rows may wait for the next. */
Reader *reader_open_stream(Job *job, Quoted name, const Format *format, ReadOptions options);
static inline void reader_feed(Reader *reader, Bytes lines, bool is_last) {
    reader->input->window.unread = lines;
    reader->input->has_more_to_come = !is_last;
}

/* Sets `reader->access`, whose key lasts until the next call, or finds that there are no more. */
static inline bool reader_next(Reader *reader, bool *found) {
    reader->input->accesses++;
    if (reader->repeats == 0)
        return reader->next(reader, found);
    reader->repeats--;
    *found = true;
    return true;
}

/* Appends the latest row's own columns as a JSON object, which is empty if it has none. */
bool reader_write_fields(Reader *reader, Buffer *json);

#endif
