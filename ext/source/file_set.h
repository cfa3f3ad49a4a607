/* The rows of all of a description's files, one file after another in the order of their first
 * times. One file is open at a time, apart from pipes, which cannot be opened twice. */
#ifndef LRUBLOOM_SOURCE_FILE_SET_H
#define LRUBLOOM_SOURCE_FILE_SET_H

#include "source/file.h"

typedef struct FileSet {
    Reader *reader;  /* its `access` is the latest row */
    bool is_plain;   /* see Style */
    Reading reading; /* its tally and caveats are whole once the last row has been taken */

    /* For file_set.c. */
    Job *job;
    ReadOptions options;
    const Format *format; /* NULL to recognise each file's */
    struct Member *members;
    size_t count, started;
} FileSet;

/* Looks at the first row of every file. The set belongs to the job. */
bool file_set_open(Job *job, ReadOptions options, FileSet *set);

/* For file_set_next(). */
bool file_set_move_on(FileSet *set, bool *found);

static inline bool file_set_next(FileSet *set, bool *found) {
    return (set->reader && trace_file_next(set->reader, found) && *found) ||
           file_set_move_on(set, found);
}

#endif
