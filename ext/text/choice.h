/* One of a list of names, which a user may write in any letter case. */
#ifndef LRUBLOOM_TEXT_CHOICE_H
#define LRUBLOOM_TEXT_CHOICE_H

#include "base/job.h"

/* Gives the name's position. Records no error. */
bool choice_find(Bytes text, const char *const *names, size_t count, int *choice);

/* The names with commas between, in the job's memory. */
const char *choice_list(Job *job, const char *const *names, size_t count);

/* `noun` says what was being chosen. */
static inline bool choice_refuse(Job *job, const char *noun, Quoted given, const char *const *names,
                                 size_t count) {
    return job_fail(job, "unknown %s %s; choose from %s", noun, given.text,
                    choice_list(job, names, count));
}

#endif
