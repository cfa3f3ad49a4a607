/* Endless rulers of round values, from fine to coarse, and how to write each value. */
#ifndef LRUBLOOM_CHART_TICKS_H
#define LRUBLOOM_CHART_TICKS_H

#include "base/bytes.h"

typedef enum RulerKind {
    RULER_DECIMAL,     /* 0, 20, 40 */
    RULER_DECIMAL_LOG, /* 1, 10, 100 */
    RULER_BYTES,       /* 0, 16 MiB, 32 MiB */
    RULER_BYTES_LOG,   /* 1 KiB, 4 KiB, 16 KiB */
    RULER_TIME,        /* 09:00, 09:15, 09:30 */
} RulerKind;

typedef struct Ruler {
    RulerKind kind;
    int level; /* each is coarser than the one before */
} Ruler;

typedef struct Tick {
    double value; /* infinite if it is beyond a double */
    char text[48];
} Tick;

/* A ruler to start from: too fine for `span`, or the finest there is. Its steps are at least 1
 * if `is_whole`. */
Ruler ruler_finest(RulerKind kind, double span, bool is_whole);

/* The number of a tick within one or two of `value`. */
int64_t ruler_index_near(Ruler ruler, double value);

/* `largest` is the largest magnitude on the axis, so that all its ticks are written alike. */
Tick ruler_tick(Ruler ruler, int64_t index, double largest);

/* A Unix time in UTC, by a format of strftime's. */
Tick tick_of_time(double seconds, const char *format);

#endif
