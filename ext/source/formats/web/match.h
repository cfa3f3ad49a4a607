/* Cuts a line into the values of a pattern's variables. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_MATCH_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_MATCH_H

#include "source/formats/web/pattern.h"
#include "source/formats/web/web.h"

/* Start with zeros. */
typedef struct Match {
    const Pattern *pattern;      /* the latest that was tried */
    Bytes values[VARIABLES_MAX]; /* those that the line lacks have no data */
    size_t count;                /* of the values found so far */
    Bytes rest;                  /* of the line, after them */
    LatestTime *time;            /* which the caller provides */
} Match;

/* Whether the line fits with each value ending where it first can, but for a target or a request.
 * Only the useful variables are read. */
bool match_plainly(Match *match, const Pattern *pattern, Bytes line);

/* Whether the line fits one of the patterns in any way. Any value may then hold the text that
 * follows it, and at the last the line may be cut off or run on after the needed variables. */
bool match_somehow(Match *match, const Patterns *patterns, Bytes line);

/* Reads the remaining variables, as far as they fit. */
void match_remainder(Match *match);

#endif
