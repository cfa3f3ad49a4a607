/* The rows of all of a description's files, one file after another in the order of their first
 * times. One file is open at a time, apart from pipes, which cannot be opened twice. */
#ifndef LRUBLOOM_SOURCE_FILE_SET_H
#define LRUBLOOM_SOURCE_FILE_SET_H

#include "source/reader.h"

enum { FILES_MAX = 100000 };

typedef struct SourceFile {
    const char *path;
    const char *original; /* the file that has all of this one's content too, or NULL */
    const Format *format; /* NULL for a copy */

    /* For file_set.c. */
    Job *job;     /* for comparisons, which qsort() gives nothing else */
    size_t place; /* in the order given */
    bool is_regular, has_rows, is_log;
    double first_time;
    Bytes head;            /* its first bytes, decompressed */
    struct OpenFile *open; /* NULL while it is closed */
} SourceFile;

typedef struct FileSet {
    Reader *reader;    /* its `access` is the latest row */
    Reading reading;   /* its tally and caveats are complete once the last row has been taken */
    Content content;   /* the most that any of the files' formats tells */
    SourceFile *files; /* the `reading.file_count` that are read, in order, and then the copies */
    size_t count;

    /* For file_set.c. */
    Job *job;
    ReadOptions options;
    const Format *format; /* NULL to recognise each file's */
    size_t capacity, started;
} FileSet;

/* Expands globs, sets copies aside, and reads the first row of every other file. The set belongs
 * to the job. */
bool file_set_open(Job *job, ReadOptions options, FileSet *set);

/* For file_set_next(). */
bool file_set_move_on(FileSet *set, bool *found);

static inline bool file_set_next(FileSet *set, bool *found) {
    return (set->reader && reader_next(set->reader, found) && *found) ||
           file_set_move_on(set, found);
}

#endif
