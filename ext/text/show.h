/* Numbers for a sentence or a table, whatever the host's locale. None takes a negative value. */
#ifndef LRUBLOOM_TEXT_SHOW_H
#define LRUBLOOM_TEXT_SHOW_H

#include "text/units.h"

typedef struct Shown {
    char text[64];
} Shown;

/* As snprintf() would write it. */
Shown shown_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* 1,234 */
Shown show_count(uint64_t count);

/* 1 read, or 1,234 reads */
Shown show_counted(uint64_t count, const char *one, const char *many);

/* 80.2%, with more decimals where one would make it 0% or 100% and it is not. */
Shown show_percent(double rate);

/* The same, and also shown on its true side of `target`: 89.96% beside 90%. */
Shown show_percent_beside(double rate, double target);

/* With all the digits that the user gave: 90%, 99.95%. */
Shown show_target(double rate);

/* What follows a rate that has this error: " ± 0.4%". */
Shown show_interval(double error);

/* A difference between two rates: 3.2 points. */
Shown show_points(double gain);

/* To three digits: 1.23 MB. */
Shown show_bytes(uint64_t bytes);

/* 2,480 entries, or bytes to three digits in the units that they were chosen in: 1.2 MB, 48 MiB. */
Shown show_capacity(uint64_t capacity, bool in_bytes);

/* 12.5 s */
Shown show_seconds(double seconds);

/* 2026-01-05 10:00:00 in UTC if it is a plausible Unix time, and otherwise seconds. */
Shown show_time(double seconds);
bool time_is_date(double seconds);

/* 1,234.50, or three digits of an amount under 1. */
Shown show_money(double amount);

#endif
