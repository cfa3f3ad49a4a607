/* Dates in the many spellings that logs and dashboards use, beyond the two of date.h.
 *
 *   Fri, 01 Mar 2024 10:00:00 GMT     Mar 1, 2024 @ 10:00:00.000     01.03.2024 10:00:00
 *   Fri Mar  1 10:00:00 2024          3/1/2024 10:00:00 AM           2024/03/01 - 10:00:00
 *
 * Syslog's "Mar  1 10:00:00" has no year, and is put in DATE_ASSUMED_YEAR. */
#ifndef LRUBLOOM_TEXT_DATE_SPELLING_H
#define LRUBLOOM_TEXT_DATE_SPELLING_H

#include "base/bytes.h"

enum { DATE_ASSUMED_YEAR = 2000 }; /* a leap year, so that every day exists */

/* The size of the longest date that the text begins with, or 0. A date may be a day alone, and may
 * be in square brackets. `is_day_first` says that 01/03/2024 is in March; with dots it always is.
 */
size_t date_measure(Bytes text, bool is_day_first, double *seconds);

/* Whether the whole text is a date, in these spellings or those of date_parse(). */
bool date_parse_any(Bytes text, bool is_day_first, double *seconds);

#endif
