/* A series as it can be seen: its points from left to right, on a grid of pixels or characters. */
#ifndef LRUBLOOM_CHART_LINE_H
#define LRUBLOOM_CHART_LINE_H

#include "chart/axes.h"

/* Its corners are (0, 0) at the top left and (width, height). */
typedef struct Plot {
    Axis x;
    Axis y;
    int width;
    int height;
} Plot;

static inline double plot_x(const Plot *plot, double value) {
    return axis_position(&plot->x, value) * plot->width;
}

static inline double plot_y(const Plot *plot, double value) {
    return (1 - axis_position(&plot->y, value)) * plot->height;
}

typedef struct Line {
    Point *points; /* a block of the job */
    size_t count;
} Line;

/* Keeps the first, lowest, highest and last point in each column of the grid. They cover the
 * same cells as all the points would, spikes included, and finding them needs no sort. */
bool line_trace(Job *job, const Series *series, const Plot *plot, Line *line);

/* Drops points that the line passes within `tolerance` of anyway. */
void line_simplify(Line *line, double tolerance);

#endif
