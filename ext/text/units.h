/* Durations and sizes as people write them. Every argument, member and option uses these two. */
#ifndef LRUBLOOM_TEXT_UNITS_H
#define LRUBLOOM_TEXT_UNITS_H

#include "text/number.h"

/* What an error says that a value should have been. */
#define DURATION_EXPECTED "a number of seconds from 0 up, or a duration such as 90s, 10m or 1h30m"
#define SIZE_EXPECTED "a number of bytes, or a size such as 4KiB or 2GB"

/* Reads a number of seconds from 0 up, or numbers with units, largest first: "500ms", "1.5h",
 * "1h 30m". The units are nginx's: y (365 days), M (30 days), w, d, h, m, s and ms. */
bool duration_parse(Bytes text, double *seconds);

/* In the largest of d, h, m and s that gives a whole number, or else in seconds: "90m", "0.5s". */
NumberText duration_format(double seconds);

/* Reads a whole number of bytes, or a number with a unit in any letter case: B; kB, MB, GB and TB,
 * which are powers of 1000; KiB, MiB, GiB and TiB, which are powers of 1024; or k, m, g and t,
 * which are powers of 1024 too, as in nginx and Varnish. The result is rounded down, and must fit
 * 63 bits. */
bool size_parse(Bytes text, uint64_t *bytes);

/* To three significant digits, in powers of `base`, which is 1000 or 1024: "2.5 GB", "48 MiB". */
NumberText size_format(uint64_t bytes, unsigned base);

#endif
