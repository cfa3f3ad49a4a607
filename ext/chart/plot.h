/* What the SVG and text drawings share: axes, lines placed on a grid, and labels that fit. */
#ifndef LRUBLOOM_CHART_PLOT_H
#define LRUBLOOM_CHART_PLOT_H

#include "base/bytes.h"
#include "chart/chart.h"

typedef enum RulerKind {
    RULER_DECIMAL,     /* 0, 20, 40 */
    RULER_DECIMAL_LOG, /* 1, 10, 100 */
    RULER_BYTES,       /* 0, 16 MiB, 32 MiB */
    RULER_BYTES_LOG,   /* 1 KiB, 4 KiB, 16 KiB */
    RULER_TIME,        /* 09:00, 09:15, 09:30 */
} RulerKind;

typedef struct Tick {
    double value; /* infinite if it is beyond a double */
    char text[48];
} Tick;

enum { AXIS_TICKS_MAX = 13 };

typedef struct Axis {
    RulerKind kind;
    double low; /* on a log axis, above 0 */
    double high;
    bool has_zero; /* a log axis that keeps a place for 0 at its start */
    size_t tick_count;
    Tick ticks[AXIS_TICKS_MAX];
} Axis;

/* A linear axis that begins and ends on a tick. */
bool axis_fit_y(Job *job, const Chart *chart, Axis *axis);

/* An axis whose ticks' texts stay apart along `room` characters. */
bool axis_fit_x(Job *job, const Chart *chart, double room, Axis *axis);

/* From 0 at the axis's start to 1 at its end. */
double axis_position(const Axis *axis, double value);

size_t axis_widest_tick(const Axis *axis);

/* Appends the user's label and what the ticks leave unsaid, as in "capacity (log scale)". */
void axis_append_caption(const Axis *axis, Bytes label, Buffer *caption);

/* A grid of pixels or characters. Its corners are (0, 0) at the top left and (width, height). */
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

/* A series' points on the grid, from left to right. */
typedef struct Line {
    Point *points; /* a block of the job */
    size_t count;
} Line;

/* Keeps the first, lowest, highest and last point in each column of the grid. They cover the
 * same cells as all the points would, spikes included, and finding them needs no sort. */
bool line_trace(Job *job, const Series *series, const Plot *plot, Line *line);

/* Drops points that the line passes within `tolerance` of anyway. */
void line_simplify(Line *line, double tolerance);

/* Widths are in terminal columns, or for a proportional font roughly in the widths of a digit. */
typedef enum Font { FONT_FIXED, FONT_PROPORTIONAL } Font;

typedef struct Label {
    char text[400];
    double width;
} Label;

/* A user's bytes as one line of UTF-8 that fits `room`. Unprintable characters become U+FFFD, and
 * an ellipsis marks a cut. On failure the label is empty, so a drawing can check its job once. */
Label label_make(Job *job, Bytes text, Font font, double room);

/* The same for a series' entry in the legend. */
Label label_of_series(Job *job, const Series *series, Font font, double room);

#endif
