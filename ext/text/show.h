/* Numbers as a reader wants them, whatever the host's locale. None takes a negative value. */
#ifndef LRUBLOOM_ADVICE_FIGURE_H
#define LRUBLOOM_ADVICE_FIGURE_H

#include "base/bytes.h"

typedef struct Figure {
    char text[64];
} Figure;

/* 1,234 */
Figure figure_count(uint64_t count);

/* 1 read, or 1,234 reads */
Figure figure_counted(uint64_t count, const char *one, const char *many);

/* 80.2%, with more decimals where one would make it 0% or 100% and it is not. */
Figure figure_percent(double rate);

/* The same, and also shown on its true side of `target`: 89.96% beside 90%. */
Figure figure_percent_beside(double rate, double target);

/* With all the digits that the user gave: 90%, 99.95%. */
Figure figure_target(double rate);

/* What follows a rate that has this error: " ± 0.4%". */
Figure figure_interval(double error);

/* A difference between two rates: 3.2 points. */
Figure figure_points(double gain);

/* To three digits: 1.23 MB. */
Figure figure_bytes(uint64_t bytes);

/* To three digits: 1.17 MiB. */
Figure figure_binary_bytes(uint64_t bytes);

/* 2,480 entries, or bytes to three digits in the units that they were chosen in: 1.2 MB, 48 MiB. */
Figure figure_capacity(uint64_t capacity, bool in_bytes);

/* Exactly, as --ttl and nginx take it: 90s, 10m, 2h, 1d. */
Figure figure_duration(double seconds);

/* 12.5 s */
Figure figure_seconds(double seconds);

/* 2026-01-05 10:00:00 in UTC if it is a plausible Unix time, and otherwise seconds. */
Figure figure_time(double seconds);
bool time_is_date(double seconds);

/* 1,234.50, or three digits of an amount under 1. */
Figure figure_money(double amount);

#endif
