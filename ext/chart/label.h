/* A user's bytes as one line of printable UTF-8 that fits its room. */
#ifndef LRUBLOOM_CHART_LABEL_H
#define LRUBLOOM_CHART_LABEL_H

#include "chart/chart.h"

/* Widths are in terminal columns, or for a proportional font roughly in the widths of a digit. */
typedef enum Font { FONT_FIXED, FONT_PROPORTIONAL } Font;

typedef struct Label {
    char text[400];
    double width;
} Label;

/* What is not a printable character becomes U+FFFD, and what does not fit an ellipsis.
 * A failure fails the job and gives an empty label, so one job_ok() serves a whole drawing. */
Label label_make(Job *job, Bytes text, Font font, double room);

/* The same for a series' entry in the legend. */
Label label_of_series(Job *job, const Series *series, Font font, double room);

#endif
