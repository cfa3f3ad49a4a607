/* Dates as seconds since 1970 began in UTC, whatever the host's locale and zone. */
#ifndef LRUBLOOM_TEXT_DATE_H
#define LRUBLOOM_TEXT_DATE_H

#include "base/bytes.h"

/* Reads a date of either kind below and nothing else, but for blanks or brackets around it. With
 * no zone it is UTC. Dates before 1970 are negative.
 *
 *   ISO 8601             2024-03-01T11:00:00.25+01:00   2024-03-01 10:00   20240301T100000Z
 *   Common Log Format    01/Mar/2024:13:30:00 +0330     01/Mar/2024:10:00:00.250 */
bool date_parse(Bytes text, double *seconds);

/* The size of a Common Log Format date as servers write it: whole seconds, and a zone. */
enum { COMMON_DATE_SIZE = sizeof "01/Mar/2024:13:30:00 +0330" - 1 };

/* Reads hh:mm:ss, with any fraction, as seconds since midnight. */
bool date_parse_clock(Bytes text, double *seconds);

#endif
