/* Replaces a set of files together, so that a failed write leaves the earlier ones whole. */
#ifndef LRUBLOOM_OS_REPLACE_H
#define LRUBLOOM_OS_REPLACE_H

#include "base/job.h"

/* Start with zeros. If the job ends before replacement_commit(), the drafts are removed. */
typedef struct Replacement {
    struct Draft *drafts;
} Replacement;

/* Writes the text and a newline to a draft beside `path`, making its folders if need be. A symbolic
 * link is followed, and an existing file's permissions are kept. */
bool replacement_add(Job *job, Replacement *replacement, const char *path, Bytes text);

/* Renames each draft to its path. */
bool replacement_commit(Job *job, Replacement *replacement);

#endif
