/* The files that a description names. */
#ifndef LRUBLOOM_SOURCE_PATHS_H
#define LRUBLOOM_SOURCE_PATHS_H

#include "source/description.h"

enum { PATHS_MAX = 100000 };

typedef struct Paths {
    const char **items;
    size_t count, capacity;
} Paths;

/* In the order given, with each glob's matches in order of name and of the numbers in it. They are
 * the description's own or in the job's memory. */
bool paths_expand(Job *job, const Description *description, Paths *paths);

#endif
