/* One request of a trace, as a source hands it over. */
#ifndef LRUBLOOM_TRACE_ACCESS_H
#define LRUBLOOM_TRACE_ACCESS_H

#include "base/number.h"

/* Stands for a size or time that is missing, negative or no number. */
enum { ABSENT = -1 };

typedef struct Access {
    Bytes key;    /* at most KEY_SIZE_MAX bytes */
    bool is_blob; /* it should go back to the user as a BLOB */
    int64_t size; /* in bytes, or ABSENT */
    double time;  /* in seconds, or ABSENT */
} Access;

/* What a call makes of the size or the time. An absent value is an error only where required. */
typedef enum Need { NEED_IGNORED, NEED_OPTIONAL, NEED_REQUIRED } Need;

typedef struct Needs {
    Need size, time;
} Needs;

static inline int64_t size_of_number(Number number) {
    return number.is_whole && number.integer >= 0 ? number.integer : ABSENT;
}

static inline double time_of_number(Number number) {
    return number.real >= 0 ? number.real : ABSENT;
}

#endif
